"""Every public call on shapes that nothing was tuned to. There is no peer: look for outliers."""

from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import explain_core as ec
from benchmarks.shapes import SHAPES, Costs, Shape, prepared, print_by_shape, trained
from benchmarks.timing import duration, processor_time
from explain_core.explain.warm_up import warm_up

Calls = Iterator[tuple[str, Callable[[], object]]]
LEVERS = ["x2", "x6", "channel"]
FIRST_USE = Shape("Imports and kernels", 500, trees=5)
_LARGER_MODELS = [
    Shape("3,000 trees", 100_000, trees=3_000),
    Shape("Depth 3", 100_000, "xgboost", depth=3),
    Shape("CatBoost, depth 6", 100_000, "catboost", depth=6),
    Shape("Wide, depth 6", 20_000, "xgboost", features=500, depth=6, trees=100),
    Shape("Depth 10", 100_000, "xgboost", depth=10, trees=100),
]
_MEGABYTES_OF_NOTE = 100


def run() -> None:
    """Print the processor time of each first call, and the memory of those that take much."""
    warm_up()
    for title, calls in [("Explaining", explaining), ("Checking and handing over", checking)]:
        list(_costs(calls, FIRST_USE))
        print_by_shape(title, partial(_costs, calls), SHAPES)
    print_by_shape("Explaining larger models", partial(_costs, explaining), _LARGER_MODELS)


def _costs(calls: Callable[[Shape], Calls], shape: Shape) -> Costs:
    for job, call in calls(shape):
        cost = processor_time(partial(_is_refused, call))
        memory = f", {cost.megabytes:,.0f} MB" * (cost.megabytes >= _MEGABYTES_OF_NOTE)
        yield job, "refused in " * cost.answer + duration(cost.seconds) + memory


def _is_refused(call: Callable[[], object]) -> bool:
    try:
        call()
    except ec.InputError:
        return True
    return False


def explaining(shape: Shape) -> Calls:
    """From top to bottom on one explainer, so a call finds what those above it have kept."""
    model, data = trained(shape)
    yield "`Explainer`", lambda: ec.Explainer(model, data.frame)
    explainer = ec.Explainer(model, data.frame)
    yield from {
        "Raw PD of all features": lambda: explainer.partial_dependences(scale="raw"),
        "PD of one feature": lambda: explainer.partial_dependence("x2"),
        "PD of two features": lambda: explainer.partial_dependence("x0", "x1"),
        "`effect` of a pair": lambda: explainer.effect("x0", "region"),
        "`contributions`, raw": explainer.contributions,
        "`feature_importance`": explainer.feature_importance,
        "`effect_importance`": explainer.effect_importance,
        "`case`, raw": lambda: explainer.case(0),
        "`drivers`": explainer.drivers,
        "`contributions`, response": lambda: explainer.contributions(scale="response"),
        "`case`, response": lambda: explainer.case(1, scale="response"),
        "`accumulated_effect`": lambda: explainer.accumulated_effect("x2"),
        "`segments` of a feature": lambda: explainer.segments("x2"),
        "`segments` of the prediction": explainer.segments,
        "`levers`, two of three": lambda: explainer.levers(None, LEVERS),
        "`effect`, joint weighting": lambda: explainer.with_weighting("joint").effect("x0"),
    }.items()


def checking(shape: Shape) -> Calls:
    """Each from the model and a DataFrame."""
    model, data = trained(shape)
    frame, train, test = data.frame, data.train, data.test
    of: dict[str, Any] = {"output": "a"} if shape.classes > 2 else {}
    cutoff = ec.Cutoff(0.3, **of)
    with TemporaryDirectory() as folder:
        yield from {
            "`prepare`": lambda: prepared(shape, frame),
            "`accuracy`": lambda: ec.accuracy(model, data),
            "`fit_by`": lambda: ec.fit_by(model, frame, "x0", **of),
            "`lift`": lambda: ec.lift(model, frame, **of),
            "`weak_segments`": lambda: ec.weak_segments(model, frame, **of),
            "`stability`": lambda: ec.stability(model, train, test, **of),
            "`over_time`": lambda: ec.over_time(model, frame, "opened", **of),
            "`robustness`": lambda: ec.robustness(model, frame, **of),
            "`fairness`": lambda: ec.fairness(model, frame, "group", 0.3, **of),
            "`cutoffs`": lambda: ec.cutoffs(model, frame, 100, 30, **of),
            "`check_study`": lambda: ec.check_study(ec.Study.of(model, data)),
            "`edit`": lambda: ec.edit(model, data, "flatten", "x2", low=1, reason="Few rows"),
            "`score`": lambda: ec.score(model, frame),
            "`action_list`": lambda: ec.action_list(model, data, frame, cutoff, levers=LEVERS),
            "`scorecard_table`": lambda: ec.scorecard_table(model),
            "`scorecard_sql`": lambda: ec.scorecard_sql(model, dialect="postgres"),
            "`write_report`": lambda: ec.write_report(model, data, Path(folder, "report.html")),
        }.items()
    if not shape.classes:
        yield "`intervals`", lambda: ec.intervals(model, data, frame)

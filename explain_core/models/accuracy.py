"""How well a model predicts: a table of measures, and small curves to draw."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from explain_core.data.preparation import Dataset
from explain_core.data.schema import Schema, Task
from explain_core.errors import InputError
from explain_core.models import scores
from explain_core.models.metrics import Metric, headline, measure, suited
from explain_core.models.model import Model, check_is_model
from explain_core.models.predictions import Predictions
from explain_core.models.scores import Calibration, Confusion, LorenzPoints, Residuals, Roc, Scatter
from explain_core.text.words import capitalised

# Per part of the rows, each measure. It is None where undefined, as AUC is for one class.
MeasuresByPart = dict[str, dict[str, float | None]]
# With so few different outcomes, or mostly zeros, single rows show nothing of a rate.
_FEW_OUTCOMES = 20


class _Tables:
    """Measures by part of the rows, on the scale that was trained and in the target's own units."""

    measures: MeasuresByPart
    original_measures: MeasuresByPart | None

    @property
    def table(self) -> pd.DataFrame:
        """A row for each part and any gap (test − train), and a column for each measure."""
        return _table(self.measures)

    @property
    def original_table(self) -> pd.DataFrame | None:
        """The same in the target's own units, if it was scaled for training."""
        return None if self.original_measures is None else _table(self.original_measures)

    @property
    def own_measures(self) -> MeasuresByPart:
        """The measures in the target's own units."""
        return self.original_measures or self.measures


@dataclass(frozen=True)
class Backtest(_Tables):
    """A model's recipe, tested on a "random" part of the rows and on the "later" ones.

    Attributes:
        time: The column that tells when each row happened.
        start: Its first value among the later rows: a number, or a date in ISO form.
        row_counts: Per test, its rows.
        measures: Per test, each measure on the scale that was trained.
        original_measures: The same in the target's own units, if it was scaled.
        margins: Per test, how far the headline metric strays by luck, 95 times in 100.
        means: Per test, the mean outcome and the mean prediction, unless there are many classes.
        own: Which of the two is the model's own test, if either is.
    """

    task: Task
    time: str
    start: str | float
    row_counts: dict[str, int]
    measures: MeasuresByPart
    original_measures: MeasuresByPart | None = None
    margins: dict[str, float | None] = field(default_factory=dict)
    means: dict[str, tuple[float, float]] = field(default_factory=dict)
    own: str | None = None

    @property
    def metric(self) -> Metric:
        """The one metric to quote."""
        return headline(self.task, self.own_measures["later"])

    def __repr__(self) -> str:
        heading = f"Tested at random, and on the rows from {self.start} on, by '{self.time}'"
        return _printed(heading, self.table, self.original_table)


@dataclass(frozen=True)
class Accuracy(_Tables):
    """A model's accuracy on the train and test rows, or on "all" rows if there is no split.

    Attributes:
        target: The target's label. With an `exposure`, amounts are per unit of that column.
        part: The rows that the curves come from. They are in the target's own units.
        measures: Per part, each measure on the scale that was trained.
        original_measures: The same in the target's own units, if it was scaled.
        margins: Per part, how far the headline metric strays by luck, 95 times in 100.
        means: Per part, the mean outcome and the mean prediction, if the model predicts one mean.
        lowest: For amounts, the least prediction and the least outcome in any part.
        later: The test on later rows, which the dashboard and the command line add.
    """

    task: Task
    target: str
    part: str
    row_counts: dict[str, int]
    measures: MeasuresByPart
    original_measures: MeasuresByPart | None = None
    roc: list[Roc] = field(default_factory=list)
    calibration: list[Calibration] = field(default_factory=list)
    confusion: Confusion | None = None
    scatter: Scatter | None = None
    residuals: Residuals | None = None
    lorenz: LorenzPoints | None = None
    unit: str = ""
    weight: str | None = None
    exposure: str | None = None
    margins: dict[str, float | None] = field(default_factory=dict)
    means: dict[str, tuple[float, float]] = field(default_factory=dict)
    lowest: tuple[float, float] | None = None
    later: Backtest | None = None

    @property
    def metric(self) -> Metric:
        """The one metric to quote."""
        return headline(self.task, self.own_measures[self.part])

    @property
    def score(self) -> float | None:
        """Its value on the rows of `part`."""
        return self.own_measures[self.part][self.metric.key]

    @property
    def score_range(self) -> tuple[float, float] | None:
        """Where `score` may lie on other rows like these, 95 times in 100, if that is known."""
        if (score := self.score) is None or not (margin := self.margins.get(self.part)):
            return None
        if self.metric.higher_is_better:  # a share, which 1 bounds
            return score - margin, min(score + margin, 1.0)
        return max(score - margin, 0.0), score + margin

    @property
    def rarest(self) -> tuple[str, int] | None:
        """The class with the fewest rows in `part`, and their number."""
        if self.confusion is None:
            return None
        counts = np.sum(self.confusion.counts, axis=1)
        return self.confusion.labels[counts.argmin()], int(counts.min())

    @property
    def headline(self) -> str:
        """The one measure to quote, such as "Test AUC 0.781", in the target's own units."""
        if self.metric.key == "LogLoss" or self.score is None:
            return "Too few cases to measure"
        part = "" if self.part == "all" else f"{self.part} "
        return capitalised(f"{part}{self.metric.noun} {self.score:.3f}")

    def __repr__(self) -> str:
        rate = f" per unit of '{self.exposure}'" if self.exposure else ""
        heading = f"Accuracy in predicting '{self.target}'{rate}"
        own = _printed(heading, self.table, self.original_table)
        return own if self.later is None else f"{own}\n{self.later!r}"


def _table(measures: MeasuresByPart) -> pd.DataFrame:
    table = pd.DataFrame.from_dict(measures, orient="index").astype(float)
    if {"train", "test"} <= set(measures):
        table.loc["gap"] = table.loc["test"] - table.loc["train"]
    return table


def _printed(heading: str, table: pd.DataFrame, original: pd.DataFrame | None) -> str:
    def text(table: pd.DataFrame) -> str:
        return table.to_string(float_format=lambda number: f"{number:,.4f}")

    if original is None:
        return f"{heading}\n{text(table)}"
    heading += ", on the scale that was trained"
    return "\n".join([heading, text(table), "In original units", text(original)])


class ScoredRows(NamedTuple):
    """Some rows, as a model sees them."""

    outcomes: np.ndarray  # per row, as `Schema.outcomes` gives them
    raw: np.ndarray  # outputs × rows: the raw predictions
    weights: np.ndarray | None
    respond: Callable[[np.ndarray], np.ndarray] | None = None  # if another model predicted them

    @classmethod
    def of(cls, model: Model, frame: pd.DataFrame, schema: Schema | None = None) -> "ScoredRows":
        """Predict through the ensemble, which equals the library and is faster.

        `schema` says how rows are weighed, if not as the model's own does.
        """
        if hasattr(frame, "to_delayed"):
            return cls._gathered(model, frame, schema)
        schema, frame = schema or model.schema, model.schema.read(frame)
        if schema.weight and schema.weight not in frame:
            raise InputError(
                f"The model weighs each row by '{schema.weight}', and that column is missing. "
                "Add it, with 1 in every row if all count alike."
            )
        model.check_rows(frame)
        raw = model.ensemble.predict(model.ensemble.cells.code(schema.columns(frame)))
        return cls(schema.outcomes(frame), raw, schema.weights(frame))

    @classmethod
    def _gathered(cls, model: Model, frame: Any, schema: Schema | None) -> "ScoredRows":
        """Of a Dask DataFrame. Ranks need all rows at once, so these few numbers a row travel."""
        import dask

        shared = dask.delayed(model)
        parts = dask.compute(
            *(dask.delayed(cls.of)(shared, one, schema) for one in frame.to_delayed())
        )
        outcomes, raw, weights, _ = zip(*parts, strict=True)
        return cls(
            np.hstack(outcomes), np.hstack(raw), None if weights[0] is None else np.hstack(weights)
        )


def accuracy(model: Model, data: Dataset | pd.DataFrame) -> Accuracy:
    """Measure a model on prepared data's train and test rows, or on all rows of a DataFrame.

    Rows are weighed by the model's weight and exposure. Those without an outcome are left out.
    The DataFrame may be Dask's.
    """
    check_is_model(model)
    schema = model.schema
    if not schema.target.name:
        raise InputError(
            "This model was opened without a target. Name one to measure its accuracy."
        )
    frames = {"all": data}
    if isinstance(data, Dataset):
        frames = {"train": data.train, "test": data.test}
        schema = replace(schema, weight=schema.weight or data.schema.weight)
    parts = {name: ScoredRows.of(model, frame, schema) for name, frame in frames.items()}
    return replace(accuracy_of(model, parts), weight=schema.weight)


def accuracy_of(model: Model, parts: Mapping[str, ScoredRows]) -> Accuracy:
    """The accuracy on named parts of the rows. The curves come from the last that has any."""
    target = model.schema.target
    own = _predictions(model, parts)
    if not own:
        raise InputError(f"No row has a value of '{target.label}' that the model could predict.")
    part = list(own)[-1]
    lowest = None
    if not target.classes:
        least = np.min([(rows.predicted.min(), rows.actual.min()) for rows in own.values()], axis=0)
        lowest = float(least[0]), float(least[1])
    return Accuracy(
        target.task,
        target.label,
        part,
        unit=target.unit,
        weight=model.schema.weight,
        exposure=model.schema.exposure,
        lowest=lowest,
        **_measured(model, parts, own, part),
        **_curves(own[part], [str(label) for label in target.classes] or [target.label]),
    )


def backtest_of(
    model: Model, random: ScoredRows, later: ScoredRows, time: str, start: str | float
) -> Backtest:
    """The two tests of models that were made as this one was."""
    parts = {"random": random, "later": later}
    predictions = _predictions(model, parts)
    if len(predictions) < len(parts):
        raise InputError(f"The latest rows by '{time}' all have weight zero, so none would count.")
    measured = _measured(model, parts, predictions, "later")
    own = next((name for name, rows in parts.items() if rows.respond is None), None)
    return Backtest(model.schema.target.task, time, start, own=own, **measured)


def _predictions(model: Model, parts: Mapping[str, ScoredRows]) -> dict[str, Predictions]:
    """In the target's own units, for the parts that have any outcome."""
    made = {
        name: Predictions.of(model, outcomes, (respond or model.respond)(raw), weights)
        for name, (outcomes, raw, weights, respond) in parts.items()
    }
    return {name: rows for name, rows in made.items() if len(rows)}


def _measured(
    model: Model, parts: Mapping[str, ScoredRows], own: dict[str, Predictions], judged: str
) -> dict[str, Any]:
    """The fields that `Accuracy` and `Backtest` share."""
    scaler, metrics = model.schema.target.scaler, suited(*own.values())
    measures = {name: measure(rows, metrics) for name, rows in own.items()}
    metric = headline(model.schema.target.task, measures[judged])
    fields: dict[str, Any] = {
        "row_counts": {name: len(rows) for name, rows in own.items()},
        "measures": measures,
        "margins": {name: metric.margin(rows) for name, rows in own.items()},
        "means": {
            name: (rows.mean(rows.actual), rows.mean(rows.predicted[0]))
            for name, rows in own.items()
            if model.outputs == 1 and rows.estimate == "mean"
        },
    }
    if scaler.method not in ("none", "center"):
        trained = {
            name: Predictions.of(model, scaler.apply(outcomes), model.link.apply(raw), weights)
            for name, (outcomes, raw, weights, _) in parts.items()
        }
        fields["measures"] = {name: measure(trained[name], metrics) for name in own}
        fields["original_measures"] = measures
    return fields


def _curves(rows: Predictions, labels: list[str]) -> dict[str, Any]:
    if rows.task != "regression":
        return {
            "roc": scores.roc_curves(rows, labels),
            "calibration": scores.calibration(rows, labels),
            "confusion": scores.confusion(rows, labels),
        }
    if rows.estimate != "mean":
        return {} if rows.only_ranks else {"scatter": scores.scatter(rows)}
    curves: dict[str, Any] = {"calibration": scores.calibration(rows, labels)}
    if rows.power is not None:
        curves["lorenz"] = scores.lorenz(rows)
    is_sparse = np.mean(rows.actual == 0) > 0.5 or len(pd.unique(rows.actual)) <= _FEW_OUTCOMES
    if not (curves.get("lorenz") and is_sparse):
        curves |= {"scatter": scores.scatter(rows), "residuals": scores.residuals(rows)}
    return curves

"""Folds the steps before a tree model into its ensemble.

A step that keeps columns apart maps cells to cells. So each input gets a cut wherever one of the
columns that follow it crosses one of the trees' cuts, and a split is then a set of its cells.
"""

from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from explain_core.data.columns import numbers_of
from explain_core.engine.cells import Cells
from explain_core.engine.cuts import cuts_around
from explain_core.engine.folding import fold
from explain_core.errors import InputError
from explain_core.models.imported.inputs import Input
from explain_core.models.imported.probing import Probe, infinity_allowed
from explain_core.models.imported.steps import MIXED, Feed, PipelineStep, as_frame, steps_in
from explain_core.models.libraries.adapter import Adapter, InputRules
from explain_core.models.model import Model
from explain_core.models.self_check import edge_probes


def folded_pipeline(
    probe: Probe, read: Callable[[Adapter, pd.DataFrame], Model], roles: Collection[str]
) -> Model:
    """The tree model on the pipeline's own columns.

    `read` makes a model of the bound adapter and its rows. A column in `roles`, such as the
    target, is a feature only if the model does use it.
    """
    steps = list(steps_in(probe.wrapped.steps))
    for step in steps:
        _learn_levels(probe, step.feed, dict(enumerate(step.levels)))
    _learn_own_levels(probe)
    _learn_gaps_and_strangers(probe)
    _learn_ends(probe)
    with infinity_allowed():
        _learn_turns(probe, steps)
        sources = probe.sources(probe.transform)
        if MIXED in sources:
            step = next(step for step in steps if MIXED in probe.sources(step.output))
            raise InputError(
                f"The pipeline's step {step.name} mixes columns, so the model cannot be explained "
                "in the original ones. Explain the tree model on the columns that it receives: "
                "adopt(pipeline[-1], pipeline[:-1].transform(frame))."
            )
        encoded = pd.concat(map(probe.output, (probe.real, probe.shuffled())))
        return _fold(probe, read(_adapter(probe, encoded), encoded), sources, roles)


def edge_cases(probe: Probe, model: Model) -> tuple[pd.DataFrame, np.ndarray]:
    """Rows that mix the folded model's edge cases, and the pipeline's own predictions of them."""
    edges = dict(zip(model.features, edge_probes(model.schema, model.ensemble), strict=True))
    rows = len(edges[model.features[0]])
    table = probe.table(
        [one.taken(edges.get(one.name, np.resize(one.values, rows))) for one in probe.inputs]
    )
    with infinity_allowed():
        return table, probe.predict(table)


def _fold(probe: Probe, inner: Model, sources: np.ndarray, roles: Collection[str]) -> Model:
    def columns_of(table: pd.DataFrame) -> list[np.ndarray]:
        return inner.schema.columns(probe.output(table))

    inputs, cuts = probe.inputs, probe.cuts(columns_of, sources, inner.ensemble.cells)
    levels = np.array([-1 if one.levels is None else len(one.levels) for one in inputs])
    examples = map(Input.taken, inputs, Cells(cuts, levels).examples())
    encoded = columns_of(probe.table(list(examples)))

    # A number or an encoded column that a selector drops stays a feature, with a flat curve.
    kept = [
        j
        for j, one in enumerate(inputs)
        if j in sources
        or (one.name not in roles and (one.encoded or one.sample.dtype.kind in "biuf"))
    ]
    cells, inputs = Cells([cuts[j] for j in kept], levels[kept]), [inputs[j] for j in kept]
    ensemble = fold(inner.ensemble, cells, np.searchsorted(kept, sources), encoded)
    schema = replace(inner.schema, features=tuple(one.feature for one in inputs))
    rules = InputRules(
        gapless=tuple(j for j, one in enumerate(inputs) if not one.takes_gaps),
        closed=tuple(j for j, one in enumerate(inputs) if one.levels and not one.takes_unseen),
    )
    model = inner.with_ensemble(ensemble, inner.origin, schema=schema)
    return model.with_description(input_rules=rules)


def _adapter(probe: Probe, encoded: pd.DataFrame) -> Adapter:
    columns = [encoded[name] for name in encoded]
    return probe.wrapped.library.adopt(probe.wrapped.estimator, columns)


def _learn_levels(probe: Probe, feed: Feed, known: Mapping[int, Sequence[Any]]) -> None:
    """Give each input the levels that are known of a column which it reaches mostly unchanged."""
    if not known:
        return
    sources, table = probe.sources(feed, varying=True), probe.shuffled(varying=True)
    received = as_frame(feed(probe.given(table)))
    for column, levels in known.items():
        if (source := sources[column]) >= 0:
            pairs = pd.concat([table.iloc[:, source], received.iloc[:, column]], axis="columns")
            if np.mean([before == after for before, after in pairs.dropna().to_numpy()]) > 0.5:
                probe.inputs[source].add_levels(levels)


def _learn_own_levels(probe: Probe) -> None:
    """The same for the columns that the tree model itself takes as levels."""
    adapter = _adapter(probe, probe.output(probe.real))
    own = {j: f.levels for j, f in enumerate(adapter.features) if f.levels is not None}
    had_encoder = [one.encoded for one in probe.inputs]
    _learn_levels(probe, probe.transform, own)
    if adapter.input_rules.open_ended:  # It may know levels that the rows lack.
        for one, encoded in zip(probe.inputs, had_encoder, strict=True):
            one.encoded = encoded


def _learn_gaps_and_strangers(probe: Probe) -> None:
    """Find which inputs take gaps, and for which one cell can stand for all new levels."""
    inputs = probe.inputs
    for j in probe.accepted(dict.fromkeys(range(len(inputs)), np.nan), probe.predict):
        inputs[j].takes_gaps = True
    unseen = {j: len(one.levels or ()) for j, one in enumerate(inputs) if one.encoded}
    for j in probe.accepted(unseen, probe.predict):
        # A step that tidies text tells some of them apart.
        cells = inputs[j].typed(inputs[j].strangers())
        table = probe.table([np.full(len(cells), one.usual) for one in inputs])
        outputs = probe.output(table.assign(**{inputs[j].name: cells}))
        inputs[j].takes_unseen = len(outputs.drop_duplicates()) == 1


def _learn_ends(probe: Probe) -> None:
    """Find how far each number may go."""
    numbers = {j: one for j, one in enumerate(probe.inputs) if one.levels is None}
    for side in (-1, 1):
        ends = {j: one.ends(side) for j, one in numbers.items()}
        while trials := {j: own.pop(0) for j, own in ends.items() if own}:
            for j in probe.accepted(trials, probe.predict):
                numbers[j].add_points(trials[j])
                del ends[j]


def _learn_turns(probe: Probe, steps: list[PipelineStep]) -> None:
    """Add the points without which a column could rise and fall again unseen."""
    for step in steps:
        if step.turns:
            _add_crossings(probe, step.feed, step.turns)
    is_sparse = hasattr(probe.transform(probe.given(probe.real)), "tocoo")
    if is_sparse and probe.wrapped.library.sparse_is_missing:
        _add_crossings(probe, probe.transform, [[0.0]])


def _add_crossings(probe: Probe, feed: Feed, turns: Sequence[Sequence[float]]) -> None:
    sources = probe.sources(feed)
    numeric = [k for k, j in enumerate(sources) if j >= 0 and probe.inputs[j].levels is None]

    def columns_of(table: pd.DataFrame) -> list[np.ndarray]:
        received = as_frame(feed(probe.given(table)))
        return [numbers_of(pd.to_numeric(received.iloc[:, k], "coerce")) for k in numeric]

    around = [cuts_around(turns[k % len(turns)]) for k in numeric]
    found = probe.cuts(columns_of, sources[numeric], Cells(around, np.full(len(around), -1)))
    trials = {j: np.union1d(c, np.nextafter(c, np.inf)) for j, c in enumerate(found) if len(c)}
    for j in probe.accepted(trials, probe.output):
        probe.inputs[j].add_points(trials[j])

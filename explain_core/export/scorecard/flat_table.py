"""A whole model as one flat table: relativities, a points card, or plain points."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from explain_core.errors import InputError
from explain_core.explain.measure import Measure
from explain_core.export.scorecard.labels import band_labels, band_limits, last_step, level_labels
from explain_core.export.scorecard.points import PointScale, rounding_cost
from explain_core.export.scorecard.tables import (
    Banding,
    Card,
    Lookup,
    against_base_levels,
    cards_of,
    rounded,
)
from explain_core.models.model import Model

BASE = "Base"
MOST_LINES = 1_000_000
_OF_AN_AXIS = ("feature", "band", "low", "high", "closed")
_CLOSED = {(False, False): "neither", (False, True): "right", (True, False): "left"}


def scorecard_table(model: Model, points: Sequence[float] | None = None) -> pd.DataFrame:
    """A model of main effects and pairs, with one line for each band of each table.

    A case takes the line "Base", and from each `table` the first line that fits it. Each feature's
    heaviest band is its base level, which changes nothing. The last column is `relativity` under a
    log link: those multiply to the prediction. Otherwise it is `points`, which add up to the raw
    prediction, or to a score if a scale is given. `attrs["notes"]` says so in words, with what
    rounding costs.

    A line fits by its `band`, or for a number by `low` and `high`, of which `closed` names those
    that belong to it. A pair has the same again, ending in `_2`. `share` is the band's part of the
    training rows' weight. With many classes, each `class` has its own lines.

    Args:
        model: Any model whose leaves test at most two features, such as a simplified one.
        points: For two classes, a scale of whole points: a score, the odds against the outcome at
            that score, and the points that double those odds, such as (600, 50, 20).
    """
    if points is None:
        cards = [against_base_levels(card, model) for card in cards_of(model)]
    else:
        cards = [rounded(PointScale.of(points).card(model), model)]
    if sum(lookup.points.size for card in cards for lookup in card.lookups) > MOST_LINES:
        raise InputError(
            f"This model's table would have more than {MOST_LINES:,} lines. Simplify it first."
        )
    tables = [_lines_of_card(card, model) for card in cards]
    if model.outputs > 1:
        for table, label in zip(tables, model.schema.target.classes, strict=True):
            table.insert(0, "class", label)
    table = pd.concat(tables, ignore_index=True)
    if points is not None:
        table["points"] = table["points"].astype(np.int64)
    elif multiplies(model):
        table["relativity"] = np.exp(table.pop("points"))
    table.attrs["notes"] = _notes(model, points)
    return table


def multiplies(model: Model) -> bool:
    """Whether a model's prediction is a product of relativities."""
    return model.link.name == "exp" and model.schema.target.scaler.method == "none"


def _notes(model: Model, points: Sequence[float] | None) -> list[str]:
    taking = f"Take the line {BASE}, and from each table the first line that fits the case."
    if points is not None:
        meaning, cost = PointScale.of(points).instructions(model), rounding_cost(model, points)
        return [f"{taking} Their points add up to its score.", meaning, cost.sentence]
    if multiplies(model):
        label = Measure.for_model(model, "response", 0).label
        return [f"{taking} Their relativities multiply to the predicted {label}."]
    return [f"{taking} Their points add up to its total.", last_step(model)]


def _lines_of_card(card: Card, model: Model) -> pd.DataFrame:
    base = pd.DataFrame({"table": [BASE], "points": [card.base]})
    lines = pd.concat([base, *(_lines_of_table(lookup, model) for lookup in card.lookups)])
    second = [f"{name}_2" for name in _OF_AN_AXIS] if "band_2" in lines else []
    return lines.reindex(columns=["table", *_OF_AN_AXIS, *second, "share", "points"])


def _lines_of_table(lookup: Lookup, model: Model) -> pd.DataFrame:
    lines, *others = (_lines_of_axis(axis, model) for axis in lookup.axes)
    for across in others:
        lines = lines.drop(columns="share").merge(across.add_suffix("_2"), how="cross")
    places = [lines[name] for name in ("place", "place_2")[: len(lookup.axes)]]
    return lines.assign(table=lookup.title(model), points=lookup.points[tuple(places)])


def _lines_of_axis(banding: Banding, model: Model) -> pd.DataFrame:
    """A line for each level, or for each band of a number, with its `place` in the table."""
    feature, cells = model.schema.features[banding.feature], model.ensemble.cells
    if feature.categorical:
        shares = model.reference.shares(cells)[cells.slots(banding.feature)]
        lines = pd.DataFrame(
            {"band": level_labels(feature), "place": banding.of_cell, "share": shares}
        )
        # The line for any other value fits every case, so it must come last.
        order = list(range(len(lines)))
        if feature.pooled:
            order[-3:-1] = [order[-2], order[-3]]
        return lines.iloc[order].dropna().assign(feature=feature.name)

    limits, codes = band_limits(model, banding), banding.codes
    ends = [limit.number for limit in limits]
    below = [limit.is_below for limit in limits]
    holds = zip([False, *(not one for one in below)], [*below, False], strict=True)
    lines = pd.DataFrame(
        {
            "band": band_labels(model, banding),
            "low": [-np.inf, *ends, *codes, np.nan],
            "high": [*ends, np.inf, *codes, np.nan],
            "closed": [*(_CLOSED.get(own, "both") for own in holds), *["both"] * len(codes), None],
            "place": np.arange(len(banding)),
            "share": banding.shares,
        }
    ).replace([-np.inf, np.inf], np.nan)
    # A code may lie within a band, so it must come first.
    order = [*range(banding.ordinary, len(banding) - 1), *range(banding.ordinary), len(banding) - 1]
    return lines.iloc[order].assign(feature=feature.name)

"""A whole model as one flat table: relativities, a points card, or plain points."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from explain_core.errors import InputError
from explain_core.explain.measure import Measure
from explain_core.export.scorecard.labels import (
    band_labels,
    band_limits,
    last_step,
    level_labels,
    stretch_labels,
)
from explain_core.export.scorecard.points import PointScale, rounding_cost
from explain_core.export.scorecard.tables import (
    Banding,
    Card,
    Lookup,
    against_base_levels,
    cards_of,
    rounded,
    steps_of,
)
from explain_core.models.model import Model

BASE = "Base"
MOST_LINES = 1_000_000
_OF_AN_AXIS = ("feature", "band", "low", "high", "closed")
_CLOSED = np.array(["neither", "left", "right", "both"], object)
Lines = dict[str, np.ndarray]  # by column


def scorecard_table(model: Model, points: Sequence[float] | None = None) -> pd.DataFrame:
    """A model of main effects and pairs, with one line for each band of each table.

    A case takes the line "Base", and from each `table` the first line that fits it. Each feature's
    heaviest band is its base level, which changes nothing. The last column is `relativity` under a
    log link: those multiply to the prediction. Otherwise it is `points`, which add up to the raw
    prediction, or to a score if a scale is given. `attrs["notes"]` says so in words, with what
    rounding costs.

    A line fits by its `band`, or for a number by `low` and `high`, of which `closed` names those
    that belong to it. A pair has the same again, ending in `_2`, and one line for neighbouring
    bands with the same points. `share` is the band's part of the training rows' weight. With many
    classes, each `class` has its own lines.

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
    tables = [{"table": np.array([BASE], object), "points": np.array([card.base])}]
    tables += [_lines_of_table(lookup, model) for lookup in card.lookups]
    second = [f"{name}_2" for name in _OF_AN_AXIS] if "band_2" in tables[-1] else []
    return pd.DataFrame(
        {
            name: np.concatenate([own.get(name, own["points"] * np.nan) for own in tables])
            for name in ("table", *_OF_AN_AXIS, *second, "share", "points")
        }
    ).infer_objects()


def _lines_of_table(lookup: Lookup, model: Model) -> Lines:
    axes = [_Axis.of(banding, model) for banding in lookup.axes]
    points = lookup.points[np.ix_(*(axis.places for axis in axes))]
    if len(axes) == 1:
        each = np.arange(len(points))
        lines = axes[0].spans(each, each, model) | {"share": axes[0].shares, "points": points}
    else:
        (down, across), steps = axes, steps_of(points)
        top, left, right = across.runs(steps)
        bottom = top
        if len((by_columns := down.runs(steps.T))[0]) < len(top):
            (left, top, bottom), right = by_columns, by_columns[0]
        lines = down.spans(top, bottom, model) | {"points": points[top, left]}
        seconds = across.spans(left, right, model)
        lines |= {f"{name}_2": column for name, column in seconds.items()}
    return lines | {"table": np.full(len(lines["points"]), lookup.title(model), object)}


@dataclass(frozen=True)
class _Axis:
    """A table's levels, or its bands of a number, in the order in which a case must try them."""

    banding: Banding
    is_levels: bool
    places: np.ndarray  # each one's band in the table
    labels: np.ndarray
    shares: np.ndarray

    @classmethod
    def of(cls, banding: Banding, model: Model) -> "_Axis":
        feature, cells = model.schema.features[banding.feature], model.ensemble.cells
        if not feature.categorical:
            # A code may lie within a band, so it must come first.
            last = len(banding) - 1
            order = np.array([*range(banding.ordinary, last), *range(banding.ordinary), last])
            labels = np.array(band_labels(model, banding), object)
            return cls(banding, False, order, labels[order], banding.shares[order])
        # The line for any other value fits every case, so it must come last.
        labels = np.array(level_labels(feature), object)
        order = np.flatnonzero(pd.notna(labels))
        if feature.pooled:
            order[-2:] = order[-1], order[-2]
        shares = model.reference.shares(cells)[cells.slots(banding.feature)]
        return cls(banding, True, banding.of_cell[order], labels[order], shares[order])

    def runs(self, steps: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """The row, the first and the last column of each run of ranges with equal points."""
        goes_on = (self.places > 0) & (self.places < self.banding.ordinary) & (not self.is_levels)
        opens = ~(goes_on & (steps == np.roll(steps, 1, axis=1)))
        rows, firsts = np.nonzero(opens)
        return rows, firsts, np.nonzero(np.roll(opens, -1, axis=1))[1]

    def spans(self, firsts: np.ndarray, lasts: np.ndarray, model: Model) -> Lines:
        """The columns that say what each run of these holds."""
        banding, labels = self.banding, self.labels[firsts]
        name = model.schema.features[banding.feature].name
        lines = {"feature": np.full(len(labels), name, object), "band": labels}
        if self.is_levels:
            return lines
        firsts, lasts = self.places[firsts], self.places[lasts]
        if (wide := firsts < lasts).any():
            runs = zip(firsts[wide], lasts[wide], strict=True)
            labels[wide] = stretch_labels(model, banding, runs)
        limits, codes = band_limits(model, banding), banding.codes
        ends, below = [one.number for one in limits], [one.is_below for one in limits]
        off_axis = [True] * len(codes) + [False]
        has_low = np.array([False, *(not one for one in below), *off_axis])[firsts]
        has_high = np.array([*below, False, *off_axis])[lasts]
        return lines | {
            "low": np.array([np.nan, *ends, *codes, np.nan])[firsts],
            "high": np.array([*ends, np.nan, *codes, np.nan])[lasts],
            "closed": np.where(firsts < len(banding) - 1, _CLOSED[has_low + 2 * has_high], np.nan),
        }

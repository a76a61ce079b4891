"""Values unlike any that the model was trained on: marked in each row, and counted."""

from collections import Counter
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from typing import Literal

import numpy as np
import pandas as pd
import pyarrow as pa

from explain_core.data.columns import distinct_values
from explain_core.data.levels import OTHER, as_level, level_key
from explain_core.data.reading.notation import readings_of
from explain_core.data.schema import Feature
from explain_core.models.model import Model
from explain_core.text.numbers import number_text
from explain_core.text.words import counted, quoted

Kind = Literal["unseen", "pooled", "below", "above", "missing", "unread", "untimed"]

_MOST_EXAMPLES = 3
_MOST_RANGES = 5  # nearly every feature of a long file has a row outside, which would bury the rest
_CAUTIONS: dict[Kind, str] = {
    "unseen": "is a level not seen in training",
    "below": "is below the training range",
    "above": "is above the training range",
    "missing": "is missing, as it never was in training",
    "unread": "could not be read, and counts as missing",
    "untimed": "is taken as midnight, since the date has no time",
}


@dataclass
class Unfamiliar:
    """How many rows have each kind of unfamiliar value, by (feature name, kind)."""

    rows: int = 0  # with any caution
    counts: Counter[tuple[str, Kind]] = field(default_factory=Counter)
    examples: dict[str, list[str]] = field(default_factory=dict)  # of unseen levels

    def add(self, other: "Unfamiliar") -> None:
        """Take in the counts of further rows."""
        self.rows += other.rows
        self.counts.update(other.counts)
        for name, levels in other.examples.items():
            known = [*self.examples.get(name, []), *levels]
            self.examples[name] = list(dict.fromkeys(known))[:_MOST_EXAMPLES]

    def notes(self, model: Model) -> list[str]:
        """The counts in words, in the order of the features."""
        notes = []
        outside = Counter({name: self._outside(name) for name in model.schema.names})
        ranked = (+outside).most_common()
        named, others = dict(ranked[:_MOST_RANGES]), ranked[_MOST_RANGES:]
        for feature, ends in zip(model.schema.features, model.reference.ranges, strict=True):
            name, start = feature.name, f"In '{feature.name}':"
            if rows := self.counts[name, "unseen"]:
                levels = quoted(level[:40] for level in self.examples[name])
                notes.append(
                    f"{start} {counted(rows)} with a level not seen in training, such as {levels}."
                    + _other_spelling(feature, self.examples[name])
                )
            if rows := self.counts[name, "pooled"]:
                notes.append(
                    f"{start} {counted(rows)} with a rare or unseen level, scored as '{OTHER}'."
                )
            below, above = self.counts[name, "below"], self.counts[name, "above"]
            if ends and name in named:
                notes.append(
                    f"{start} {counted(below + above)} outside the training range of "
                    f"{number_text(ends[0])} to {number_text(ends[1])} ({below:,} below, "
                    f"{above:,} above)."
                )
            if rows := self.counts[name, "missing"]:
                notes.append(
                    f"{start} {counted(rows)} with no value, where every training row had one."
                )
            if rows := self.counts[name, "unread"]:
                notes.append(f"{start} {counted(rows)} with an unreadable cell, scored as missing.")
            if rows := self.counts[name, "untimed"]:
                notes.append(f"{start} {counted(rows)} with no time of day, scored as midnight.")
        if others:
            notes.append(
                f"In {counted(len(others), 'other feature')}: at most {counted(others[0][1])} "
                "per feature outside the training range. Each row's caution names them."
            )
        return notes

    def _outside(self, name: str) -> int:
        return self.counts[name, "below"] + self.counts[name, "above"]


def _other_spelling(feature: Feature, unseen: list[str]) -> str:
    """The cause, where a level is new only to a model that matches text exactly."""
    known = {level_key(level): level for level in feature.listed}
    if not (respelt := [level for level in unseen if level_key(level) in known]):
        return ""
    return (
        f" The model was trained elsewhere, and does not take {quoted(respelt[:1])} for "
        f"{quoted([known[level_key(respelt[0])]])}. Spell the levels as in training."
    )


def unfamiliar_rows(
    model: Model, frame: pd.DataFrame, values: list[np.ndarray], unread: Mapping[str, np.ndarray]
) -> tuple[pa.Array, Unfamiliar]:
    """Each row's caution, which is null for most, and the counts.

    `frame` is from `Schema.read`, `values` from `Schema.columns`, and `unread` is as in `Batch`.
    """
    found, cautions = Unfamiliar(), np.full(len(frame), "", object)
    is_marked = np.zeros(len(frame), bool)
    for position, feature in enumerate(model.schema.features):
        masks = dict(_masks(model, position, frame, values[position]))
        if feature.column in unread:
            masks["unread"] = unread[feature.column]
            if "missing" in masks:
                masks["missing"] &= ~masks["unread"]
        for kind, mask in masks.items():
            if not (rows := np.flatnonzero(mask)).size:
                continue
            found.counts[feature.name, kind] = len(rows)
            if kind in _CAUTIONS:
                cautions[rows] += f"; {feature.label} {_CAUTIONS[kind]}"
                is_marked[rows] = True
            if kind == "unseen":
                levels = dict.fromkeys(level_texts(feature.series(frame).take(rows)))
                found.examples[feature.name] = list(levels)[:_MOST_EXAMPLES]
    texts = pa.array([words[2:] for words in cautions[is_marked]], pa.string())
    found.rows = len(texts)
    return texts.take(pa.array(np.cumsum(is_marked) - 1, mask=~is_marked)), found


def level_texts(column: pd.Series) -> np.ndarray:
    """A column without gaps as text, in which 3.0 reads as 3."""
    codes, distinct = distinct_values(column)
    return np.array([str(as_level(value)) for value in distinct], object)[codes]


def _masks(
    model: Model, position: int, frame: pd.DataFrame, values: np.ndarray
) -> Iterator[tuple[Kind, np.ndarray]]:
    feature, reference = model.schema.features[position], model.reference
    if feature.levels is not None:
        kind: Kind = "pooled" if feature.pooled else "unseen"
        yield kind, values >= len(feature.levels) - feature.pooled
    elif ends := reference.ranges[position]:
        amounts = ~np.isin(values, feature.special) if feature.special else True
        yield "below", (values < ends[0]) & amounts
        yield "above", (values > ends[1]) & amounts
    reading = readings_of(frame).get(feature.column) if feature.date_part == "hour" else None
    if reading and not reading.notation.timed and feature.name not in frame:
        yield "untimed", ~np.isnan(values) & (feature.notation.timed or not feature.notation.kind)
    if not reference.counts[position][model.ensemble.cells.missing(position)]:
        yield "missing", np.isnan(values)

"""Each row's prediction, its top reasons, and what is unfamiliar about it."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd
import pyarrow as pa

from explain_core.data.columns import text_names, with_text_names
from explain_core.data.levels import Level
from explain_core.data.schema import Feature
from explain_core.engine.blocks import block_rows, map_blocks
from explain_core.errors import InputError
from explain_core.explain.axis import MISSING
from explain_core.export.scoring.unfamiliar import Unfamiliar, level_texts, unfamiliar_rows
from explain_core.models.model import Model, check_is_model

_ROUNDING = 1e-12  # as a share of all that a prediction adds up


@dataclass(frozen=True)
class Scores:
    """The columns that scoring adds to some rows, and what was unfamiliar in them."""

    table: pa.Table
    unfamiliar: Unfamiliar


class Scorer:
    """Scores rows from the model alone, so no row's result depends on any other row."""

    def __init__(self, model: Model, reasons: int) -> None:
        check_is_model(model)
        if not isinstance(reasons, int | np.integer) or reasons < 0:
            raise InputError(f"The number of reasons must be 0 or more, not {reasons!r}.")
        self.model, self.reasons = model, min(int(reasons), len(model.features))
        self._plans = model.reference.plans(model.ensemble)
        self._means = np.array(model.reference.mean_contributions)
        if self._means.shape != (model.outputs, len(model.features)):
            raise InputError("The model's record of its training rows is damaged. Train it again.")
        self._least = _ROUNDING * model.ensemble.magnitude

    @property
    def columns(self) -> list[str]:
        """The names of the columns that it adds."""
        classes = self.model.schema.target.classes if self.model.outputs > 1 else ()
        reasons = [
            f"reason_{rank}{part}"
            for rank in range(1, self.reasons + 1)
            for part in ("", "_value", "_contribution")
        ]
        return ["prediction", *(f"probability_{label}" for label in classes), *reasons, "caution"]

    def kept_names(self, names: Sequence[str]) -> list[str]:
        """The input's column names, with any that scoring needs marked as the input's."""
        added = self.columns
        marked = [f"{name} (input)" if name in added else name for name in names]
        return text_names([*added, *marked])[len(added) :]

    def scores(self, frame: pd.DataFrame) -> Scores:
        """Score rows whose columns match the model's by name."""
        model, frame = self.model, with_text_names(frame)
        values = model.schema.columns(frame)
        model.check_rows(frame)
        codes = model.ensemble.cells.code(values)
        raw = model.ensemble.predict(codes)
        response, best = model.respond(raw), raw.argmax(axis=0)
        columns = [pa.array(own) for own in response]
        if model.outputs > 1:
            columns.insert(0, _labels(model.schema.target.classes).take(best))
        if self.reasons:
            columns += self._reason_columns(frame, values, *self._top(codes, best))
        cautions, unfamiliar = unfamiliar_rows(model, frame, values)
        return Scores(pa.table([*columns, cautions], names=self.columns), unfamiliar)

    def _top(self, codes: np.ndarray, best: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The features with the largest contributions to each row's best output, and those."""
        features = np.zeros((self.reasons, len(best)), np.int64)
        amounts = np.zeros(features.shape)
        size = block_rows(8 * len(codes), 2048, 2**23)
        blocks = [
            (output, rows[start : start + size])
            for output in range(self.model.outputs)
            for rows in [np.flatnonzero(best == output)]
            for start in range(0, len(rows), size)
        ]

        def fill(at: slice) -> None:
            output, rows = blocks[at.start]
            # The order in which the kernel adds depends on the block's size. With one size for
            # all, a row's contributions are the same to the last bit, and so are its ties.
            block = np.zeros((len(codes), size), codes.dtype)
            block[:, : len(rows)] = codes[:, rows]
            own = self._plans[output].contributions(block)[:, : len(rows)].T - self._means[output]
            sizes, each = np.abs(own), np.arange(len(rows))
            for rank in range(self.reasons):
                features[rank, rows] = top = sizes.argmax(axis=1)
                amounts[rank, rows], sizes[each, top] = own[each, top], -1

        if blocks:
            list(map_blocks(fill, len(blocks), 1))
        return features, amounts

    def _reason_columns(
        self, frame: pd.DataFrame, values: list[np.ndarray], top: np.ndarray, amounts: np.ndarray
    ) -> list[pa.Array]:
        features = self.model.schema.features
        labels = pa.array([feature.label for feature in features])
        # Only the values that are a reason are turned into text, one feature at a time.
        texts, places = [pa.array([], pa.string())], np.zeros(top.shape, np.int64)
        for position in np.unique(top):
            ranks, rows = np.nonzero(top == position)
            places[ranks, rows] = sum(map(len, texts)) + np.arange(len(rows))
            texts.append(_value_texts(features[position], frame, values[position], rows))
        all_texts = pa.concat_arrays(texts)
        return [
            column
            for feature, place, amount in zip(top, places, amounts, strict=True)
            for is_none in [np.abs(amount) <= self._least]
            for column in (
                labels.take(pa.array(feature, mask=is_none)),
                all_texts.take(pa.array(place, mask=is_none)),
                pa.array(amount, mask=is_none),
            )
        ]


def score(model: Model, frame: pd.DataFrame, *, reasons: int = 3) -> pd.DataFrame:
    """The rows with `prediction`, their top reasons and a `caution`, as `score_file` writes them.

    A reason is one of the features with the largest centred contributions, on the raw scale.
    """
    scorer, frame = Scorer(model, reasons), with_text_names(frame)
    added = scorer.scores(frame).table.to_pandas().set_axis(frame.index)
    kept = frame.set_axis(scorer.kept_names(list(frame.columns)), axis="columns")
    return pd.concat([kept, added], axis="columns")


def _labels(classes: tuple[Level, ...]) -> pa.Array:
    has_text = any(isinstance(label, str) for label in classes)
    return pa.array([str(label) for label in classes] if has_text else classes)


def _value_texts(
    feature: Feature, frame: pd.DataFrame, values: np.ndarray, rows: np.ndarray
) -> pa.Array:
    """Some rows' values of a feature. A level that the model does not list stays as it came."""
    own = values[rows]
    if feature.levels is None:
        return pa.array(own, from_pandas=True).cast(pa.string()).fill_null(MISSING)
    names = np.array([*map(str, feature.levels), MISSING], object)
    texts = names[np.nan_to_num(own, nan=len(feature.levels)).astype(np.int64)]
    if (unlisted := own >= len(feature.levels) - feature.pooled).any():
        texts[unlisted] = level_texts(feature.series(frame).take(rows[unlisted]))
    return pa.array(texts, pa.string())

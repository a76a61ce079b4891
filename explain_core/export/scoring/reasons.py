"""Each row's top reasons: the features that moved its prediction most."""

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from explain_core.data.schema import Feature
from explain_core.engine.blocks import block_rows, map_blocks
from explain_core.errors import InputError
from explain_core.explain.axis import MISSING
from explain_core.explain.contributions import Attribution
from explain_core.export.scoring.unfamiliar import level_texts
from explain_core.models.model import Model

_ROUNDING = 1e-12  # as a share of all that a prediction adds up


class Reasons:
    """Finds up to `count` reasons a row, in a `direction` as `score` takes it.

    They are ranked by their centred contribution on the raw scale. Each also has its contribution
    on the response scale, if the model's file holds enough for that.
    """

    def __init__(self, model: Model, count: int, direction: int) -> None:
        if not isinstance(count, int | np.integer) or count < 0:
            raise InputError(f"The number of reasons must be 0 or more, not {count!r}.")
        if direction not in (-1, 0, 1):
            raise InputError(f"The direction of reasons must be 1, -1 or 0, not {direction!r}.")
        self.model, self.direction = model, direction
        self.count = min(int(count), len(model.features))
        self._plans = model.reference.plans(model.ensemble)
        self._means = np.array(model.reference.mean_contributions)
        if self._means.shape != (model.outputs, len(model.features)):
            raise InputError("The model's record of its training rows is damaged. Train it again.")
        self._least = _ROUNDING * model.ensemble.magnitude
        outputs = range(model.outputs) if self.count and Attribution.in_file(model) else ()
        self._attributions = [Attribution.from_file(model, output) for output in outputs]

    @property
    def in_units(self) -> bool:
        """Whether the reasons come with their contributions in the target's units."""
        return bool(self._attributions)

    @property
    def names(self) -> list[str]:
        """The names of its `columns`."""
        parts = ("", "_value", "_contribution", *["_change"] * self.in_units)
        return [f"reason_{rank}{part}" for rank in range(1, self.count + 1) for part in parts]

    def columns(
        self,
        frame: pd.DataFrame,
        values: list[np.ndarray],
        codes: np.ndarray,
        raw: np.ndarray,
        outputs: np.ndarray,
        decimal: str,
    ) -> list[pa.Array]:
        """The reasons of some rows, which are null where no further feature contributes.

        Args:
            frame, values: The rows, and their `Schema.columns`.
            codes: Their cells, as features × rows.
            raw: Their raw predictions, as outputs × rows.
            outputs: The output to explain in each row.
            decimal: The decimal mark of the features' values.
        """
        if not self.count:
            return []
        features = self.model.schema.features
        top, amounts = self._top(codes, raw, outputs)
        labels = pa.array([feature.label for feature in features])
        # Only the values that are a reason are turned into text, one feature at a time.
        order, places = np.argsort(top, axis=None, kind="stable"), np.empty(top.shape, np.int64)
        places.put(order, np.arange(top.size))
        ends = np.cumsum(np.bincount(top.ravel(), minlength=len(features)))
        each = zip(features, values, np.split(order % len(frame), ends[:-1]), strict=True)
        texts = [
            _value_texts(one, frame, own, rows, decimal) for one, own, rows in each if len(rows)
        ]
        all_texts = pa.concat_arrays([pa.array([], pa.string()), *texts])
        return [
            column
            for rank, is_none in enumerate(np.abs(amounts[0]) <= self._least)
            for column in (
                labels.take(pa.array(top[rank], mask=is_none)),
                all_texts.take(pa.array(places[rank], mask=is_none)),
                *(pa.array(own[rank], mask=is_none) for own in amounts),
            )
        ]

    def _top(
        self, codes: np.ndarray, raw: np.ndarray, outputs: np.ndarray
    ) -> tuple[np.ndarray, np.ndarray]:
        """The features as ranks × rows, and their contributions as scales × ranks × rows."""
        features = np.zeros((self.count, len(outputs)), np.min_scalar_type(len(codes)))
        amounts = np.zeros((1 + self.in_units, *features.shape))
        size = min(
            [block_rows(8 * len(codes), 2048, 2**23), *(a.block_rows for a in self._attributions)]
        )
        blocks = [
            (output, rows[start : start + size])
            for output in range(self.model.outputs)
            for rows in [np.flatnonzero(outputs == output)]
            for start in range(0, len(rows), size)
        ]

        def fill(at: slice) -> None:
            output, rows = blocks[at.start]
            # The order in which the kernel adds depends on the block's size. With one size for
            # all, a row's contributions are the same to the last bit, and so are its ties.
            padded = np.resize(rows, size)
            own = self._contributions(output, codes.take(padded, axis=1), raw[:, padded])
            if self.direction:
                # With many classes, a feature may raise a class's score and yet lower its chance.
                own *= (self.direction * own > 0).all(axis=0)
            sizes, each = np.abs(own[0, :, : len(rows)].T, order="C"), np.arange(len(rows))
            for rank in range(self.count):
                features[rank, rows] = top = sizes.argmax(axis=1)
                amounts[:, rank, rows], sizes[each, top] = own[:, top, each], -1

        if blocks:
            list(map_blocks(fill, len(blocks), 1))
        return features, amounts

    def _contributions(self, output: int, codes: np.ndarray, raw: np.ndarray) -> np.ndarray:
        """Of a block of rows, as scales × features × rows."""
        means = self._means[output, :, None]
        if not self.in_units:
            return (self._plans[output].contributions(codes) - means)[None]
        attribution = self._attributions[output]
        terms = attribution.terms.values(codes)
        own = terms[attribution.terms.outputs.index(output)]
        return np.array([own - means, attribution.of_terms(terms, raw)])


def _value_texts(
    feature: Feature, frame: pd.DataFrame, values: np.ndarray, rows: np.ndarray, decimal: str
) -> pa.Array:
    """Some rows' values of a feature. A level that the model does not list stays as it came."""
    own = values[rows]
    if feature.levels is None:
        texts = pa.array(own, from_pandas=True).cast(pa.string())
        if decimal != ".":
            texts = pc.replace_substring(texts, ".", decimal)
        if names := feature.value_names:
            texts = pc.coalesce(pa.array(map(names.get, own.tolist()), pa.string()), texts)
        return texts.fill_null(MISSING)
    levels = np.array(
        [*(feature.name_of(one) or str(one) for one in feature.levels), MISSING], object
    )
    written = levels[np.nan_to_num(own, nan=len(feature.levels)).astype(np.int64)]
    if (unlisted := own >= len(feature.listed)).any():
        written[unlisted] = level_texts(feature.series(frame).take(rows[unlisted]))
    return pa.array(written, pa.string())

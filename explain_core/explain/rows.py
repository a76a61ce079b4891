"""Rows coded to a model's cells, and the one way in which explanations add up over them.

A **count** of rows is evidence, and their **mass** is their summed weight. Every mean divides by a
mass. Without weights the two are equal.
"""

from abc import ABC, abstractmethod
from collections.abc import Callable, Hashable, Iterable
from copy import copy
from functools import partial, reduce
from typing import Any, Literal, TypeVar

import numpy as np
import pandas as pd

from explain_core.data.schema import Schema, weights_in
from explain_core.engine.bitsets import WEIGHED_ROWS, bitset_rows, count_rows, padded, weigh_rows
from explain_core.engine.blocks import map_blocks
from explain_core.engine.cells import Cells
from explain_core.engine.ragged import Ragged
from explain_core.errors import InputError
from explain_core.memory import Cache
from explain_core.models.model import Model
from explain_core.models.response import Response
from explain_core.text.words import quoted
from explain_core.threads import KeyedLock, cached_property

T = TypeVar("T")
Sums = tuple[np.ndarray, ...]
# What weighs rows: None for the model's own columns, False for nothing, or columns that multiply.
Weight = str | tuple[str, ...] | Literal[False] | None
_COPY_ON_WRITE = not pd.__version__.startswith("2.")
_computing = KeyedLock()
_NO_LISTS = Ragged(np.zeros(1, np.int64), np.zeros(0, np.int64))


def merge_sums(parts: Iterable[Sums], merge: np.ufunc = np.add) -> Sums:
    """Combine the parts' arrays, place by place."""
    return reduce(lambda total, part: tuple(map(merge, total, part)), parts)


def weight_columns(schema: Schema, weight: Weight) -> tuple[str, ...]:
    """The columns whose product says how much each row counts."""
    if weight is None:
        return tuple(name for name in (schema.weight, schema.exposure) if name)
    if weight is False:
        return ()
    if not isinstance(weight, str | tuple):
        raise InputError(
            f"`weight` must be the name of a column, not a {type(weight).__name__}. "
            "Add the weights to the rows as a column, and give its name."
        )
    return (weight,) if isinstance(weight, str) else weight


class RowSet(ABC):
    """Rows in memory or on a cluster. An explanation is a `total` of sums over their parts."""

    def __init__(self, model: Model, weighed_by: tuple[str, ...]) -> None:
        self.model, self.weighed_by = model, weighed_by
        self.link = Response(model.link, model.schema.target.scaler)  # with the target's scaling
        self._cache = Cache(shared=(model, self))
        self._kept: dict[Hashable, Any] = {}

    @property
    @abstractmethod
    def frame(self) -> Any:
        """The rows as a pandas or Dask DataFrame."""

    @property
    @abstractmethod
    def columns(self) -> list[str]:
        """The names of all the frame's columns."""

    @abstractmethod
    def including(self, *columns: str) -> "RowSet":
        """The same rows, whose parts hold these columns as well as the model's."""

    @abstractmethod
    def total(self, measure: Callable[["Rows"], Sums], merge: np.ufunc = np.add) -> Sums:
        """Measure each part that fits in memory, and merge the results. A part may be empty."""

    @abstractmethod
    def map(self, compute: Callable[["Rows"], pd.DataFrame], meta: Any = None) -> pd.DataFrame:
        """One frame from those of the parts. `meta` tells Dask the columns and their types."""

    @abstractmethod
    def where(self, mask: Any) -> "RowSet":
        """Only the rows for which the mask is true."""

    @abstractmethod
    def sample(self, size: int) -> "Rows":
        """So many of the rows, always the same ones, or all if there are no more."""

    @abstractmethod
    def column(self, feature: int) -> np.ndarray | None:
        """A feature's values, if they are in memory."""

    def table(self, compute: Callable[["Rows"], np.ndarray], names: list[str]) -> pd.DataFrame:
        """A frame with these rows' index, from a function that gives names × rows."""
        return self.map(partial(_table, compute, names), [(name, float) for name in names])

    def __len__(self) -> int:
        return int(self.counts[self.model.ensemble.cells.slots(0)].sum())

    def remember(self, key: Hashable, compute: Callable[[], T]) -> T:
        """Compute something about these rows once, or again if memory ran short meanwhile."""
        return self._kept[key] if key in self._kept else self._cache.get(key, compute)

    def keep(self, key: Hashable, compute: Callable[[], T]) -> T:
        """The same for good. It is for the few things that each output and weighting has."""
        if key not in self._kept:
            with _computing((id(self), key)):
                if key not in self._kept:
                    self._kept[key] = compute()
        return self._kept[key]

    @property
    def weighted(self) -> bool:
        """Whether some column says how much each row counts."""
        return bool(self.weighed_by)

    @property
    def weight(self) -> str | None:
        """That column's name."""
        return " × ".join(self.weighed_by) or None

    @cached_property
    def lacks_weights(self) -> bool:
        """Whether the frame is without that column. Such rows have predictions, but no mean."""
        return self.weighted and not set(self.weighed_by) <= set(self.columns)

    def check_weights(self) -> None:
        """Refuse rows that cannot be weighed."""
        if self.lacks_weights:
            absent = [name for name in self.weighed_by if name not in self.columns]
            raise InputError(
                f"Each row counts by its {quoted(absent)}, but these rows have no such column. "
                "Add it, or let all rows count alike: Explainer(model, rows, weight=False)."
            )

    def mass_in(self, bounds: Ragged, boxes: Ragged) -> Sums:
        """The mass in each box, and in each box less one of its conditions. See `count_rows`."""
        self.check_weights()
        counts, masses, *in_boxes = self.total(partial(_weigh, bounds, boxes))
        self._kept["cells"] = counts, masses
        return tuple(in_boxes)

    @property
    def counts(self) -> np.ndarray:
        """How many rows lie in each slot's cell."""
        return self._in_cells[0]

    @property
    def masses(self) -> np.ndarray:
        """How much the rows in each slot's cell weigh."""
        self.check_weights()
        return self._in_cells[1]

    @property
    def _in_cells(self) -> Sums:
        return self.keep("cells", lambda: self.total(partial(_weigh, _NO_LISTS, _NO_LISTS)))

    @property
    def mass(self) -> float:
        """How much all the rows weigh."""
        return float(self.masses[self.model.ensemble.cells.slots(0)].sum())

    def average(self, per_row: Callable[["Rows"], np.ndarray]) -> np.ndarray:
        """The weighted mean of what a function gives for each part, with the rows last."""
        return self.total(partial(_weighted_sums, per_row))[0] / self.mass

    @cached_property
    def ranges(self) -> np.ndarray:
        """Per slot, the least and the negated greatest number in the frame; inf if none is."""
        return self.total(_ranges, np.minimum)[0]

    @cached_property
    def mean_response(self) -> np.ndarray:
        """The mean prediction of each output, on the response scale."""
        return self.average(Rows.response)

    @cached_property
    def raw_range(self) -> np.ndarray:
        """The least and the greatest raw prediction, as outputs × 2."""
        return self.total(_raw_range, np.minimum)[0] * [1, -1]


class Rows(RowSet):
    """Rows in memory. A subset shares its source's codes and holds only positions."""

    def __init__(self, model: Model, source: "_Coded", positions: np.ndarray | None) -> None:
        super().__init__(model, source.weighed_by)
        self._source, self._positions = source, positions

    @classmethod
    def of(cls, model: Model, frame: pd.DataFrame, weight: Weight = None) -> "Rows":
        """Code a frame. Columns match by name, and extra ones are ignored."""
        return cls(model, _Coded(model, frame, weight_columns(model.schema, weight)), None)

    def __len__(self) -> int:
        return len(self._source.frame if self._positions is None else self._positions)

    @property
    def positions(self) -> np.ndarray:
        """Where these rows stand in the frame that was coded."""
        return np.arange(len(self)) if self._positions is None else self._positions

    @property
    def frame(self) -> pd.DataFrame:
        """The rows as the user gave them."""
        frame = self._source.frame
        return frame if self._positions is None else frame.iloc[self._positions]

    @property
    def columns(self) -> list[str]:
        return self._source.frame.columns.tolist()

    @property
    def index(self) -> pd.Index:
        """The rows' labels in that frame."""
        return self._own(self._source.frame.index)

    @cached_property
    def raw(self) -> np.ndarray:
        """The raw predictions, as outputs × rows."""
        return self._own(self._source.raw.T).T

    @property
    def outcomes(self) -> np.ndarray:
        """What really happened, as `Schema.outcomes` gives it."""
        return self._own(self._source.outcomes)

    @cached_property
    def weights(self) -> np.ndarray:
        """How much each row counts."""
        self.check_weights()
        return self._own(self._source.weights) if self.weighted else np.broadcast_to(1.0, len(self))

    @cached_property
    def mass(self) -> float:
        return float(self.weights.sum() if self.weighted else len(self))

    def response(self) -> np.ndarray:
        """The predictions as probabilities or amounts, as outputs × rows."""
        return self.model.respond(self.raw)

    def sum(self, values: np.ndarray, block: slice = slice(None)) -> np.ndarray:
        """The weighted sum along the last axis, which runs over the rows or a block of them."""
        return values @ self.weights[block] if self.weighted else values.sum(axis=-1)

    def sum_by(
        self,
        groups: np.ndarray,
        size: int,
        values: np.ndarray | None = None,
        block: slice = slice(None),
    ) -> np.ndarray:
        """The weighted sum of `values` in each of `size` groups, or without any, its mass."""
        if self.weighted:
            values = self.weights[block] if values is None else values * self.weights[block]
        return np.bincount(groups, values, size).astype(float)

    def mean(self, values: np.ndarray) -> np.ndarray:
        """The weighted mean along the last axis, which runs over the rows."""
        return self.sum(values) / self.mass

    def codes(self, block: slice) -> np.ndarray:
        """The cells of a block of rows, as features × rows."""
        if self._positions is None:
            return np.ascontiguousarray(self._source.codes[:, block])
        return self._source.codes.take(self._positions[block], axis=1, mode="clip")

    def cells_of(self, feature: int, block: slice = slice(None)) -> np.ndarray:
        """Each row's cell of one feature."""
        return self._source.codes[
            feature, block if self._positions is None else self._positions[block]
        ]

    def in_blocks(
        self, compute: Callable[[slice], np.ndarray], lines: int, size: int
    ) -> np.ndarray:
        """Lines × rows, from a function that gives them for a block of rows, on all cores."""
        values = np.empty((lines, len(self)))

        def fill(block: slice) -> None:
            values[:, block] = compute(block)

        for _ in map_blocks(fill, len(self), size):
            pass
        return values

    def sum_blocks(self, measure: Callable[[slice], Sums], size: int) -> Sums:
        """Measure each block of rows, on all cores, and add the results."""
        return merge_sums(map_blocks(measure, len(self), size))

    def total(self, measure: Callable[["Rows"], Sums], merge: np.ufunc = np.add) -> Sums:
        return measure(self)

    def including(self, *columns: str) -> "Rows":
        return self

    def map(self, compute: Callable[["Rows"], pd.DataFrame], meta: Any = None) -> pd.DataFrame:
        return compute(self)

    def where(self, mask: Any) -> "Rows":
        chosen = np.flatnonzero(self._as_mask(mask))
        return self.take(chosen)

    def take(self, positions: np.ndarray) -> "Rows":
        """The rows at these positions among the present ones."""
        within = positions if self._positions is None else self._positions[positions]
        return Rows(self.model, self._source, within)

    def is_cut_with(self, other: "Rows") -> bool:
        """Whether both were chosen from the same coded frame."""
        return self._source is other._source

    def under(self, model: Model) -> "Rows":
        """The same rows for a model of the same schema. Only new cuts are coded afresh."""
        return Rows(model, self._source.under(model), self._positions)

    def sample(self, size: int) -> "Rows":
        if size >= len(self):
            return self
        chosen = np.random.default_rng(0).choice(len(self), size, replace=False)
        return self.take(np.sort(chosen))

    def column(self, feature: int) -> np.ndarray:
        return self._own(self.model.schema.features[feature].values(self._source.frame))

    def _own(self, per_source_row: Any) -> Any:
        return per_source_row if self._positions is None else per_source_row[self._positions]

    def _as_mask(self, mask: Any) -> np.ndarray:
        if isinstance(mask, pd.Series) and pd.api.types.is_bool_dtype(mask):
            # As in pandas, a mask with other labels is matched by label, never by position.
            index = self.index
            if not mask.index.equals(index):
                if not (mask.index.is_unique and index.isin(mask.index).all()):
                    raise InputError("The mask's index does not match that of the reference rows.")
                mask = mask.reindex(index)
            mask = mask.to_numpy(bool, na_value=False)
        mask = np.asarray(mask)
        if mask.dtype != bool or mask.shape != (len(self),):
            raise InputError(
                "`rows` must be a DataFrame, or a mask with True or False for each of the "
                f"{len(self):,} reference rows."
            )
        return mask


class _Coded:
    """A whole frame's codes, and what all its subsets share."""

    def __init__(self, model: Model, frame: pd.DataFrame, weighed_by: tuple[str, ...]) -> None:
        frame = model.schema.read(frame)
        model.check_rows(frame)
        # The user's later edits must not reach it. Under copy-on-write that costs nothing.
        self.frame = frame.copy(deep=not _COPY_ON_WRITE)
        self.model, self.weighed_by = model, weighed_by
        columns = model.schema.columns(frame, keep_float32=True)
        self.codes, self.ranges = model.ensemble.cells.code_with_ranges(columns)

    def under(self, model: Model) -> "_Coded":
        old, cells = self.model.ensemble.cells, model.ensemble.cells
        coded = copy(self)
        for of_the_model in ("raw", "weighed_ranges"):
            vars(coded).pop(of_the_model, None)
        coded.model, coded.codes = model, self.codes.astype(cells.code_type)
        coded.ranges = np.full((cells.offsets[-1], 2), np.inf)
        for j, feature in enumerate(model.schema.features):
            ranges = self.ranges[old.slots(j)]
            if not np.array_equal(old.cuts[j], cells.cuts[j]):
                own = Cells([cells.cuts[j]], cells.levels[[j]])
                (coded.codes[j],), ranges = own.code_with_ranges([feature.values(self.frame)])
            coded.ranges[cells.slots(j)] = ranges[: cells.sizes[j]]
        return coded

    @cached_property
    def raw(self) -> np.ndarray:
        return self.model.ensemble.predict(self.codes)

    @cached_property
    def outcomes(self) -> np.ndarray:
        return self.model.schema.outcomes(self.frame)

    @cached_property
    def weights(self) -> np.ndarray:
        return reduce(np.multiply, (weights_in(self.frame, name) for name in self.weighed_by))

    @cached_property
    def weighed_ranges(self) -> np.ndarray:
        """The ranges without the rows of no weight, which are as good as absent."""
        if self.weights.all():
            return self.ranges
        columns = self.model.schema.columns(self.frame[self.weights > 0], keep_float32=True)
        return self.model.ensemble.cells.code_with_ranges(columns)[1]


def _weigh(bounds: Ragged, boxes: Ragged, rows: Rows) -> Sums:
    """Each slot's count and mass, and the masses in the boxes."""
    offsets = rows.model.ensemble.cells.offsets
    size = bitset_rows(offsets)
    if rows.weighted and not rows.lacks_weights:
        weights = rows.weights
        return rows.sum_blocks(
            lambda at: weigh_rows(rows.codes(at), offsets, bounds, boxes, padded(weights[at], 64)),
            min(size, WEIGHED_ROWS),
        )
    counts = rows.sum_blocks(lambda at: count_rows(rows.codes(at), offsets, bounds, boxes), size)
    return counts[0], counts[0].astype(float), *counts[1:]


def _ranges(rows: Rows) -> Sums:
    weighed = rows.weighted and not rows.lacks_weights
    return (rows._source.weighed_ranges if weighed else rows._source.ranges,)


def _raw_range(rows: Rows) -> Sums:
    least, greatest = rows.raw.min(1, initial=np.inf), rows.raw.max(1, initial=-np.inf)
    return (np.column_stack([least, -greatest]),)


def _weighted_sums(per_row: Callable[[Rows], np.ndarray], rows: Rows) -> Sums:
    return (rows.sum(per_row(rows)),)


def _table(compute: Callable[[Rows], np.ndarray], names: list[str], rows: Rows) -> pd.DataFrame:
    return pd.DataFrame(compute(rows).T, rows.index, names, copy=False)

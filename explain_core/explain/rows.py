"""Rows coded to a model's cells, and the one way in which explanations add up over them."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Hashable, Iterable
from functools import partial, reduce
from typing import Any, TypeVar

import numpy as np
import pandas as pd

from explain_core.data.columns import with_text_names
from explain_core.engine.bitsets import bitset_rows, count_rows
from explain_core.engine.blocks import map_blocks
from explain_core.engine.ragged import Ragged
from explain_core.errors import InputError
from explain_core.models.model import Model
from explain_core.threads import KeyedLock, cached_property

T = TypeVar("T")
Sums = tuple[np.ndarray, ...]
_computing = KeyedLock()
_NO_LISTS = Ragged(np.zeros(1, np.int64), np.zeros(0, np.int64))


def merge_sums(parts: Iterable[Sums], merge: np.ufunc = np.add) -> Sums:
    """Combine the parts' arrays, place by place."""
    return reduce(lambda total, part: tuple(map(merge, total, part)), parts)


class RowSet(ABC):
    """Rows in memory or on a cluster. An explanation is a `total` of sums over their parts."""

    def __init__(self, model: Model) -> None:
        self.model = model
        self._remembered: dict[Hashable, Any] = {}

    @abstractmethod
    def total(self, measure: Callable[["Rows"], Sums], merge: np.ufunc = np.add) -> Sums:
        """Measure each part that fits in memory, and merge the results."""

    @abstractmethod
    def table(self, compute: Callable[["Rows"], np.ndarray], names: list[str]) -> pd.DataFrame:
        """A frame with these rows' index, from a function that gives names × rows."""

    @abstractmethod
    def where(self, mask: Any) -> "RowSet":
        """Only the rows for which the mask is true."""

    @abstractmethod
    def sample(self, size: int) -> "Rows":
        """A few of the rows, always the same ones."""

    @abstractmethod
    def column(self, feature: int) -> np.ndarray | None:
        """A feature's values, if they are in memory."""

    def __len__(self) -> int:
        return int(self.counts[self.model.ensemble.cells.slots(0)].sum())

    def remember(self, key: Hashable, compute: Callable[[], T]) -> T:
        """Compute something about these rows once."""
        if key not in self._remembered:
            with _computing((id(self), key)):
                if key not in self._remembered:
                    self._remembered[key] = compute()
        return self._remembered[key]

    def keep(self, key: Hashable, value: Any) -> None:
        """Remember something that was computed elsewhere."""
        self._remembered[key] = value

    def count_in(self, bounds: Ragged, boxes: Ragged) -> Sums:
        """How many rows lie in each box, and in each box less one of its conditions."""
        self._remembered["counts"], *in_boxes = self.total(partial(_count, bounds, boxes))
        return tuple(in_boxes)

    @property
    def counts(self) -> np.ndarray:
        """How many rows lie in each slot's cell."""
        if "counts" not in self._remembered:
            self.count_in(_NO_LISTS, _NO_LISTS)
        return self._remembered["counts"]

    @cached_property
    def ranges(self) -> np.ndarray:
        """Per slot, the least and the negated greatest number seen; inf if none was."""
        return self.total(_ranges, np.minimum)[0]

    @cached_property
    def mass(self) -> float:
        """The rows' summed weight. Their count is the evidence, and this is how much they weigh."""
        return float(self.total(_mass)[0])

    @cached_property
    def mean_response(self) -> np.ndarray:
        """The mean prediction of each output, on the response scale."""
        return self.total(_response_sums)[0] / self.mass


class Rows(RowSet):
    """Rows in memory. A subset shares its source's codes and holds only positions."""

    def __init__(self, model: Model, source: "_Coded", positions: np.ndarray | None) -> None:
        super().__init__(model)
        self._source, self._positions = source, positions

    @classmethod
    def of(cls, model: Model, frame: pd.DataFrame) -> "Rows":
        """Code a frame. Columns match by name, and extra ones are ignored."""
        return cls(model, _Coded(model, frame), None)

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

    @property
    def weights(self) -> np.ndarray:
        """How much each row counts."""
        weights = self._source.weights
        return np.ones(len(self)) if weights is None else self._own(weights)

    def response(self) -> np.ndarray:
        """The predictions as probabilities or amounts, as outputs × rows."""
        return self.model.respond(self.raw)

    def sum(self, values: np.ndarray) -> np.ndarray:
        """The weighted sum along the last axis, which runs over the rows."""
        return values.sum(axis=-1) if self._source.weights is None else values @ self.weights

    def mean(self, values: np.ndarray) -> np.ndarray:
        """The weighted mean along the last axis, which runs over the rows."""
        return self.sum(values) / self.mass

    def codes(self, block: slice) -> np.ndarray:
        """The cells of a block of rows, as features × rows."""
        if self._positions is None:
            return np.ascontiguousarray(self._source.codes[:, block])
        return self._source.codes.take(self._positions[block], axis=1, mode="clip")

    def cells_of(self, feature: int) -> np.ndarray:
        """Every row's cell of one feature."""
        return self._own(self._source.codes[feature])

    def sum_blocks(self, measure: Callable[[slice], Sums], size: int) -> Sums:
        """Measure each block of rows, on all cores, and add the results."""
        return merge_sums(map_blocks(measure, len(self), size))

    def total(self, measure: Callable[["Rows"], Sums], merge: np.ufunc = np.add) -> Sums:
        return measure(self)

    def table(self, compute: Callable[["Rows"], np.ndarray], names: list[str]) -> pd.DataFrame:
        return pd.DataFrame(compute(self).T, self.index, names, copy=False)

    def where(self, mask: Any) -> "Rows":
        chosen = np.flatnonzero(self._as_mask(mask))
        return self.take(chosen)

    def take(self, positions: np.ndarray) -> "Rows":
        """The rows at these positions among the present ones."""
        within = positions if self._positions is None else self._positions[positions]
        return Rows(self.model, self._source, within)

    def sample(self, size: int) -> "Rows":
        chosen = np.random.default_rng(0).choice(len(self), min(size, len(self)), replace=False)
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

    def __init__(self, model: Model, frame: pd.DataFrame) -> None:
        frame = with_text_names(frame)
        model.check_rows(frame)
        # Under copy-on-write this costs nothing, and the user's later edits do not reach it.
        self.model, self.frame = model, frame.copy(deep=False)
        columns = model.schema.columns(frame, keep_float32=True)
        self.codes, self.ranges = model.ensemble.cells.code_with_ranges(columns)

    @cached_property
    def raw(self) -> np.ndarray:
        return self.model.ensemble.predict(self.codes)

    @cached_property
    def outcomes(self) -> np.ndarray:
        return self.model.schema.outcomes(self.frame)

    @cached_property
    def weights(self) -> np.ndarray | None:
        return self.model.schema.weights(self.frame)


def _count(bounds: Ragged, boxes: Ragged, rows: Rows) -> Sums:
    offsets = rows.model.ensemble.cells.offsets
    return rows.sum_blocks(
        lambda block: count_rows(rows.codes(block), offsets, bounds, boxes), bitset_rows(offsets)
    )


def _ranges(rows: Rows) -> Sums:
    return (rows._source.ranges,)


def _response_sums(rows: Rows) -> Sums:
    return (rows.sum(rows.response()),)


def _mass(rows: Rows) -> Sums:
    return (rows.weights.sum(),)

"""Rows in a Dask DataFrame. Each partition is measured exactly as rows in memory are."""

from collections.abc import Callable
from functools import partial
from typing import Any

import dask
import dask.dataframe as dd
import numpy as np
import pandas as pd

from explain_core.errors import InputError
from explain_core.explain.rows import Rows, RowSet, Sums, Weight, merge_sums, weight_columns
from explain_core.models.model import Model

_FIRST_ROWS = 1_000
_SAMPLED_PARTITIONS = 8


class ClusterRows(RowSet):
    """Nothing stays on the workers between passes, so the data may be larger than their memory."""

    def __init__(
        self, model: Model, frame: dd.DataFrame, weight: Weight = None, extra: tuple[str, ...] = ()
    ) -> None:
        schema = model.schema
        super().__init__(model, weight_columns(schema, weight))
        if recased := schema.recased(map(str, frame.columns)):
            frame = frame.rename(columns=recased)
        self._frame, self._extra = frame, extra
        wanted = {schema.target.name, schema.exposure, *schema.names, *schema.inputs}
        wanted |= {*self.weighed_by, *extra}
        wanted |= {name for one in schema.spare if one.name in extra for name in one.columns}
        self._needed = frame[[name for name in frame.columns if str(name) in wanted]]
        self._code = partial(Rows.of, model, weight=self.weighed_by)

    @property
    def frame(self) -> dd.DataFrame:
        return self._frame

    @property
    def columns(self) -> list[str]:
        return [str(name) for name in self._frame.columns]

    def including(self, *columns: str) -> "ClusterRows":
        return ClusterRows(self.model, self._frame, self.weighed_by, (*self._extra, *columns))

    def total(self, measure: Callable[[Rows], Sums], merge: np.ufunc = np.add) -> Sums:
        # As one task of its own, the model travels to each worker once.
        work = dask.delayed(partial(_on_rows, self._code, measure), traverse=False)
        tasks = [dask.delayed(_call)(work, part) for part in self._needed.to_delayed()]
        return merge_sums(dask.compute(*tasks), merge)

    def map(self, compute: Callable[[Rows], pd.DataFrame], meta: Any = None) -> dd.DataFrame:
        work, empty = partial(_on_rows, self._code, compute), self._needed._meta
        meta = work(empty) if meta is None else dd.utils.make_meta(meta, index=empty.index)
        return self._needed.map_partitions(work, meta=meta)

    def where(self, mask: Any) -> "ClusterRows":
        if not isinstance(mask, dd.Series):
            raise InputError("A mask over a Dask DataFrame must be a Dask Series.")
        return ClusterRows(self.model, self._frame[mask], self.weighed_by, self._extra)

    def sample(self, size: int) -> Rows:
        partitions = self._needed.to_delayed()
        # A few partitions from all over the frame spare a pass, if they hold rows enough.
        for step in dict.fromkeys([-(-len(partitions) // _SAMPLED_PARTITIONS), 1]):
            tasks = [dask.delayed(_some_of)(part, size) for part in partitions[::step]]
            if len(frame := pd.concat(dask.compute(*tasks))) >= size:
                break
        return self._code(_some_of(frame, size))

    def column(self, feature: int) -> None:
        return None


def rows_with_every_level(frame: dd.DataFrame) -> pd.DataFrame:
    """A few rows that show each level, since CatBoost does not store its levels' names."""
    names = [name for name, dtype in frame.dtypes.items() if dtype.kind != "f"]
    if not names:
        return frame.head(_FIRST_ROWS, npartitions=-1)
    return pd.concat(
        dask.compute(*(dask.delayed(_firsts)(part, names) for part in frame.to_delayed()))
    )


def _firsts(partition: pd.DataFrame, names: list[str]) -> pd.DataFrame:
    wanted = np.arange(len(partition)) < _FIRST_ROWS // 10
    for name in names:
        wanted[np.flatnonzero(~partition[name].duplicated())[:_FIRST_ROWS]] = True
    return partition[wanted]


def _call(work: Callable[[pd.DataFrame], Sums], partition: pd.DataFrame) -> Sums:
    return work(partition)


def _on_rows(
    code: Callable[[pd.DataFrame], Rows], work: Callable[[Rows], Any], partition: pd.DataFrame
) -> Any:
    return work(code(partition))


def _some_of(frame: pd.DataFrame, size: int) -> pd.DataFrame:
    return frame.sample(size, random_state=0) if len(frame) > size else frame

"""Stored data sets: typed tables that never change."""

from dataclasses import dataclass, field
from typing import Any

import pandas as pd

from explain_core.workspace.files import reading
from explain_core.workspace.frames import read_frame, write_frame
from explain_core.workspace.store import Entry, Store, checked_name

_TABLE = "table.parquet"


@dataclass(frozen=True, kw_only=True)
class DatasetInfo(Entry):
    """A data set, and how it was read."""

    rows: int
    columns: tuple[str, ...]
    notes: tuple[str, ...] = ()  # what the reader assumed
    units: dict[str, str] = field(default_factory=dict)
    options: dict[str, Any] = field(default_factory=dict)  # `read_table` keywords, as used
    chosen: dict[str, Any] = field(default_factory=dict)  # those of them that the user set
    sheets: tuple[str, ...] = ()
    upload_id: str | None = None  # the original file, if there is one
    example: str | None = None

    @property
    def reading_options(self) -> dict[str, Any]:
        """The keywords with which `read_table` finds the same cells in the file again."""
        layout = {name: self.options.get(name) for name in ("sheet", "encoding", "separator")}
        return layout | self.chosen


class Datasets(Store[DatasetInfo]):
    """The workspace's data sets. `Workspace.delete_dataset` also deletes what depends on one."""

    record = DatasetInfo
    noun = "data set"

    def store(self, frame: pd.DataFrame, name: str, **details: Any) -> DatasetInfo:
        """Keep a table. `details` are further fields of `DatasetInfo`."""
        columns = tuple(frame.columns)
        info = DatasetInfo(name=checked_name(name), rows=len(frame), columns=columns, **details)
        with self.adding(info) as folder:
            write_frame(folder / _TABLE, frame)
        return info

    def read(self, dataset_id: str, rows: int | None = None) -> pd.DataFrame:
        """The table from disk, or its first rows. Pages use the cached `Workspace.frame`."""
        with reading(f"The data set '{self.get(dataset_id).name}'"):
            return read_frame(self.folder(dataset_id) / _TABLE, rows)

    def example(self, name: str) -> DatasetInfo | None:
        """An example's data set, if it has been stored."""
        return next((info for info in self.list() if info.example == name), None)

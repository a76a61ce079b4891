"""Stored data sets: typed tables that never change."""

from contextlib import suppress
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

import pandas as pd

from explain_core.data.reading import read_table
from explain_core.data.reading.notation import ColumnReading, Notation, readings_of, record_readings
from explain_core.data.schema import Schema
from explain_core.errors import InputError
from explain_core.workspace.files import Scratch, read_record, reading
from explain_core.workspace.frames import read_frame, write_frame
from explain_core.workspace.store import Entry, Store
from explain_core.workspace.uploads import Uploads

_TABLE = "table.parquet"
_READINGS = "readings.json"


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


@dataclass(frozen=True)
class _Recovered:
    """How a data set of release 0.1 was written. Later ones hold that in their table."""

    readings: dict[str, ColumnReading]


class Datasets(Store[DatasetInfo]):
    """The workspace's data sets. `Workspace.delete_dataset` also deletes what depends on one."""

    record = DatasetInfo
    noun = "data set"

    def __init__(self, folder: Path, scratch: Scratch, uploads: Uploads) -> None:
        super().__init__(folder, scratch)
        self._uploads = uploads

    def store(self, frame: pd.DataFrame, name: str, **details: Any) -> DatasetInfo:
        """Keep a table, under an unused name. `details` are further fields of `DatasetInfo`."""
        columns = tuple(frame.columns)
        info = DatasetInfo(name=self.unused_name(name), rows=len(frame), columns=columns, **details)
        with self.adding(info) as folder:
            write_frame(folder / _TABLE, frame)
        return info

    def read(self, dataset_id: str, rows: int | None = None) -> pd.DataFrame:
        """The table from disk, or its first rows. Pages use the cached `Workspace.frame`."""
        with reading(f"The data set '{self.get(dataset_id).name}'"):
            frame = read_frame(self.folder(dataset_id) / _TABLE, rows)
        return frame if rows else self._with_readings(dataset_id, frame)

    def remembering(self, dataset_id: str, schema: Schema, rows: pd.DataFrame) -> Schema:
        """A model's schema, given its `rows`. One of release 0.1 learns how they were written."""
        if any(feature.notation.kind for feature in schema.features):
            return schema
        return schema.remembering(self._with_readings(dataset_id, rows.copy(deep=False)))

    def example(self, name: str) -> DatasetInfo | None:
        """An example's data set, if it has been stored."""
        return next((info for info in self.list() if info.example == name), None)

    def _with_readings(self, dataset_id: str, frame: pd.DataFrame) -> pd.DataFrame:
        if readings_of(frame):
            return frame
        info, path = self.get(dataset_id), self.folder(dataset_id) / _READINGS
        with suppress(InputError):
            return record_readings(frame, read_record(path, _Recovered, _READINGS).readings)
        readings = _stated_readings(info, frame)
        if info.upload_id:
            # Without the file, or with no room for the result, what was stated has to do.
            with suppress(InputError, OSError):
                readings = _readings_in(self._uploads.path(info.upload_id), info)
                self.attach(dataset_id, _READINGS, _Recovered(readings))
        return record_readings(frame, readings) if readings else frame


def _readings_in(original: Path, info: DatasetInfo) -> dict[str, ColumnReading]:
    """How the original file is written, as release 0.1 took it."""
    readings = {}
    for name, found in readings_of(read_table(original, **info.reading_options).frame).items():
        notation = found.notation
        if notation.unit == "%" and name not in info.units:  # a sheet's 25% was read as 0.25
            notation = replace(notation, percent="fraction")
        readings[name] = ColumnReading(notation)
    return readings


def _stated_readings(info: DatasetInfo, frame: pd.DataFrame) -> dict[str, ColumnReading]:
    """What a data set's description tells of its columns: their units, and one date order."""
    order = info.options.get("date_order")
    dates = [name for name, dtype in frame.dtypes.items() if order and dtype.kind == "M"]
    return {
        name: ColumnReading(Notation("number", unit=unit)) for name, unit in info.units.items()
    } | {name: ColumnReading(Notation("date", date_order=str(order), timed=True)) for name in dates}

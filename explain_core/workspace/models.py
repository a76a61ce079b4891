"""Stored models: the list of them, and what each one's folder holds."""

from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from explain_core.data.levels import Level
from explain_core.data.schema import Task
from explain_core.errors import InputError
from explain_core.explain.study import Part
from explain_core.memory import Cache
from explain_core.models.model_file import checksum_of
from explain_core.workspace.store import Entry, Store

MODEL_FILE = "model.glassboost"
ROWS_FILE = "rows.parquet"
SPLIT_FILE = "split.npz"
ACCURACY_FILE = "accuracy.json"
HISTORY_FILE = "history.jsonl"
# These arrive after the model is stored, and are no part of its checksum.
BANDS_FILE = "bands.json"
CUTOFF_FILE = "cutoff.json"

_checksums = Cache()


@dataclass(frozen=True, kw_only=True)
class ModelInfo(Entry):
    """A model, and how it was made. One trained elsewhere has no `setup` and no `training`."""

    dataset_id: str
    library: str
    task: Task
    target: str
    classes: tuple[Level, ...] = ()
    features: tuple[str, ...]
    train_rows: int
    test_rows: int
    scores: dict[str, float] = field(default_factory=dict)  # on the test rows, if there are any
    notes: tuple[str, ...] = ()  # what preparing the data left out or changed
    setup: dict[str, Any] | None = None  # `prepare` keywords, the target among them
    training: dict[str, Any] | None = None  # `train` keywords, as they were asked for
    parent_id: str | None = None  # the model that this one was retrained, simplified or edited from
    origin: str = ""  # `Origin.description`, which version 0.1 did not store
    example: str | None = None

    @property
    def rows(self) -> int:
        """How many rows there are to explain."""
        return self.train_rows + self.test_rows

    @property
    def is_old(self) -> bool:
        """Whether version 0.1 stored it."""
        return not self.origin

    @property
    def directions(self) -> dict[str, int]:
        """The directions that training was told to keep."""
        stated = (self.training or {}).get("monotone") or {}
        return {name: way for name, way in stated.items() if way}

    @property
    def parts(self) -> tuple[Part, ...]:
        """The choices of rows that differ from each other."""
        return ("all", "train", "test") if self.test_rows else ("all",)


class Models(Store[ModelInfo]):
    """The workspace's models. `Workspace.open` gives one to explain."""

    record = ModelInfo
    noun = "model"

    def file(self, model_id: str) -> Path:
        """The model's own file, which `load_model` opens."""
        return self.folder(model_id) / MODEL_FILE

    def checksum(self, model_id: str) -> str:
        """`Model.checksum` of the model's file as it is now, or "" if that cannot be read."""
        path = self.file(model_id)
        try:
            return _checksums.get((path, _version(path)), lambda: checksum_of(path))
        except InputError:
            return ""

    def version(self, model_id: str) -> tuple[object, ...]:
        """Changes whenever the model gains or loses its bands or its cut-off."""
        folder = self.folder(model_id)
        return _version(folder / BANDS_FILE), _version(folder / CUTOFF_FILE)

    def of(self, dataset_id: str) -> list[ModelInfo]:
        """The models that depend on a data set, newest first."""
        return [info for info in self.list() if info.dataset_id == dataset_id]

    def example(self, name: str) -> ModelInfo | None:
        """An example's recommended model, if it has been trained."""
        return next((info for info in self.list() if info.example == name), None)


def _version(path: Path) -> tuple[int, int, int] | None:
    """What tells a file from the one that it has replaced."""
    try:
        status = path.stat()
    except FileNotFoundError:
        return None
    return status.st_ino, status.st_mtime_ns, status.st_size

"""Stored models: the list of them, and what each one's folder holds."""

from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from explain_core.data.levels import Level
from explain_core.data.schema import Task
from explain_core.explain.study import Part
from explain_core.workspace.store import Entry, Store

MODEL_FILE = "model.glassboost"
ROWS_FILE = "rows.parquet"
SPLIT_FILE = "split.npz"
ACCURACY_FILE = "accuracy.json"
REVIEW_FILE = "review.json"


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
    parent_id: str | None = None  # the model that this one is a retraining of
    example: str | None = None

    @property
    def rows(self) -> int:
        """How many rows there are to explain."""
        return self.train_rows + self.test_rows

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

    def of(self, dataset_id: str) -> list[ModelInfo]:
        """The models that depend on a data set, newest first."""
        return [info for info in self.list() if info.dataset_id == dataset_id]

    def example(self, name: str) -> ModelInfo | None:
        """An example's recommended model, if it has been trained."""
        return next((info for info in self.list() if info.example == name), None)

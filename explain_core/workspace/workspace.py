"""One folder with everything that a user or a team has stored."""

import os
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

import pandas as pd
from platformdirs import user_data_path

from explain_core.errors import InputError
from explain_core.memory import Budget, Cache
from explain_core.workspace.datasets import Datasets
from explain_core.workspace.files import Scratch, age, read_record
from explain_core.workspace.models import Models
from explain_core.workspace.reviews import Reviews
from explain_core.workspace.runner import Runner
from explain_core.workspace.stored_study import StoredStudy
from explain_core.workspace.subgroups import Subgroups
from explain_core.workspace.uploads import Uploads

DEFAULT_MEMORY_BYTES = 2 * 2**30
_KEPT_SECONDS = 24 * 3600


@dataclass(frozen=True)
class _Marker:
    """Marks a folder as a workspace, and carries its format version."""

    product: str = "Glassboost"


def default_folder() -> Path:
    """`GLASSBOOST_WORKSPACE`, or else the usual place for a program's data on this system."""
    return Path(os.environ.get("GLASSBOOST_WORKSPACE") or user_data_path("glassboost", False))


class Workspace:
    """Data sets, models, reviews, named subgroups and jobs. Safe to share between threads.

    `memory` bounds the bytes of open models and data sets, and `cores` the jobs that run at once.
    """

    def __init__(
        self,
        folder: str | Path | None = None,
        *,
        memory: int = DEFAULT_MEMORY_BYTES,
        cores: int | None = None,
    ) -> None:
        self.folder = Path(folder or default_folder()).expanduser().resolve()
        self.scratch = self._claim_folder()
        self.uploads = Uploads(self.folder / "uploads", self.scratch)
        self.datasets = Datasets(self.folder / "datasets", self.scratch)
        self.models = Models(self.folder / "models", self.scratch)
        self.reviews = Reviews(self.models, self.scratch)
        self.subgroups = Subgroups(self.folder / "subgroups", self.scratch)
        self.jobs = Runner(self.folder, self.scratch, cores)
        self.memory = Cache(Budget(memory))

    def open(self, model_id: str) -> StoredStudy:
        """A model with its rows, ready to explain."""
        info = self.models.get(model_id)
        opened = self.memory.get(
            model_id,
            lambda: StoredStudy(info, self.models.folder(model_id), self.scratch),
            lambda made: made.size,
        )
        opened.info = info  # it may have been renamed
        return opened

    def frame(self, dataset_id: str) -> pd.DataFrame:
        """A data set's whole table. It is shared, so do not change it."""
        self.datasets.folder(dataset_id)
        return self.memory.get(
            dataset_id,
            lambda: self.datasets.read(dataset_id),
            lambda frame: frame.memory_usage().sum(),
        )

    def delete_model(self, model_id: str) -> None:
        """Delete a model, its review, and the files that jobs made from it."""
        self.jobs.end_about(model_id, "The model has been deleted, and this work with it.")
        self.models.delete(model_id)
        self.memory.forget(lambda key: key == model_id)

    def delete_dataset(self, dataset_id: str) -> None:
        """Delete a data set and all that holds its rows. `models.of` says which models go too."""
        self.jobs.end_about(dataset_id, "The data set has been deleted, and this work with it.")
        for model in self.models.of(dataset_id):
            self.delete_model(model.id)
        for named in self.subgroups.of(dataset_id):
            self.subgroups.delete(named.id)
        upload_id = None
        with suppress(InputError):  # a damaged data set can be deleted too
            upload_id = self.datasets.get(dataset_id).upload_id
        self.datasets.delete(dataset_id)
        self.memory.forget(lambda key: key == dataset_id)
        if upload_id and upload_id not in self._uploads_in_use():
            self.uploads.delete(upload_id)

    def tidy(self) -> None:
        """Remove half-written files, and day-old jobs and uploads that nothing refers to."""
        self.scratch.sweep()
        self.jobs.forget_older_than(_KEPT_SECONDS)
        if self.datasets.unreadable():
            return  # any upload might be the only whole copy of that data set
        in_use = self._uploads_in_use()
        for upload in self.uploads.list():
            if upload.id not in in_use and age(self.uploads.folder(upload.id)) > _KEPT_SECONDS:
                self.uploads.delete(upload.id)

    def close(self) -> None:
        """End every job's process."""
        self.jobs.close()

    def _uploads_in_use(self) -> set[str | None]:
        return {info.upload_id for info in self.datasets.list()}

    def _claim_folder(self) -> Scratch:
        marker = self.folder / "workspace.json"
        try:
            self.folder.mkdir(parents=True, exist_ok=True)
            if marker.exists():
                read_record(marker, _Marker, f"The workspace's file {marker}")
            elif not any(self.folder.iterdir()):
                # A folder with other things in it keeps its mode. Our own subfolders are private.
                self.folder.chmod(0o700)
            scratch = Scratch(self.folder)
            if not marker.exists():
                scratch.write(marker, _Marker())
        except OSError as error:
            raise InputError(
                f"The workspace {self.folder} cannot be used: {error.strerror}. "
                "Choose another folder."
            ) from error
        return scratch

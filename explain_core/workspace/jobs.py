"""The long work that pages ask for."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

from explain_core.data.examples import example_named
from explain_core.explain.results import Weighting
from explain_core.workspace.runner import Job, Runner
from explain_core.workspace.tasks import explaining, importing
from explain_core.workspace.tasks.reading import fetch_example, read
from explain_core.workspace.tasks.training import train, train_example

if TYPE_CHECKING:
    from explain_core.workspace.workspace import Workspace


class Jobs(Runner):
    """Each method returns at once. When the job is done, its `result` is the id of what it made."""

    def __init__(self, workspace: Workspace, cores: int | None = None) -> None:
        super().__init__(workspace.folder, workspace.scratch, cores)
        self._workspace = workspace

    def read(
        self, upload_id: str, options: dict[str, Any] | None = None, replaces: str | None = None
    ) -> Job:
        """Read an uploaded file as a data set. `options` are keywords of `read_table`.

        To overrule the reader, name the earlier data set in `replaces`. It is deleted once the
        new one is stored, unless a model depends on it or is being trained on it.
        """
        title = f"Reading {self._workspace.uploads.get(upload_id).name}"
        arguments = upload_id, options or {}, replaces
        return self.start("read", title, read, *arguments, about=(upload_id,))

    def fetch_example(self, name: str) -> Job:
        """Store an example's data set, unless it is there already."""
        title = f"Loading {example_named(name).title}"
        return self.start("read", title, fetch_example, name)

    def train_example(self, name: str) -> Job:
        """Store an example's data set and train its recommended model, unless they are there."""
        title = f"Training on {example_named(name).title}"
        return self.start("train", title, train_example, name)

    def train(
        self,
        dataset_id: str,
        setup: dict[str, Any],
        library: str,
        training: dict[str, Any] | None = None,
        *,
        name: str | None = None,
        parent_id: str | None = None,
    ) -> Job:
        """Train and store a model. `setup` holds keywords of `prepare`, `training` of `train`.

        A model with a parent starts with a copy of the parent's review.
        """
        title = f"Training on {self._workspace.datasets.get(dataset_id).name}"
        arguments = dataset_id, setup, library, training or {}, name, parent_id
        return self.start("train", title, train, *arguments, about=(dataset_id,))

    def import_model(
        self, upload_id: str, dataset_id: str, target: str | None = None, name: str | None = None
    ) -> Job:
        """Store an uploaded model file, matched to a data set by column name."""
        title = f"Importing {self._workspace.uploads.get(upload_id).name}"
        arguments = upload_id, dataset_id, target, name
        return self.start("import", title, importing.import_model, *arguments, about=(dataset_id,))

    def purify(self, model_id: str, weighting: Weighting) -> Job:
        """Compute and store a weighting's tables and importances, or join the job that does."""
        title = (
            f"Computing the {weighting} weighting of {self._workspace.models.get(model_id).name}"
        )
        with self._lock:
            for job in self.list("purify"):
                if (job.name, job.about) == (title, (model_id,)) and not job.finished:
                    return job
            return self.start(
                "purify", title, explaining.purify, model_id, weighting, about=(model_id,)
            )

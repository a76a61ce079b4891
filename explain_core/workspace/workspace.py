"""One folder with everything that a user or a team has stored."""

import os
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import asdict, dataclass
from pathlib import Path

import pandas as pd
from filelock import FileLock, Timeout
from platformdirs import user_data_path

from explain_core.errors import InputError
from explain_core.memory import Budget, Cache
from explain_core.models.bands import Bands
from explain_core.models.operating import Cutoff
from explain_core.text.words import listed
from explain_core.workspace.accounts import Accounts
from explain_core.workspace.datasets import Datasets
from explain_core.workspace.derived import DerivedFiles
from explain_core.workspace.files import FORMAT_VERSION, Scratch, age, read_record
from explain_core.workspace.history import History
from explain_core.workspace.models import BANDS_FILE, CUTOFF_FILE, ModelInfo, Models
from explain_core.workspace.recipes import keep_recipe
from explain_core.workspace.reviews import Reviews
from explain_core.workspace.runner import Runner
from explain_core.workspace.stored_study import StoredStudy
from explain_core.workspace.subgroups import Subgroups
from explain_core.workspace.uploads import Uploads
from explain_core.workspace.users import current_user

DEFAULT_MEMORY_BYTES = 2 * 2**30
_MARKER_FILE = "workspace.json"
_KEPT_SECONDS = 24 * 3600


@dataclass(frozen=True)
class _Marker:
    """Marks a folder as a workspace, and carries its format version."""

    product: str = "Glassboost"
    layout: int = 1  # the format that its contents were last migrated to


def default_folder() -> Path:
    """`GLASSBOOST_WORKSPACE`, or else the usual place for a program's data on this system."""
    return Path(os.environ.get("GLASSBOOST_WORKSPACE") or user_data_path("glassboost", False))


class Workspace:
    """Data sets, models, their histories, named subgroups, accounts and jobs.

    It is safe to share between threads, and other processes may open the same folder.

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
        self.scratch, is_old = self._claim_folder()
        self.accounts = Accounts(self.folder / "accounts.json", self.scratch)
        self.uploads = Uploads(self.folder / "uploads", self.scratch)
        self.datasets = Datasets(self.folder / "datasets", self.scratch, self.uploads)
        self.models = Models(self.folder / "models", self.scratch)
        self.history = History(self.models, self.scratch)
        self.reviews = Reviews(self.models, self.history, self.scratch)
        self.subgroups = Subgroups(self.folder / "subgroups", self.scratch)
        self.jobs = Runner(self.folder, self.scratch, cores)
        self.memory = Cache(Budget(memory))
        if is_old:
            self._migrate()

    def open(self, model_id: str) -> StoredStudy:
        """A model with its rows, ready to explain."""
        info = self.models.get(model_id)
        key = model_id, self.models.version(model_id)
        if key not in self.memory:
            self._forget(model_id)
        opened = self.memory.get(
            key,
            lambda: StoredStudy(info, self.models.folder(model_id), self.scratch, self.datasets),
            lambda made: made.size,
        )
        opened.info = info  # it may have been renamed
        return opened

    def frame(self, dataset_id: str) -> pd.DataFrame:
        """A data set's whole table. It is shared, so do not change it."""
        self.datasets.folder(dataset_id)
        return self.memory.get(
            (dataset_id,),
            lambda: self.datasets.read(dataset_id),
            lambda frame: frame.memory_usage().sum(),
        )

    def put_bands(self, model_id: str, bands: Bands) -> None:
        """Keep error bands with a model. `open` then gives the model with them.

        They only measure it, so an approved model may gain them. Those that it has must stay.
        """
        with self.scratch.lock:
            if self.open(model_id).model.bands:
                self.check_unapproved(model_id, "its bands cannot be replaced")
            self.models.attach(model_id, BANDS_FILE, bands)

    def put_cutoff(self, model_id: str, cutoff: Cutoff | None) -> None:
        """Keep a cut-off with a model, or take it away, and note that in its history."""
        with self.scratch.lock:
            self.check_unapproved(model_id, "its cut-off cannot be changed")
            if cutoff is None:
                self.history.add(model_id, "cutoff", text="Removed the cut-off")
            else:
                text = f"Set the cut-off to {cutoff.value:g}"
                self.history.add(model_id, "cutoff", text=text, value=asdict(cutoff))
            self.models.attach(model_id, CUTOFF_FILE, cutoff)

    def rename_model(self, model_id: str, name: str) -> None:
        """Rename a model, and note that in its history."""
        with self.scratch.lock:
            self.check_unapproved(model_id, "this cannot be renamed")
            old, new = self.models.get(model_id).name, self.models.rename(model_id, name).name
            if new != old:
                self.history.add(model_id, "rename", text=f"Renamed “{old}” to “{new}”")

    def rename_dataset(self, dataset_id: str, name: str) -> None:
        """Rename a data set. Reports give that name as their model's source."""
        with self.scratch.lock:
            self.check_unapproved(dataset_id, "this cannot be renamed")
            self.datasets.rename(dataset_id, name)

    def check_unapproved(self, entry_id: str, refusal: str) -> None:
        """Refuse to change an approved model, or its data set, until the approval is withdrawn.

        A damaged history may hide an approval, so it is refused too. Hold the lock from here to
        the change, so that no approval comes in between.
        """
        self._refuse_if(self._read_approval, entry_id, refusal)

    def check_deletable(self, entry_id: str) -> None:
        """The same for deleting, which must stay possible for what is damaged."""
        self._refuse_if(self.is_approved, entry_id, "this cannot be deleted")

    def is_approved(self, info: ModelInfo) -> bool:
        """Whether the last decision on a model approved it. A damaged history approves nothing."""
        with suppress(InputError):
            return self._read_approval(info)
        return False

    def delete_model(self, model_id: str) -> None:
        """Delete a model, its history, and the files that jobs made from it."""
        with self.scratch.lock:
            self.check_deletable(model_id)
            # A damaged model can be deleted too, and so can any on a full disk.
            with suppress(InputError, OSError):
                keep_recipe(self.datasets, self.models.get(model_id))
            self.models.delete(model_id)
        self.jobs.end_about(model_id, "The model has been deleted, and this work with it.")
        self._forget(model_id)

    def delete_dataset(self, dataset_id: str) -> None:
        """Delete a data set and all that holds its rows. `models.of` says which models go too."""
        self.check_deletable(dataset_id)
        self.jobs.end_about(dataset_id, "The data set has been deleted, and this work with it.")
        for model in self.models.of(dataset_id):
            self.delete_model(model.id)
        for named in self.subgroups.of(dataset_id):
            self.subgroups.delete(named.id)
        upload_id = None
        with suppress(InputError):  # a damaged data set can be deleted too
            upload_id = self.datasets.get(dataset_id).upload_id
        self.datasets.delete(dataset_id)
        self._forget(dataset_id)
        if upload_id and upload_id not in self._uploads_in_use():
            self.uploads.delete(upload_id)

    def tidy(self) -> None:
        """Remove half-written files, old caches, day-old jobs, and day-old unused uploads."""
        self.scratch.sweep()
        self.jobs.forget_older_than(_KEPT_SECONDS)
        for info in self.models.list():
            DerivedFiles(self.models.folder(info.id), self.scratch).discard_outdated()
        if self.datasets.unreadable():
            return  # any upload might be the only whole copy of that data set
        in_use = self._uploads_in_use()
        for upload in self.uploads.list():
            if upload.id not in in_use and age(self.uploads.folder(upload.id)) > _KEPT_SECONDS:
                self.uploads.delete(upload.id)

    @contextmanager
    def served(self) -> Iterator[Callable[[str], object]]:
        """Hold the workspace for one server, which then tells its address to the function given.

        A second server would take the first one's jobs for dead. The system lifts the hold when
        the process ends, however it ends.
        """
        lock = FileLock(self.folder / "server.lock", timeout=0, mode=0o600)
        address = self.folder / "server.url"
        try:
            lock.acquire()
        except Timeout:
            where = f" at {address.read_text('utf-8')}" if address.exists() else ""
            raise InputError(
                f"Another Glassboost is serving the workspace {self.folder}{where}. "
                "Use that one, stop it, or choose another --workspace."
            ) from None
        except OSError as error:
            raise _unusable(self.folder, error) from error

        def announce(url: str) -> None:
            with self.scratch.staged(address) as draft:
                draft.write_text(url, "utf-8")

        try:
            yield announce
        finally:
            address.unlink(missing_ok=True)
            lock.release()

    def close(self) -> None:
        """End every job's process."""
        self.jobs.close()

    def _read_approval(self, info: ModelInfo) -> bool:
        decision = self.history.latest(info.id, "decision")
        return decision is not None and decision.value == "approved"

    def _refuse_if(
        self, approves: Callable[[ModelInfo], bool], entry_id: str, refusal: str
    ) -> None:
        current_user().require("editor")
        models = [info for info in self.models.list() if entry_id in (info.id, info.dataset_id)]
        if approved := [f"“{info.name}”" for info in models if approves(info)]:
            raise InputError(
                f"{listed(approved)} {'is' if len(approved) == 1 else 'are'} approved, so "
                f"{refusal}. An approver must first withdraw the approval, on Review."
            )

    def _uploads_in_use(self) -> set[str | None]:
        return {info.upload_id for info in self.datasets.list()}

    def _forget(self, entry_id: str) -> None:
        self.memory.forget(lambda key: key[0] == entry_id)

    def _claim_folder(self) -> tuple[Scratch, bool]:
        """The folder's writer, and whether its contents are still to be migrated."""
        path, marker = self.folder / _MARKER_FILE, _Marker(layout=FORMAT_VERSION)
        try:
            self.folder.mkdir(parents=True, exist_ok=True)
            if is_known := path.exists():
                marker = read_record(path, _Marker, f"The workspace's file {path}")
            elif not any(self.folder.iterdir()):
                # A folder with other things in it keeps its mode. Our own subfolders are private.
                self.folder.chmod(0o700)
            scratch = Scratch(self.folder)
            is_old = marker.layout < FORMAT_VERSION
            # In the new format it keeps out version 0.1, which would write reviews of its own.
            if is_old or not is_known:
                scratch.write(path, marker)
        except OSError as error:
            raise _unusable(self.folder, error) from error
        return scratch, is_old

    def _migrate(self) -> None:
        for info in self.models.list():
            with suppress(InputError):  # a damaged review is reported when its model is opened
                self.history.events(info.id)
        for leftover in (self.folder / "scratch").glob("*.staged*"):
            self.scratch.discard(leftover)
        self.scratch.write(self.folder / _MARKER_FILE, _Marker(layout=FORMAT_VERSION))


def _unusable(folder: Path, error: OSError) -> InputError:
    """The refusal of a folder that cannot be made, or written to."""
    return InputError(
        f"The workspace {folder} cannot be used: {error.strerror}. Glassboost has to write there. "
        "Make it writable, or choose another folder."
    )

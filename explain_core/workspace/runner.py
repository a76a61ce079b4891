"""Long work: one spawned process per job, with progress, cancelling and a queue."""

import hashlib
import json
import logging
import os
import pickle
import subprocess
import sys
import threading
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, Literal

from explain_core.errors import InputError, message_for
from explain_core.threads import CORES
from explain_core.workspace.files import NotFoundError, Scratch, age
from explain_core.workspace.processes import end, spawn
from explain_core.workspace.store import Entry, Store
from explain_core.workspace.uploads import stored_name
from explain_core.workspace.users import User, acting_as, current_user, owner

State = Literal["queued", "running", "done", "failed", "cancelled"]

_DIED = (
    "The work stopped unexpectedly, perhaps for lack of memory or on a damaged file. "
    "Nothing that was saved before is lost. Try again, with less data if it is large."
)
_INTERRUPTED = "Glassboost was stopped before this work finished. Start it again."
_GIVING_WAY = 10  # in steps of niceness: a tenth of the time, where others want it
_SECONDS_BEFORE_RETRY = 10
_log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Losses:
    """The loss after each listed number of trees. `validation` is empty without early stopping."""

    metric: str
    rounds: list[int]
    train: list[float]
    validation: list[float]


@dataclass(frozen=True, kw_only=True)
class Job(Entry):
    """A job at one moment. `name` is its title."""

    kind: str
    about: tuple[str, ...] = ()  # the ids of the uploads, data sets and models that it works on
    key: str | None = None  # what a shared job computes
    state: State = "queued"
    message: str = "Waiting for other work to finish"
    fraction: float | None = None
    losses: Losses | None = None
    result: Any = None  # what the function returned, such as the new model's id
    error: str | None = None
    download: str | None = None  # the name of the job's file

    @property
    def finished(self) -> bool:
        """Whether the job is done, failed or cancelled."""
        return self.state not in ("queued", "running")


class JobStore(Store[Job]):
    """Each job's first and last state, and its file."""

    record = Job
    noun = "job"


def output_path(folder: Path, filename: str) -> Path:
    """Where a job's file is kept."""
    return folder / stored_name("output", filename)


@dataclass
class _Active:
    """A job that this process started."""

    job: Job
    user: User
    then: Callable[[Any], object] | None = None
    unasked: bool = False
    process: subprocess.Popen[bytes] | None = None
    stopped: dict[str, Any] | None = None  # how the job is to end, once it was told to stop
    ended: threading.Event = field(default_factory=threading.Event)


class Runner:
    """Runs functions in processes of their own, at most one per core."""

    def __init__(self, folder: Path, scratch: Scratch, cores: int | None = None) -> None:
        self.store = JobStore(folder / "jobs", scratch)
        self._folder = folder
        self._scratch = scratch
        self._supervisors = ThreadPoolExecutor(cores or CORES, "job")
        self._active: dict[str, _Active] = {}
        self._lock = threading.RLock()
        self._spare: subprocess.Popen[bytes] | None = None
        self._keeps_spare = False

    def start(
        self,
        kind: str,
        title: str,
        function: Callable[..., Any],
        /,
        *args: Any,
        about: tuple[str, ...] = (),
        then: Callable[[Any], object] | None = None,
        unasked: bool = False,
        **kwargs: Any,
    ) -> Job:
        """Run `function(context, *args, **kwargs)`, where `context` is a `JobContext`.

        The function must be importable, and return what JSON can hold. It runs in the name of the
        current user. Deleting anything that `about` names ends the job and deletes its file.
        `then` is called in this process with the result, if the job succeeds. A job that is
        `unasked` gives way to pages and to other jobs.
        """
        current_user().require("editor")
        job = Job(name=title, kind=kind, about=about)
        return self._submit(_Active(job, current_user(), then, unasked), function, args, kwargs)

    def shared(
        self,
        kind: str,
        title: str,
        function: Callable[..., Any],
        /,
        *args: Any,
        about: tuple[str, ...] = (),
    ) -> Job:
        """Join the job with this function and these arguments, or start it if there is none.

        This is for work that only computes, so a viewer may ask for it too. A job that ended with
        no result is still given for a few seconds, so that whoever waited for it sees how.
        """
        key = hashlib.sha256(repr((function.__module__, function.__name__, args)).encode())
        job = Job(name=title, kind=kind, about=about, key=key.hexdigest())
        with self._lock:
            latest = next((other for other in self.list(kind) if other.key == job.key), None)
            if latest and (
                not latest.finished
                or latest.result is not None
                or age(self.store.folder(latest.id)) < _SECONDS_BEFORE_RETRY
            ):
                return latest
            return self._submit(_Active(job, current_user()), function, args, {})

    def get(self, job_id: str) -> Job:
        """A job as it is now."""
        with self._lock:
            active = self._active.get(job_id)
        return active.job if active else _orphaned(self.store.get(job_id))

    def list(self, kind: str | None = None) -> list[Job]:
        """The last day's jobs, or those of one kind, newest first."""
        with self._lock:
            jobs = [
                self._active[job.id].job if job.id in self._active else _orphaned(job)
                for job in self.store.list()
            ]
        return [job for job in jobs if kind in (None, job.kind)]

    def wait(self, job_id: str, timeout: float | None = None) -> Job:
        """A job once it has finished, or as it is after `timeout` seconds."""
        if active := self._active.get(job_id):
            active.ended.wait(timeout)
        return self.get(job_id)

    def cancel(self, job_id: str) -> Job:
        """End a job's process, or take the job out of the queue."""
        current_user().require("editor")
        return self._stop(job_id, {"state": "cancelled"})

    def file(self, job_id: str) -> Path:
        """The file that a finished job made."""
        job = self.get(job_id)
        if job.state != "done" or job.download is None:
            raise NotFoundError("That job has no file to download.")
        return output_path(self.store.folder(job_id), job.download)

    def take_over(self, worker: subprocess.Popen[bytes]) -> None:
        """Run the first job in a process that `spawn` has started already."""
        self._spare = worker

    def keep_spare(self) -> None:
        """From now on keep one process waiting, its libraries loaded, for the next job."""
        with self._lock:
            self._keeps_spare = True
            self._spare = self._spare or spawn()

    def end_about(self, entry_id: str, reason: str) -> None:
        """End the jobs that work on what is being deleted, and delete their files and results."""
        for job in self.list():
            if entry_id in job.about:
                ended = self._stop(job.id, _failure(reason))
                self.store.empty(job.id)
                with suppress(OSError):  # deleting is how a full disk is freed
                    self.store.update(replace(ended, **_failure(reason), result=None, losses=None))

    def forget_older_than(self, seconds: float) -> None:
        """Delete finished jobs and their files."""
        for job in self.list():
            with suppress(NotFoundError):
                if job.finished and age(self.store.folder(job.id)) > seconds:
                    self.store.delete(job.id)
                    self._active.pop(job.id, None)

    def close(self) -> None:
        """End every job, and end the spare process."""
        with self._lock:
            self._keeps_spare = False
            spare, self._spare = self._spare, None
        for job_id in reversed([*self._active]):
            self._stop(job_id, _failure(_INTERRUPTED))
        if spare:
            end(spare)

    def _submit(
        self,
        active: _Active,
        function: Callable[..., Any],
        args: tuple[Any, ...],
        kwargs: dict[str, Any],
    ) -> Job:
        job = active.job
        task = pickle.dumps((self._folder, job.id, active.user, function, args, kwargs))
        with self._lock, acting_as(owner()):
            self.store.add(job)
            self._active[job.id] = active
        self._supervisors.submit(self._supervise, active, task)
        return job

    def _stop(self, job_id: str, ending: dict[str, Any]) -> Job:
        with self._lock:
            if (active := self._active.get(job_id)) and not active.job.finished:
                active.stopped = ending
                if active.process:
                    active.process.kill()
                else:
                    self._finish(active, ending)
        return self.wait(job_id)

    def _supervise(self, active: _Active, task: bytes) -> None:
        ending: dict[str, Any] = {}
        try:
            with self._lock:
                if active.stopped:
                    return
                active.process = self._take_process()
                if active.unasked and sys.platform != "win32":
                    os.setpriority(os.PRIO_PROCESS, active.process.pid, os.nice(0) + _GIVING_WAY)
                active.job = replace(active.job, state="running", message="Starting")
            ending = _follow(active, task)
        except Exception as error:
            ending = _failure(message_for(error))
        if active.process:
            end(active.process)
            self._scratch.sweep()
        with self._lock:
            self._finish(active, ending or active.stopped or _failure(_DIED))
            # Only now, so that loading libraries takes no time from the job itself.
            if self._keeps_spare:
                self.keep_spare()
        if active.then and active.job.state == "done":
            with acting_as(active.user):
                try:
                    active.then(active.job.result)
                except Exception as error:  # the job itself has succeeded
                    _log.warning("After '%s': %s", active.job.name, message_for(error))

    def _take_process(self) -> subprocess.Popen[bytes]:
        spare, self._spare = self._spare, None
        return spare if spare and spare.poll() is None else spawn()

    def _finish(self, active: _Active, ending: dict[str, Any]) -> None:
        job = active.job = replace(active.job, **ending)
        # If the disk is too full for this, the job's end is still known from memory.
        with suppress(OSError, InputError):
            if job.state != "done":
                self.store.empty(job.id)
            self.store.update(job)
            del self._active[job.id]
        active.ended.set()


def _follow(active: _Active, task: bytes) -> dict[str, Any]:
    """Hand over the task and apply the reports. Returns the last, or {} if the process dies."""
    assert active.process and active.process.stdin and active.process.stdout
    with suppress(OSError):  # the process may die before it takes its task
        pickle.dump(task, active.process.stdin)
        active.process.stdin.flush()
    for line in active.process.stdout:
        if not line.endswith(b"\n"):
            break
        changes = json.loads(line)
        if "state" in changes:
            return changes
        if "losses" in changes:
            changes["losses"] = Losses(**changes["losses"])
        active.job = replace(active.job, **changes)
    return {}


def _failure(message: str) -> dict[str, Any]:
    return {"state": "failed", "error": message}


def _orphaned(job: Job) -> Job:
    """A stored job that nobody is running has failed, unless it had finished."""
    return job if job.finished else replace(job, **_failure(_INTERRUPTED))

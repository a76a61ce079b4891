"""Long work: one spawned process per job, with progress, cancelling and a queue."""

import json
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

from explain_core.errors import InputError
from explain_core.threads import CORES
from explain_core.workspace.failures import message_for
from explain_core.workspace.files import NotFoundError, Scratch, age
from explain_core.workspace.store import Entry, Store
from explain_core.workspace.uploads import stored_name

State = Literal["queued", "running", "done", "failed", "cancelled"]

_DIED = (
    "The work stopped unexpectedly, perhaps for lack of memory or on a damaged file. "
    "Nothing that was saved before is lost. Try again, with less data if it is large."
)
_INTERRUPTED = "Glassboost was stopped before this work finished. Start it again."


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
    process: subprocess.Popen[bytes] | None = None
    cancelled: bool = False
    ended: threading.Event = field(default_factory=threading.Event)


class Runner:
    """Runs functions in processes of their own, at most one per core."""

    def __init__(self, folder: Path, scratch: Scratch, cores: int | None = None) -> None:
        self.store = JobStore(folder / "jobs", scratch)
        self._folder = folder
        self._scratch = scratch
        self._supervisors = ThreadPoolExecutor(cores or CORES, "job")
        self._active: dict[str, _Active] = {}
        self.lock = threading.RLock()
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
        **kwargs: Any,
    ) -> Job:
        """Run `function(context, *args, **kwargs)`, where `context` is a `JobContext`.

        The function must be importable, and return what JSON can hold. Deleting anything that
        `about` names cancels the job and deletes its file.
        """
        job = Job(name=title, kind=kind, about=about)
        task = pickle.dumps((self._folder, job.id, function, args, kwargs))
        with self.lock:
            self.store.add(job)
            active = self._active[job.id] = _Active(job)
        self._supervisors.submit(self._supervise, active, task)
        return job

    def get(self, job_id: str) -> Job:
        """A job as it is now."""
        with self.lock:
            active = self._active.get(job_id)
        return active.job if active else _orphaned(self.store.get(job_id))

    def list(self, kind: str | None = None) -> list[Job]:
        """The last day's jobs, or those of one kind, newest first."""
        with self.lock:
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
        with self.lock:
            if (active := self._active.get(job_id)) and not active.job.finished:
                active.cancelled = True
                if active.process:
                    active.process.kill()
                else:
                    self._finish(active, {})
        return self.wait(job_id)

    def file(self, job_id: str) -> Path:
        """The file that a finished job made."""
        job = self.get(job_id)
        if job.state != "done" or job.download is None:
            raise NotFoundError("That job has no file to download.")
        return output_path(self.store.folder(job_id), job.download)

    def keep_spare(self) -> None:
        """From now on keep one process waiting, its libraries loaded, for the next job."""
        with self.lock:
            self._keeps_spare = True
            self._spare = self._spare or _spawn()

    def forget_about(self, entry_id: str) -> None:
        """Cancel and delete the jobs that work on a data set or a model."""
        for job in self.list():
            if entry_id in job.about:
                self._forget(job.id)

    def forget_older_than(self, seconds: float) -> None:
        """Delete finished jobs and their files."""
        for job in self.list():
            with suppress(NotFoundError):
                if job.finished and age(self.store.folder(job.id)) > seconds:
                    self._forget(job.id)

    def close(self) -> None:
        """Cancel every job, and end the spare process."""
        with self.lock:
            self._keeps_spare = False
            spare, self._spare = self._spare, None
        for job_id in reversed([*self._active]):
            self.cancel(job_id)
        if spare:
            _end(spare)

    def _forget(self, job_id: str) -> None:
        self.cancel(job_id)
        self.store.delete(job_id)
        self._active.pop(job_id, None)

    def _supervise(self, active: _Active, task: bytes) -> None:
        ending: dict[str, Any] = {}
        try:
            with self.lock:
                if active.cancelled:
                    return
                active.process = self._take_process()
                active.job = replace(active.job, state="running", message="Starting")
            ending = _follow(active, task)
        except BrokenPipeError:
            pass  # the process died before it took its task
        except Exception as error:
            ending = {"state": "failed", "error": message_for(error)}
        if active.process:
            _end(active.process)
            self._scratch.sweep(dead_process=active.process.pid)
        with self.lock:
            self._finish(active, ending)
            # Only now, so that loading libraries takes no time from the job itself.
            if self._keeps_spare:
                self.keep_spare()

    def _take_process(self) -> subprocess.Popen[bytes]:
        spare, self._spare = self._spare, None
        return spare if spare and spare.poll() is None else _spawn()

    def _finish(self, active: _Active, ending: dict[str, Any]) -> None:
        if not ending:
            ending = {"state": "cancelled"} if active.cancelled else _failure(_DIED)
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


def _spawn() -> subprocess.Popen[bytes]:
    # A fresh interpreter, since a fork of a process that has used OpenMP or numba can hang.
    # Its own session keeps Ctrl-C for the server, which then ends it.
    paths = os.pathsep.join(map(os.path.abspath, sys.path))
    return subprocess.Popen(
        [sys.executable, "-P", "-m", "explain_core.workspace.worker"],
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        # Jobs share the cores, so OpenMP's threads must sleep while they wait, not spin.
        env={"OMP_WAIT_POLICY": "passive", **os.environ, "PYTHONPATH": paths},
        start_new_session=True,
    )


def _end(process: subprocess.Popen[bytes]) -> None:
    with suppress(BrokenPipeError), process:
        process.kill()

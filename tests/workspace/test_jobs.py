"""Jobs: progress, failure, cancelling, the queue, and what a death leaves behind."""

import io
import os
import subprocess
import sys
from functools import partial

import job_functions
import pandas as pd
import pytest
from waiting import has_ended, until

from explain_core.atomic import drafted
from explain_core.errors import InputError
from explain_core.workspace.tasks.reading import start_reading
from explain_core.workspace.users import NotAllowedError, User, acting_as
from explain_core.workspace.workspace import Workspace


@pytest.fixture
def workspace(tmp_path):
    workspace = Workspace(tmp_path / "workspace", cores=1)
    yield workspace
    workspace.close()


def start_waiting(workspace, signal_file, **options):
    """A job that has stopped half-way through a write, and its process id."""
    job = workspace.jobs.start("test", "Wait", job_functions.wait_for, signal_file, **options)
    until(lambda: (now := workspace.jobs.get(job.id)).finished or "process" in now.message)
    assert workspace.jobs.get(job.id).error is None
    return job, int(workspace.jobs.get(job.id).message.split()[1])


@pytest.mark.skipif(sys.platform == "win32", reason="Windows has no niceness")
@pytest.mark.parametrize("unasked", [True, False])
def test_only_a_job_that_nobody_asked_for_gives_way(workspace, tmp_path, unasked):
    _, process = start_waiting(workspace, tmp_path / "go", unasked=unasked)
    assert os.getpriority(os.PRIO_PROCESS, process) == min(os.nice(0) + 10 * unasked, 19)
    assert os.getpgid(process) != os.getpgid(0)  # so Ctrl-C reaches only the server


def test_a_job_runs_in_the_spare_process_and_its_end_outlasts_a_restart(workspace):
    workspace.jobs.keep_spare()
    started = workspace.jobs.start("test", "Write", job_functions.write_file, "../a b.csv", "text")
    job = workspace.jobs.wait(started.id)
    assert (job.state, job.message, job.fraction) == ("done", "Writing", 0.5)
    assert job.result["length"] == 4
    assert job.result["process"] != os.getpid()
    assert has_ended(job.result["process"])

    restarted = Workspace(workspace.folder).jobs
    assert restarted.list("test") == [job]
    assert restarted.file(job.id) == workspace.folder / "jobs" / job.id / "output.csv"
    assert restarted.file(job.id).read_text() == "text"


@pytest.mark.parametrize(
    ("function", "words"),
    [
        (job_functions.refuse, "The column 'age' is missing."),
        (job_functions.break_down, "Sorry, something went wrong"),
        (job_functions.crash, "stopped unexpectedly"),
        pytest.param(
            job_functions.fill_the_disk,
            "The disk is full",
            marks=pytest.mark.skipif(os.name == "nt", reason="Windows cannot limit a file's size"),
        ),
    ],
)
def test_a_failed_job_says_why_and_loses_nothing(workspace, function, words):
    frame = pd.DataFrame({"x": [1, 2]})
    kept = workspace.datasets.store(frame, "kept")
    job = workspace.jobs.wait(workspace.jobs.start("test", "Fail", function).id)
    assert job.state == "failed"
    assert words in job.error
    assert "secret detail" not in job.error
    assert workspace.datasets.list() == [kept]
    assert workspace.datasets.read(kept.id).equals(frame)
    assert not any((workspace.folder / "scratch").iterdir())


def test_jobs_beyond_the_cores_wait_and_cancel_ends_the_process(workspace, tmp_path):
    first, process = start_waiting(workspace, tmp_path / "never")
    second = workspace.jobs.start("test", "Refuse", job_functions.refuse)
    third = workspace.jobs.start("test", "Write", job_functions.write_file, "a.txt", "")
    assert workspace.jobs.wait(second.id, timeout=0.2).state == "queued"
    assert workspace.jobs.cancel(second.id).state == "cancelled"

    assert workspace.jobs.cancel(first.id).state == "cancelled"
    assert has_ended(process)
    assert workspace.jobs.wait(third.id).state == "done"
    assert workspace.jobs.get(second.id).state == "cancelled"
    assert workspace.jobs.cancel(third.id).state == "done"
    assert workspace.datasets.list() == []
    assert not any((workspace.folder / "scratch").iterdir())
    assert [path.name for path in workspace.jobs.store.folder(first.id).iterdir()] == ["info.json"]
    with pytest.raises(InputError, match="no file"):
        workspace.jobs.file(first.id)


def test_deleting_a_data_set_ends_the_jobs_on_it(workspace, tmp_path):
    dataset = workspace.datasets.store(pd.DataFrame({"x": [1]}), "data")
    _, process = start_waiting(workspace, tmp_path / "never", about=(dataset.id,))
    workspace.delete_dataset(dataset.id)
    assert has_ended(process)
    [ended] = workspace.jobs.list()
    assert (ended.state, ended.result) == ("failed", None)
    assert "data set has been deleted" in ended.error
    assert [path.name for path in workspace.jobs.store.folder(ended.id).iterdir()] == ["info.json"]


def test_a_job_that_the_servers_stop_ends_has_failed_and_is_not_cancelled(workspace, tmp_path):
    running, _ = start_waiting(workspace, tmp_path / "never")
    queued = workspace.jobs.start("test", "Refuse", job_functions.refuse)
    workspace.close()
    for job in map(Workspace(workspace.folder).jobs.get, (running.id, queued.id)):
        assert job.state == "failed"
        assert "was stopped" in job.error


def test_a_viewer_shares_work_but_neither_starts_nor_cancels_any(workspace):
    ask = partial(workspace.jobs.shared, "test", "Who", job_functions.say_who)
    with acting_as(User("Val", "viewer")):
        job = ask()
        assert ask().id == job.id
        with pytest.raises(NotAllowedError):
            workspace.jobs.cancel(job.id)
        assert workspace.jobs.wait(job.id).result == ["Val", "viewer", ""]
        assert ask().id == job.id


def test_the_next_writer_clears_away_what_a_killed_one_left_but_not_work_in_hand(tmp_path):
    script = f"""
import os
from explain_core.atomic import drafted
with drafted({str(tmp_path / "scores.csv")!r}) as draft:
    draft.write_text("half")
    os._exit(9)
"""
    environment = os.environ | {"PYTHONPATH": os.pathsep.join(sys.path)}
    subprocess.run([sys.executable, "-c", script], env=environment)
    assert [path.suffix for path in tmp_path.iterdir()] == [".partial"]
    with drafted(tmp_path / "a.csv") as first:
        first.write_text("a")
        with drafted(tmp_path / "b.csv") as second:
            second.write_text("b")
    assert {path.name: path.read_text() for path in tmp_path.iterdir()} == {
        "a.csv": "a",
        "b.csv": "b",
    }


def test_a_killed_server_takes_its_job_along_which_then_shows_as_failed(tmp_path):
    script = f"""
import time, job_functions
from waiting import until
from explain_core.workspace.workspace import Workspace
jobs = Workspace({str(tmp_path)!r}).jobs
job = jobs.start("test", "Wait", job_functions.wait_for, "never")
until(lambda: jobs.get(job.id).message.startswith("process"))
print(jobs.get(job.id).message, flush=True)
time.sleep(600)
"""
    environment = os.environ | {"PYTHONPATH": os.pathsep.join(sys.path)}
    with subprocess.Popen([sys.executable, "-c", script], stdout=-1, env=environment) as server:
        process = int(server.stdout.readline().split()[1])
        server.kill()
    until(lambda: has_ended(process))

    workspace = Workspace(tmp_path)
    [job] = workspace.jobs.list()
    assert job.state == "failed"
    assert "was stopped" in job.error
    assert workspace.datasets.list() == workspace.datasets.unreadable() == []

    [leftover] = (tmp_path / "scratch").iterdir()
    workspace.tidy()
    assert not leftover.exists()


def test_the_reader_can_be_overruled_from_the_kept_original(workspace, tmp_path):
    (tmp_path / "in.csv").write_text("day,amount\n03/04/2020,1\n13/04/2020,2\n")
    with (tmp_path / "in.csv").open("rb") as file:
        upload = workspace.uploads.receive(file, "Sales.csv")
    first = workspace.jobs.wait(start_reading(workspace, upload.id).id).result
    assert workspace.datasets.get(first).columns == ("day", "amount")
    workspace.datasets.rename(first, "Spring")

    refused = workspace.jobs.wait(start_reading(workspace, upload.id, {"header_row": 99}, first).id)
    assert refused.state == "failed"
    assert "original" not in refused.error
    assert first in workspace.datasets

    second = workspace.jobs.wait(
        start_reading(workspace, upload.id, {"header_row": 0}, first).id
    ).result
    [stored] = workspace.datasets.list()
    assert (stored.id, stored.name, stored.rows) == (second, "Spring", 3)
    assert stored.chosen == {"header_row": 0}

    workspace.delete_dataset(second)
    assert workspace.uploads.list() == []


def test_reading_again_keeps_a_data_set_that_is_being_trained_on(workspace, tmp_path):
    upload = workspace.uploads.receive(io.BytesIO(b"a,b\n1,2\n"), "a.csv")
    first = workspace.datasets.store(pd.DataFrame({"a": [1]}), "data", upload_id=upload.id)
    reading = start_reading(workspace, upload.id, replaces=first.id)
    start_waiting(workspace, tmp_path / "never", about=(first.id,))
    assert workspace.jobs.get(reading.id).state == "done"
    assert first.id in workspace.datasets

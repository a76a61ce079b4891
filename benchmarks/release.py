"""The same work in this tree and in release 0.1.0, in processor seconds. Nothing may get slower."""

import json
import os
import subprocess
import sys
import tarfile
from collections.abc import Iterator
from contextlib import contextmanager
from io import BytesIO
from pathlib import Path
from tempfile import TemporaryDirectory

from benchmarks.timing import Timed, print_race, print_race_head

RELEASE = "0.1.0"
_COMMIT = "f4e39a6"
_TREE = Path(__file__).resolve().parents[1]


def run() -> None:
    """Print the races."""
    print_race_head()
    with released() as old:
        for job in ("kernels", "everyday", "commands"):
            ours, theirs = measured(job), measured(job, tree=old)
            for name, seconds in ours.items():
                print_race(name, Timed(None, seconds), RELEASE, Timed(None, theirs[name]), 1)


@contextmanager
def released() -> Iterator[Path]:
    """A folder with the release's source, from this repository's history."""
    archive = subprocess.check_output(["git", "archive", _COMMIT], cwd=_TREE)
    with TemporaryDirectory() as folder, tarfile.open(fileobj=BytesIO(archive)) as files:
        files.extractall(folder, filter="data")
        yield Path(folder)


def measured(job: str, *arguments: str, tree: Path = _TREE) -> dict[str, float]:
    """What a function of `release_jobs` gives, in a new process that imports from a tree."""
    script = Path(__file__).with_name("release_jobs.py")
    environment = os.environ | {"PYTHONPATH": str(tree)}
    command = [sys.executable, "-P", str(script), job, *arguments]
    return json.loads(subprocess.check_output(command, env=environment))

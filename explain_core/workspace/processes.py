"""Starts and ends the processes that run jobs. It imports no library, so one can start early."""

import os
import subprocess
import sys
from contextlib import suppress


def spawn() -> subprocess.Popen[bytes]:
    """Start a `worker`. It ends by itself once this process has."""
    # A fresh interpreter, since a fork of a process that has used OpenMP or numba can hang.
    # Its own group keeps the terminal's signals for the server, which then ends it.
    paths = os.pathsep.join(map(os.path.abspath, sys.path))
    return subprocess.Popen(
        [sys.executable, "-P", "-m", "explain_core.workspace.worker"],
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        # Jobs share the cores, so OpenMP's threads must sleep while they wait, not spin.
        env={"OMP_WAIT_POLICY": "passive", **os.environ, "PYTHONPATH": paths},
        process_group=0,
    )


def end(process: subprocess.Popen[bytes]) -> None:
    """Kill it, and close its pipes."""
    with suppress(OSError), process:
        process.kill()

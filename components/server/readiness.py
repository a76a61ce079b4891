"""The server's background work: getting the kernels and the next job ready, and tidying."""

import os
import threading
import time
from pathlib import Path
from typing import Any

import explain_core
from explain_core.errors import message_for
from explain_core.terminal import tell
from explain_core.workspace import Job, Workspace, compile_kernels, warm_up

_SECONDS_BETWEEN_TIDYING = 3600


class _NotCompiledError(Exception):
    """numba's cache has no kernel that fits this code, this numba and this processor."""


def compile_if_new(workspace: Workspace) -> Job | None:
    """On the first start after installing, begin to compile before numba is even imported."""
    kernels = Path(os.environ.get("NUMBA_CACHE_DIR") or Path(explain_core.__file__).parent)
    return None if any(kernels.rglob("*.nbi")) else _compile(workspace)


def keep_ready(workspace: Workspace, training: Job | None, compiling: Job | None) -> None:
    """Get ready for the first chart and the first job, then keep the workspace tidy for ever."""
    if not training:
        workspace.jobs.keep_spare()
    if compiling:
        workspace.jobs.wait(compiling.id)
    load_kernels(workspace)
    if training:
        if error := workspace.jobs.wait(training.id).error:
            tell(f"The example could not be trained. {error}")
        workspace.jobs.keep_spare()
    while True:
        try:
            workspace.tidy()
        except Exception as error:  # such as a file deleted meanwhile; the next round may do
            tell(f"The workspace could not be tidied. {message_for(error)}")
        time.sleep(_SECONDS_BETWEEN_TIDYING)


def load_kernels(workspace: Workspace) -> None:
    """Load the kernels. If they are out of date a job compiles them, so that no page is slowed."""
    from numba.core import event

    loader = threading.current_thread()

    class RefuseToCompile(event.Listener):
        def on_start(self, _event: Any) -> None:
            if threading.current_thread() is loader:
                raise _NotCompiledError

        def on_end(self, _event: Any) -> None:
            pass

    try:
        with event.install_listener("numba:compile", RefuseToCompile()):
            warm_up()
    except _NotCompiledError:
        workspace.jobs.wait(_compile(workspace).id)
        warm_up()


def _compile(workspace: Workspace) -> Job:
    return workspace.jobs.start("compile", "Getting ready", compile_kernels)

"""The process that runs one job. It reads its task from stdin, and reports on stdout."""

import gc
import importlib
import json
import logging
import os
import pickle
import queue
import signal
import threading
from typing import IO, Any

# A spare worker loads these while it waits, so that its job starts at once.
_LIKELY_NEEDED = (
    "explain_core.workspace.tasks.reading",
    "explain_core.workspace.tasks.training",
    "sklearn.metrics",
    "sklearn.model_selection",
    "numba",
    "lightgbm",
    "xgboost",
    "catboost",
)


def _listen(pipe: IO[bytes], tasks: queue.Queue[bytes]) -> None:
    """Take the task. Then end the process when the pipe closes, as it does if the server dies."""
    try:
        tasks.put(pickle.load(pipe))
        pipe.read()
    finally:
        os._exit(1)


def main() -> None:
    """Wait for one task, run it, and report how it ended."""
    # The reports get a pipe to themselves, since libraries print to stdout.
    reports = os.fdopen(os.dup(1), "w", encoding="utf-8", buffering=1)
    os.dup2(2, 1)
    # So do the tasks. On Windows, loading a library hangs while a thread waits on standard input.
    pipe = os.fdopen(os.dup(0), "rb")
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C is for the server, which then ends this
    tasks: queue.Queue[bytes] = queue.Queue()
    threading.Thread(target=_listen, args=(pipe, tasks), daemon=True).start()
    gc.disable()  # imports leave no garbage, and looking for it takes a sixth of their time
    for module in _LIKELY_NEEDED:
        if not tasks.empty():
            break
        try:
            importlib.import_module(module)
        except Exception:  # the job that needs it will say so
            continue

    # Imported late, so that the task is heard while they load.
    from explain_core.errors import message_for
    from explain_core.workspace.context import JobContext
    from explain_core.workspace.users import acting_as
    from explain_core.workspace.workspace import Workspace

    gc.freeze()
    gc.set_threshold(30_000)  # more libraries may follow
    gc.enable()

    def report(**changes: Any) -> None:
        reports.write(json.dumps(changes) + "\n")

    try:
        # Only the process that started this one can write to the pipe.
        folder, job_id, user, function, args, kwargs = pickle.loads(tasks.get())
        context = JobContext(Workspace(folder), job_id, report)
        with acting_as(user):
            result = function(context, *args, **kwargs)
        report(state="done", result=result)
    except Exception as error:
        report(state="failed", error=message_for(error))
    logging.shutdown()
    os._exit(0)  # unloading the libraries politely would take longer than many jobs


if __name__ == "__main__":
    main()

"""The process that runs one job. It reads its task from stdin, and reports on stdout."""

import importlib
import json
import logging
import os
import pickle
import queue
import threading
from typing import Any

# A spare worker loads these while it waits, so that its job starts at once.
_LIKELY_NEEDED = (
    "explain_core.workspace.workspace",
    "explain_core.data.reading",
    "explain_core.data.preparation",
    "sklearn.metrics",
    "sklearn.model_selection",
    "explain_core.models.training",
    "explain_core.explain.explainer",
    "lightgbm",
    "xgboost",
    "catboost",
)


def _listen(tasks: queue.Queue[bytes]) -> None:
    """Take the task. Then end the process when the pipe closes, as it does if the server dies."""
    with os.fdopen(os.dup(0), "rb") as pipe:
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
    tasks: queue.Queue[bytes] = queue.Queue()
    threading.Thread(target=_listen, args=(tasks,), daemon=True).start()
    for module in _LIKELY_NEEDED:
        if not tasks.empty():
            break
        try:
            importlib.import_module(module)
        except Exception:  # the job that needs it will say so
            continue

    from explain_core.workspace.context import JobContext
    from explain_core.workspace.failures import message_for
    from explain_core.workspace.workspace import Workspace

    def report(**changes: Any) -> None:
        reports.write(json.dumps(changes) + "\n")

    try:
        # Only the process that started this one can write to the pipe.
        folder, job_id, function, args, kwargs = pickle.loads(tasks.get())
        result = function(JobContext(Workspace(folder), job_id, report), *args, **kwargs)
        report(state="done", result=result)
    except Exception as error:
        report(state="failed", error=message_for(error))
    logging.shutdown()
    os._exit(0)  # unloading the libraries politely would take longer than many jobs


if __name__ == "__main__":
    main()

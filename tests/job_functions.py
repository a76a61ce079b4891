"""Functions for the tests to run as jobs. A job's process imports them by name."""

import os
import sys
import time
from pathlib import Path

import numpy as np
import pandas as pd

from explain_core.errors import InputError
from explain_core.workspace.users import current_user


def write_file(context, name, text):
    print("what a library prints is no report")
    context.progress("Writing", 0.5)
    context.output(name).write_text(text)
    return {"length": len(text), "process": os.getpid()}


def wait_for(context, signal_file):
    """Stop half-way through storing a data set, until the file exists."""
    from explain_core.atomic import drafted
    from explain_core.workspace.datasets import DatasetInfo

    with (
        context.workspace.datasets.adding(DatasetInfo(name="half", rows=0, columns=())),
        drafted(context.output("half.csv")) as draft,
    ):
        draft.write_text("a,b")
        context.progress(f"process {os.getpid()}")
        while not Path(signal_file).exists():
            time.sleep(0.02)


def say_who(context):
    """Standard input must be at its end, and not the pipe that the job's process waits on."""
    return [current_user().name, current_user().role, sys.stdin.read()]


def refuse(context):
    raise InputError("The column 'age' is missing.")


def break_down(context):
    raise KeyError("secret detail")


def crash(context):
    os._exit(9)


def fill_the_disk(context):
    """The kernel refuses to grow any file past the limit, as it does on a full disk."""
    import resource

    resource.setrlimit(resource.RLIMIT_FSIZE, (10_000, resource.RLIM_INFINITY))
    frame = pd.DataFrame({"x": np.random.default_rng(0).random(100_000)})
    context.workspace.datasets.store(frame, "too large")

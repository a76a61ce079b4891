"""Waiting for what other threads and processes do, and stepping in between."""

import os
import time
from contextlib import contextmanager

import psutil
import pytest


def until(condition, seconds=120):
    """The condition's value, once it is true."""
    deadline = time.monotonic() + seconds
    while not (value := condition()):
        assert time.monotonic() < deadline, "the condition never came true"
        time.sleep(0.02)
    return value


def has_ended(process_id):
    try:
        process = psutil.Process(process_id)
        # It reads as a zombie once its first thread has gone, while the others still hold locks.
        return process.status() == psutil.STATUS_ZOMBIE and process.num_threads() <= 1
    except psutil.NoSuchProcess:
        return True


@contextmanager
def before_each(names, step):
    """Call `step` before each use of these functions of `os`, other than its own uses."""
    inside = []

    def watched(function):
        def call(*args, **kwargs):
            if not inside:
                inside.append(True)
                try:
                    step()
                finally:
                    inside.clear()
            return function(*args, **kwargs)

        return call

    with pytest.MonkeyPatch.context() as patch:
        for name in names:
            patch.setattr(os, name, watched(getattr(os, name)))
        yield

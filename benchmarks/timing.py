"""Times a call, takes its peak memory, and prints rows of a Markdown table."""

import ctypes
import gc
import re
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any, NamedTuple

_SECONDS_OF_REPEATS = 3
_MOST_REPEATS = 9


class Timed(NamedTuple):
    """A call's answer, its best time, and how far its first run raised the process's memory."""

    answer: Any
    seconds: float
    megabytes: float | None = None


def timed(call: Callable[[], Any]) -> Timed:
    """Run the call until three seconds are spent, at most nine times. Memory is read on Linux."""
    first = _once(call, time.perf_counter)
    times = [first.seconds]
    while sum(times) < _SECONDS_OF_REPEATS and len(times) < _MOST_REPEATS:
        start = time.perf_counter()
        call()
        times.append(time.perf_counter() - start)
    return first._replace(seconds=min(times))


def processor_time(call: Callable[[], Any]) -> Timed:
    """One run, in processor seconds. Those of all threads are added up."""
    return _once(call, time.process_time)


def _once(call: Callable[[], Any], clock: Callable[[], float]) -> Timed:
    gc.collect()
    ctypes.CDLL(None).malloc_trim(0)
    Path("/proc/self/clear_refs").write_text("5")  # resets the high-water mark
    before, start = megabytes("VmRSS"), clock()
    return Timed(call(), clock() - start, megabytes("VmHWM") - before)


def megabytes(field: str) -> float:
    """One of this process's memory figures, such as VmRSS."""
    (kilobytes,) = re.findall(rf"{field}:\s*(\d+)", Path("/proc/self/status").read_text())
    return int(kilobytes) / 1024


def duration(seconds: float) -> str:
    """A time with about three digits."""
    if seconds >= 999.5:
        return f"{seconds:,.0f} s"
    return f"{seconds * 1000:.3g} ms" if seconds < 0.9995 else f"{seconds:.3g} s"


def print_head(*names: str) -> None:
    """Start a table."""
    print()
    print_row(*names)
    print_row(*["---"] * len(names))


def print_row(*cells: object) -> None:
    """One row of a table."""
    print("|", " | ".join(map(str, cells)), "|", flush=True)


def print_race_head() -> None:
    """Start a table of races."""
    print_head("Job", "Glassboost", "Peer", "Peer's time", "Times faster", "Target")


def print_race(job: str, ours: Timed, peer: str, theirs: Timed, target: float) -> None:
    """One job, done by us and by a peer."""
    ratio = theirs.seconds / ours.seconds
    shown = f"{ratio:,.0f}" if ratio >= 20 else f"{ratio:.1f}"
    verdict = f"{target:g}" if ratio >= target else f"{target:g}, missed"
    print_row(job, _cost(ours), peer, _cost(theirs), shown, verdict)


def _cost(run: Timed) -> str:
    memory = "" if run.megabytes is None else f", {run.megabytes:,.0f} MB"
    return duration(run.seconds) + memory

"""How long work says where it is."""

from collections.abc import Callable, Iterable, Iterator
from contextlib import AbstractContextManager, contextmanager
from contextvars import ContextVar
from dataclasses import dataclass
from typing import TypeVar

T = TypeVar("T")
# It is given a message, and the share that is done if that is known.
Progress = Callable[[str, float | None], object]


def silent(message: str, fraction: float | None) -> None:
    """Report to no one."""


@dataclass
class _Stage:
    """Where work reports to, what it is called, and which share of the whole it makes up."""

    progress: Progress = silent
    message: str = "Going through the rows"
    start: float = 0.0
    end: float = 1.0
    reached: float | None = None  # None outside any stage, where each loop starts anew
    looping: bool = False

    def report(self, done: float) -> None:
        share = self.start + (self.end - self.start) * done
        if self.reached is not None:
            share = self.reached = max(share, self.reached)
        self.progress(self.message, share)


_current: ContextVar[_Stage] = ContextVar("stage")


def reporting_to(progress: Progress) -> AbstractContextManager[None]:
    """Within this block, the `tracked` loops of this thread say how far they are."""
    return _within(_Stage(progress))


def stage(message: str, start: float = 0, end: float = 1) -> AbstractContextManager[None]:
    """Within this block, the work that `message` names goes from one share to the other."""
    own = _Stage(_current.get(_Stage()).progress, message, start, end, reached=start)
    own.report(0)
    return _within(own)


def tracked(items: Iterable[T], count: int) -> Iterator[T]:
    """The items of a loop, with a report after each. Loops within it report nothing."""
    own = _current.get(_Stage())
    if own.looping:
        yield from items
        return
    own.looping = True
    try:
        for done, item in enumerate(items, 1):
            yield item
            own.report(done / count)
    finally:
        own.looping = False


@contextmanager
def _within(own: _Stage) -> Iterator[None]:
    token = _current.set(own)
    try:
        yield
    finally:
        _current.reset(token)

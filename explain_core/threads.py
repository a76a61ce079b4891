"""Sharing work between threads, so that each waits only for what it needs itself."""

import functools
import threading
from collections import deque
from collections.abc import Callable, Hashable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import contextmanager
from typing import TYPE_CHECKING, Any, TypeVar
from weakref import WeakValueDictionary

from joblib import cpu_count

# A container may be given only some of the computer's cores, or only a share of their time.
CORES: int = cpu_count()
_WORKERS = min(8, CORES)

Result = TypeVar("Result")


def in_threads(work: Callable[..., Result], *arguments: Iterable[object]) -> Iterator[Result]:
    """Like `map`, in several threads, and never more than a few items ahead."""
    with ThreadPoolExecutor(_WORKERS) as pool:
        pending: deque[Future[Result]] = deque()
        for each in zip(*arguments, strict=True):
            pending.append(pool.submit(work, *each))
            if len(pending) > 4 * _WORKERS:
                yield pending.popleft().result()
        while pending:
            yield pending.popleft().result()


class KeyedLock:
    """One lock per key, so that threads wanting the same thing wait for one of them to make it."""

    def __init__(self) -> None:
        self._locks: WeakValueDictionary[Hashable, Any] = WeakValueDictionary()
        self._guard = threading.Lock()

    @contextmanager
    def __call__(self, key: Hashable) -> Iterator[None]:
        with self._guard:
            lock = self._locks.setdefault(key, threading.RLock())
        with lock:
            yield


_computing = KeyedLock()

if TYPE_CHECKING:  # type checkers know the standard one by name
    cached_property = functools.cached_property
else:

    class cached_property(functools.cached_property):
        """The standard `cached_property`, with a lock for each object. Use it for slow work.

        Python 3.11 has one lock for all objects, so one user's model would hold up another's.
        Later versions have none, so twenty users of one model would each compute the value.
        """

        def __get__(self, instance: Any, owner: type | None = None) -> Any:
            if instance is None:
                return self
            with _computing((id(instance), self.attrname)):
                if self.attrname not in vars(instance):
                    vars(instance)[self.attrname] = self.func(instance)
                return vars(instance)[self.attrname]

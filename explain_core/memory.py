"""Keeping costly values in memory, within a budget, for many threads at once."""

import sys
import threading
from collections import OrderedDict, deque
from collections.abc import Callable, Hashable, Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any, TypeVar
from weakref import ref

import numpy as np
import pandas as pd

from explain_core.threads import KeyedLock

Value = TypeVar("Value")
_DEPTH_MEASURED = 6
_ARRAYS, _SCALARS = (np.ndarray, pd.Index), (int, float, str)


@dataclass(eq=False)
class _Entry:
    """A value, and the place where its cache holds it."""

    value: Any
    key: Hashable
    holder: dict[Hashable, "_Entry"]


class Budget:
    """Bytes that any number of caches share.

    When their values pass the limit, the least recently used are dropped. The last one stays,
    however large it is. The budget holds no value itself, so a cache's values go with the cache.
    """

    def __init__(self, limit: float) -> None:
        self.limit = limit
        self._sizes: OrderedDict[ref[_Entry], float] = OrderedDict()
        self._used = 0.0
        # The garbage collector may run in the middle of any method, so it only leaves word here.
        self._collected: deque[ref[_Entry]] = deque()
        self._guard = threading.Lock()

    @property
    def used(self) -> float:
        """The summed size of what is held."""
        with self._guard:
            self._settle()
            return self._used

    def add(self, entry: _Entry, size: float) -> None:
        """Count a new value, and make room for it."""
        with self._guard:
            self._settle()
            self._sizes[ref(entry, self._collected.append)] = size
            self._used += size
            while self._used > self.limit and len(self._sizes) > 1:
                oldest, freed = self._sizes.popitem(last=False)
                self._used -= freed
                if dropped := oldest():
                    dropped.holder.pop(dropped.key, None)

    def touch(self, entry: _Entry) -> None:
        """Note that a value was used just now."""
        with self._guard:
            if ref(entry) in self._sizes:
                self._sizes.move_to_end(ref(entry))

    def _settle(self) -> None:
        while self._collected:
            self._used -= self._sizes.pop(self._collected.popleft(), 0)


# Whatever is computed from rows, in this whole process. The server sets the limit from --memory.
RESULTS = Budget(2**29)


class Cache:
    """Values by key, each computed once however many threads ask for it.

    `shared` are objects that values may refer to, such as their model, and that are not counted
    in their size. A copy that is sent to another process starts empty.
    """

    def __init__(self, budget: Budget = RESULTS, shared: Iterable[object] = ()) -> None:
        self.budget = budget
        self._shared = {id(thing) for thing in shared}
        self._entries: dict[Hashable, _Entry] = {}
        self._computing = KeyedLock()
        self._thread = threading.local()

    def __contains__(self, key: Hashable) -> bool:
        return key in self._entries

    def __reduce__(self) -> tuple:
        return Cache, ()

    def __del__(self) -> None:
        self._entries.clear()  # entries refer to their holder, which would delay freeing them

    def get(
        self,
        key: Hashable,
        compute: Callable[[], Value],
        size: Callable[[Value], float] | None = None,
    ) -> Value:
        """The value for a key, computed now if it is not held. `size` gives its bytes."""
        pinned = getattr(self._thread, "pinned", {})
        if key not in pinned:
            pinned[key] = self._get(key, compute, size)
        return pinned[key]

    def peek(self, key: Hashable) -> Any:
        """The value for a key, or None if it is not held."""
        entry = self._touched(key)
        return entry.value if entry else None

    def put(self, key: Hashable, value: Any, size: float | None = None) -> None:
        """Hold a value that was computed elsewhere."""
        size = size_of(value, set(self._shared)) if size is None else size
        entry = self._entries[key] = _Entry(value, key, self._entries)
        self.budget.add(entry, size)

    def forget(self, is_outdated: Callable[[Any], bool]) -> None:
        """Drop the values whose keys are out of date."""
        for key in filter(is_outdated, list(self._entries)):
            self._entries.pop(key, None)

    @contextmanager
    def pinning(self) -> Iterator[None]:
        """Within this block, a key gives this thread the same value even after it was dropped."""
        self._thread.pinned = {}
        try:
            yield
        finally:
            del self._thread.pinned

    def _get(
        self, key: Hashable, compute: Callable[[], Any], size: Callable[[Any], float] | None
    ) -> Any:
        if entry := self._touched(key):
            return entry.value
        with self._computing(key):
            if entry := self._touched(key):
                return entry.value
            value = compute()
            self.put(key, value, size(value) if size else None)
            return value

    def _touched(self, key: Hashable) -> _Entry | None:
        if entry := self._entries.get(key):
            self.budget.touch(entry)
        return entry


def size_of(value: Any, counted: set[int], depth: int = _DEPTH_MEASURED) -> int:
    """Roughly the bytes in a value's arrays, tables and containers, but for the `counted` ids."""
    if id(value) in counted or isinstance(value, Cache):
        return 0
    counted.add(id(value))
    if isinstance(value, _ARRAYS):
        return value.nbytes
    if isinstance(value, _SCALARS):
        return sys.getsizeof(value)
    if isinstance(value, pd.DataFrame | pd.Series):
        return int(np.sum(value.memory_usage()))
    parts: Iterable[Any] = ()
    if isinstance(value, tuple | list):
        parts = value
    elif isinstance(value, dict):
        parts = list(value.values())
    elif not callable(value):
        parts = list(getattr(value, "__dict__", {}).values())
    within = sum(size_of(part, counted, depth - 1) for part in parts) if depth else 0
    return sys.getsizeof(value) + within

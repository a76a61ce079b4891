"""Small results, kept so that going back to a chart computes nothing."""

import hashlib
import pickle
from collections.abc import Callable, Hashable
from typing import TypeVar

from flask import Flask
from flask_caching import Cache as FlaskCache
from flask_caching.backends.base import BaseCache

from explain_core.memory import Cache
from explain_core.threads import KeyedLock

Value = TypeVar("Value")

_ENTRY_BYTES = 500_000  # copying a larger result would cost more than it saves


class WithinBudget(BaseCache):
    """A backend for Flask-Caching that holds bytes, within the budget of all other results."""

    def __init__(self) -> None:
        super().__init__()
        self._held = Cache()

    def get(self, key: str) -> bytes | None:
        """What was set for this key, unless it had to make room."""
        return self._held.peek(key)

    def set(self, key: str, value: bytes, timeout: object = None) -> bool:
        """Hold a value for as long as there is room."""
        self._held.put(key, value)
        return True


class ResultCache:
    """Results by key, in this process's memory. Stored models never change, so none goes stale."""

    def __init__(self, server: Flask) -> None:
        self._store = FlaskCache(server, config={"CACHE_TYPE": f"{__name__}.WithinBudget"}).cache
        self._computing = KeyedLock()

    def remember(self, key: tuple[Hashable, ...], compute: Callable[[], Value]) -> Value:
        """The result for a key, computed once however many ask for it at the same time.

        The key must name everything that the result depends on, the model's id included, by ids,
        plain values and frozen dataclasses. Each caller gets a copy of its own.
        """
        hash(key)  # refuses tables and arrays, whose printed form leaves rows out
        name = hashlib.sha256(repr(key).encode()).hexdigest()
        with self._computing(name):
            if (held := self._store.get(name)) is not None:
                return pickle.loads(held)
            value = compute()
            if len(held := pickle.dumps(value)) <= _ENTRY_BYTES:
                self._store.set(name, held)
            return value

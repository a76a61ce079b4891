"""Caches: within their budget, computed once, and gone with their owner."""

import pickle
import threading
import weakref
from concurrent.futures import ThreadPoolExecutor
from types import SimpleNamespace

import numpy as np
from stored_models import small_model

from explain_core import Study
from explain_core.memory import RESULTS, Budget, Cache


def test_the_least_recently_used_is_dropped_first():
    cache, made = Cache(Budget(10)), []
    for key in "abacab":
        cache.get(key, lambda key=key: made.append(key), size=lambda _: 4)
        assert cache.budget.used <= 10
    assert made == ["a", "b", "c", "b"]


def test_threads_that_want_the_same_thing_make_it_once():
    cache, together = Cache(Budget(1)), threading.Barrier(8)

    def make():
        threading.Event().wait(0.05)
        return object()

    def ask(_):
        together.wait()
        return cache.get("key", make)

    with ThreadPoolExecutor(8) as pool:
        assert len(set(pool.map(ask, range(8)))) == 1


def test_caches_share_one_budget_and_give_their_part_back():
    budget = Budget(20_000)
    first, second = Cache(budget), Cache(budget)
    first.put("old", np.zeros(1000))
    first.put("new", np.zeros(1000))
    second.put("old", np.zeros(1000))
    assert ("old" in first, "new" in first, "old" in second) == (False, True, True)
    assert budget.used == 16_000
    del first
    assert budget.used == 8000


def test_a_value_is_measured_with_its_arrays_and_without_what_it_shares():
    model, own = SimpleNamespace(leaves=np.zeros(10**6)), np.zeros(10**4)
    cache = Cache(Budget(10**9), shared=[model])
    cache.put("result", SimpleNamespace(model=model, curves=[{"a": own}, own]))
    assert own.nbytes < cache.budget.used < 1.02 * own.nbytes
    assert "result" not in pickle.loads(pickle.dumps(cache))


def test_what_rows_remember_stays_within_the_budget_for_results(monkeypatch):
    model, data = small_model()
    rows, made = Study(model, data.frame).rows, []
    monkeypatch.setattr(RESULTS, "limit", 10**6)

    def compute():
        made.append(weakref.ref(result := np.zeros(10**5 // 8)))
        return result

    for key in [*range(50), 49]:
        rows.remember(key, compute)
    assert len(made) == 50
    assert sum(result() is not None for result in made) <= 10

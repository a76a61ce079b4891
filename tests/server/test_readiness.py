"""The server never compiles a kernel itself, since that would slow every page meanwhile."""

import importlib
import sys
from types import SimpleNamespace

import pytest

from components.server import readiness
from components.server.readiness import load_kernels

KERNEL = "import numba\n\n@numba.njit(cache=True)\ndef answer():\n    return {}\n"


@pytest.fixture
def start(tmp_path, monkeypatch):
    """Load one small kernel as a new server would. Gives it, and how many jobs that took."""
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.setattr(sys, "dont_write_bytecode", True)

    def fresh():
        sys.modules.pop("one_kernel", None)
        return importlib.import_module("one_kernel").answer

    def run():
        kernel, waited = fresh(), []
        jobs = SimpleNamespace(
            start=lambda *_: SimpleNamespace(id=""), wait=lambda _: waited.append(fresh()())
        )
        monkeypatch.setattr(readiness, "warm_up", kernel)
        load_kernels(SimpleNamespace(jobs=jobs))
        assert kernel.stats.cache_hits.total() == 1
        return kernel(), len(waited)

    return run


def test_a_job_compiles_after_an_install_and_after_an_upgrade_only(start, tmp_path):
    (tmp_path / "one_kernel.py").write_text(KERNEL.format(1))
    assert [start(), start()] == [(1, 1), (1, 0)]
    (tmp_path / "one_kernel.py").write_text(KERNEL.format(22))
    assert [start(), start()] == [(22, 1), (22, 0)]

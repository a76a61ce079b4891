"""Fixtures that every part of the suite shares."""

import gc
import os
import sys
import time
from pathlib import Path

import pytest
from hypothesis import settings

# Test processes share the cores, so OpenMP's threads must sleep while they wait, not spin.
os.environ.setdefault("OMP_WAIT_POLICY", "passive")
os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")  # its threads spin whatever they are told
# Among so many libraries' objects, looking for garbage as often as usual takes a tenth of the time.
gc.set_threshold(30_000)
# Property tests draw the same examples on every run, and have no time limit.
settings.load_profile("ci")


def skip_outside_ci(reason):
    """Skip a test whose surroundings are missing. CI provides them all, so there it fails."""
    if os.environ.get("CI"):
        pytest.fail(reason)
    pytest.skip(reason)


@pytest.fixture(scope="session")
def data_dir():
    folder = os.environ.get("GLASSBOOST_DATA_DIR")
    if not folder:
        skip_outside_ci("GLASSBOOST_DATA_DIR is not set, so the public data sets are not at hand")
    return Path(folder).resolve()  # a browser uploads only from a canonical path


@pytest.fixture(scope="module", params=["sqlite", "duckdb", "postgres", "mariadb"])
def database(request):
    """Each database in turn. The first two share the query that names no dialect."""
    from databases import opened

    with opened(request.param) as one:
        yield one


@pytest.fixture(scope="module")
def cluster():
    """A Dask cluster of two worker processes."""
    from distributed import LocalCluster

    has_fine_clock = len({time.time() for _ in range(1000)}) > 100
    if sys.platform == "win32" and sys.version_info < (3, 13) and has_fine_clock:
        pytest.skip("Dask waits for Windows' coarse clock to repeat itself, and Wine's never does")
    options = {"host": "127.0.0.1", "dashboard_address": "127.0.0.1:0", "threads_per_worker": 1}
    with LocalCluster(n_workers=2, **options) as started:
        yield started

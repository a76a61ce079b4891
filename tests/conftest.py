"""Fixtures that every part of the suite shares."""

import os
from pathlib import Path

import pytest
from hypothesis import settings

# Test processes share the cores, so OpenMP's threads must sleep while they wait, not spin.
os.environ.setdefault("OMP_WAIT_POLICY", "passive")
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

"""A real Chromium on the real app, and workspaces to point it at."""

import os
import shutil
from threading import Thread

import pytest
from browser.visitor import Visitor
from selenium.webdriver.chrome.options import Options
from werkzeug.serving import make_server

from benchmarks.browser import CHROMIUM_FLAGS
from explain_core.data.examples import EXAMPLES
from explain_core.data.examples.loans import simulate_loans
from explain_core.workspace.context import JobContext
from explain_core.workspace.tasks.training import train
from explain_core.workspace.workspace import Workspace

_BROWSER = next(
    filter(None, map(shutil.which, ["chromium", "chromium-browser", "google-chrome"])), None
)
_DRIVER = shutil.which("chromedriver")


@pytest.fixture
def dash_duo(dash_thread_server, tmp_path, monkeypatch):
    """Dash's own fixture, on the Chromium that is on PATH."""
    if not (_BROWSER and _DRIVER):
        reason = "Browser tests need chromium and chromedriver on PATH"
        (pytest.fail if os.environ.get("CI") else pytest.skip)(reason)
    from dash.testing.composite import DashComposite

    monkeypatch.setenv("SE_CHROMEDRIVER", _DRIVER)
    monkeypatch.setenv("SE_OFFLINE", "true")
    monkeypatch.setenv("SE_AVOID_STATS", "true")
    options = _ChromiumOptions()
    options.binary_location = _BROWSER
    for flag in CHROMIUM_FLAGS:
        options.add_argument(flag)
    (downloads := tmp_path / "downloads").mkdir()
    with DashComposite(
        dash_thread_server,
        browser="chrome",
        headless=True,
        options=[options],
        download_path=str(downloads),
        percy_run=False,
    ) as duo:
        yield duo


class _ChromiumOptions(Options):
    """Dash always asks for no sandbox. Only root, for whom Chromium would not start, gets that."""

    def add_argument(self, argument):
        if argument != "--no-sandbox" or (hasattr(os, "geteuid") and os.geteuid() == 0):
            super().add_argument(argument)


@pytest.fixture
def visit(dash_duo):
    """`visit(workspace, "/path")` serves it and gives a `Visitor`. The console must stay clean."""
    from app import create_app

    servers = []

    def start(workspace, address="/"):
        # Not Dash's runner: as it stops, it kills every thread that began meanwhile, pools too.
        server = make_server("127.0.0.1", 0, create_app(workspace).server, threaded=True)
        servers.append(server)
        Thread(target=server.serve_forever, args=[0.05], daemon=True).start()
        visitor = Visitor(dash_duo, f"http://127.0.0.1:{server.port}")
        visitor.open(address)
        return visitor

    yield start
    errors = dash_duo.get_logs()
    for server in servers:
        server.shutdown()
        server.server_close()
    assert errors == []


@pytest.fixture
def empty_workspace(tmp_path):
    workspace = Workspace(tmp_path / "empty")
    yield workspace
    workspace.close()


@pytest.fixture(scope="session")
def trained_folder(tmp_path_factory):
    """2,000 simulated loans, and one small model for each task, named after it."""
    workspace = Workspace(tmp_path_factory.mktemp("trained"))
    dataset = workspace.datasets.store(simulate_loans(2_000, 0), "Loans")
    context = JobContext(workspace, "", lambda **progress: None)
    units = EXAMPLES["loans"].keywords["units"]
    setups = {
        "multiclass": {"target": "Housing", "units": units},
        "regression": {"target": "Loan amount", "units": units},
        "binary": EXAMPLES["loans"].keywords,
    }
    for task, setup in setups.items():
        train(context, dataset.id, setup, "lightgbm", {"n_estimators": 60}, task)
    return workspace.folder


@pytest.fixture
def trained_workspace(trained_folder, tmp_path):
    """A copy that a test may change. The binary model is the newest, so pages open on it."""
    workspace = Workspace(shutil.copytree(trained_folder, tmp_path / "trained"))
    yield workspace
    workspace.close()


@pytest.fixture
def model_ids(trained_workspace):
    """The ids of the "binary", "regression" and "multiclass" models."""
    return {info.name: info.id for info in trained_workspace.models.list()}

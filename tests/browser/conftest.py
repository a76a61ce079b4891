"""A real Chromium on the real app, and workspaces to point it at."""

import os
import shutil
from pathlib import Path
from threading import Thread

import pytest
from browser.visitor import Visitor
from selenium.webdriver.chrome.options import Options
from werkzeug.exceptions import NotFound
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


@pytest.fixture(scope="session")
def chromium(tmp_path_factory):
    """Dash's own driver, on the Chromium that is on PATH. Starting one takes seconds."""
    if not (_BROWSER and _DRIVER):
        reason = "Browser tests need chromium and chromedriver on PATH"
        (pytest.fail if os.environ.get("CI") else pytest.skip)(reason)
    from dash.testing.browser import Browser

    options = _ChromiumOptions()
    options.binary_location = _BROWSER
    # With no graphics card, drawing each frame of an animation costs more than the app's own work.
    for flag in [*CHROMIUM_FLAGS, "--force-prefers-reduced-motion"]:
        options.add_argument(flag)
    downloads = str(tmp_path_factory.mktemp("downloads"))
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("SE_CHROMEDRIVER", _DRIVER)
        patch.setenv("SE_OFFLINE", "true")
        patch.setenv("SE_AVOID_STATS", "true")
        with Browser(
            "chrome", headless=True, options=[options], download_path=downloads, percy_run=False
        ) as browser:
            yield browser


class _ChromiumOptions(Options):
    """Dash always asks for no sandbox. Only root, for whom Chromium would not start, gets that."""

    def add_argument(self, argument):
        if argument != "--no-sandbox" or (hasattr(os, "geteuid") and os.geteuid() == 0):
            super().add_argument(argument)


@pytest.fixture(scope="session")
def server():
    """One address for every test's app, so that Chromium keeps the scripts that it has compiled."""
    # Not Dash's runner: as it stops, it kills every thread that began meanwhile, pools too.
    server = make_server("127.0.0.1", 0, NotFound(), threaded=True)
    Thread(target=server.serve_forever, args=[0.05], daemon=True).start()
    yield server
    server.shutdown()
    server.server_close()


@pytest.fixture
def visit(chromium, server):
    """`visit(workspace, "/path")` serves it and gives a `Visitor`. The console must stay clean.

    Each test has a new tab, and nothing that an earlier one stored or downloaded.
    """
    from app import create_app

    driver, url = chromium.driver, f"http://127.0.0.1:{server.port}"
    blank, size = driver.current_window_handle, driver.get_window_size()
    driver.switch_to.new_window("tab")

    def start(workspace, address="/"):
        server.app = create_app(workspace).server
        visitor = Visitor(chromium, url)
        visitor.open(address)
        return visitor

    yield start
    errors = chromium.get_logs()
    driver.delete_network_conditions()  # they hold for every tab
    for window in set(driver.window_handles) - {blank}:
        driver.switch_to.window(window)
        driver.close()
    driver.switch_to.window(blank)
    driver.set_window_size(**size)
    stored = {"origin": url, "storageTypes": "cookies,local_storage"}
    driver.execute_cdp_cmd("Storage.clearDataForOrigin", stored)
    chromium.get_logs()
    for download in Path(chromium.download_path).iterdir():
        download.unlink()
    server.app = NotFound()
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

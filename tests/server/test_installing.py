"""What the package asks of the environment that it is installed into, and of the computer."""

import errno
import mimetypes
import os
import subprocess
import sys
import tomllib
from pathlib import Path

import pytest
from packaging.requirements import Requirement

from app import create_app
from explain_core.errors import InputError, message_for
from explain_core.workspace.workspace import Workspace
from tools.install import requirements

ROOT = Path(__file__).parents[2]


def declared():
    project = tomllib.loads((ROOT / "pyproject.toml").read_text("utf-8"))["project"]
    return [Requirement(line) for line in project["dependencies"]]


def test_an_environment_of_2024_already_meets_the_requirements():
    present = {"numpy": "1.26.4", "pandas": "2.2.0", "scikit-learn": "1.5.0", "xgboost": "2.1.0"}
    met = [one.name for one in declared() if present.get(one.name, "0") in one.specifier]
    assert set(present) <= set(met)
    assert "xgboost-cpu" not in [one.name for one in declared()]
    [ceiling] = [one for one in declared() if one.name == "pyarrow" and one.marker]
    assert ceiling.marker.evaluate({"python_version": "3.12"})
    assert "26.0.0" not in ceiling.specifier, "it cannot be imported beside numpy 1.26"


def test_our_own_environments_are_lean_and_every_package_is_pinned(monkeypatch):
    monkeypatch.setattr(sys, "platform", "linux")
    wanted = {Requirement(line).name for line in requirements(["cluster", "test", "lint"], False)}
    assert "xgboost-cpu" in wanted and "xgboost" not in wanted
    pins = (ROOT / "constraints.txt").read_text("utf-8").splitlines()
    assert wanted - {line.partition("==")[0] for line in pins} == set()
    assert {"numpy==1.26.*", "pandas==2.2.*"} <= set(requirements([], oldest=True))


def test_the_app_chooses_its_react_whatever_the_environment_says(tmp_path):
    script = (
        "import sys; from app import create_app; "
        "print(create_app(sys.argv[1]).server.test_client().get('/').text)"
    )
    environment = os.environ | {"REACT_VERSION": "16.14.0"}
    command = [sys.executable, "-c", script, tmp_path]
    page = subprocess.check_output(command, cwd=ROOT, env=environment, text=True)
    assert page.startswith("<!DOCTYPE html>")
    assert "/deps/react@19" in page


def test_scripts_are_scripts_even_where_the_system_calls_them_text(tmp_path):
    mimetypes.add_type("text/plain", ".js")
    client = create_app(tmp_path).server.test_client()
    client.get("/")
    for path in ("/assets/review.js", "/_dash-component-suites/dash/dcc/dash_core_components.js"):
        with client.get(path) as reply:
            assert "javascript" in reply.mimetype


def test_a_read_only_workspace_is_named(tmp_path, monkeypatch):
    def refuse(path, *_args, **_options):
        raise OSError(errno.EROFS, os.strerror(errno.EROFS), path)

    workspace = Workspace(tmp_path)
    monkeypatch.setattr(os, "mkdir", refuse)
    with pytest.raises(OSError) as failure:
        workspace.accounts.add("Ann", "viewer", None)
    assert "read-only disk" in message_for(failure.value)
    with pytest.raises(InputError, match="Make it writable"):
        Workspace(tmp_path / "new")


@pytest.mark.skipif(sys.platform != "linux", reason="Only Linux has control groups")
def test_the_cores_follow_a_containers_share_of_processor_time():
    script = """
import builtins, io, os
real_open, real_exists, quota = open, os.path.exists, "/sys/fs/cgroup/cpu.max"
os.path.exists = lambda path: path == quota or real_exists(path)
builtins.open = lambda path, *args, **options: (
    io.StringIO("100000 100000") if path == quota else real_open(path, *args, **options)
)
from explain_core.threads import CORES
print(CORES)
"""
    assert subprocess.check_output([sys.executable, "-c", script], cwd=ROOT, text=True) == "1\n"

"""What the package asks of the environment that it is installed into, and of the computer."""

import errno
import mimetypes
import os
import shutil
import subprocess
import sys
import tomllib
from pathlib import Path

import pytest
from packaging.requirements import Requirement
from packaging.specifiers import SpecifierSet

from app import create_app
from explain_core.errors import InputError, message_for
from explain_core.workspace.workspace import Workspace
from tools.install import requirements

ROOT = Path(__file__).parents[2]


def read(name):
    return (ROOT / name).read_text("utf-8")


def project():
    return tomllib.loads(read("pyproject.toml"))["project"]


def declared():
    return [Requirement(line) for line in project()["dependencies"]]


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
    pins = read("constraints.txt").splitlines()
    assert wanted - {line.partition("==")[0] for line in pins} == set()
    assert {"numpy==1.26.*", "pandas==2.2.*"} <= set(requirements([], oldest=True))


@pytest.mark.parametrize(
    "present",
    [
        {"numpy": "2.4.6", "pyarrow": "27.0.0", "xgboost": "3.2.0"},
        {"numpy": "1.26.4", "pyarrow": "21.0.0", "xgboost-cpu": "2.1.0"},
    ],
)
def test_installing_beside_keeps_the_xgboost_and_the_pyarrow_that_are_there(present, monkeypatch):
    monkeypatch.setattr(sys, "platform", "linux")
    wanted = [Requirement(line) for line in requirements([], False, present)]
    assert all(present[one.name] in one.specifier for one in wanted if one.name in present)
    assert {one.name for one in wanted if "xgboost" in one.name} < set(present)
    admits_newest = all("27.0.0" in one.specifier for one in wanted if one.name == "pyarrow")
    assert admits_newest == (present["numpy"] >= "2")


def test_intel_macs_get_the_last_numba_that_has_wheels_for_them():
    mac = {"sys_platform": "darwin", "platform_machine": "x86_64"}
    pins = [Requirement(line) for line in read("constraints.txt").splitlines()[1:]]
    numba = [one for one in [*declared(), *pins] if one.name == "numba"]
    asked = [one.specifier for one in numba if not one.marker or one.marker.evaluate(mac)]
    assert [all(v in one for one in asked) for v in ("0.62.1", "0.63.0")] == [True, False]


@pytest.mark.skipif(os.name == "nt" or not shutil.which("make"), reason="It needs make and sh")
def test_an_unsupported_python_is_named_with_its_remedy(tmp_path):
    (python := tmp_path / "python3").write_text(
        f"#!/bin/sh\nexec '{sys.executable}' -c \"import sys; sys.version_info = 3, 15, 0; $2\"\n"
    )
    python.chmod(0o700)
    command = [shutil.which("make"), "run", f"VENV={tmp_path / 'venv'}"]
    ended = subprocess.run(command, cwd=ROOT, env={"PATH": tmp_path}, capture_output=True)
    assert b"needs Python 3.11 to 3.14. Install one" in ended.stderr
    assert "3.15.0" not in SpecifierSet(project()["requires-python"])


def test_kernels_run_where_no_folder_can_hold_their_cache(tmp_path):
    (no_folder := tmp_path / "__pycache__").touch()  # not even root can write inside a file
    (script := tmp_path / "one_kernel.py").write_text(
        "from explain_core.engine.blocks import kernel\n@kernel\ndef answer(): return 42\n"
        "print(answer())"
    )
    homes = dict.fromkeys(["NUMBA_CACHE_DIR", "XDG_CACHE_HOME", "HOME"], str(no_folder))
    environment = os.environ | homes | {"PYTHONPATH": str(ROOT)}
    assert subprocess.check_output([sys.executable, script], env=environment, text=True) == "42\n"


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

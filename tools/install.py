"""Install this checkout into the running Python's environment, leanly, at its tested versions.

The package depends on `xgboost`, so that it fits beside the XGBoost that people already have. On
Linux that brings 500 MB of GPU libraries. An environment that is ours alone needs none of them, so
this script installs `xgboost-cpu` in its place. The Makefile, the image and CI all use it.
"""

import argparse
import re
import subprocess
import sys
import tomllib
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]


def requirements(extras: list[str], oldest: bool) -> list[str]:
    """What to ask pip for. With `oldest`, a floor of 2.1 becomes the last 2.1.x."""
    project = tomllib.loads((ROOT / "pyproject.toml").read_text(encoding="utf-8"))["project"]
    wanted = project["dependencies"]
    if sys.platform != "darwin":  # there, xgboost itself is lean, and xgboost-cpu does not exist
        wanted = [re.sub(r"^xgboost\b", "xgboost-cpu", line) for line in wanted]
    if oldest:
        wanted = [re.sub(r">=(\d[\d.]*)", r"==\1.*", line) for line in wanted]
    return wanted + [line for extra in extras for line in project["optional-dependencies"][extra]]


def pip_install(*arguments: str | Path) -> None:
    """Run pip, and stop if it fails."""
    command = [sys.executable, "-m", "pip", "install", "--quiet", "--disable-pip-version-check"]
    if status := subprocess.call([*command, *arguments]):
        sys.exit(status)


def main() -> None:
    """Install the dependencies, and then the package without them."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("extras", nargs="*", help="cluster, test or lint")
    parser.add_argument("--editable", action="store_true", help="run the checkout's own files")
    parser.add_argument("--oldest", action="store_true", help="take the oldest supported versions")
    options = parser.parse_args()
    pins = [] if options.oldest else ["--constraint", str(ROOT / "constraints.txt")]
    pip_install(*pins, *requirements(options.extras, options.oldest))
    pip_install("--no-deps", *(["--editable"] if options.editable else []), ROOT)


if __name__ == "__main__":
    main()

"""Install this checkout into the running Python's environment, leanly, at its tested versions.

The package depends on `xgboost`, so that it fits beside the XGBoost that people already have. On
Linux that brings 500 MB of GPU libraries. An environment that is ours alone needs none of them, so
this script installs `xgboost-cpu` in its place. The Makefile, the image and CI all use it.

With `--beside` it fits into an environment that is someone else's, in the two ways that a package's
own list of dependencies cannot: it keeps whichever XGBoost is there, and a new pyarrow on numpy 2.
"""

import argparse
import re
import subprocess
import sys
import tomllib
from importlib.metadata import distributions
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]


def requirements(extras: list[str], oldest: bool, kept: dict[str, str] | None = None) -> list[str]:
    """What to ask pip for. With `oldest`, a floor of 2.1 becomes the last 2.1.x.

    `kept` gives the version of each package that is to stay as it is.
    """
    kept = kept or {}
    project = tomllib.loads((ROOT / "pyproject.toml").read_text(encoding="utf-8"))["project"]
    wanted = project["dependencies"]
    if not kept.get("numpy", "1.").startswith("1."):
        wanted = [line for line in wanted if not line.startswith("pyarrow<")]
    # On macOS, xgboost itself is lean, and xgboost-cpu does not exist.
    if sys.platform != "darwin" and "xgboost" not in kept:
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
    versions = parser.add_mutually_exclusive_group()
    versions.add_argument("--oldest", action="store_true", help="take the oldest supported ones")
    versions.add_argument("--beside", action="store_true", help="keep those that are installed")
    options = parser.parse_args()
    kept = {one.name: one.version for one in distributions()} if options.beside else {}
    is_pinned = not (options.oldest or options.beside)
    pins = ["--constraint", str(ROOT / "constraints.txt")] if is_pinned else []
    pip_install(*pins, *requirements(options.extras, options.oldest, kept))
    pip_install("--no-deps", *(["--editable"] if options.editable else []), ROOT)


if __name__ == "__main__":
    main()

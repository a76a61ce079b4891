"""The command that opens the dashboard."""

import importlib
import os
import sys
from pathlib import Path
from typing import Any

import click

from explain_core.workspace.processes import spawn

workspace_option = click.option(
    "--workspace",
    type=click.Path(file_okay=False, path_type=Path),
    help="Where data sets, models and accounts are kept.  [default: your own data folder]",
)


@click.command()
@click.option(
    "--example",
    metavar="NAME",
    help="Open on a trained example: loans, motor_claims, bike_sharing_2011, bike_sharing or "
    "taiwan_credit.",
)
@click.option("--port", type=click.IntRange(0, 65535), default=8050, help="0 picks a free port.")
@click.option("--host", default="127.0.0.1", help="Any other address needs a sign-in.")
@click.option("--public-url", metavar="URL", help="The address that a reverse proxy gives the app.")
@click.option(
    "--trusted-proxy",
    multiple=True,
    metavar="ADDRESS",
    help="A proxy's address or network, which is believed about who is asking. May be repeated.",
)
@click.option(
    "--user-header", metavar="NAME", help="The header in which a trusted proxy names the user."
)
@workspace_option
@click.option(
    "--memory",
    type=click.FloatRange(0, 2**20),
    default=2.0,
    metavar="GIB",
    help="How much memory open models, data sets and results may take.",
)
@click.option("--no-browser", is_flag=True, help="Do not open a browser.")
def serve(**options: Any) -> None:
    """Open the dashboard."""
    # A wheel holds the front end inside this package, and a checkout holds it beside it.
    package = Path(__file__).resolve().parents[1]
    sys.path.insert(0, str(package / "_web" if (package / "_web").is_dir() else package.parent))
    password = os.environ.pop("GLASSBOOST_PASSWORD", None)  # no job inherits it
    worker = spawn()  # it loads its libraries while this process does
    launch = importlib.import_module("components.server.launch")
    launch.serve(password=password, worker=worker, **options)

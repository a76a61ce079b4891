"""The `glassboost` command. Each command imports what it needs, so that help is instant."""

import atexit
import gc
import logging
import os
import signal
import sys
from collections.abc import Sequence
from typing import NoReturn

import click

from explain_core.cli import check, export, score, serve, simplify, train, users
from explain_core.errors import message_for
from explain_core.terminal import tell

_OWN_OPTIONS = ("-h", "--help", "--version")


def main(arguments: Sequence[str] | None = None) -> None:
    """Run a command. A failure is one line on stderr, and a non-zero exit status."""
    if arguments is None:
        _take_over_process()
    arguments = list(sys.argv[1:] if arguments is None else arguments)
    if not arguments or (arguments[0].startswith("-") and arguments[0] not in _OWN_OPTIONS):
        arguments.insert(0, "serve")
    logging.basicConfig(format="%(asctime)s %(levelname)s %(message)s", datefmt="%H:%M:%S")
    try:
        glassboost(arguments, prog_name="glassboost", standalone_mode=False)
    except click.Abort:
        sys.exit(130)
    except click.ClickException as error:
        _fail(error.format_message(), status=2)
    except Exception as error:
        _fail(message_for(error), status=1)


def _take_over_process() -> None:
    # Stopping by `kill` then clears away half-written files and jobs, as Ctrl-C does.
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    # Collecting the libraries' objects on the way out would be a quarter of a short command.
    atexit.register(gc.freeze)
    gc.set_threshold(30_000)  # and looking among them as often as usual, a tenth
    # Our own threads share out the rows, and those of BLAS would spin on the same cores.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")


def _fail(message: str, status: int) -> NoReturn:
    tell(f"glassboost: {message}")
    sys.exit(status)


@click.group(
    commands=[
        serve.serve,
        train.train,
        simplify.simplify,
        score.score,
        check.check,
        export.report,
        export.export,
        users.users,
    ],
    context_settings={"help_option_names": ["-h", "--help"], "show_default": True},
)
@click.version_option(package_name="glassboost")
def glassboost() -> None:
    """See exactly what a boosted tree model learned. With no command, open the dashboard."""

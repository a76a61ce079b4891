"""Starting `glassboost serve` as a real process, on a free port of this computer."""

import os
import socket
import subprocess
import sys
from contextlib import contextmanager
from pathlib import Path

import requests

APP = Path(__file__).parents[1] / "app.py"


def command(folder, *options):
    return [sys.executable, APP, "--no-browser", "--workspace", folder, *map(str, options)]


@contextmanager
def serving(folder, *options, **variables):
    """The process, its own address, and what it printed until it was ready."""
    environment = {key: value for key, value in os.environ.items() if key != "GLASSBOOST_PASSWORD"}
    with subprocess.Popen(
        command(folder, "--port", 0, *options),
        cwd=folder.parent,
        env=environment | variables,
        stdout=subprocess.PIPE,
        text=True,
    ) as server:
        try:
            printed = ""
            while "running at" not in printed:
                printed += (line := server.stdout.readline())
                assert line, printed
            yield server, (folder / "server.url").read_text().rstrip("/"), printed
        finally:
            server.kill()


def new_browser():
    """A client with cookies of its own."""
    session = requests.Session()
    session.trust_env = False  # no proxy
    session.headers["Accept"] = "text/html"
    return session


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as taken:
        return taken.getsockname()[1]

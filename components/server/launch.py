"""Starting the server: the workspace, the port, the password, the first work and the browser."""

import errno
import logging
import secrets
import socket
import subprocess
import threading
import webbrowser
from contextlib import closing
from dataclasses import replace
from pathlib import Path

import waitress
from flask import Flask, redirect, request
from flask.typing import ResponseReturnValue

from components.server.access import Access
from components.server.readiness import compile_if_new, keep_ready
from components.server.request_bodies import keep_only_welcome_bodies
from explain_core.errors import InputError
from explain_core.limits import MAX_FILE_BYTES
from explain_core.memory import RESULTS
from explain_core.workspace import Job, Workspace, start_example_training

_THREADS = 8
_SHARE_FOR_RESULTS = 0.25  # of the memory; the rest is for open models and data sets


def serve(
    *,
    password: str | None,
    worker: subprocess.Popen[bytes],
    host: str,
    port: int,
    public_url: str | None,
    trusted_proxy: tuple[str, ...],
    user_header: str | None,
    workspace: Path | None,
    memory: float,
    example: str | None,
    no_browser: bool,
) -> None:
    """Serve until Ctrl-C or SIGTERM. `worker` is for the first job, and `memory` is in GiB."""
    access = Access(host, public_url, password, trusted_proxy, user_header)
    RESULTS.limit = _SHARE_FOR_RESULTS * memory * 2**30
    store = Workspace(workspace, memory=int(memory * 2**30 - RESULTS.limit))
    store.jobs.take_over(worker)
    with store.served() as announce, closing(store), _listen(host, port) as listener:
        announce(_local_url(listener))
        training = None
        if example and not store.models.example(example):
            training = start_example_training(store, example)
        compiling = compile_if_new(store)
        # Imported only now, so that those jobs run while this process loads the pages.
        from components.application import create_app

        if access.shared and not (password or user_header or store.accounts.all()):
            access = replace(access, password=secrets.token_urlsafe(12))
            print(f"Password: {access.password}")
        app = create_app(store, access)
        if example:
            _land_on_example(app.server, store, example, training)
        logging.getLogger("waitress.queue").setLevel(logging.ERROR)
        server = waitress.create_server(
            app.server,
            sockets=[listener],
            threads=_THREADS,
            ident="Glassboost",
            max_request_body_size=MAX_FILE_BYTES + 1,
            connection_limit=400,  # a browser keeps up to six open
            asyncore_use_poll=True,
            clear_untrusted_proxy_headers=False,  # `Access` decides whom to believe
        )
        keep_only_welcome_bodies(server, app.server)
        url = public_url or _local_url(listener)
        print(f"Workspace: {store.folder}")
        print(f"Glassboost is running at {url} (Ctrl-C stops it)", flush=True)
        threading.Thread(target=keep_ready, args=(store, training, compiling), daemon=True).start()
        if not no_browser:
            threading.Thread(target=webbrowser.open, args=(url,), daemon=True).start()
        server.run()


def _listen(host: str, port: int) -> socket.socket:
    family = socket.AF_INET6 if ":" in host else socket.AF_INET
    try:
        return socket.create_server((host, port), family=family)
    except OSError as error:
        if error.errno == errno.EADDRINUSE:
            raise InputError(
                f"Port {port} is in use, perhaps by a Glassboost that is still running. "
                "Stop that program, or choose another port with --port."
            ) from error
        raise InputError(
            f"Cannot listen on {host}, port {port}: {error.strerror}. Check --host and --port."
        ) from error


def _local_url(listener: socket.socket) -> str:
    host, port = listener.getsockname()[:2]
    host = {"0.0.0.0": "127.0.0.1", "::": "::1"}.get(host, host)
    return f"http://[{host}]:{port}/" if ":" in host else f"http://{host}:{port}/"


def _land_on_example(server: Flask, workspace: Workspace, example: str, job: Job | None) -> None:
    """Lead "/" to the example's model or, until there is one, to the job that trains it."""

    @server.before_request
    def land() -> ResponseReturnValue | None:
        if request.path != "/":
            return None
        for now in workspace.jobs.list("train"):
            if job and now.id == job.id and now.state not in ("done", "cancelled"):
                return redirect(f"/example?job={job.id}")
        if model := workspace.models.example(example):
            return redirect(f"/overview?model={model.id}")
        return None

"""Starting the server: the port, the password, the background work and the browser."""

import errno
import logging
import os
import secrets
import socket
import threading
import webbrowser
from contextlib import closing
from dataclasses import replace
from pathlib import Path
from urllib.parse import urlsplit

import waitress

from components.server.access import Access
from components.server.intake import keep_only_welcome_bodies
from components.server.landing import land_on_example
from components.server.readiness import compile_if_new, keep_ready
from explain_core.errors import InputError
from explain_core.limits import MAX_FILE_BYTES
from explain_core.workspace.runner import Job
from explain_core.workspace.tasks.training import start_example_training
from explain_core.workspace.workspace import Workspace

_THREADS = 8


def serve(
    *,
    host: str,
    port: int,
    public_url: str | None,
    workspace: Path | None,
    memory: float,
    example: str | None,
    no_browser: bool,
) -> None:
    """Serve the dashboard until Ctrl-C or SIGTERM. `memory` is in GiB."""
    access = Access(host, _checked_url(public_url), os.environ.pop("GLASSBOOST_PASSWORD", None))
    with (
        _listen(host, port) as listener,
        closing(Workspace(workspace, memory=int(memory * 2**30))) as store,
    ):
        # These start now, and run while this process loads the pages.
        training = _train_if_needed(store, example) if example else None
        compiling = compile_if_new(store)
        from app import create_app

        if access.shared and not access.password:
            access = replace(access, password=secrets.token_urlsafe(12))
            print(f"Password: {access.password}")
        app = create_app(store, access)
        if example:
            land_on_example(app.server, store, example, training)
        logging.getLogger("waitress.queue").setLevel(logging.ERROR)
        # A proxy on this computer is believed about who is asking, for the limit on sign-ins.
        proxy = {"trusted_proxy": "127.0.0.1", "trusted_proxy_headers": {"x-forwarded-for"}}
        server = waitress.create_server(
            app.server,
            sockets=[listener],
            threads=_THREADS,
            ident="Glassboost",
            max_request_body_size=MAX_FILE_BYTES + 1,
            connection_limit=400,  # a browser keeps up to six open
            asyncore_use_poll=True,
            **(proxy if public_url else {}),
        )
        keep_only_welcome_bodies(server, app.server, access.welcomes_request)
        url = public_url or _local_url(listener)
        print(f"Workspace: {store.folder}")
        print(f"Glassboost is running at {url} (Ctrl-C stops it)", flush=True)
        threading.Thread(target=keep_ready, args=(store, training, compiling), daemon=True).start()
        if not no_browser:
            threading.Thread(target=webbrowser.open, args=(url,), daemon=True).start()
        server.run()


def _checked_url(url: str | None) -> str | None:
    if url is not None:
        parts = urlsplit(url)
        if parts.scheme not in ("http", "https") or not parts.hostname or parts.path.strip("/"):
            raise InputError(
                "--public-url must look like https://models.example.com, with no path."
            )
    return url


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


def _train_if_needed(workspace: Workspace, example: str) -> Job | None:
    return None if workspace.models.example(example) else start_example_training(workspace, example)

"""The whole web application: the pages, and the server's checks and routes around them."""

import mimetypes
from pathlib import Path

import dash
from flask import Flask

from components.server.access import Access
from components.server.cache import ResultCache
from components.server.gate import Gate
from components.server.notes import add_notes
from components.server.transfers import add_transfers
from components.shell import mount
from explain_core.plots import ACCENT
from explain_core.workspace import Workspace

_HERE = Path(__file__).resolve().parent
# Python asks the Windows registry, where another program may have made scripts "text/plain".
_TYPES = {
    ".css": "text/css",
    ".js": "text/javascript",
    ".svg": "image/svg+xml",
    ".woff2": "font/woff2",
}


def create_app(workspace: Workspace | str | Path, access: Access | None = None) -> dash.Dash:
    """The dashboard over a workspace. Without `access`, it answers only on this computer."""
    if not isinstance(workspace, Workspace):
        workspace = Workspace(workspace)
    for ending, kind in _TYPES.items():
        mimetypes.add_type(kind, ending)
    server = Flask(__name__, static_folder=None, template_folder=_HERE / "server/templates")
    server.jinja_env.globals["accent"] = ACCENT
    app = dash.Dash(
        __name__,
        server=server,  # type: ignore[arg-type]  # Dash takes a Flask, but does not say so
        assets_folder=str(_HERE.parent / "assets"),
        title="Glassboost",
        update_title="",
        suppress_callback_exceptions=True,
        enable_mcp=False,
    )
    # No variable in the environment may switch on tools that show the server's insides.
    server.debug = False
    app.enable_dev_tools(debug=False, dev_tools_ui=False, dev_tools_hot_reload=False)
    # A request keeps the models that it has opened, however many others want the memory.
    server.wsgi_app = workspace.memory.pinning()(server.wsgi_app)  # type: ignore[method-assign]
    Gate(app, access or Access(), workspace.accounts)
    add_transfers(server, workspace)
    add_notes(server, workspace)
    mount(app, workspace, ResultCache(server))
    return app

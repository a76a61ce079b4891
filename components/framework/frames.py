"""The one round trip of an interaction: an address comes in, and what has changed goes out.

This is a plain route, not a Dash callback, since each hop through Dash's callback queue costs the
browser more than computing and drawing a chart does.
"""

from collections.abc import Callable
from dataclasses import asdict, dataclass, replace
from io import BytesIO

import pandas as pd
from flask import Flask, Response, abort, request, send_file
from plotly.io.json import to_json_plotly
from pydantic import TypeAdapter, ValidationError

from components.framework.address import Address
from components.framework.page import all_pages
from components.framework.parts import PARTS, Content, LivePart, redraw
from components.framework.view import Trace, View
from components.server.roles import needs
from explain_core.export import csv_bytes
from explain_core.progress import reporting_to


@dataclass
class _Request:
    address: str
    traces: list[Trace]
    narrow: bool = False
    ticket: str = ""  # under which the browser may ask how far the work is


_REQUEST = TypeAdapter(_Request)


def add_routes(server: Flask, view_of: Callable[[str], View], roots: list[LivePart]) -> None:
    """Serve the redraws of these outermost parts, their progress, and each chart's numbers."""
    under_way: dict[str, dict[str, object]] = {}

    @server.post("/frame")
    @needs("viewer")
    def frame() -> Response:
        try:
            asked = _REQUEST.validate_json(request.get_data())
        except ValidationError:
            abort(400)
        view = replace(_settled(view_of(asked.address)), narrow_window=asked.narrow)
        traces = asked.traces or [Trace(root.name, stale=True) for root in roots]
        state = under_way[asked.ticket] = {}
        try:
            with reporting_to(lambda message, share: state.update(message=message, share=share)):
                parts, with_charts = _changed_parts(view, traces)
        finally:
            under_way.pop(asked.ticket, None)
        answer = vars(view.reply) | {
            "address": view.address.href,
            "parts": parts,
            "with_charts": with_charts,
            "traces": [asdict(trace) for trace in traces],
        }
        return Response(to_json_plotly(answer), mimetype="application/json")

    @server.get("/frame/progress")
    @needs("viewer")
    def progress() -> dict[str, object]:
        return dict(under_way.get(request.args.get("ticket", "?"), {}))

    @server.get("/chart.csv")
    @needs("viewer")
    def chart_csv() -> Response:
        view = replace(view_of(request.args["address"]), downloading=True)
        if (name := request.args["part"]) in PARTS:
            PARTS[name](view)
        if request.args["chart"] not in view.tables:
            abort(404, "That chart is no longer there. Reload the page.")
        download = view.tables[request.args["chart"]]
        table = download.table().reset_index(drop=True)
        # An identifier may be named like one of the chart's own columns.
        table = pd.concat([table, pd.DataFrame(download.about, table.index)], axis=1)
        filename = f"{' '.join(download.title.split())}.csv"
        return send_file(BytesIO(csv_bytes(table)), "text/csv", True, filename)


def _changed_parts(view: View, traces: list[Trace]) -> tuple[dict[str, Content], list[str]]:
    """The parts that have changed, and the names of those among them that hold a chart."""
    parts, with_charts, figures = {}, [], 0
    for name, content in redraw(view, traces):
        parts[name] = content
        if len(view.reply.figures) > figures:
            with_charts.append(name)
        figures = len(view.reply.figures)
    return parts, with_charts


def _settled(view: View) -> View:
    """The view with its defaults written out, so that a link to it outlasts newer models."""
    path, query = view.address.path, dict(view.address.query)
    if "model" not in query and (models := view.workspace.models.list()):
        query = {"model": [models[0].id]} | query
    if path == "/":
        path = "/overview" if "model" in query and "/overview" in all_pages() else "/data"
    return replace(view, address=Address(path, query))

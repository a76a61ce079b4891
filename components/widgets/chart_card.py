"""A chart with its sentence, its help and its downloads."""

from collections.abc import Callable
from typing import Any

from dash import html

from components.framework.page import all_pages
from components.framework.view import Download, View
from components.theme import attributes, icon
from components.widgets.layout import card
from components.widgets.states import icon_button
from explain_core import plots

Link = Callable[[list[str]], str]


def chart_card(
    view: View,
    result: Any,
    title: str,
    *,
    key: str = "chart",
    link: Link | None = None,
    sentence: str | None = None,
    controls: Any = None,
    footer: Any = None,
    ignores: str = "",
    about: dict[str, str] | None = None,
    **options: Any,
) -> html.Section:
    """Anything that `explain_core.plots` can draw. `options` are those of its `figure`.

    `key` tells several charts of one part apart. `link` gives the address for the features that
    a bar, a cell or a small chart stands for, and so makes them links. `ignores` says how
    the chart departs from the header's rows, if it does. `about` adds columns to its CSV.
    """
    chart_id = f"{view.trace.name}-{key}"
    chart = plots.chart_of(result, narrow=view.narrow, **options)
    figure = chart.figure()
    # The browser holds both themes' templates.
    layout = {name: value for name, value in figure["layout"].items() if name != "template"}
    links = [
        _links(trace.get("meta"), link) or _links(trace.get("customdata"), link)
        for trace in (figure["data"] if link else ())
    ]
    view.reply.figures[chart_id] = {"data": figure["data"], "layout": layout, "links": links}
    whose = (about or {}) | _whose(view, follows_header=not ignores)
    view.tables[chart_id] = Download(title, chart.table, whose)
    sentence = chart.sentence() if sentence is None else sentence
    actions = [
        help_button(chart.help(), "How to read this chart"),
        icon_button("photo", "Download the chart as PNG", **attributes(data_download="png")),
        icon_button("table", "Download its numbers as CSV", **attributes(data_download="csv")),
    ]
    plot = html.Div(
        id=chart_id,
        className="chart-plot",
        role="img",
        style={"height": layout["height"]},
        **attributes(aria_label=f"Chart: {title}", data_part=view.trace.name),
    )
    return html.Section(
        [
            html.Div(
                [html.H2(title), html.Div(actions, className="actions")], className="card-heading"
            ),
            html.P(sentence, className="sentence"),
            html.P(ignores, className="quiet") if ignores else None,
            controls,
            plot,
            footer,
        ],
        className="card chart",
    )


def _whose(view: View, follows_header: bool) -> dict[str, str]:
    """The model and the rows that a download is about. Only a download pays for finding out."""
    if not view.downloading or view.get("model") not in view.workspace.models:
        return {}
    about = {"model": view.info.name}
    if follows_header and all_pages()[view.path].section != "Build":
        about |= {"rows": view.part, "subgroup": view.subgroup_label}
    return about


def _links(held: Any, link: Link | None) -> Any:
    """The same nested lists, with a link in place of each list of feature names."""
    if link is None or not isinstance(held, list | tuple) or not held:
        return None
    if isinstance(held[0], str):
        return link(list(held))
    return [_links(inner, link) for inner in held]


def help_button(explanation: plots.Help, label: str) -> html.Details:
    """A question mark that opens the explanation."""
    summary = html.Summary(
        icon("help-circle"), title=label, className="icon-button", **attributes(aria_label=label)
    )
    # Plain text under headings from the style sheet: fewer components, so a quicker redraw.
    panel = html.Div(
        [html.P(explanation.reading), html.P(explanation.formula, className="formula")],
        className="help-panel",
    )
    return html.Details([summary, panel], className="help")


def list_card(result: Any, title: str, listing: Any) -> html.Section:
    """A result with its sentence and its help, and a list in place of its figure."""
    chart = plots.chart_of(result)
    sentence = html.P(chart.sentence(), className="sentence")
    return card(title, sentence, listing, actions=help_button(chart.help(), "How these are found"))

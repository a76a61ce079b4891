"""A chart with its sentence, its help and its downloads."""

from collections.abc import Callable
from typing import Any

from dash import html

from components.framework.view import View
from components.theme import attributes, icon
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
    **options: Any,
) -> html.Section:
    """Anything that `explain_core.plots` can draw. `options` are those of its `figure`.

    `key` tells several charts of one part apart. `link` gives the address for the features that
    a bar, a cell or a small chart stands for, and so makes them links.
    """
    chart_id = f"{view.trace.name}-{key}"
    figure = plots.figure(result, **options)
    # The browser holds both themes' templates.
    layout = {name: value for name, value in figure["layout"].items() if name != "template"}
    links = [
        _links(trace.get("meta"), link) or _links(trace.get("customdata"), link)
        for trace in (figure["data"] if link else ())
    ]
    view.reply.figures[chart_id] = {"data": figure["data"], "layout": layout, "links": links}
    view.tables[chart_id] = result, title
    sentence = plots.describe(result, **options) if sentence is None else sentence
    actions = [
        _help(plots.how_to_read(result, **options)),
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
            controls,
            plot,
            footer,
        ],
        className="card chart",
    )


def _links(held: Any, link: Link | None) -> Any:
    """The same nested lists, with a link in place of each list of feature names."""
    if link is None or not isinstance(held, list | tuple) or not held:
        return None
    if isinstance(held[0], str):
        return link(list(held))
    return [_links(inner, link) for inner in held]


def _help(explanation: plots.Help) -> html.Details:
    label = "How to read this chart"
    summary = html.Summary(
        icon("help-circle"), title=label, className="icon-button", **attributes(aria_label=label)
    )
    # Plain text under headings from the style sheet: fewer components, so a quicker redraw.
    panel = html.Div(
        [html.P(explanation.reading), html.P(explanation.formula, className="formula")],
        className="help-panel",
    )
    return html.Details([summary, panel], className="help")

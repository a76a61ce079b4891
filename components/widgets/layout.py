"""Cards, rows, columns and plain tables."""

from collections.abc import Iterable, Sequence
from typing import Any

from dash import html


def card(title: str | None, *content: Any, about: str = "", actions: Any = None) -> html.Section:
    """A titled box. `about` is a quiet line under the title, and `actions` stand to its right."""
    words = html.Div([html.H2(title), html.P(about, className="quiet") if about else None])
    heading = html.Div([words, actions], className="card-heading") if title else None
    return html.Section([heading, *content], className="card")


def toolbar(*controls: Any) -> html.Div:
    """A page's controls, in a row that wraps."""
    return html.Div(list(controls), className="card toolbar")


def row(*content: Any) -> html.Div:
    """Small things side by side."""
    return html.Div(list(content), className="row")


def stack(*content: Any) -> html.Div:
    """Things one below the other."""
    return html.Div(list(content), className="stack")


def columns(*content: Any) -> html.Div:
    """Equal columns, which go below each other where the window is narrow."""
    return html.Div(list(content), className="columns")


def beside(narrow: Any, wide: Any) -> html.Div:
    """A list on the left, and what it chooses on the right."""
    return html.Div([narrow, wide], className="beside")


def figures(named: dict[str, str]) -> html.Dl:
    """Headline numbers, each under its name."""
    tiles = [html.Div([html.Dt(name), html.Dd(value)]) for name, value in named.items()]
    return html.Dl(tiles, className="figures")


def table(
    headings: Sequence[Any], rows: Iterable[Sequence[Any]], *, numbers: Sequence[int] = ()
) -> html.Div:
    """A short table. The columns at the positions in `numbers` are set to the right."""

    def cells(kind: Any, values: Sequence[Any]) -> html.Tr:
        made = []
        for position, value in enumerate(values):
            cell = html.Td if value == "" else kind  # a blank is no heading to a screen reader
            made.append(cell(value, className="number") if position in numbers else cell(value))
        return html.Tr(made)

    head = html.Thead(cells(html.Th, headings))
    body = html.Tbody([cells(html.Td, values) for values in rows])
    return html.Div(html.Table([head, body]), className="table", tabIndex="0")


def unseen(text: str) -> html.Span:
    """Words for screen readers only, such as the heading of a column of buttons."""
    return html.Span(text, className="unseen")


def disclosure(title: str, *content: Any, is_open: bool = False) -> html.Details:
    """Content that stays folded away until it is asked for."""
    body = html.Div(list(content), className="stack")
    return html.Details([html.Summary(title), body], className="disclosure", open=is_open)

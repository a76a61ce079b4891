"""A model's accuracy as tables that say what each measure means."""

from dash import html

from components.framework.parts import Content
from components.widgets.layout import table
from explain_core.models import Accuracy
from explain_core.plots import score_lines, score_tables


def accuracy_tables(accuracy: Accuracy) -> list[Content]:
    """One measure to a line. A scaled target has two tables, each under its heading."""
    content: list[Content] = []
    for heading, scores in score_tables(accuracy).items():
        headings, lines = score_lines(scores)
        rows = [
            [html.Strong(name), html.Span(meaning, className="quiet"), *values]
            for name, meaning, *values in lines
        ]
        content += [html.H3(heading)] if heading else []
        shown = table(headings, rows, numbers=range(2, len(headings)))
        content.append(html.Div(shown, className="scores"))
    return content

"""What the header's rows mean for a check: training rows flatter, and many rows take time."""

from dash import html

from components.framework.parts import Content
from components.framework.view import View

_QUICK_CELLS = 3_000_000


def is_large(view: View) -> bool:
    """Whether a pass over every feature of the model's rows would hold up the page."""
    return view.info.rows * len(view.info.features) > _QUICK_CELLS


def rows_note(view: View) -> Content:
    """Nothing if the header's rows are the test rows, and otherwise the way to those."""
    if view.part == "test":
        return None
    if not view.info.test_rows:
        words = ["If the model was trained on these rows, new rows will fit less well."]
        return html.P(words, className="quiet")
    link = html.A("Use only the test rows", href=view.link(rows="test"))
    which = "These are the" if view.part == "train" else "These rows include the"
    return html.P([f"{which} training rows, which flatter the model. ", link], className="quiet")

"""Refine: from a large model to a simple one, and then to one that an expert has edited."""

from components.framework.page import Page
from components.framework.parts import Content, part
from components.framework.view import View
from components.pages.refine import editing, simplifying
from components.widgets import controls
from components.widgets.layout import row

_STEPS = {"simplify": "Simplify", "edit": "Edit by hand"}


def _first_step(view: View) -> str:
    return "edit" if view.opened.model.origin.kind in ("simplified", "edited") else "simplify"


def _layout(view: View) -> Content:
    choice = controls.segmented(
        view, "step", "Step", _STEPS, _first_step(view), resets=["job"], hide_label=True
    )
    return [row(choice), _step(view)]


@part
def _step(view: View) -> Content:
    step = view.choice("step", _STEPS, _first_step(view))
    return simplifying.layout(view) if step == "simplify" else editing.layout(view)


page = Page(
    path="/refine",
    title="Refine",
    summary="Cut the model down to a few effects that you can check, and correct them by hand.",
    icon="pencil",
    section="Decide",
    order=2,
    layout=_layout,
    needs="model",
    keeps=("feature",),
)

"""Partial dependence: how the average prediction moves when one feature does."""

from components.explaining import results
from components.explaining.choices import range_switch, ranked_terms
from components.framework.page import Page
from components.framework.parts import Content, part
from components.framework.view import View, cached
from components.widgets import controls
from components.widgets.chart_card import chart_card
from components.widgets.controls import Ranked
from components.widgets.layout import beside, card, stack, toolbar
from explain_core.plots import Overlay

_EVERYONE = "Everyone"


@cached
def _ranking(view: View) -> list[Ranked]:
    # Over all rows, so that the list keeps still while the subgroup changes.
    return ranked_terms(view.opened.importance("feature", output=view.output), 1)


def _labels(view: View) -> dict[str, str]:
    return {line.value[0]: line.label for line in _ranking(view)}


def _layout(view: View) -> Content:
    return beside(_features(view), stack(_options(view), _chart(view)))


@part
def _features(view: View) -> Content:
    ranking = _ranking(view)
    links = controls.ranked_list(view, "feature", "Features", ranking, ranking[0].value)
    return card("Features", links, about="Importance, all rows")


@part
def _options(view: View) -> Content:
    shapes = {"level": "Prediction", "difference": "Difference"}
    second = controls.select(
        view,
        "second",
        "Second feature",
        _labels(view),
        clearable=True,
        placeholder="None",
        w=190,
        clearButtonProps={"aria-label": "Remove the second feature"},
    )
    return toolbar(controls.segmented(view, "shape", "Show", shapes), second, _extras(view))


def _names(view: View) -> list[str]:
    labels = _labels(view)
    first, second = view.choice("feature", labels), view.get("second")
    return [first, second] if second in labels and second != first else [first]


@part
def _extras(view: View) -> Content:
    if view.get("second") and len(_names(view)) > 1:
        return controls.switch(view, "lines", "As lines")
    return [
        controls.switch(view, "singles", "Single rows"),
        controls.switch(view, "observed", "Observed outcome") if view.info.scores else None,
    ]


@part
def _chart(view: View) -> Content:
    names, labels = _names(view), _labels(view)
    alone = len(names) == 1
    result = results.dependence(
        view,
        *names,
        observed=alone and view.flag("observed") and bool(view.info.scores),
        single_rows=alone and view.flag("singles"),
    )
    shown: object = result
    if alone and view.subgroup:
        everyone = results.dependence(view, *names, of_everyone=True)
        shown = Overlay({"Subgroup": result, _EVERYONE: everyone}, backdrop=_EVERYONE)
    switch = range_switch(view, result.axes)
    return chart_card(
        view,
        shown,
        " and ".join(labels[name] for name in names),
        footer=switch,
        difference=view.get("shape") == "difference",
        full_range=view.flag("full"),
        lines=not alone and view.flag("lines"),
    )


page = Page(
    path="/dependence",
    title="Partial dependence",
    summary="How the average prediction moves when one feature changes and nothing else does.",
    icon="chart-line",
    section="Explain",
    order=2,
    layout=_layout,
    keeps=("feature",),
)

"""Partial dependence: how the average prediction moves when one feature does."""

from collections.abc import Callable
from functools import partial
from typing import Any

from dash import html

from components.explaining import results
from components.explaining.choices import range_switch, ranked_drivers
from components.explaining.links import subgroup_anchor
from components.framework.page import Page
from components.framework.parts import Content, part
from components.framework.view import NotOnOffer, View, cached
from components.pages.refine.band_status import band_status
from components.widgets import controls
from components.widgets.chart_card import chart_card, list_card
from components.widgets.controls import Ranked
from components.widgets.layout import beside, card, row, stack, table, toolbar
from explain_core import Feature
from explain_core.plots import Overlay, segment_steps

_EVERYONE = "Everyone"
_SEGMENTS = "Where it acts differently"
_SHAPES = {"level": "Prediction", "difference": "Difference"}
_CURVES = {"partial": "All else fixed", "accumulated": "In small steps"}


@cached
def _ranking(view: View) -> list[Ranked]:
    # Over all rows, so that the list keeps still while the subgroup changes.
    return ranked_drivers(view.opened.drivers(output=view.output))


def _labels(view: View) -> dict[str, str]:
    return {line.value[0]: line.label for line in _ranking(view)}


def _chosen(view: View) -> list[Feature]:
    """The feature, and any second one."""
    labels, schema = _labels(view), view.opened.model.schema
    first = view.choice("feature", labels, what="feature")
    view.pin(feature=first)
    names = dict.fromkeys([first, view.optional("second", labels, what="second feature") or first])
    return [schema.features[schema.position(name)] for name in names]


def _curves(feature: Feature) -> dict[str, str]:
    """The kinds of curve on offer. Small steps come first where partners make the other unreal."""
    if feature.categorical:
        return {"partial": _CURVES["partial"]}
    return dict(reversed(_CURVES.items())) if feature.partners else _CURVES


def _is_accumulated(view: View, features: list[Feature]) -> bool:
    key, offered = f"curve.{features[0].name}", _curves(features[0])
    return len(features) == 1 and view.choice(key, offered) == "accumulated"


def _layout(view: View) -> Content:
    return beside(_features(view), stack(_options(view), _chart(view)))


@part
def _features(view: View) -> Content:
    ranking = _ranking(view)
    links = controls.ranked_list(view, "feature", "Features", ranking, ranking[0].value)
    return card("Features", links, about="Typical move, all rows")


@part
def _options(view: View) -> Content:
    second = controls.select(
        view,
        "second",
        "Second feature",
        _labels(view),
        clearable=True,
        placeholder="No second feature",
        hide_label=True,
        w=180,
        clearButtonProps={"aria-label": "Remove the second feature"},
    )
    return toolbar(second, _extras(view))


@part
def _extras(view: View) -> Content:
    try:
        features = _chosen(view)
    except NotOnOffer:
        return None  # the chart says so
    shape = controls.segmented(view, "shape", "Show", _SHAPES, hide_label=True)
    if len(features) > 1:
        return [shape, controls.switch(view, "lines", "As lines")]
    key, curves = f"curve.{features[0].name}", _curves(features[0])
    kind = controls.segmented(view, key, "Curve", curves, hide_label=True)
    if view.get(key, next(iter(curves))) != "partial":
        return kind
    return [
        kind if len(curves) > 1 else None,
        shape,
        controls.switch(view, "singles", "Single rows"),
        controls.switch(view, "observed", "Observed outcome") if view.info.scores else None,
    ]


@part
def _chart(view: View) -> Content:
    features = _chosen(view)
    first, alone = features[0], len(features) == 1
    title = " and ".join(feature.label for feature in features)
    options: dict[str, Any] = {}
    if in_steps := _is_accumulated(view, features):
        curve: Callable[..., Any] = partial(results.accumulated, view, first.name)
        own, title = curve(), f"{title}, in small steps"
    else:
        curve = partial(results.dependence, view, *(feature.name for feature in features))
        own = curve(
            observed=alone and bool(view.info.scores) and view.flag("observed"),
            single_rows=alone and view.flag("singles"),
        )
        options = {
            "difference": view.choice("shape", _SHAPES) == "difference",
            "lines": not alone and view.flag("lines"),
        }
    shown = _over(view, own, curve(of_everyone=True)) if alone and view.subgroup else own
    footer = [range_switch(view, own.axes)]
    if alone and first.partners:
        partner = _labels(view)[first.partners[0]]
        footer.append(html.A(f"See it with {partner}", href=view.link(second=first.partners[0])))
    below = row(*footer) if any(each is not None for each in footer) else None
    slow = view.row_count > results.QUICK_ROWS
    return [
        chart_card(view, shown, title, footer=below, full_range=view.flag("full"), **options),
        band_status(view) if alone and not in_steps else None,
        _segments.later(view, _SEGMENTS, slow=slow) if alone else None,
    ]


def _over(view: View, own: Any, everyone: Any) -> Overlay:
    """The subgroup's curve, with everyone's in grey behind it."""
    assert view.subgroup is not None
    name = view.subgroup_label if view.subgroup_label != _EVERYONE else view.describe(view.subgroup)
    return Overlay({name: own, _EVERYONE: everyone}, backdrop=_EVERYONE)


def _with_ratio(move: str, ratio: str) -> Content:
    return [move, html.P(ratio, className="quiet")] if ratio else move


@part
def _segments(view: View) -> Content:
    found = results.segments(view, _chosen(view)[0].name)
    lines: list[list[Content]] = [
        [
            subgroup_anchor(view, subgroup),
            f"{count:,}",
            f"{step.start}\N{NO-BREAK SPACE}→\N{NO-BREAK SPACE}{step.end}",
            *map(_with_ratio, step.moves, step.ratios),
        ]
        for subgroup, count, step in zip(
            found.subgroups, found.counts, segment_steps(found), strict=True
        )
    ]
    headings = ["Click one to see its curve", "Rows", "Step", "There", "Elsewhere"]
    listing = table(headings, lines, numbers=[1, 3, 4])
    if view.narrow:  # the two figures matter most, and must stay in sight
        stacked = [
            [[link, html.P(step, className="quiet")], *ends] for link, _, step, *ends in lines
        ]
        listing = table(["Subgroup and step", *headings[3:]], stacked, numbers=[1, 2])
    return list_card(found, _SEGMENTS, listing if lines else None)


page = Page(
    path="/dependence",
    title="Partial dependence",
    summary="How the average prediction moves when one feature changes and nothing else does.",
    icon="chart-line",
    section="Explain",
    order=2,
    layout=_layout,
    keeps=("feature", "second", "curve"),
)

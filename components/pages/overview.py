"""Overview: what drives the predictions, whom they set apart, and how good they are."""

from functools import partial

from dash import html

from components.checking.chosen_rows import rows_note
from components.explaining import results
from components.explaining.choices import effect_remark
from components.explaining.links import subgroup_anchor, term_href
from components.explaining.weighting import weighting_note, weighting_wait
from components.framework.page import Page
from components.framework.parts import Content, part
from components.framework.view import View, cached
from components.widgets.chart_card import chart_card, list_card
from components.widgets.layout import card, columns, disclosure, figures, stack, table
from explain_core import By, Importance
from explain_core.plots import (
    Gallery,
    Reading,
    accuracy_figures,
    accuracy_sentence,
    model_sentence,
    order_sentence,
    term_link,
)
from explain_core.text import percents

_BARS, _DRIVERS = 10, 14
_SMALL_CHARTS = 6
_MANY_ROWS = 200_000
_STANDOUTS = "The segments that differ most"
_TWO_RANKINGS = (
    "Importance, below, is the statistician's ranking. It squares each move of the model's score, "
    "so large moves weigh far more than under Drivers, and the order can differ."
)
_ONE_CLASS = " It also sees only this class's own score, though every class's moves its chance."


@part
def _overview(view: View) -> Content:
    if (wait := weighting_wait(view)) is not None:
        return [wait, _summary(view)]
    # Each card is a pass over the rows, unless it is stored. Of many, the first is shown at once.
    large = view.row_count > _MANY_ROWS
    slow = large and view.subgroup is not None
    # On arrival the drivers, which are stored, need not wait for the rows or for the other charts.
    arriving = view.row_count > results.QUICK_ROWS and view.part == "all" and not view.subgroup
    drivers = chart_card(
        view, results.drivers(view), "Drivers", link=partial(term_href, view), top=_DRIVERS
    )
    beside = (
        _summary.later(view, "The model", slow=slow),
        _standouts.later(view, _STANDOUTS, slow=large or arriving),
    )
    return [
        weighting_note(view),
        columns(drivers, stack(*beside)),
        _effects.later(view, "The largest effects", slow=large or arriving),
        _importances.later(view, "Importance", slow=slow or arriving),
    ]


@part
def _standouts(view: View) -> Content:
    found = results.standouts(view)
    texts = Reading(found.measure, step=abs(found.averages - found.baseline).max(initial=0) / 100)
    lines = [
        [
            subgroup_anchor(view, subgroup),
            f"{count:,}",
            html.Span(texts.text(mean), className="raises" if mean > found.baseline else "lowers"),
        ]
        for subgroup, count, mean in zip(found.subgroups, found.counts, found.averages, strict=True)
    ]
    listing = table(["Click one to look at it alone", "Rows", "Predicted"], lines, numbers=[1, 2])
    return list_card(found, _STANDOUTS, listing if lines else None)


@cached
def _accuracy(view: View) -> tuple[str, dict[str, str]]:
    """The sentence and the headline figures for the header's rows."""
    opened, everyone = view.opened, view.part == "all" and not view.subgroup
    accuracy = opened.accuracy if everyone else opened.accuracy_of(view.part, view.subgroup)
    if accuracy is None:
        return "None of these rows says what really happened." * opened.has_outcomes, {}
    return accuracy_sentence(accuracy), accuracy_figures(accuracy)


@part
def _summary(view: View) -> Content:
    opened, (measured, numbers) = view.opened, _accuracy(view)
    whose = (
        html.H3(f"In the subgroup: {view.subgroup_label}") if view.subgroup and measured else None
    )
    notes = None
    if opened.info.notes:
        items = html.Ul([html.Li(text) for text in opened.info.notes])
        notes = disclosure("What was left out or changed in the data", items)
    return card(
        "The model",
        html.P(model_sentence(opened.model, opened.info.train_rows), className="sentence"),
        whose,
        html.P(measured, className="sentence") if measured else None,
        figures(numbers) if numbers else None,
        rows_note(view) if numbers and (view.part == "train" or not view.info.test_rows) else None,
        notes,
    )


@part
def _effects(view: View) -> Content:
    top = [term for term in view.importance("effect").terms if len(term.features) in (1, 2)]
    effects = [
        results.effect(view, *term_link(term), scale="response") for term in top[:_SMALL_CHARTS]
    ]
    return chart_card(
        view,
        Gallery(effects),
        "The largest effects",
        link=partial(term_href, view),
        controls=effect_remark(view),
    )


@part
def _importances(view: View) -> Content:
    return [
        html.P(_TWO_RANKINGS + _ONE_CLASS * (view.info.task == "multiclass"), className="quiet"),
        columns(_bars(view, "feature"), _bars(view, "effect")),
        _orders(view.importance("effect")),
    ]


def _bars(view: View, by: By) -> Content:
    title, link = f"{by.capitalize()} importance", partial(term_href, view)
    return chart_card(view, view.importance(by), title, key=by, link=link, top=_BARS)


def _orders(effects: Importance) -> Content:
    """How much is main effects, pairs and higher order, as one divided bar."""
    shares = effects.shares_by_order
    if not effects.shares.any():
        return None
    bar = [html.Span(style={"flexGrow": share}) for share in shares.values()]
    texts = zip(shares, percents(list(shares.values())), strict=True)
    key = [html.Li(f"{kind.capitalize()}: {text}") for kind, text in texts]
    return card(
        "Alone or in combination",
        html.P(order_sentence(effects), className="sentence"),
        html.Div(bar, className="orders"),
        html.Ul(key, className="orders-key"),
    )


page = Page(
    path="/overview",
    title="Overview",
    summary="What drives the predictions, whom they set apart, and how good they are.",
    icon="layout-dashboard",
    section="Explain",
    order=1,
    layout=_overview,
)

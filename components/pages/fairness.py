"""Fairness: how a cut-off treats each group, and which features carry the gap."""

from itertools import starmap

from dash import html

import explain_core as ec
from components.checking import cutoff_fields
from components.checking.chosen_rows import is_large
from components.explaining.links import term_href
from components.framework.page import Page
from components.framework.parts import Content, part
from components.framework.view import View, cached
from components.widgets import controls
from components.widgets.chart_card import chart_card
from components.widgets.layout import card, columns, table, toolbar
from components.widgets.states import note
from explain_core.diagnose import Fairness, protected_columns, rate_cells

_EVIDENCE = (
    "This is evidence, and no legal verdict. Groups can differ for reasons that are justified, and "
    "equal rates do not prove that a model is fair."
)
_READING = (
    "A row is selected at or above the cut-off. The ratio holds each group’s favoured share "
    "against the highest. The small figures are 95% intervals."
)


def _layout(view: View) -> Content:
    names = _columns(view)
    picker = controls.select(view, "column", "Groups", names, resets=["group"], w=220)
    fields = cutoff_fields.value_field(view), cutoff_fields.favour_field(view)
    return [toolbar(picker, *fields), _groups.later(view, "Who is favoured", slow=is_large(view))]


def _columns(view: View) -> dict[str, str]:
    """Protected columns first, and then features with levels."""
    study, names = view.opened, view.column_names
    worded = [feature.name for feature in study.model.schema.known if feature.categorical]
    order = [*protected_columns(study), *worded, *names]
    return {name: names[name] for name in order if name != view.info.target}


@cached
def _fairness(view: View, column: str, cutoff: float, favourable: bool) -> Fairness:
    model = view.opened.model
    return ec.fairness(model, view.rows, column, cutoff, favourable=favourable, output=view.output)


def _result(view: View) -> Fairness:
    column = view.choice("column", _columns(view), what="column")
    value, favourable = cutoff_fields.typed_cutoff(view), cutoff_fields.is_favourable(view)
    return _fairness(view, column, value, favourable)


@part
def _groups(view: View) -> Content:
    result = _result(view)
    evidence = html.P(_EVIDENCE, className="quiet")
    return [
        *_cautions(view, result),
        chart_card(view, result, "Who is favoured", footer=evidence),
        card("Rates and errors", _rates(result), about=_READING),
        columns(_gap(view), chart_card(view, result.across, "At other cut-offs", key="across")),
    ]


def _cautions(view: View, result: Fairness) -> list[Content]:
    cautions: list[Content] = [note(text) for text in result.notes]
    name = result.column.name
    if name in view.info.features and name in protected_columns(view.opened):
        words = (
            f"{result.column.label} is one of the model’s features. If the law protects it, give "
            "it the role “protected” under Set up, and train again."
        )
        cautions.insert(0, note(words, tone="warning"))
    if not view.get("cutoff") and not cutoff_fields.kept_cutoff(view):
        link = html.A("Action list", href=view.link("/actions"))
        words = "The average prediction stands in for a cut-off. Type yours, or keep one on the "
        cautions.append(html.P([words, link, "."], className="quiet"))
    return cautions


def _rates(result: Fairness) -> Content:
    def cell(figure: str, interval: str) -> Content:
        return [figure, html.Br(), html.Small(interval, className="quiet")] if interval else figure

    told = rate_cells(result)
    lines = zip(result.labels, *(starmap(cell, own) for own in told.values()), strict=True)
    return table([result.column.label, *told], lines, numbers=range(1, len(told) + 1))


@part
def _gap(view: View) -> Content:
    result = _result(view)
    groups = {label: label for at, label in enumerate(result.labels) if result.enough[at]}
    usual = result.labels[result.least_favoured]
    picker = controls.select(view, "group", "Group", groups, usual, w=220)
    return chart_card(
        view,
        result.gap(view.choice("group", groups, usual, what="group")),
        "What carries the gap",
        link=lambda names: term_href(view, names),
        controls=picker if len(groups) > 2 else None,
        top=7,
    )


page = Page(
    path="/fairness",
    title="Fairness",
    summary="How a cut-off treats each group, and which features carry any gap.",
    icon="scale",
    section="Check",
    order=3,
    layout=_layout,
)

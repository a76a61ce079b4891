"""Compare: two to four models side by side, so that the cost of a change is plain."""

from dash import html

from components.explaining.choices import range_switch
from components.framework.page import Page
from components.framework.parts import Content, part
from components.framework.view import View, cached
from components.pages.compare.comparison_tables import gap_table, model_tiles, score_table
from components.pages.compare.lineup import KEY, Lineup, objection, partners
from components.theme import attributes
from components.widgets import controls
from components.widgets.chart_card import chart_card
from components.widgets.controls import Ranked
from components.widgets.layout import beside, card, disclosure
from components.widgets.states import empty_state, link_button, note, problem
from explain_core import Importance, PartialDependence
from explain_core.diagnose import Disagreement, Scoreboard, importance_sentence
from explain_core.errors import InputError
from explain_core.explain import Result
from explain_core.limits import MAX_COMPARED_MODELS
from explain_core.plots import Overlay
from explain_core.text import counted, listed

_BARS = 10
_LENGTHS = {10: "10 rows", 50: "50 rows"}


def _layout(view: View) -> Content:
    offered = partners(view)
    if not offered:
        return [_nothing_to_compare(view), _left_out(view)]
    picker = controls.multi_select(
        view,
        KEY,
        f"Compare “{view.info.name}” with",
        {info.id: info.name for info in offered},
        [offered[0].id],
        maxValues=MAX_COMPARED_MODELS - 1,
        placeholder="Up to three other models",
        hidePickedOptions=True,
        resets=("against", "feature"),
    )
    return [card(None, picker, _models(view), _left_out(view)), _results(view)]


def _nothing_to_compare(view: View) -> Content:
    return empty_state(
        "There is no model to compare this one with",
        "A comparison needs a second model of the same target, on the same data set. Retrain this "
        "one with your expectations, or train another.",
        link_button("Review this model", view.link("/review")),
        link_button("Train another", view.link("/train"), primary=False),
        picture="git-compare",
    )


def _left_out(view: View) -> Content:
    own = view.info
    reasons = [
        html.Li(f"“{other.name}”: {reason}.")
        for other in view.workspace.models.list()
        if (reason := objection(own, other))
    ]
    title = f"{counted(len(reasons), 'model')} cannot be compared with this one"
    return disclosure(title, html.Ul(reasons, className="quiet")) if reasons else None


@part
def _models(view: View) -> Content:
    lineup, models = Lineup.of(view), view.workspace.models
    remarks = []
    for key in dict.fromkeys(view.many(KEY)):
        if key in models and key not in lineup.ids:
            other = models.get(key)
            reason = (
                objection(view.info, other) or f"at most {MAX_COMPARED_MODELS} fit side by side"
            )
            remarks.append(note(f"“{other.name}” is left out: {reason}.", tone="warning"))
    return [*remarks, model_tiles(view, lineup) if len(lineup.ids) > 1 else None]


@part
def _results(view: View) -> Content:
    lineup = Lineup.of(view)
    if len(lineup.ids) < 2:
        return note("Choose at least one other model above.")
    try:
        lineup.comparison(view, view.part)
    except InputError as error:
        return problem(str(error))
    curves = html.Div(beside(_features(view), _curves(view)), id="compared-curves")
    return [_accuracy(view), curves, _importance(view), _double_lift(view), _disagreement(view)]


@cached
def _scoreboard(view: View, lineup: Lineup) -> Scoreboard:
    # The fair rows are test rows whichever part the header selects.
    return lineup.comparison(view, "all").accuracy()


@part
def _accuracy(view: View) -> Content:
    lineup = Lineup.of(view)
    try:
        board = _scoreboard(view, lineup)
    except InputError as error:
        return card("Accuracy", note(str(error), tone="warning"))
    remarks = [note(board.caution, tone="warning")] if board.caution else []
    if board.splits_differ:
        remarks.append(
            note(
                "These models were split differently, so their own test scores do not compare. "
                "Only the test rows that they all share count here. For a surer answer, train "
                "them with the same test share and seed."
            )
        )
    sentence = html.P(board.sentence, className="sentence")
    return card("Accuracy", sentence, *remarks, score_table(board))


@cached
def _lifts(view: View, lineup: Lineup, other: str) -> Result:
    return lineup.comparison(view, "all").double_lift(other, output=view.output)


@part
def _double_lift(view: View) -> Content:
    lineup = Lineup.of(view)
    others = dict(zip(lineup.ids[1:], lineup.names[1:], strict=True))
    picker = controls.select(view, "against", "Against", others, w=260) if len(others) > 1 else None
    try:
        result = _lifts(view, lineup, others[view.choice("against", others, what="model")])
    except InputError as error:
        return card("Double lift", picker, note(str(error)))
    ignores = "These are the rows that no model here is known to have been trained on."
    return chart_card(view, result, "Double lift", controls=picker, ignores=ignores)


@cached
def _importances(view: View, lineup: Lineup) -> dict[str, Importance]:
    if (
        view.subgroup
        or view.part != "all"
        or len({i.rows for i in lineup.infos(view).values()}) > 1
    ):
        return lineup.comparison(view, view.part).importance(output=view.output)
    # Over all rows, each model's importance was stored when it was made.
    return {
        name: view.workspace.open(info.id).importance("feature", output=view.output)
        for name, info in lineup.infos(view).items()
    }


@part
def _importance(view: View) -> Content:
    importances = _importances(view, Lineup.of(view))
    chart = chart_card(
        view,
        Overlay(importances),
        "Feature importance",
        sentence=importance_sentence(importances),
        link=lambda names: view.link(feature=names[0]),
        top=_BARS,
    )
    return html.Div(chart, **attributes(data_bars_scroll_to="compared-curves"))


@cached
def _ranking(view: View, lineup: Lineup) -> list[Ranked]:
    """Features whose enforced direction differs come first, and the rest by importance."""
    kept = [view.workspace.open(one).model.origin.directions for one in lineup.ids]
    lines: dict[str, Ranked] = {}
    for importance in _importances(view, lineup).values():
        for term, share in zip(importance.terms, importance.shares.tolist(), strict=True):
            if term.name not in lines or share > lines[term.name].share:
                differs = len({own.get(term.name) for own in kept}) > 1
                lines[term.name] = Ranked(term.name, term.label, share, "Enforced" * differs)
    return sorted(lines.values(), key=lambda line: (not line.figure, -line.share))


@part
def _features(view: View) -> Content:
    ranking = _ranking(view, Lineup.of(view))
    links = controls.ranked_list(view, "feature", "Features", ranking, ranking[0].value)
    return card("Curves", links, about="Choose a feature")


@cached
def _dependences(view: View, lineup: Lineup, name: str) -> dict[str, PartialDependence]:
    return lineup.comparison(view, view.part).curves(name, output=view.output)


@part
def _curves(view: View) -> Content:
    lineup = Lineup.of(view)
    labels = {line.value: line.label for line in _ranking(view, lineup)}
    name = view.choice("feature", labels)
    curves = _dependences(view, lineup, name)
    without = listed([f"“{model}”" for model in lineup.names if model not in curves])
    first = next(iter(curves.values()))
    # A model that is left out must not hand its colour to the next.
    return chart_card(
        view,
        Overlay(curves, order=lineup.names) if len(curves) > 1 else first,
        labels[name],
        controls=note(f"{labels[name]} is not a feature of {without}.") if without else None,
        footer=range_switch(view, first.axes),
        full_range=view.flag("full"),
    )


@cached
def _widest_gaps(view: View, lineup: Lineup, top: int) -> Disagreement:
    return lineup.comparison(view, view.part).disagreement(top, output=view.output)


@part
def _disagreement(view: View) -> Content:
    lineup = Lineup.of(view)
    found = _widest_gaps(view, lineup, view.choice("top", _LENGTHS))
    return card(
        "Where they disagree most",
        html.P(found.sentence, className="sentence"),
        gap_table(view, lineup, found),
        about=f"Predicted {found.measure.label}. Follow a prediction to see its reasons.",
        actions=controls.segmented(view, "top", "Rows to list", _LENGTHS, hide_label=True),
    )


page = Page(
    path="/compare",
    title="Compare",
    summary="What another model gains or loses, and where its predictions differ.",
    icon="git-compare",
    section="Decide",
    order=3,
    layout=_layout,
    keeps=("feature",),
)

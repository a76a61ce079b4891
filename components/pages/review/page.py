"""Review: what deserves a look, the expert's judgement of each feature, and retraining on it."""

from dataclasses import replace
from typing import Any

import dash_mantine_components as dmc
from dash import ALL, Input, State, ctx, html, set_props

from components.explaining.choices import ranked_terms
from components.framework.callbacks import callback, clicked
from components.framework.page import Page
from components.framework.parts import Content, part
from components.framework.view import View, cached
from components.pages.compare.lineup import KEY as COMPARED
from components.pages.review import judgement, retraining, sign_off
from components.pages.review.finding_list import (
    VERDICTS,
    chart_link,
    finding_key,
    findings_card,
    findings_of,
)
from components.theme import icon
from components.widgets import controls
from components.widgets.chart_card import chart_card
from components.widgets.controls import Ranked
from components.widgets.jobs import check_idle, model_job
from components.widgets.layout import beside, card, columns, row, stack
from components.widgets.states import note
from explain_core import Feature, check_direction
from explain_core.diagnose import Finding, response_curve
from explain_core.plots import can_widen
from explain_core.text import counted
from explain_core.workspace import FeatureReview, current_user

_SHOWN_ON_CURVES = ("leak", "direction", "zigzag", "edge", "few rows")
_ARROWS = {1: "↑", -1: "↓", 0: ""}


def _layout(view: View) -> Content:
    one_feature = beside(_features(view), stack(_curve(view), _form(view)))
    return [
        sign_off.banner(view),
        _findings(view),
        html.Div(one_feature, id="feature-review"),
        columns(_retraining(view), _conclusion(view)),
        sign_off.sign_off_card(view),
    ]


@cached
def _ranking(view: View) -> list[Ranked]:
    return ranked_terms(view.opened.importance("feature", output=view.output), 1)


def _feature(view: View) -> Feature:
    schema = view.opened.model.schema
    name = view.choice("feature", [line.value[0] for line in _ranking(view)], what="feature")
    return schema.features[schema.position(name)]


@part
def _findings(view: View) -> Content:
    return findings_card(view)


@part
def _features(view: View) -> Content:
    ranking, review = _ranking(view), view.workspace.reviews.get(view.info.id)
    flagged = [finding.features[0] for finding in findings_of(view) if finding.features]

    def status(name: str) -> str:
        own = review.features.get(name, FeatureReview())
        findings = counted(flagged.count(name), "finding") if name in flagged else ""
        return f"{VERDICTS.get(own.verdict or '', findings)} {_ARROWS[own.direction]}".strip()

    lines = [replace(line, figure=status(line.value[0])) for line in ranking]
    decided = sum(own.verdict is not None for own in review.features.values())
    links = controls.ranked_list(view, "feature", "Features", lines, ranking[0].value)
    return card("Features", links, about=f"{decided:,} of {len(ranking):,} decided")


@part
def _form(view: View) -> Content:
    feature = _feature(view)
    return card(None, *judgement.feature_form(view, feature))


@callback(
    Input(judgement.choice_id(ALL, ALL, ALL), "value"),
    *(State(element, "data-number") for element in judgement.SHOWN.values()),
    role="editor",
)
def _choose(view: View, values: list[str], *numbers: int) -> None:
    changed = list(ctx.triggered_prop_ids.values())
    shown = dict(zip(judgement.SHOWN, numbers, strict=True))
    for field, value in zip(ctx.inputs_list[0], values, strict=True):
        kind = field["id"]["review"]
        if field["id"] in changed and judgement.save_choice(view, field["id"], value, shown[kind]):
            view.refresh(_findings, _features, sign_off.decision, sign_off.history)
            if kind == "direction":
                view.refresh(_curve, _retraining)
                if view.get("finding"):
                    view.go_to(view.link(finding=None))


@callback(Input(judgement.join_id(ALL, ALL), "n_clicks"), role="editor")
def _join(view: View, _clicks: Any) -> None:
    judgement.join_notes(view, clicked())
    view.refresh(_form, _conclusion, sign_off.history)


@part
def _curve(view: View) -> Content:
    feature, explainer = _feature(view), view.opened.explainer()
    curve = response_curve(explainer, feature.name, view.output)
    finding, sentence = _subject(view, feature)
    options: dict[str, Any] = finding.options if finding else {"full_range": False}
    footer: list[Content] = []
    if can_widen(curve.axes[0]):
        label = "All levels" if feature.categorical else "Full range"
        footer.append(controls.switch(view, "full", label, options["full_range"]))
        options["full_range"] = view.flag("full", options["full_range"])
    footer.append(html.A("Explore this curve", href=view.link("/dependence", feature=feature.name)))
    # A reversal does not show on the feature's own curve.
    reversals = [
        note(
            f"{one.title} for {counted(one.row_count or 0)}. ",
            chart_link(view, one),
            tone="warning",
        )
        for one in findings_of(view)
        if one.kind == "reversal" and one.features[0] == feature.name
    ]
    below = stack(row(*footer), *reversals)
    rows = "training rows" if view.info.test_rows else "rows"
    if view.subgroup or view.part != "all":
        options["ignores"] = f"This is the curve over all {rows}, whichever the header selects."
    return chart_card(view, curve, feature.label, sentence=sentence, footer=below, **options)


def _subject(view: View, feature: Feature) -> tuple[Finding | None, str | None]:
    """What to mark and say: the finding that was asked for, the expectation, or the worst one."""
    own = [
        finding
        for finding in findings_of(view)
        if finding.features[:1] == (feature.name,)
        and finding.kind in _SHOWN_ON_CURVES
        and finding.output in (None, view.output)
    ]
    asked = [one for one in own if finding_key(one) == view.get("finding")]
    direction = view.workspace.reviews.get(view.info.id).expectations.get(feature.name)
    if direction and not any(finding.kind != "direction" for finding in asked):
        check = check_direction(view.opened.explainer(), feature.name, direction)
        return check.finding, check.sentence
    return next(((finding, finding.text) for finding in asked + own), (None, None))


@part
def _retraining(view: View) -> Content:
    obstacle = retraining.obstacle(view)
    labels = {line.value[0]: line.label for line in _ranking(view)}
    plan = retraining.plan(view, labels)
    button = dmc.Button(
        "Retrain with my expectations",
        id="retrain",
        leftSection=icon("refresh"),
        disabled=obstacle is not None or not current_user().may("editor"),
    )
    words = note(obstacle) if obstacle else html.P(plan)
    return card("Correct the model", words, row(button), html.Div(id="retrain-problem"), _job(view))


@callback(Input("retrain", "n_clicks"), role="editor", problems="retrain-problem")
def _retrain(view: View, _clicks: int) -> None:
    clicked()
    check_idle(view, "The new model is still being made")
    view.go_to(view.link(job=retraining.retrain(view).id))


@part
def _job(view: View) -> Content:
    return model_job(view, _open_model)


def _open_model(view: View, model_id: str) -> None:
    new, old = view.workspace.models.get(model_id), view.info
    added = new.directions.items() ^ old.directions.items()
    changed = [name for name in new.features if name in dict(added)]
    feature = view.get("feature") if view.get("feature") in changed else next(iter(changed), None)
    view.refresh()
    view.go_to(view.link("/compare", model=new.id, feature=feature, **{COMPARED: old.id}))


@part
def _conclusion(view: View) -> Content:
    return card("Conclusion", *judgement.notes(view, None, "Your note on the whole model"))


@callback(
    Input({"decide": ALL, "model": ALL}, "n_clicks"),
    State(sign_off.COMMENT, "value"),
    State(sign_off.SHOWN, "data-number"),
    role="approver",
    problems=sign_off.PROBLEM,
)
def _decide(view: View, _clicks: Any, comment: str | None, shown: int) -> None:
    button = clicked()
    # If the decision is refused for news, these show them, and the comment stays as typed.
    view.refresh(_findings, _features, _form, _conclusion, sign_off.banner, sign_off.buttons)
    view.refresh(sign_off.decision, sign_off.history)
    view.workspace.reviews.decide(button["model"], button["decide"], comment or "", shown)
    set_props(sign_off.COMMENT, {"value": ""})


page = Page(
    path="/review",
    title="Review",
    summary="What deserves a look, and whether each feature behaves as you know it should.",
    icon="clipboard-check",
    section="Decide",
    order=1,
    layout=_layout,
    needs="model",
    keeps=("feature",),
)

"""The decision on a model, where the model came from, and all that has been done to it."""

import dash_mantine_components as dmc
from dash import html

from components.checking.cutoff_fields import kept_words
from components.framework.parts import Content, part
from components.framework.view import View
from components.theme import attributes
from components.widgets.layout import card, disclosure, row, table
from components.widgets.states import note
from explain_core.export import Decision, Generation
from explain_core.text import counted
from explain_core.workspace import current_user

SHOWN, COMMENT, PROBLEM = "sign-off-shown", "sign-off-comment", "sign-off-problem"
_CHECKSUM_SHOWN = 12


def sign_off_card(view: View) -> Content:
    """The standing decision, an approver's form, the lineage and the history."""
    form: Content = html.P("An approver can approve or reject this model.", className="quiet")
    if current_user().may("approver"):
        comment = dmc.Textarea(
            id=COMMENT,
            label="Comment",
            placeholder="Such as what the model may be used for. It is kept with your decision.",
            autosize=True,
            debounce=True,
        )
        form = html.Div([comment, buttons(view), html.Div(id=PROBLEM)], className="stack")
    about = (
        "A decision holds for this one model. No model that is made from it inherits it. "
        "An approval also fixes the model’s name and its cut-off."
    )
    return card("Sign-off", decision(view), form, history(view), about=about)


@part
def banner(view: View) -> Content:
    """The decision in force, for the top of the page."""
    sign_off = view.workspace.reviews.sign_off(view.info.id)
    if sign_off.decision is None:
        return None
    return note(sign_off.sentence, tone="success" if sign_off.approved else "warning")


@part
def decision(view: View) -> Content:
    """The decision with its comment, and what it was or would be made on."""
    sign_off = view.workspace.reviews.sign_off(view.info.id)
    verdicts, count = sign_off.verdicts, len(view.info.features)
    opening = "At the decision, of" if sign_off.decision else "Of"
    summary = (
        f"{opening} {counted(count, 'feature')}: {verdicts.count('accept'):,} accepted, "
        f"{verdicts.count('question'):,} questioned, {count - len(verdicts):,} undecided."
    )
    comment = sign_off.decision.remark if sign_off.decision else ""
    content = [
        html.P([html.Strong(sign_off.sentence), f" {summary}"]),
        html.Figure(html.Blockquote(comment), className="said") if comment else None,
        html.P(kept_words(view), className="quiet") if view.opened.model.cutoff else None,
        html.P(["Checksum: ", html.Code(sign_off.checksum)], className="quiet small checksum"),
    ]
    shown = attributes(data_number=sign_off.events[-1].number)
    return html.Div(content, id=SHOWN, className="stack", **shown)


@part
def buttons(view: View) -> Content:
    """What an approver can decide now."""

    def button(label: str, decided: Decision, variant: str = "default") -> dmc.Button:
        return dmc.Button(label, id={"decide": decided, "model": view.info.id}, variant=variant)

    sign_off = view.workspace.reviews.sign_off(view.info.id)
    if view.workspace.is_approved(view.info):
        return row(button("Withdraw the approval", "withdrawn"))
    approve = button("Approve this model", "approved", "filled")
    if sign_off.decision:
        return row(approve, button("Withdraw the rejection", "withdrawn"))
    return row(approve, button("Reject", "rejected"))


@part
def history(view: View) -> Content:
    """The model's ancestors, and its own events, newest first."""
    sign_off = view.workspace.reviews.sign_off(view.info.id)
    lines = [
        [event.when, event.who, [event.action, html.P(event.remark, className="quiet")]]
        for event in reversed(sign_off.events)
    ]
    events = html.Div(table(["When", "Who", "What"], lines), className="history")
    content = [disclosure(f"History: {counted(len(lines), 'event')}", events)]
    if len(sign_off.lineage) > 1:
        steps = html.Ol([_step(view, one) for one in sign_off.lineage], className="lineage")
        content.append(disclosure(f"Lineage: {counted(len(sign_off.lineage), 'model')}", steps))
    return html.Div(content, className="stack")


def _step(view: View, model: Generation) -> html.Li:
    made = model.made
    name: Content = f"{model.name} (deleted)"
    if made.model_id in view.workspace.models:
        name = html.A(model.name, href=view.link(model=made.model_id, feature=None, job=None))
    facts = [made.text, made.who, made.when, made.checksum[:_CHECKSUM_SHOWN]]
    changes = [html.P(f"{one.action}: {one.remark} ({one.who})") for one in model.changes]
    return html.Li([name, html.P(" · ".join(filter(None, facts)), className="quiet"), *changes])

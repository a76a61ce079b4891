"""Action list: a cut-off, and the ranked rows with their reasons and best changes."""

import hashlib
from dataclasses import asdict
from typing import Any

import dash_mantine_components as dmc
import numpy as np
import pandas as pd
from dash import ALL, Input, State, html

import explain_core as ec
from components.checking import cutoff_fields, lever_fields
from components.checking.chosen_rows import rows_note
from components.framework.callbacks import callback, clicked
from components.framework.page import Page
from components.framework.parts import Content, part
from components.framework.view import View, cached
from components.server.transfers import job_file_url
from components.theme import icon
from components.widgets import controls
from components.widgets.chart_card import chart_card
from components.widgets.drop_zone import drop_zone, dropped, upload_id
from components.widgets.jobs import job_status, watch_job
from components.widgets.layout import card, disclosure, row, table, toolbar
from components.widgets.reader_form import reader_fields, reader_options
from components.widgets.states import new_rows_note, note
from explain_core.data import typed_number
from explain_core.plots import Reading, value_text
from explain_core.text import counted, number
from explain_core.workspace import current_user, list_own_rows, list_upload

_FORMATS = {"xlsx": "Excel", "csv": "CSV"}
_SIDES = {"against": "Against each row", "for": "For each row"}
_FORM = {"listing": "file"}
_SHOWN, _REASONS = 10, 3
_USUAL_SHARE, _SHORTFALL = "10%", 0.01
_NO_PROOF = (
    "Reasons and best changes are the model’s view, and no proof of cause. Try a change on a few "
    "cases before you rely on it."
)


def _layout(view: View) -> Content:
    rule = controls.segmented(view, "rule", "Select by", _rules(view), _usual_rule(view))
    return [
        toolbar(rule, _fields(view), cutoff_fields.favour_field(view)),
        _choice(view),
        _list_card(view),
    ]


def _rules(view: View) -> dict[str, str]:
    value = "Amount" if view.info.task == "regression" else "Chance"
    profit = {"profit": "Profit"} if view.info.scores else {}
    return {"value": value, "share": "Share"} | profit


def _usual_rule(view: View) -> str:
    return "value" if cutoff_fields.kept_cutoff(view) else "share"


def _rule(view: View) -> str:
    return view.choice("rule", _rules(view), _usual_rule(view))


def _kept_terms(view: View) -> dict[str, str]:
    kept = cutoff_fields.kept_cutoff(view)
    if kept is None or kept.gain is None:
        return {"gain": "", "cost": ""}
    return {"gain": number(kept.gain, 12), "cost": number(kept.cost or 0, 12)}


@part
def _fields(view: View) -> Content:
    if (rule := _rule(view)) == "value":
        return cutoff_fields.value_field(view)
    if rule == "share":
        return controls.text(view, "share", "The highest (%)", _USUAL_SHARE, w=130)
    schema, usual = view.opened.model.schema, _kept_terms(view)
    gain = (
        f"Gain per unit of {schema.target.label}"
        if not schema.target.classes
        else "Gain if it is a real case"
    )
    cost = f"Cost per unit of {schema.exposure}" if schema.exposure else "Cost of selecting one"
    return [
        controls.text(view, "gain", gain, usual["gain"], w=200),
        controls.text(view, "cost", cost, usual["cost"], w=180),
    ]


@cached
def _found(view: View, share: float | None, gain: float | None, cost: float) -> float:
    result = ec.cutoffs(view.opened.model, view.rows, gain, cost, output=view.output)
    return result.best if share is None else result.for_share(share)


def _share(view: View) -> float:
    return cutoff_fields.typed_share(view.get("share", _USUAL_SHARE))


def _cutoff(view: View) -> ec.Cutoff | None:
    """What the fields say. None while a profit still lacks its gain or its cost."""
    rule, gain, cost = _rule(view), None, None
    if rule == "share":
        value = _found(view, _share(view), None, 0.0)
    elif rule == "value":
        value = cutoff_fields.typed_cutoff(view)
        if (kept := cutoff_fields.kept_cutoff(view)) and kept.value == value:
            gain, cost = kept.gain, kept.cost
    else:
        texts = [view.get(key, usual).strip() for key, usual in _kept_terms(view).items()]
        if not all(texts):
            return None
        gain, cost = map(typed_number, texts)
        value = _found(view, None, gain, cost)
    return ec.Cutoff(value, cutoff_fields.is_favourable(view), view.output, gain, cost)


def _required_cutoff(view: View) -> ec.Cutoff:
    if (cutoff := _cutoff(view)) is None:
        raise ec.InputError("There is no cut-off yet. Type a gain and a cost.")
    return cutoff


@part
def _choice(view: View) -> Content:
    if (cutoff := _cutoff(view)) is None:
        return note("Type the gain and the cost, and the most profitable cut-off is found.")
    terms = cutoff.gain, cutoff.cost or 0.0
    result = ec.cutoffs(view.opened.model, view.rows, *terms, at=cutoff.value, output=view.output)
    notes = list(result.notes)
    if _rule(view) == "share" and _share(view) - result.shares[result.chosen] > _SHORTFALL:
        notes.append("Equal predictions stay together, so fewer rows are selected than asked.")
    remarks = [html.P(text, className="quiet") for text in notes]
    footer = [rows_note(view) if view.info.scores else None, *remarks, _keeping(view, cutoff)]
    return chart_card(view, result, "The cut-off", footer=html.Div(footer, className="stack"))


def _keeping(view: View, cutoff: ec.Cutoff) -> Content:
    kept, is_barred = view.opened.model.cutoff, not current_user().may("editor")
    words = cutoff_fields.kept_words(view)
    if view.workspace.is_approved(view.info):
        return html.P(f"{words} That cannot be changed while the model is approved.")
    keep = dmc.Button("Keep this cut-off", id={"cutoff-action": "keep"}, disabled=is_barred)
    if kept is None:
        return row(
            keep, html.Span("Fairness, scoring and the report then use it.", className="quiet")
        )
    remove = dmc.Button(
        "Remove it", id={"cutoff-action": "remove"}, variant="default", disabled=is_barred
    )
    return row(None if kept == cutoff else keep, html.Span(words), remove)


def _list_card(view: View) -> Content:
    make = dmc.Button("Make the list", id="make-list", disabled=not current_user().may("editor"))
    hint = "Its rows are ranked with the same cut-off and levers."
    return card(
        "The ranked rows",
        lever_fields.lever_picker(view),
        _limits(view),
        _first_rows(view),
        html.P(_NO_PROOF, className="quiet"),
        row(make, controls.segmented(view, "format", "As", _FORMATS, hide_label=True)),
        disclosure(
            "Rank a new file instead",
            drop_zone("list-file", "Drop a file to rank, or choose one", hint),
            disclosure("Say how to read the file", reader_fields(_FORM)),
        ),
        html.Div(id="list-problem"),
        _download(view),
        about="Highest predictions first, each with its reasons.",
    )


@part
def _limits(view: View) -> Content:
    return lever_fields.limit_fields(view)


def _contents(view: View) -> dict[str, Any]:
    """The keywords that say what a list holds. Where being selected is good, it can say why."""
    adverse = not cutoff_fields.is_favourable(view) or view.choice("reasons", _SIDES) == "against"
    return lever_fields.chosen_levers(view) | {"adverse": adverse}


@cached
def _top_of_list(view: View, cutoff: ec.Cutoff, contents: dict[str, Any]) -> pd.DataFrame:
    study, rows = view.opened, view.rows
    predictions = study.explainer().predict(rows, output=view.output).to_numpy()
    first = rows.take(np.argsort(-predictions, kind="stable")[:_SHOWN])
    frame = first.frame.set_axis(study.numbers[first.positions])
    ranked = ec.action_list(
        study.model, study.reference, frame, cutoff, reasons=_REASONS, **contents
    )
    return ranked.assign(prediction=np.sort(predictions)[::-1][:_SHOWN])


@part
def _first_rows(view: View) -> Content:
    if (cutoff := _cutoff(view)) is None:
        return None
    asked, reading = _contents(view), Reading(cutoff_fields.measure_of(view))
    lines = []
    for row_number, line in _top_of_list(view, cutoff, asked).iterrows():
        link = html.A(
            f"{row_number:,}",
            href=view.link("/case", row=row_number, lever=asked["levers"], aim=-cutoff.adverse),
        )
        lines.append([link, reading.text(line["prediction"]), _reasons(view, row_number, line)])
        if asked["levers"]:
            lines[-1] += [
                line["best_changes"] or "None helps",
                reading.text(line["best_prediction"]),
            ]
    why = "What counts against it" if asked["adverse"] else "What counts for it"
    headings = ["Row", "Predicted", why, "Best changes", "Then"]
    return [
        row(controls.segmented(view, "reasons", "Reasons", _SIDES)) if cutoff.favourable else None,
        table(headings[: len(lines[0])], lines, numbers=(1, 4)),
    ]


def _reasons(view: View, row_number: int, line: pd.Series) -> str:
    """The reasons in a line of the list, with the row's values as the pages print them."""
    features = {feature.label: feature for feature in view.opened.model.schema.features}
    named = [features.get(line.get(f"reason_{rank + 1}")) for rank in range(_REASONS)]
    own = view.opened.frame.iloc[[view.opened.position_of(row_number)]]
    texts = [f"{one.label}: {value_text(one, one.series(own).iloc[0])}" for one in named if one]
    return "; ".join(texts) or "Nothing"


def _asked(view: View) -> tuple[str, dict[str, Any]]:
    """The file's ending, and the keywords of the list."""
    keywords = {"cutoff": asdict(_required_cutoff(view))} | _contents(view)
    return f".{view.choice('format', _FORMATS)}", keywords


def _stamp(view: View) -> str:
    """Tells whether a list was made for the choices that the page now shows."""
    choices = view.info.id, view.part, view.get("subgroup"), _asked(view)
    return hashlib.sha256(repr(choices).encode()).hexdigest()[:12]


@part
def _download(view: View) -> Content:
    job = watch_job(view, "list")
    if job is None or job.kind != "list" or not _cutoff(view) or view.get("for") != _stamp(view):
        return None
    if job.state != "done":
        return job_status(job)
    label: list[Content] = [icon("download"), "Download the list"]
    link = html.A(label, href=job_file_url(job.id), download="", className="button primary")
    words = f"{job.download}: {counted(job.result['rows'])}, {job.result['selected']:,} selected"
    remarks = None
    if notes := job.result.get("notes"):
        heading = f"Ranked {counted(job.result['rows'])}."
        remarks = new_rows_note(heading, job.result.get("cautioned", 0), notes)
    return [remarks, row(link, html.Span(words, className="quiet"))]


@callback(Input({"cutoff-action": ALL}, "n_clicks"), role="editor")
def _keep(view: View, _clicks: Any) -> None:
    is_kept = clicked()["cutoff-action"] == "keep"
    view.workspace.put_cutoff(view.info.id, _required_cutoff(view) if is_kept else None)
    view.notify("The cut-off is kept with the model" if is_kept else "The cut-off is removed")
    view.refresh()


@callback(
    Input("make-list", "n_clicks"),
    dropped("list-file"),
    State(_FORM | {"reader": ALL}, "id"),
    State(_FORM | {"reader": ALL}, "value"),
    problems="list-problem",
    role="editor",
)
def _make_list(view: View, _clicks: Any, reply: str, ids: list[Any], values: list[Any]) -> None:
    about: tuple[str, ...] = (view.info.id,)
    if clicked() == "make-list":
        call: tuple[Any, ...] = list_own_rows, *about, view.part, view.get("subgroup")
    else:
        about += (upload_id(reply),)
        call = list_upload, *about, reader_options(zip(ids, values, strict=True))
    job = view.workspace.jobs.start("list", "Making the list", *call, *_asked(view), about=about)
    view.go_to(view.link(**{"list": job.id, "for": _stamp(view)}))


page = Page(
    path="/actions",
    title="Action list",
    summary="Choose a cut-off, and get the ranked rows with their reasons and best changes.",
    icon="list-check",
    section="Decide",
    order=4,
    layout=_layout,
    keeps=("lever",),
)

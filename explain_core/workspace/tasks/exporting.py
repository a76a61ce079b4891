"""The jobs that write a report, scored rows or a scorecard.

Each result holds the job's `basis`, by which a page tells that the file has been outdated.
"""

from pathlib import Path
from typing import Any

from explain_core.errors import InputError
from explain_core.explain.results import Weighting
from explain_core.explain.study import Part
from explain_core.export.report import Report, save_report
from explain_core.export.scorecard import scorecard_table, write_scorecard
from explain_core.export.scorecard.points import rounding_cost
from explain_core.export.scoring import ending_like, score_file
from explain_core.workspace.context import JobContext
from explain_core.workspace.runner import Job
from explain_core.workspace.tasks.reading import uploaded
from explain_core.workspace.workspace import Workspace


def basis_of(workspace: Workspace, model_id: str, choices: dict[str, Any]) -> dict[str, Any]:
    """All that a file of this model depends on, as JSON holds it."""
    # Bands arrive by themselves, and make nothing in an earlier file untrue.
    return choices | {"cutoff": repr(workspace.open(model_id).model.cutoff)}


def report_basis(workspace: Workspace, model_id: str, weighting: Weighting) -> dict[str, Any]:
    """The same for a report, which also shows the model's history."""
    events = len(workspace.history.events(model_id))
    return basis_of(workspace, model_id, {"weighting": weighting, "events": events})


def check_current(workspace: Workspace, job: Job) -> None:
    """Refuse a file that its model has outdated, though a page may still show the link."""
    if not (basis := job.result.get("basis") if isinstance(job.result, dict) else None):
        return
    if job.kind == "report":
        now = report_basis(workspace, job.about[0], basis["weighting"])
    else:
        now = basis_of(workspace, job.about[0], basis)
    if now != basis:
        raise InputError("The model’s review or cut-off has changed since. Make this file again.")


def make_report(
    context: JobContext, model_id: str, title: str, cases: list[int], weighting: Weighting
) -> dict[str, Any]:
    """Write the report. `cases` are rows as the pages number them, from 1."""
    workspace = context.workspace
    context.progress("Opening the model")
    basis, opened = report_basis(workspace, model_id, weighting), workspace.open(model_id)
    info, dataset = opened.info, workspace.datasets.get(opened.info.dataset_id)
    report = Report(
        opened,
        weighting=weighting,
        title=title or info.name,
        source=dataset.name,
        notes=dataset.notes,
        review=workspace.reviews.get(model_id),
        sign_off=workspace.reviews.sign_off(model_id),
        cases=opened.frame.iloc[list(map(opened.position_of, cases))].set_axis(
            [f"{number:,}" for number in cases]
        ),
    )
    save_report(report, context.output(f"{info.name} report.html"), context.progress)
    return {"basis": basis, "cases": cases}


def score_upload(
    context: JobContext,
    model_id: str,
    upload_id: str,
    choices: dict[str, Any],
    options: dict[str, Any],
) -> dict[str, Any]:
    """Score an uploaded file. The result says how many rows there were, and what was noted.

    `choices` holds the `ending`, or None for the file's own, and `score_file`'s `reasons` and
    `direction`. `options` say how to read the file.
    """
    workspace = context.workspace
    context.progress("Opening the model")
    basis, model = basis_of(workspace, model_id, choices), workspace.open(model_id).model
    stem = Path(workspace.uploads.get(upload_id).name).stem
    reasons = {name: choices[name] for name in ("reasons", "direction")}
    with uploaded(context, upload_id) as path:
        out = context.output(f"{stem} scored{choices['ending'] or ending_like(path)}")
        summary = score_file(model, path, out, progress=context.progress, **reasons, **options)
    return {
        "basis": basis,
        "rows": summary.rows,
        "cautioned": summary.cautioned,
        "notes": summary.notes,
    }


def make_scorecard(
    context: JobContext, model_id: str, ending: str, choices: dict[str, Any]
) -> dict[str, Any]:
    """Write the scorecard. `choices` are keywords of `write_scorecard`."""
    context.progress("Writing the tables")
    basis, opened = basis_of(context.workspace, model_id, choices), context.workspace.open(model_id)
    write_scorecard(
        opened.model, context.output(f"{opened.info.name} scorecard{ending}"), **choices
    )
    notes = scorecard_table(opened.model, **choices).attrs["notes"] if ending == ".csv" else []
    if points := choices.get("points"):
        # Here there are rows, so the table's last note, on rounding, can be measured on them.
        part: Part = "test" if opened.info.test_rows else "all"
        cost = rounding_cost(opened.model, points, opened.select(part))
        notes[-1:] = [f"{cost.sentence} That is on {'the test' if part == 'test' else 'all'} rows."]
    return {"basis": basis, "notes": notes}

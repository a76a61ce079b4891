"""The jobs that write a report, scored rows or a scorecard."""

from pathlib import Path
from typing import Any

from explain_core.explain.results import Weighting
from explain_core.export.report import Report, save_report
from explain_core.export.scorecard import write_scorecard
from explain_core.export.scoring import score_file
from explain_core.workspace.context import JobContext
from explain_core.workspace.tasks.reading import uploaded


def make_report(
    context: JobContext, model_id: str, title: str, cases: list[int], weighting: Weighting
) -> None:
    """Write the report. `cases` are rows as the pages number them, from 1."""
    workspace = context.workspace
    context.progress("Opening the model")
    opened = workspace.open(model_id)
    info, dataset = opened.info, workspace.datasets.get(opened.info.dataset_id)
    report = Report(
        opened,
        weighting=weighting,
        title=title or info.name,
        source=dataset.name,
        notes=dataset.notes,
        review=workspace.reviews.get(model_id),
        sign_off=workspace.reviews.sign_off(model_id),
        cases=opened.frame.iloc[[number - 1 for number in cases]].set_axis(cases),
    )
    save_report(report, context.output(f"{info.name} report.html"), context.progress)


def score_upload(
    context: JobContext,
    model_id: str,
    upload_id: str,
    ending: str,
    reasons: int,
    options: dict[str, Any],
) -> dict[str, Any]:
    """Score an uploaded file. The result says how many rows there were, and what was noted."""
    workspace = context.workspace
    context.progress("Opening the model")
    model = workspace.open(model_id).model
    out = context.output(f"{Path(workspace.uploads.get(upload_id).name).stem} scored{ending}")
    with uploaded(context, upload_id) as path:
        summary = score_file(
            model, path, out, reasons=reasons, progress=context.progress, **options
        )
    return {"rows": summary.rows, "cautioned": summary.cautioned, "notes": summary.notes}


def make_scorecard(context: JobContext, model_id: str, ending: str, keep: list[str]) -> None:
    """Write the scorecard, as a workbook or as SQL."""
    context.progress("Writing the tables")
    opened = context.workspace.open(model_id)
    out = context.output(f"{opened.info.name} scorecard{ending}")
    write_scorecard(opened.model, out, keep=keep)

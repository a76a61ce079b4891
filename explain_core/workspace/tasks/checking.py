"""The jobs that read a later file and that write an action list."""

from pathlib import Path
from typing import Any

import pandas as pd

from explain_core.data.columns import text_names
from explain_core.data.reading import read_table
from explain_core.data.subgroups import Subgroup
from explain_core.explain.study import Part
from explain_core.export.action_list import action_list, write_action_list
from explain_core.export.scoring.unfamiliar import unfamiliar_rows
from explain_core.models.operating import Cutoff
from explain_core.progress import reporting_to
from explain_core.workspace.context import JobContext
from explain_core.workspace.frames import read_frame, write_frame
from explain_core.workspace.tasks.reading import uploaded
from explain_core.workspace.workspace import Workspace


def read_later(
    context: JobContext, model_id: str, upload_id: str, options: dict[str, Any]
) -> dict[str, Any]:
    """Read an upload as the model's training file was read, and keep it as the job's file."""
    model, name = (
        context.workspace.open(model_id).model,
        context.workspace.uploads.get(upload_id).name,
    )
    context.progress("Reading the file")
    with uploaded(context, upload_id) as path:
        table = read_table(path, model=model, **options)
        model.schema.columns(table.frame)  # names any that are missing
    write_frame(context.output(f"{Path(name).stem}.parquet"), table.frame)
    return {"name": name, "rows": len(table.frame), "notes": list(table.notes)}


def later_frame(workspace: Workspace, job_id: str) -> pd.DataFrame:
    """The table that `read_later` kept. It is shared, so do not change it."""
    path = workspace.jobs.file(job_id)
    return workspace.memory.get(
        (job_id,), lambda: read_frame(path), lambda frame: frame.memory_usage().sum()
    )


def list_own_rows(
    context: JobContext,
    model_id: str,
    part: Part,
    subgroup: str,
    ending: str,
    asked: dict[str, Any],
) -> dict[str, Any]:
    """The action list of some of a model's own rows, each with its number on Single case."""
    study = context.workspace.open(model_id)
    rows = study.select(part, Subgroup.from_json(subgroup))
    frame = rows.frame.copy(deep=False)
    frame.insert(0, text_names([*frame.columns, "row"])[-1], study.numbers[rows.positions])
    return _write_list(context, model_id, frame, f"{study.info.name} action list{ending}", asked)


def list_upload(
    context: JobContext,
    model_id: str,
    upload_id: str,
    options: dict[str, Any],
    ending: str,
    asked: dict[str, Any],
) -> dict[str, Any]:
    """The action list of an uploaded file, with what was assumed in it and what is unfamiliar."""
    workspace = context.workspace
    name = f"{Path(workspace.uploads.get(upload_id).name).stem} action list{ending}"
    model = workspace.open(model_id).model
    context.progress("Reading the file")
    with uploaded(context, upload_id) as path:
        table = read_table(path, model=model, **options)
        written = _write_list(context, model_id, table, name, asked)
    frame = model.schema.read(table)
    _, found = unfamiliar_rows(model, frame, model.schema.columns(frame), {})
    return written | {"cautioned": found.rows, "notes": [*table.notes, *found.notes(model)]}


def _write_list(
    context: JobContext, model_id: str, rows: Any, filename: str, asked: dict[str, Any]
) -> dict[str, Any]:
    """`asked` holds the keywords of `action_list`, with the cut-off as its fields."""
    study = context.workspace.open(model_id)
    keywords: dict[str, Any] = asked | {"cutoff": Cutoff(**asked["cutoff"])}
    with reporting_to(context.progress):
        ranked = action_list(study.model, study.reference, rows, **keywords)
    context.progress("Writing the list")
    write_action_list(ranked, context.output(filename))
    return {"rows": len(ranked), "selected": int(ranked["selected"].sum())}

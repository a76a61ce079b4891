"""The job that imports a model."""

from pathlib import Path
from typing import Any

from explain_core.models.accuracy import accuracy
from explain_core.models.adoption import import_model as open_model_file
from explain_core.workspace.context import JobContext
from explain_core.workspace.runner import Job
from explain_core.workspace.storing import store_model
from explain_core.workspace.tasks.reading import table_of, uploaded
from explain_core.workspace.workspace import Workspace


def import_model(
    context: JobContext,
    upload_id: str,
    dataset_id: str,
    name: str | None,
    columns: dict[str, Any],
) -> str:
    """Open a model file that was trained elsewhere, and store it with a data set's rows."""
    workspace = context.workspace
    context.progress("Reading the data as it is written")
    table = table_of(context, dataset_id)
    context.progress("Reading the model, and checking it against its library")
    with uploaded(context, upload_id) as path:
        model = open_model_file(path, table, **columns)
    frame = model.schema.read(table)
    measured = accuracy(model, frame) if model.schema.target.name in frame else None
    name = name or Path(workspace.uploads.get(upload_id).name).stem
    details: dict[str, Any] = {"dataset_id": dataset_id, "notes": model.notes}
    return store_model(
        workspace, model, frame, None, measured, name, context.progress, **details
    ).id


def start_import(
    workspace: Workspace,
    upload_id: str,
    dataset_id: str,
    target: str | None = None,
    name: str | None = None,
    *,
    exposure: str | None = None,
    weight: str | None = None,
    predictions: str | None = None,
) -> Job:
    """Store an uploaded model file, matched to a data set. The columns are those of `adopt`."""
    title = f"Importing {workspace.uploads.get(upload_id).name}"
    columns = {"target": target, "exposure": exposure, "weight": weight, "predictions": predictions}
    arguments = upload_id, dataset_id, name, columns
    return workspace.jobs.start("import", title, import_model, *arguments, about=(dataset_id,))

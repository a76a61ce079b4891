"""The job that imports a model."""

from pathlib import Path

from explain_core.models.accuracy import accuracy
from explain_core.models.adoption import import_model as open_model_file
from explain_core.workspace.context import JobContext
from explain_core.workspace.runner import Job
from explain_core.workspace.storing import store_model
from explain_core.workspace.tasks.reading import uploaded
from explain_core.workspace.workspace import Workspace


def import_model(
    context: JobContext, upload_id: str, dataset_id: str, target: str | None, name: str | None
) -> str:
    """Open a model file that was trained elsewhere, and store it with a data set's rows."""
    workspace = context.workspace
    frame = workspace.frame(dataset_id)
    context.progress("Reading the model, and checking it against its library")
    with uploaded(context, upload_id) as path:
        model = open_model_file(path, frame, target)
    measured = accuracy(model, frame) if model.schema.target.name in frame else None
    name = name or Path(workspace.uploads.get(upload_id).name).stem
    return store_model(
        workspace, model, frame, None, measured, name, context.progress, dataset_id=dataset_id
    ).id


def start_import(
    workspace: Workspace,
    upload_id: str,
    dataset_id: str,
    target: str | None = None,
    name: str | None = None,
) -> Job:
    """Store an uploaded model file, matched to a data set by column name."""
    title = f"Importing {workspace.uploads.get(upload_id).name}"
    arguments = upload_id, dataset_id, target, name
    return workspace.jobs.start("import", title, import_model, *arguments, about=(dataset_id,))

"""The jobs that make a data set."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import asdict, replace
from pathlib import Path
from typing import Any

from explain_core.data.examples import EXAMPLES, example_named, load_example
from explain_core.data.reading import Table, read_table
from explain_core.errors import InputError
from explain_core.workspace.context import JobContext
from explain_core.workspace.runner import Job
from explain_core.workspace.workspace import Workspace


def read(context: JobContext, upload_id: str, options: dict[str, Any], replaces: str | None) -> str:
    """Read an upload, and store it as a data set."""
    workspace = context.workspace
    context.progress("Reading the file")
    with uploaded(context, upload_id) as path:
        table = read_table(path, **options)
    earlier = (
        workspace.datasets.get(replaces) if replaces and replaces in workspace.datasets else None
    )
    name, sheet = workspace.uploads.get(upload_id).name, table.options.sheet
    if earlier and earlier.options.get("sheet") != sheet:
        earlier, name = None, f"{name}, {sheet}"
    name = earlier.name if earlier else name
    dataset_id = _store_table(context, table, name, upload_id=upload_id, chosen=options)
    if earlier and not _is_in_use(workspace, earlier.id):
        workspace.datasets.delete(earlier.id)
        workspace.datasets.rename(dataset_id, workspace.datasets.unused_name(name))
    return dataset_id


def _is_in_use(workspace: Workspace, dataset_id: str) -> bool:
    jobs = [
        job for job in workspace.jobs.store.list() if dataset_id in job.about and not job.finished
    ]
    return bool(jobs or workspace.models.of(dataset_id) or workspace.subgroups.of(dataset_id))


def fetch_example(context: JobContext, name: str) -> str:
    """Store an example's data set, unless it is there already."""
    if stored := context.workspace.datasets.example(name):
        return stored.id
    context.progress("Loading the example")
    table = load_example(name)
    return _store_table(context, table, EXAMPLES[name].title, example=name)


def table_of(context: JobContext, dataset_id: str) -> Table:
    """A data set with its cells as they were written, if its file is still there."""
    workspace = context.workspace
    info, frame = workspace.datasets.get(dataset_id), workspace.frame(dataset_id)
    if info.upload_id is None or info.upload_id not in workspace.uploads:
        return Table(frame, list(info.notes), info.units)
    with uploaded(context, info.upload_id) as path:
        table = read_table(path, **info.reading_options)
    # An earlier release may have found other rows in the file, and the stored ones count.
    same = table.frame.shape == frame.shape and table.frame.columns.equals(frame.columns)
    return replace(table, frame=frame, cells=table.cells if same else None)


@contextmanager
def uploaded(context: JobContext, upload_id: str) -> Iterator[Path]:
    """An upload's path. Refusals name the file as the user knows it, the libraries' own too."""
    uploads = context.workspace.uploads
    path, name = uploads.path(upload_id), uploads.get(upload_id).name
    try:
        yield path
    except InputError as error:
        raise InputError(
            str(error).replace(str(path), path.name).replace(path.name, name)
        ) from None


def _store_table(context: JobContext, table: Table, name: str, **details: Any) -> str:
    context.progress("Saving the data set")
    return context.workspace.datasets.store(
        table.frame,
        name,
        notes=tuple(table.notes),
        units=table.units,
        options=asdict(table.options),
        sheets=tuple(table.sheets),
        **details,
    ).id


def start_reading(
    workspace: Workspace,
    upload_id: str,
    options: dict[str, Any] | None = None,
    replaces: str | None = None,
) -> Job:
    """Read an uploaded file as a data set. `options` are keywords of `read_table`.

    To overrule the reader, name the earlier data set in `replaces`. It is deleted once the
    new one is stored, unless it is another sheet, or a model, a job or a subgroup depends on it.
    """
    title = f"Reading {workspace.uploads.get(upload_id).name}"
    arguments = upload_id, options or {}, replaces
    return workspace.jobs.start("read", title, read, *arguments, about=(upload_id,))


def start_example(workspace: Workspace, name: str) -> Job:
    """Store an example's data set, unless it is there already."""
    title = f"Loading {example_named(name).title}"
    return workspace.jobs.start("read", title, fetch_example, name)

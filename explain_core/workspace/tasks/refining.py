"""The jobs that simplify a model, put bands on it, and store its edits."""

from collections.abc import Sequence
from functools import partial
from typing import Any

from pydantic import TypeAdapter

from explain_core.explain.study import Study
from explain_core.memory import Cache
from explain_core.models.model import Model
from explain_core.models.origins import Edit, Simplified, unedited
from explain_core.refine.bands import find_bands, why_no_bands
from explain_core.refine.edits import checked, signed
from explain_core.refine.path import SimplificationPath, simplification_path
from explain_core.refine.previews import with_edit
from explain_core.refine.simplifying import simplify_along
from explain_core.refine.spare import narrowed
from explain_core.text import counted
from explain_core.workspace.context import JobContext
from explain_core.workspace.runner import Job
from explain_core.workspace.stored_study import StoredStudy
from explain_core.workspace.storing import store_model
from explain_core.workspace.users import current_user
from explain_core.workspace.workspace import Workspace

_PATH = TypeAdapter(SimplificationPath)
# Bands are made unasked up to this many training rows × features × trees, which takes seconds.
_QUICK_WORK, _TREES_PER_SIMPLE_MODEL, _QUICK_LEAVES = 4e8, 100, 50_000
_BYTES_PER_LEAF, _BYTES_PER_ROW = 1000, 80
_drafts = Cache()


def find_path(
    workspace: Workspace, model_id: str, keep: Sequence[str] = (), drop: Sequence[str] = ()
) -> SimplificationPath | Job:
    """A model's path if it has been found, or else the job that finds it."""
    arguments = model_id, tuple(keep), tuple(drop)
    job = workspace.jobs.shared("path", "Ranking the effects", _rank, *arguments, about=(model_id,))
    return _PATH.validate_python(job.result) if job.state == "done" else job


def _rank(context: JobContext, model_id: str, keep: Sequence[str], drop: Sequence[str]) -> Any:
    opened = context.workspace.open(model_id)
    path = simplification_path(
        opened.model, opened.data, keep=keep, drop=drop, progress=context.progress
    )
    return _PATH.dump_python(path, mode="json")


def start_simplifying(
    workspace: Workspace, model_id: str, path: SimplificationPath, effects: int, bands: int | None
) -> Job:
    """Make and store the model of the first effects on a model's path."""
    title = f"Simplifying to {counted(effects, 'effect')}"
    return _start_child(workspace, title, _simplify, model_id, path, effects, bands)


def _simplify(
    context: JobContext, model_id: str, path: SimplificationPath, effects: int, bands: int | None
) -> str:
    opened = context.workspace.open(model_id)
    context.progress("Fitting the simple model")
    model = simplify_along(opened, path, effects, bands)
    origin = unedited(model.origin)
    assert isinstance(origin, Simplified)
    return _store_child(context, opened, model, counted(len(origin.effects), "effect"))


def draft(workspace: Workspace, model_id: str, edits: tuple[Edit, ...]) -> Study:
    """A stored model's study with some edits that are not stored. Reasons play no part."""
    opened = workspace.open(model_id)
    if not edits:
        return opened

    def make() -> Study:
        before = draft(workspace, model_id, edits[:-1])
        return with_edit(before, checked(edits[-1], before.model))

    def size(study: Study) -> float:
        per_row = _BYTES_PER_ROW * study.model.outputs + 2 * len(study.model.features)
        return per_row * len(study.frame) + _BYTES_PER_LEAF * study.model.ensemble.leaf_count

    steps = tuple(change.unsigned for change in edits)
    return _drafts.get((model_id, workspace.models.version(model_id), steps), make, size)


def start_saving_edits(workspace: Workspace, model_id: str, edits: tuple[Edit, ...]) -> Job:
    """Store the model with these edits as a new one, in the current user's name."""
    title = f"Saving {counted(len(edits), 'edit')}"
    return _start_child(workspace, title, _save_edits, model_id, edits)


def _save_edits(context: JobContext, model_id: str, edits: tuple[Edit, ...]) -> str:
    opened = context.workspace.open(model_id)
    study: Study = opened
    context.progress("Making the edits")
    for change in edits:
        own = signed(checked(change, study.model), study.model, change.reason, current_user().name)
        study = with_edit(study, own)
    edited = {name for change in edits for name in change.features}
    model = narrowed(study.model, study.reference.frame, edited)
    return _store_child(context, opened, model, "Edited")


def _start_child(workspace: Workspace, title: str, task: Any, model_id: str, *args: Any) -> Job:
    about = model_id, workspace.models.get(model_id).dataset_id
    then = partial(queue_bands, workspace)
    return workspace.jobs.start("refine", title, task, model_id, *args, about=about, then=then)


def _store_child(context: JobContext, parent: StoredStudy, model: Model, opening: str) -> str:
    info, study = parent.info, Study(model, parent.frame, parent.split, parent.setup)
    context.progress("Measuring accuracy")
    return store_model(
        context.workspace,
        model,
        parent.frame,
        None if parent.split is None else parent.split.test_positions,
        study.accuracy,
        # What is new comes first, because a long name is cut off at its end.
        f"{opening} · {info.name.removeprefix(f'{opening} · ')}",
        context.progress,
        in_data=parent.numbers - 1,
        dataset_id=info.dataset_id,
        notes=info.notes,
        setup=info.setup,
        parent_id=info.id,
    ).id


def queue_bands(workspace: Workspace, model_id: str) -> None:
    """Start on a new model's bands, if it lacks them and they take only seconds."""
    opened = workspace.open(model_id)
    model = opened.model
    is_simple = isinstance(unedited(model.origin), Simplified)
    trees = model.outputs * (_TREES_PER_SIMPLE_MODEL if is_simple else model.trees)
    is_quick = (
        opened.info.train_rows * len(model.features) * trees <= _QUICK_WORK
        and model.ensemble.leaf_count <= _QUICK_LEAVES
    )
    if is_quick and model.bands is None and not why_no_bands(opened):
        start_bands(workspace, model_id, unasked=True)


def start_bands(workspace: Workspace, model_id: str, *, unasked: bool = False) -> Job:
    """Work out a model's bands and keep them with it, or join the job that does."""
    job = bands_job(workspace, model_id)
    if job is not None and not job.finished:
        return job
    title = "Working out how sure the curves are"
    about = (model_id,)
    return workspace.jobs.start("bands", title, _make_bands, model_id, about=about, unasked=unasked)


def bands_job(workspace: Workspace, model_id: str) -> Job | None:
    """The latest job for a model's bands, if there is one."""
    return next((job for job in workspace.jobs.list("bands") if model_id in job.about), None)


def _make_bands(context: JobContext, model_id: str) -> None:
    bands = find_bands(context.workspace.open(model_id), context.progress)
    context.workspace.put_bands(model_id, bands)

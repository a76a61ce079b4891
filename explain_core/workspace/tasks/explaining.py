"""The jobs that get explanations ready."""

from explain_core.errors import InputError
from explain_core.explain import warm_up as explaining
from explain_core.explain.results import Weighting
from explain_core.refine import booster
from explain_core.workspace.context import JobContext
from explain_core.workspace.runner import Job
from explain_core.workspace.storing import precompute
from explain_core.workspace.workspace import Workspace


def start_purifying(workspace: Workspace, model_id: str, weighting: Weighting) -> Job:
    """Compute and store a weighting's tables and importances, or join the job that does."""
    title = f"Computing the {weighting} weighting of {workspace.models.get(model_id).name}"
    return workspace.jobs.shared("purify", title, purify, model_id, weighting, about=(model_id,))


def purify(context: JobContext, model_id: str, weighting: Weighting) -> None:
    """Store a model's tables and importances under another weighting."""
    opened = context.workspace.open(model_id)
    precompute(opened, weighting, context.progress)
    if not opened.has_tables(weighting):
        raise InputError("The weighting could not be saved. Check that the disk has space.")


def compile_kernels(context: JobContext) -> None:
    """Compile the kernels into numba's cache on disk."""
    context.progress("Getting ready, once after installing")
    warm_up()


def warm_up() -> None:
    """Run every kernel once, which compiles it or loads it from the cache."""
    explaining.warm_up()
    booster.warm_up()

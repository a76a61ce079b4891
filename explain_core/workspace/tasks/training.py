"""The jobs that train a model."""

from dataclasses import asdict
from functools import partial
from typing import Any

from explain_core.data.examples import EXAMPLES, example_named
from explain_core.data.preparation import prepare
from explain_core.models.backtest import accuracy_with_later
from explain_core.models.libraries import LIBRARIES
from explain_core.models.objectives import objective_note
from explain_core.models.training import TrainingProgress
from explain_core.models.training import train as train_model
from explain_core.workspace.context import JobContext
from explain_core.workspace.runner import Job, Losses
from explain_core.workspace.storing import store_model
from explain_core.workspace.tasks.reading import fetch_example
from explain_core.workspace.tasks.refining import queue_bands
from explain_core.workspace.workspace import Workspace

_CURVE_POINTS = 200


def train_example(context: JobContext, name: str) -> str:
    """Train an example's recommended model, unless it is there already."""
    if stored := context.workspace.models.example(name):
        return stored.id
    dataset_id = fetch_example(context, name)
    return train(context, dataset_id, EXAMPLES[name].keywords, "lightgbm", {}, example=name)


def train(
    context: JobContext,
    dataset_id: str,
    setup: dict[str, Any],
    library: str,
    training: dict[str, Any],
    name: str | None = None,
    parent_id: str | None = None,
    example: str | None = None,
) -> str:
    """Prepare a data set, train on it, measure the model and store it."""

    def show(progress: TrainingProgress) -> None:
        context.progress(progress.message, progress.share)
        if progress.train_losses:
            context.report(losses=asdict(_thinned(progress)))

    def show_second(progress: TrainingProgress) -> None:
        context.progress(
            "Training once more, to compare later rows with random ones", progress.share
        )

    workspace = context.workspace
    dataset = workspace.datasets.get(dataset_id)
    context.progress("Preparing the data")
    setup = {"units": dataset.units, **setup}
    data = prepare(workspace.frame(dataset_id), **setup)
    model = train_model(data, library, progress=show, **training)
    context.progress("Measuring accuracy")
    return store_model(
        workspace,
        model,
        data.frame,
        data.test_positions,
        accuracy_with_later(model, data, show_second),
        name or f"{data.schema.target.label} · {LIBRARIES[library].title}",
        context.progress,
        in_data=data.frame.index.to_numpy(),
        dataset_id=dataset_id,
        notes=(*data.notes, *objective_note(model, training.get("objective"))),
        setup=asdict(data.setup),
        training=training,
        parent_id=parent_id,
        example=example,
    ).id


def _thinned(progress: TrainingProgress) -> Losses:
    """At most a few hundred points of the curve, ending on the latest."""
    count = len(progress.train_losses)
    kept = range(count - 1, -1, -(count // _CURVE_POINTS + 1))[::-1]
    train, validation = (
        [losses[at] for at in kept] if losses else []
        for losses in (progress.train_losses, progress.validation_losses)
    )
    return Losses(progress.loss_name, [at + 1 for at in kept], train, validation)


def start_example_training(workspace: Workspace, name: str) -> Job:
    """Store an example's data set and train its recommended model, unless they are there."""
    title = f"Training on {example_named(name).title}"
    return workspace.jobs.start(
        "train", title, train_example, name, then=partial(queue_bands, workspace)
    )


def start_training(
    workspace: Workspace,
    dataset_id: str,
    setup: dict[str, Any],
    library: str,
    training: dict[str, Any] | None = None,
    *,
    name: str | None = None,
    parent_id: str | None = None,
) -> Job:
    """Train and store a model. `setup` holds keywords of `prepare`, `training` of `train`.

    A model with a parent starts with a copy of the parent's review.
    """
    title = f"Training on {workspace.datasets.get(dataset_id).name}"
    arguments = dataset_id, setup, library, training or {}, name, parent_id
    return workspace.jobs.start(
        "train", title, train, *arguments, about=(dataset_id,), then=partial(queue_bands, workspace)
    )

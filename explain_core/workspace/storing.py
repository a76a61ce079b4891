"""Putting a finished model in the workspace, with all that its first pages need."""

from collections.abc import Callable
from contextlib import suppress
from typing import Any

import numpy as np
import pandas as pd

from explain_core.engine.tables import TablesTooLarge
from explain_core.explain.results import Weighting
from explain_core.models.accuracy import Accuracy
from explain_core.models.model import Model
from explain_core.workspace.files import write_record
from explain_core.workspace.models import REVIEW_FILE, ModelInfo
from explain_core.workspace.stored_study import StoredStudy
from explain_core.workspace.workspace import Workspace

Progress = Callable[[str, float | None], None]


def store_model(
    workspace: Workspace,
    model: Model,
    frame: pd.DataFrame,
    test_positions: np.ndarray | None,
    accuracy: Accuracy | None,
    name: str,
    progress: Progress = lambda message, fraction: None,
    **details: Any,
) -> ModelInfo:
    """Store a model with its rows. `details` are further fields of `ModelInfo`."""
    is_test = np.zeros(len(frame), dtype=bool)
    if test_positions is not None:
        is_test[test_positions] = True
    target = model.schema.target
    info = ModelInfo(
        name=workspace.models.unused_name(name),
        library=model.library,
        task=target.task,
        target=target.name,
        classes=target.classes,
        features=tuple(model.features),
        train_rows=int((~is_test).sum()),
        test_rows=int(is_test.sum()),
        scores={} if accuracy is None else _scores(accuracy),
        **details,
    )
    progress("Saving the model", None)
    with workspace.models.adding(info) as folder:
        StoredStudy.write(folder, workspace.scratch, model, frame, is_test, accuracy)
        # Opening it from the files also proves that they can be read.
        precompute(StoredStudy(info, folder, workspace.scratch), "marginal", progress)
        if info.parent_id and info.parent_id in workspace.models:
            write_record(folder / REVIEW_FILE, workspace.reviews.get(info.parent_id))
    return info


def precompute(opened: StoredStudy, weighting: Weighting, progress: Progress) -> None:
    """Store a weighting's purified tables, and the importances over all rows."""
    progress("Separating main effects from interactions", None)
    opened.explainer(weighting)
    for done, output in enumerate(opened.outputs):
        progress("Measuring importance", done / len(opened.outputs) or None)
        opened.importance("feature", weighting=weighting, output=output)
        with suppress(TablesTooLarge):  # a very deep model is still explained feature by feature
            opened.importance("effect", weighting=weighting, output=output)


def _scores(accuracy: Accuracy) -> dict[str, float]:
    """In the target's own units, so that a model of its logarithm can be listed beside others."""
    table = accuracy.table if accuracy.original_table is None else accuracy.original_table
    return {str(metric): float(value) for metric, value in table.loc[accuracy.part].items()}

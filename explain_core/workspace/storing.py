"""Putting a finished model in the workspace, with all that its first pages need."""

from contextlib import suppress
from dataclasses import replace
from datetime import datetime
from typing import Any

import numpy as np
import pandas as pd

from explain_core.data.splitting import Split
from explain_core.diagnose.intervals import with_intervals
from explain_core.engine.tables import TablesTooLarge
from explain_core.explain.results import Weighting
from explain_core.explain.study import Study
from explain_core.export.sign_off import Event
from explain_core.models.accuracy import Accuracy
from explain_core.models.model import Model
from explain_core.progress import Progress, silent
from explain_core.workspace.history import write_history
from explain_core.workspace.models import HISTORY_FILE, ModelInfo
from explain_core.workspace.store import checked_name
from explain_core.workspace.stored_study import StoredStudy
from explain_core.workspace.users import current_user
from explain_core.workspace.workspace import Workspace


def store_model(
    workspace: Workspace,
    model: Model,
    frame: pd.DataFrame,
    test_positions: np.ndarray | None,
    accuracy: Accuracy | None,
    name: str,
    progress: Progress = silent,
    in_data: np.ndarray | None = None,
    **details: Any,
) -> ModelInfo:
    """Store a model with its rows. `details` are further fields of `ModelInfo`.

    `in_data` has the rows' ascending positions in the data set, if they may not be all of it.
    Its history names the current user as its maker, and lists the edits that its parent lacks.
    """
    is_test = np.zeros(len(frame), dtype=bool)
    if test_positions is not None:
        is_test[test_positions] = True
    target = model.schema.target
    if is_test.any() and model.margins is None:
        data = Study(model, frame, Split.of(is_test, frame, model.schema)).data
        model = with_intervals(model, data, strict=False)
    info = ModelInfo(
        name=checked_name(name),
        library=model.library,
        origin=model.origin.description,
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
        StoredStudy.write(folder, workspace.scratch, model, frame, is_test, accuracy, in_data)
        # Opening it from the files also proves that they can be read.
        precompute(
            StoredStudy(info, folder, workspace.scratch, workspace.datasets), "marginal", progress
        )
        # Meanwhile, another model may have taken the name, or the data set may have been deleted.
        workspace.datasets.folder(info.dataset_id)
        info = replace(info, name=workspace.models.unused_name(name))
        workspace.models.describe(folder, info)
        write_history(folder / HISTORY_FILE, _first_events(workspace, info, model))
    return info


def _first_events(workspace: Workspace, info: ModelInfo, model: Model) -> list[Event]:
    """The parent's history, then who made this model, with its edits and directions."""
    has_parent = info.parent_id and info.parent_id in workspace.models
    events = workspace.history.events(str(info.parent_id)) if has_parent else []
    inherited, checksum = list(events), model.checksum

    def add(kind: str, by: str = "", at: datetime = info.created, **fields: Any) -> None:
        place: dict[str, Any] = {"number": len(events), "model_id": info.id, "checksum": checksum}
        events.append(Event(kind=kind, by=by or current_user().name, at=at, **place, **fields))

    add("made", value=info.name, text=model.origin.description)
    recorded = {(event.text, event.at) for event in inherited if event.kind == "change"}
    for edit in model.origin.edits:
        text = edit.describe(model.schema)
        at = datetime.fromisoformat(edit.when) if edit.when else info.created
        if (text, at) not in recorded:
            add("change", edit.who, at, text=text, value=edit.reason)
    expected = {event.feature: event.value for event in inherited if event.kind == "direction"}
    for feature, direction in info.directions.items():
        if direction != expected.get(feature):
            add("direction", feature=feature, value=direction)
    return events


def precompute(opened: StoredStudy, weighting: Weighting, progress: Progress) -> None:
    """Store a weighting's purified tables, and the importances and drivers over all rows."""
    progress("Separating main effects from interactions", None)
    opened.explainer(weighting)
    for done, output in enumerate(opened.outputs):
        progress("Measuring importance", done / len(opened.outputs) or None)
        opened.importance("feature", weighting=weighting, output=output)
        opened.drivers(weighting=weighting, output=output)
        with suppress(TablesTooLarge):  # a very deep model is still explained feature by feature
            opened.importance("effect", weighting=weighting, output=output)


def _scores(accuracy: Accuracy) -> dict[str, float]:
    """In the target's own units, so that a model of its logarithm can be listed beside others."""
    table = accuracy.table if accuracy.original_table is None else accuracy.original_table
    return {str(metric): float(value) for metric, value in table.loc[accuracy.part].items()}

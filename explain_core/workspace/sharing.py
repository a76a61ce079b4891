"""From a notebook to the dashboard, in one call."""

from dataclasses import asdict, replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from explain_core.data.preparation import Dataset
from explain_core.data.splitting import Split
from explain_core.errors import InputError
from explain_core.explain.study import Study
from explain_core.models.accuracy import accuracy
from explain_core.models.adoption import adopt
from explain_core.models.model import Model
from explain_core.text.words import quoted
from explain_core.workspace.models import ModelInfo
from explain_core.workspace.storing import store_model
from explain_core.workspace.workspace import Workspace


def add_to_workspace(
    model: Any,
    data: Any,
    *,
    name: str,
    test: Any = None,
    target: str | None = None,
    exposure: str | None = None,
    weight: str | None = None,
    predictions: str | None = None,
    workspace: str | Path | None = None,
) -> ModelInfo:
    """Store a model and its data, for a colleague to browse in the dashboard.

    Args:
        model: One from `train` or `load_model`, or anything that `adopt` takes.
        data: Rows as `adopt` takes them, or the result of `prepare`, which keeps the training
            and test rows apart.
        name: The name of the model and of its data set.
        test: Rows that the model never saw, with the same columns. `data` is then its training
            rows, and accuracy is measured on these.
        target, exposure, weight, predictions: Columns, as in `adopt`.
        workspace: The folder given to `glassboost serve`, by default the same as its default. A
            running dashboard lists the model when its page is next loaded.
    """
    prepared = data if isinstance(data, Dataset) else None
    if prepared and test is not None:
        raise InputError("Prepared data has test rows of its own. Leave out test=.")
    rows = prepared.frame if prepared else data
    if prepared and not isinstance(model, Model):
        target = target or prepared.schema.target.name
        if not (exposure or weight):
            exposure, weight = prepared.schema.exposure, prepared.schema.weight
    model = adopt(model, rows, target, exposure, weight, predictions)
    frame = _dense(model.schema.read(rows))
    if test is None:
        test_positions = prepared.test_positions if prepared else None
        measured = accuracy(model, prepared or frame) if model.schema.target.name in frame else None
    else:
        study = _with_test_rows(model, frame, _dense(model.schema.read(test)))
        frame, test_positions, measured = study.frame, np.flatnonzero(study.is_test), study.accuracy
    details: dict[str, Any] = {"notes": model.notes}
    if prepared and model.settings and _was_trained_on(model, prepared):
        # With these the colleague can retrain it under constraints.
        training = model.settings.keywords()
        del training["library"]
        details |= {"setup": asdict(prepared.setup), "training": training}

    store = Workspace(workspace)
    dataset = store.datasets.store(frame, name)
    try:
        return store_model(
            store, model, frame, test_positions, measured, name, dataset_id=dataset.id, **details
        )
    except BaseException:
        store.delete_dataset(dataset.id)
        raise


def _with_test_rows(model: Model, train: pd.DataFrame, test: pd.DataFrame) -> Study:
    schema = model.schema
    needed = {*schema.inputs, schema.target.name, schema.weight, schema.exposure}
    if lacking := [name for name in train if name in needed and name not in test]:
        raise InputError(f"The test rows lack {quoted(lacking)}. Give them the training columns.")
    if test.empty:
        raise InputError("There are no test rows. Give some, or leave out test=.")
    frame = pd.concat([train, test], ignore_index=True)
    return Study(model, frame, Split.of(frame.index >= len(train), frame, schema))


def _dense(frame: pd.DataFrame) -> pd.DataFrame:
    """Parquet has no sparse columns."""
    sparse = [name for name, dtype in frame.dtypes.items() if isinstance(dtype, pd.SparseDtype)]
    return frame.assign(**{name: frame[name].sparse.to_dense() for name in sparse})


def _was_trained_on(model: Model, data: Dataset) -> bool:
    """Training adds to the target what it estimates, and its smearing."""
    own, given = model.schema, data.schema
    return own.target.name == given.target.name and replace(own, target=given.target) == given

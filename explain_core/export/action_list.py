"""The action list: rows ranked by their prediction, with adverse reasons and best changes."""

from collections.abc import Sequence
from dataclasses import replace
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa

from explain_core.atomic import drafted, ending_of
from explain_core.data.preparation import Dataset
from explain_core.data.reading import Table
from explain_core.errors import InputError
from explain_core.explain.choices import rows_of
from explain_core.explain.levers import Limits, best_changes
from explain_core.explain.rows import Rows
from explain_core.export.scoring import score
from explain_core.export.scoring.writers import CsvWriter, write_parquet, write_xlsx
from explain_core.export.spreadsheets import MOST_ROWS
from explain_core.models.model import Model, check_is_model
from explain_core.models.operating import Cutoff
from explain_core.progress import stage

# A file travels without its page, so the heading carries the warning.
_CHANGES, _CHANGES_IN_A_FILE = "best_changes", "best_changes (the model's view; no proof of cause)"


def action_list(
    model: Model,
    data: Any,
    rows: Any,
    cutoff: Cutoff | float | None = None,
    *,
    levers: Sequence[str] = (),
    changes: int = 2,
    limits: Limits | None = None,
    reasons: int = 3,
    adverse: bool = True,
) -> pd.DataFrame:
    """The rows from the highest prediction down, with what counts against each and what would help.

    Args:
        model: Any Glassboost model.
        data: Prepared data or the training rows, from which the levers' new values are taken.
        rows: A DataFrame, or a `read_table` result, whose cells then come back as written.
        cutoff: By default the one that the model keeps. A plain number takes a high prediction to
            be adverse, unless the kept cut-off says otherwise.
        levers: The features that can be changed. `changes` and `limits` are those of
            `Explainer.levers`.
        reasons: How many reasons a row gets at most.
        adverse: Whether they are those that count against the row, or else those in its favour.

    Returns:
        `rank`, the rows' own columns, those of `score` with `selected`, and with levers
        `best_prediction` and `best_changes`. These are the model's view, and no proof of cause.
    """
    check_is_model(model)
    rule, frame = _rule(model, cutoff), model.schema.read(rows)
    if not len(frame):
        raise InputError("There are no rows to rank. Choose a wider subgroup, or another file.")
    with stage("Finding each row’s reasons"):
        direction = rule.adverse if adverse else -rule.adverse
        scored = score(model, frame, reasons=reasons, direction=direction, cutoff=rule)
    if isinstance(rows, Table):
        for place, (_, written) in enumerate(rows.written(rows.frame.columns).items()):
            scored.isetitem(place, written)
    added = {}
    if levers or limits:
        reference = rows_of(model, data.train if isinstance(data, Dataset) else data)
        coded = Rows.of(model, frame)
        aim = -rule.adverse
        with stage("Finding each row’s best changes"):
            best = best_changes(reference, coded, levers, aim, changes, limits, rule.output)
        added = {"best_prediction": best.table["best"].to_numpy(), _CHANGES: best.describe(frame)}
    scored = scored.rename(columns={name: f"{name} (input)" for name in ("rank", *added)})
    key = "prediction" if model.outputs == 1 else f"probability_{rule.output}"
    ranked = scored.assign(**added).sort_values(key, ascending=False, kind="stable")
    ranked.insert(0, "rank", np.arange(1, len(ranked) + 1))
    return ranked


def write_action_list(ranked: pd.DataFrame, path: str | PathLike[str]) -> None:
    """Write what `action_list` gave to a .csv, .xlsx or .parquet file, whole or not at all."""
    writers: dict[str, Any] = {".csv": CsvWriter(), ".xlsx": write_xlsx, ".parquet": write_parquet}
    ending = ending_of(Path(path), list(writers))
    if ending == ".xlsx" and len(ranked) >= MOST_ROWS:
        raise InputError(f"A sheet cannot hold {len(ranked):,} rows. Choose CSV instead.")
    renamed = ranked.rename(columns={_CHANGES: _CHANGES_IN_A_FILE})
    with drafted(path) as draft:
        writers[ending]([pa.Table.from_pandas(renamed, preserve_index=False)], draft)


def _rule(model: Model, cutoff: Cutoff | float | None) -> Cutoff:
    if isinstance(cutoff, Cutoff):
        return cutoff
    if model.cutoff is not None:
        return model.cutoff if cutoff is None else replace(model.cutoff, value=cutoff)
    if cutoff is None:
        raise InputError("The model keeps no cut-off. Give one, such as cutoff=0.25.")
    return Cutoff(cutoff)

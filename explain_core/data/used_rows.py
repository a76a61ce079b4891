"""Which rows a model is made of: those that are kept, and have an outcome, time and exposure."""

import numpy as np
import pandas as pd

from explain_core.data.columns import column_of, numbers_of
from explain_core.data.schema import Target, weights_in
from explain_core.data.setup import Setup
from explain_core.data.splitting import Split
from explain_core.data.subgroups import Subgroup
from explain_core.data.times import Times
from explain_core.errors import InputError
from explain_core.text.words import counted


def kept_rows(frame: pd.DataFrame, keep: Subgroup | None) -> pd.DataFrame:
    """The rows in a subgroup, of which there must be some."""
    if not keep:
        return frame
    if not (mask := keep.mask(frame)).any():
        raise InputError(f"No row is left to use where {keep.label}. Widen that, or use all rows.")
    return frame[mask]


def exposed_rows(frame: pd.DataFrame, target: str, exposure: str) -> pd.DataFrame:
    """Without the rows whose exposure and target are both zero, which have no rate."""
    unexposed = numbers_of(column_of(frame, exposure)) == 0
    if unexposed.all():
        raise InputError(f"The exposure '{exposure}' is zero in every row. Choose another column.")
    empty = unexposed & (np.nan_to_num(numbers_of(frame[target])) == 0)
    return frame[~empty] if empty.any() else frame


def overall_rate(frame: pd.DataFrame, target: str, exposure: str) -> float:
    """The target's total, per unit of the exposure of the rows that have a value of it."""
    amounts = numbers_of(frame[target])
    known = np.isfinite(amounts)
    return float(amounts[known].sum() / weights_in(frame[[exposure]][known], exposure).sum())


def usable_rows(
    frame: pd.DataFrame, setup: Setup, target: Target, notes: list[str]
) -> pd.DataFrame:
    """The rows that have an outcome, and any time and exposure. The others go into `notes`."""

    def keeping(usable: pd.DataFrame, why: str) -> pd.DataFrame:
        if not len(usable):
            raise InputError(f"No row is left to use, since {why} in all. Choose another column.")
        if left_out := len(frame) - len(usable):
            verb = "is" if left_out == 1 else "are"
            notes.append(f"{counted(left_out)} {verb} left out, where {why}.")
        return usable

    def where(mask: np.ndarray) -> pd.DataFrame:
        return frame if mask.all() else frame[mask]

    why = f"the target '{target.name}' is missing or infinite"
    frame = keeping(where(np.isfinite(target.values(frame))), why)
    if setup.time:
        is_timed = ~np.isnan(Times.of(frame[setup.time]).order)
        frame = keeping(where(is_timed), f"the time '{setup.time}' is missing")
    if setup.exposure:
        exposed = exposed_rows(frame, target.name, setup.exposure)
        frame = keeping(exposed, f"the exposure '{setup.exposure}' is zero")
        if unexposed := int((weights_in(frame, setup.exposure) == 0).sum()):
            raise InputError(
                f"The exposure '{setup.exposure}' is zero in {counted(unexposed)} where "
                f"'{target.name}' is not, which gives no rate. Correct those cells, or leave those "
                "rows out."
            )
    return frame


def check_weights(split: Split, setup: Setup) -> None:
    """Refuse weights under which no training row, or no test row, would count."""
    if not setup.weight:
        return
    weights = weights_in(split.frame, setup.weight)
    parts = {"": weights, "training ": weights[~split.is_test], "test ": weights[split.is_test]}
    for part, own in parts.items():
        if not own.any():
            raise InputError(
                f"The weight '{setup.weight}' is zero in every {part}row, so none would count. "
                "Choose another column, or leave the rows without weight out."
            )

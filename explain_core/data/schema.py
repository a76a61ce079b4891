"""What a model takes and predicts, and how a user's columns turn into it."""

from dataclasses import dataclass, field
from typing import Literal

import numpy as np
import pandas as pd

from explain_core.data.columns import DatePart, column_of, numbers_of, part_of, with_text_names
from explain_core.data.levels import Level, level_positions
from explain_core.data.scaling import Scaler
from explain_core.errors import InputError
from explain_core.text.words import counted, quoted

Task = Literal["regression", "binary", "multiclass"]


@dataclass(frozen=True)
class Feature:
    """One input of a model. It is categorical if it has `levels`, and numeric otherwise.

    With `pooled`, the last level is "Other" and stands for every level that is not listed.
    A feature with a `date_part` is taken from the dates in `date_column`. `special` lists numbers
    that are codes and no amounts, such as -999.
    """

    name: str
    levels: tuple[Level, ...] | None = None
    pooled: bool = False
    scaler: Scaler = field(default_factory=Scaler)
    date_column: str | None = None
    date_part: DatePart | None = None
    display_name: str = ""
    unit: str = ""
    special: tuple[float, ...] = ()

    @property
    def categorical(self) -> bool:
        """Whether the feature has levels rather than amounts."""
        return self.levels is not None

    @property
    def label(self) -> str:
        """The name to show."""
        return self.display_name or self.name

    @property
    def column(self) -> str:
        """The user's column that the feature comes from."""
        return self.date_column or self.name

    def series(self, frame: pd.DataFrame) -> pd.Series:
        """The feature as the user would write it: numbers, levels, or the part of each date."""
        if self.date_part is None or self.name in frame.columns:
            return column_of(frame, self.name)
        return part_of(column_of(frame, self.column), self.date_part)

    def values(self, frame: pd.DataFrame, keep_float32: bool = False) -> np.ndarray:
        """Float64 in original units, or level positions (`len(levels)` if unseen); NaN for gaps."""
        if self.levels is None:
            return numbers_of(self.series(frame), keep_float32)
        return level_positions(self.series(frame), self.levels, len(self.levels) - self.pooled)


@dataclass(frozen=True)
class Target:
    """What a model predicts. For two classes, `classes` is (negative, positive)."""

    name: str
    task: Task
    classes: tuple[Level, ...] = ()
    scaler: Scaler = field(default_factory=Scaler)
    display_name: str = ""
    unit: str = ""

    @property
    def label(self) -> str:
        """The name to show."""
        return self.display_name or self.name

    def values(self, frame: pd.DataFrame) -> np.ndarray:
        """Float64 in original units, or class positions. NaN where missing or not a known class."""
        column = column_of(frame, self.name)
        if self.task == "regression":
            return numbers_of(column)
        return level_positions(column, self.classes, np.nan)


@dataclass(frozen=True)
class Schema:
    """A model's features, in the model's order, and its target.

    `weight` names the column that says how much each row counts. `exposure` names one that does
    so too, and makes the target a rate: the target's column divided by the exposure.
    """

    features: tuple[Feature, ...]
    target: Target
    weight: str | None = None
    exposure: str | None = None

    @property
    def names(self) -> list[str]:
        """The features' names."""
        return [feature.name for feature in self.features]

    def position(self, name: str) -> int:
        """Where a feature stands in the model's order."""
        for position, feature in enumerate(self.features):
            if feature.name == str(name):
                return position
        raise InputError(f"The model has no feature named '{name}'.")

    def weights(self, frame: pd.DataFrame) -> np.ndarray | None:
        """How much each row counts. None if all count alike, or the frame does not say."""
        names = [name for name in (self.weight, self.exposure) if name and name in frame]
        return np.prod([weights_in(frame, name) for name in names], axis=0) if names else None

    def outcomes(self, frame: pd.DataFrame) -> np.ndarray:
        """What really happened, as `Target.values` gives it, per unit of any exposure."""
        values = self.target.values(frame)
        if self.exposure is None:
            return values
        exposure = weights_in(frame, self.exposure)
        return np.divide(values, exposure, out=np.full(len(values), np.nan), where=exposure > 0)

    def columns(self, frame: pd.DataFrame, keep_float32: bool = False) -> list[np.ndarray]:
        """Each feature's `values`. Columns match by name, and extra ones are ignored.

        Float64 columns come as views, which must not be written to. With `keep_float32` so do
        float32 ones, for a caller that widens each value as it reads it.
        """
        frame = with_text_names(frame)
        present = set(frame.columns.tolist())
        absent = [f.column for f in self.features if present.isdisjoint((f.name, f.column))]
        if len(absent := list(dict.fromkeys(absent))) > 1:
            raise InputError(
                f"The columns {quoted(absent)} are missing. "
                "Add them, or rename the ones that hold them."
            )
        return [feature.values(frame, keep_float32) for feature in self.features]


def weights_in(frame: pd.DataFrame, name: str) -> np.ndarray:
    """A column of weights or exposures, each a finite number of 0 or more."""
    weights = numbers_of(column_of(frame, name))
    for problem, wrong in (
        ("missing or infinite", ~np.isfinite(weights)),
        ("negative", weights < 0),
    ):
        if wrong.any():
            raise InputError(
                f"'{name}' says how much each row counts, but it is {problem} in "
                f"{counted(wrong.sum())}. Correct those cells, or leave those rows out."
            )
    return weights

"""What a model takes and predicts, and how a user's columns turn into it."""

from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass, field, replace
from typing import Any, Literal

import numpy as np
import pandas as pd

from explain_core.data.columns import (
    DatePart,
    column_of,
    kind_of,
    numbers_of,
    part_of,
    with_text_names,
)
from explain_core.data.conforming import (
    conformed,
    conformed_cells,
    conformed_positions,
    notation_in,
    with_columns,
)
from explain_core.data.levels import Level, are_words
from explain_core.data.reading.notation import (
    Expected,
    Notation,
    expected_of,
)
from explain_core.data.reading.options import Table
from explain_core.data.reading.spelling import recased_names
from explain_core.data.scaling import Scaler
from explain_core.errors import InputError
from explain_core.text.words import calendar_names, counted, quoted

Task = Literal["regression", "binary", "multiclass"]
Estimate = Literal["mean", "quantile", "expectile", "hazard", "log_hazard", "time", "rank", "score"]

_BOUNDS = {"month": (1, 12), "weekday": (0, 6), "hour": (0, 23)}
_ESTIMATES = {
    "mean": "",
    "hazard": "relative hazard of ",
    "log_hazard": "log relative hazard of ",
    "time": "typical ",
    "rank": "ranking score for ",
    "score": "score for ",
}


@dataclass(frozen=True)
class Feature:
    """One input of a model. It is categorical if it has `levels`, and numeric otherwise.

    Attributes:
        pooled: The last level is "Other", and stands for every level that is not listed.
        date_column, date_part: The dates that the feature is taken from, and which part of them.
        special: Numbers that are codes and no amounts, such as -999.
        missing: A number that the model takes for a gap.
        gap_as: What the library is given for a gap, since training had none.
        unseen_as: The position of the level that it is given for an unseen one.
        partners: The features closely tied to this one in the training rows, closest first.
        notation: How its column was written in training. Features that differ only so are equal.
        verbatim: Text matches a level only exactly, as the model's own library has it.
        dummies: For a feature that arrives as columns of 0 and 1, each level's column. "" stands
            for the one level that has none.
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
    missing: float | None = None
    partners: tuple[str, ...] = ()
    notation: Notation = field(default_factory=Notation, compare=False)
    verbatim: bool = False
    dummies: tuple[str, ...] = ()
    gap_as: float | None = field(default=None, compare=False)  # training adds these two
    unseen_as: float | None = field(default=None, compare=False)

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

    @property
    def columns(self) -> tuple[str, ...]:
        """The user's columns that it needs: its dummies, or else its one column."""
        return tuple(filter(None, self.dummies)) or (self.column,)

    @property
    def value_names(self) -> dict[int, str]:
        """The names of its values, if they are weekdays or months."""
        return calendar_names(self.date_part)

    @property
    def bounds(self) -> tuple[int, int] | None:
        """The least and the greatest value that a month, weekday or hour can have."""
        return _BOUNDS.get(self.date_part or "")

    def name_of(self, value: Any) -> str | None:
        """A value's name, such as "Sunday", if it has one."""
        return self.value_names.get(value)

    @property
    def listed(self) -> tuple[Level, ...]:
        """Its levels without the pool."""
        return (self.levels or ())[: -1 if self.pooled else None]

    @property
    def expected(self) -> Expected:
        """What it needs its column as."""
        notation = self.notation
        if not notation.kind and self.unit in ("%", "s", "days"):
            notation = replace(notation, unit=self.unit)  # all that an older model's file says
        if self.date_part or self.levels is None:
            return Expected("date" if self.date_part else "number", notation)
        trim = self.verbatim and all(str(level) == str(level).strip() for level in self.listed)
        return replace(_expected_levels(self.listed, notation), trim=trim)

    def series(self, frame: pd.DataFrame) -> pd.Series:
        """The feature as the user would write it: numbers, levels, or the part of each date."""
        if self.date_part and self.name in frame.columns:
            return column_of(frame, self.name)
        if self.dummies and self.name not in frame.columns:
            return self._from_dummies(frame)
        column, expected = column_of(frame, self.column), self.expected
        if column.dtype.kind == "m" and not (self.notation.kind or self.unit):
            expected = Expected(expected.form, Notation(unit="s"))  # an older model, from Parquet
        column = conformed(column, expected)
        return part_of(column, self.date_part) if self.date_part else column

    def values(self, frame: pd.DataFrame, keep_float32: bool = False) -> np.ndarray:
        """Float64 in original units, or level positions (`len(levels)` if unseen); NaN for gaps."""
        column = self.series(frame)
        if self.levels is not None:
            return conformed_positions(
                column, self.listed, len(self.listed), self.notation, self.verbatim
            )
        numbers = numbers_of(column, keep_float32)
        if self.missing is None:
            return numbers
        return np.where(numbers == self.missing, np.nan, numbers)

    def _from_dummies(self, frame: pd.DataFrame) -> pd.Series:
        flags = np.array([numbers_of(column_of(frame, name)) for name in self.columns])
        if not np.isin(flags, (0, 1)).all() or (flags.sum(axis=0) > 1).any():
            raise InputError(
                f"The columns {quoted(self.columns)} say which '{self.name}' a row has, so each "
                "must hold 0 or 1, with at most one 1 in a row. Correct the rows that do not."
            )
        level_of = dict(zip(self.dummies, self.levels or (), strict=False))
        levels = np.array([level_of.get(name) for name in ("", *self.columns)], object)
        chosen = np.where(flags.any(axis=0), flags.argmax(axis=0) + 1, 0)
        return pd.Series(levels[chosen], frame.index, name=self.name)


@dataclass(frozen=True)
class Target:
    """What a model predicts. For two classes, `classes` is (negative, positive).

    `estimate` says what the prediction is of the target, and `alpha` which quantile or expectile.
    """

    name: str
    task: Task
    classes: tuple[Level, ...] = ()
    scaler: Scaler = field(default_factory=Scaler)
    display_name: str = ""
    unit: str = ""
    estimate: Estimate = "mean"
    alpha: float | None = None
    notation: Notation = field(default_factory=Notation, compare=False)

    @property
    def label(self) -> str:
        """The name to show."""
        return self.display_name or self.name

    @property
    def predicted_label(self) -> str:
        """What a prediction is, such as "90th percentile of price"."""
        if self.estimate in _ESTIMATES:
            return _ESTIMATES[self.estimate] + self.label
        share = f"{100 * (self.alpha or 0.5):g}"
        if self.estimate == "expectile":
            return f"{share}% expectile of {self.label}"
        teens = share[-2:-1] == "1"
        ending = "th" if teens else {"1": "st", "2": "nd", "3": "rd"}.get(share[-1], "th")
        return f"{'median' if share == '50' else f'{share}{ending} percentile'} of {self.label}"

    @property
    def expected(self) -> Expected:
        """What it needs its column as."""
        if self.task == "regression":
            return Expected("number", self.notation)
        return _expected_levels(self.classes, self.notation)

    def values(self, frame: pd.DataFrame) -> np.ndarray:
        """Float64 in original units, or class positions. NaN where missing or not a known class."""
        column = conformed(column_of(frame, self.name), self.expected)
        if self.task == "regression":
            return numbers_of(column)
        return conformed_positions(column, self.classes, np.nan, self.notation)


@dataclass(frozen=True)
class Schema:
    """A model's features, in the model's order, and its target.

    `weight` names the column that says how much each row counts. `exposure` names one that does
    so too, and makes the target a rate: the target's column divided by the exposure.

    `time` names the column that tells when each row happened, and with `split_by_time` the test
    rows are the latest. `group` names the one whose rows stay together in a split. `protected`
    columns stay out of the model, for checks of fairness. `notations` holds how all these were
    written in training, by column. `calendar` names the features that repeat the time's year or
    month under another name.

    `spare` features were left out when the model was refined. No prediction needs their columns,
    but rows that have them are read as in training, and can be grouped by them.
    """

    features: tuple[Feature, ...]
    target: Target
    weight: str | None = None
    exposure: str | None = None
    time: str | None = None
    split_by_time: bool = False
    group: str | None = None
    protected: tuple[str, ...] = ()
    calendar: tuple[str, ...] = ()
    notations: tuple[tuple[str, Notation], ...] = field(default=(), compare=False)
    spare: tuple[Feature, ...] = field(default=(), compare=False)

    @property
    def known(self) -> tuple[Feature, ...]:
        """The features, and then the spare ones."""
        return self.features + self.spare

    @property
    def names(self) -> list[str]:
        """The features' names."""
        return [feature.name for feature in self.features]

    @property
    def inputs(self) -> list[str]:
        """The user's columns that the features come from, each once."""
        return list(dict.fromkeys(name for feature in self.features for name in feature.columns))

    def remembering(self, frame: pd.DataFrame) -> "Schema":
        """This schema, with how each of its columns is written in these training rows."""
        frame, forms = with_text_names(frame), dict.fromkeys(self._other_columns, "levels")
        if self.time and self.time in frame and kind_of(frame[self.time]) == "date":
            forms[self.time] = "date"
        forms |= {name: expected.form for name, expected in self.expected().items()}
        found = {name: notation_in(frame[name], forms[name]) for name in forms if name in frame}
        return replace(
            self,
            features=tuple(
                replace(f, notation=found.get(f.column, f.notation)) for f in self.features
            ),
            target=replace(self.target, notation=found.get(self.target.name, self.target.notation)),
            notations=tuple((name, found[name]) for name in self._other_columns if name in found),
        )

    def notation_of(self, column: str) -> Notation:
        """How one of its columns was written in training. Of any other, nothing is known."""
        return self.expected().get(column, Expected("text")).notation

    def expected(self) -> dict[str, Expected]:
        """What each of its columns is needed as: the inputs, and those with any other role."""
        roles = {name: Expected("number") for name in (self.weight, self.exposure) if name}
        for name, known in self.notations:
            if name in roles or (name == self.time and known.kind == "number"):
                roles[name] = Expected("number", known)
            elif known.kind == "date":
                roles[name] = Expected("date", known)
            elif known.kind != "text":
                roles[name] = Expected("levels", known)
        if self.target.name:
            roles[self.target.name] = self.target.expected
        spare = {name: replace(own, spare=True) for name, own in _expected(self.spare).items()}
        return spare | roles | _expected(self.features)

    @property
    def _other_columns(self) -> list[str]:
        roles = (self.weight, self.exposure, self.time, self.group, *self.protected)
        return list(dict.fromkeys(filter(None, roles)))

    def column(self, frame: pd.DataFrame, name: str) -> pd.Series:
        """Any column. One that has a role is typed as in training, or refused."""
        column, expected = column_of(frame, name), self.expected().get(name)
        return conformed(column, expected) if expected else column

    def named(self, rows: Any) -> pd.DataFrame:
        """Any kind of rows as a DataFrame. An array's columns are the `inputs`, in order."""
        frame = with_text_names(rows)
        if isinstance(rows, np.ndarray) and not set(self.inputs) <= set(frame.columns):
            if frame.shape[1] != len(self.inputs):
                raise InputError(
                    f"The array has {counted(frame.shape[1], 'column')}, and the model takes "
                    f"{len(self.inputs):,}: {quoted(self.inputs)}. Give those, in that order."
                )
            frame = frame.set_axis(self.inputs, axis="columns")
        return frame

    def read(self, rows: Any, *, respell: bool = False) -> pd.DataFrame:
        """Any kind of rows as a DataFrame, with the model's columns named and typed as in training.

        Call this before cutting rows into parts, since one cell may settle how its whole column is
        read. With `respell`, levels are also written as the model lists them.
        """
        frame = self.named(rows)
        recased, inputs, changed = self.recased(frame), set(self.inputs), {}
        for name, expected in expected_of(frame.columns.tolist(), self.expected()).items():
            # A fault in a column that no prediction needs is refused only where it is used.
            with suppress(*() if recased.get(name, name) in inputs else [InputError]):
                if isinstance(rows, Table) and rows.cells is not None:
                    changed[name] = conformed_cells(rows, name, expected)
                elif (new := conformed(old := frame[name], expected)) is not old:
                    changed[name] = new
        frame = with_columns(frame, changed, recased)
        respelt = {
            feature.name: _respelt(feature, frame)
            for feature in (self.known if respell else ())
            if feature.levels and not feature.date_part and all(n in frame for n in feature.columns)
        }
        return with_columns(frame, respelt, {})

    def recased(self, names: Iterable[str]) -> dict[str, str]:
        """Its own name for each of these columns that has that name in another letter case."""
        return recased_names(names, [*self.expected(), *self._other_columns])

    def position(self, name: str) -> int:
        """Where a feature stands in the model's order."""
        for position, feature in enumerate(self.features):
            if feature.name == str(name):
                return position
        raise InputError(
            f"The model does not use '{self.feature(name).label}', which was left out when it was "
            "refined. Choose another feature, or the model that this one was made from."
        )

    def feature(self, name: str) -> Feature:
        """The feature of this name, which may be a spare one."""
        for feature in self.known:
            if feature.name == str(name):
                return feature
        raise InputError(f"The model has no feature named '{name}'.")

    def weights(self, frame: pd.DataFrame) -> np.ndarray | None:
        """How much each row counts. None if all count alike, or the frame does not say."""
        names = [name for name in (self.weight, self.exposure) if name and name in frame]
        return np.prod([self._weights(frame, name) for name in names], axis=0) if names else None

    def _weights(self, frame: pd.DataFrame, name: str) -> np.ndarray:
        return weights_in(self.column(frame, name).to_frame(), name)

    def outcomes(self, frame: pd.DataFrame) -> np.ndarray:
        """What really happened, as `Target.values` gives it, per unit of any exposure."""
        values = self.target.values(frame)
        if self.exposure is None:
            return values
        exposure = self._weights(frame, self.exposure)
        return np.divide(values, exposure, out=np.full(len(values), np.nan), where=exposure > 0)

    def columns(self, frame: pd.DataFrame, keep_float32: bool = False) -> list[np.ndarray]:
        """Each feature's `values`. Columns match by name, and extra ones are ignored.

        Float64 columns come as views, which must not be written to. With `keep_float32` so do
        float32 ones, for a caller that widens each value as it reads it.
        """
        frame = with_text_names(frame)
        present = set(frame.columns.tolist())
        needed = (name for f in self.features if f.name not in present for name in f.columns)
        absent = [name for name in needed if name not in present]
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


def _expected(features: Iterable[Feature]) -> dict[str, Expected]:
    columns: dict[str, Expected] = {}
    for feature in features:
        columns |= dict.fromkeys(filter(None, feature.dummies), Expected("number"))
        columns[feature.column] = feature.expected
    return columns


def _expected_levels(levels: tuple[Level, ...], notation: Notation) -> Expected:
    return Expected("text" if are_words(levels) else "levels", notation)


def _respelt(feature: Feature, frame: pd.DataFrame) -> pd.Series:
    """A feature's column with each listed level as the model writes it. Others stay as they are."""
    positions, column = feature.values(frame), feature.series(frame)
    if column.dtype.kind != "O" and feature.expected.form != "text":
        return column
    levels = np.array([*feature.listed, None, None], object)
    listed = levels[np.nan_to_num(positions, nan=-1).astype(int)]
    cells = np.where(positions == len(feature.listed), column.to_numpy(object), listed)
    return pd.Series(cells, column.index, name=feature.name).infer_objects()

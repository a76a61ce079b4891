"""Turning the chosen columns into features, fitted on the training rows."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field, replace

import numpy as np
import pandas as pd

from explain_core.data.columns import (
    DATE_PARTS,
    Kind,
    dates_of,
    kind_of,
    numbers_of,
    part_name,
    part_of,
)
from explain_core.data.guesses import sample_of
from explain_core.data.levels import OTHER, fit_levels
from explain_core.data.scaling import Scaler, has_large_offset
from explain_core.data.schema import Feature, Target
from explain_core.data.setup import Setup
from explain_core.data.special import amounts_of
from explain_core.data.times import why_not_calendar
from explain_core.errors import InputError
from explain_core.limits import MAX_LEVELS
from explain_core.text.numbers import number_text
from explain_core.text.words import listed, quoted

_SAMPLE_ROWS = 2_000


@dataclass
class FeatureFitter:
    """Fits levels and scalers on the rows of `frame` at `train`, and collects `notes` on the way.

    `kinds` holds the type of each column to use.
    """

    frame: pd.DataFrame
    train: np.ndarray
    kinds: Mapping[str, Kind]
    setup: Setup
    notes: list[str] = field(default_factory=list)

    def features(self) -> tuple[Feature, ...]:
        """The features, in the order of the columns."""
        return tuple(feature for name in self.kinds for feature in self._features_of(name))

    def target(self, target: Target) -> Target:
        """The target with its scaler, display name and unit."""
        if target.task != "regression":
            self._refuse_scaling(target.name)
        is_plain = target.task == "regression" and not self.setup.exposure
        if self.setup.exposure and self.setup.scale.get(target.name, "none") != "none":
            raise InputError(
                f"With the exposure '{self.setup.exposure}', '{target.name}' is a rate and already "
                "modelled on a log scale. Leave it unscaled."
            )
        return replace(
            target,
            scaler=self._scaler(self.frame[target.name]) if is_plain else Scaler(),
            display_name=self.setup.display_names.get(target.name, ""),
            unit=self.setup.units.get(target.name, ""),
        )

    def calendar(self, time: str | None) -> tuple[str, ...]:
        """The columns in use that are a date column's year or month by another name."""
        if not time or kind_of(self.frame[time]) != "date":
            return ()
        dates = dates_of(self.frame[time])
        twins = self._twin_of(part_of(dates, "year")), self._twin_of(part_of(dates, "month"))
        return tuple(filter(None, twins))

    def _features_of(self, name: str) -> Iterator[Feature]:
        column = self.frame[name]
        if self.kinds[name] == "date":
            self._refuse_scaling(name)
            yield from self._date_parts(dates_of(column))
            return
        unit = "days" if column.dtype.kind == "m" else ""
        feature = self._fit(Feature(name, unit=unit), column, self.kinds[name] == "categorical")
        if feature.levels == ():
            self.notes.append(f"'{name}' is not used. It is empty in the training rows.")
        else:
            yield feature

    def _fit(self, feature: Feature, column: pd.Series, categorical: bool) -> Feature:
        name = feature.name
        feature = replace(
            feature,
            display_name=self.setup.display_names.get(name, feature.display_name),
            unit=self.setup.units.get(name, feature.unit),
        )
        if not categorical:
            if kind_of(column) != "numeric":
                numbers_of(column)  # refuses text, naming the cell
            if codes := self.setup.special.get(name, ()):
                shown = listed([number_text(code, 15) for code in codes])
                are = "is a special code" if len(codes) == 1 else "are special codes"
                self.notes.append(f"In '{name}', {shown} {are}, kept apart from the amounts.")
            return replace(feature, scaler=self._scaler(column), special=codes)
        self._refuse_scaling(name)
        if self.setup.special.get(name):
            raise InputError(f"'{name}' is a category, so each code is a level of its own already.")
        levels, pooled = fit_levels(column.take(self.train))
        if pooled:
            self.notes.append(
                f"'{name}' keeps its {MAX_LEVELS} commonest levels. "
                f"The rest are pooled as '{OTHER}'."
            )
        return replace(feature, levels=levels, pooled=pooled)

    def _date_parts(self, dates: pd.Series) -> Iterator[Feature]:
        column = str(dates.name)
        shown = self.setup.display_names.get(column)
        used, twins, left_out = [], [], []
        for part in DATE_PARTS:
            name = part_name(column, part)
            if name in self.setup.inactive or name in self.frame.columns:
                continue
            values = part_of(dates, part)
            if name not in (*self.setup.active, *self.setup.categorical, *self.setup.numeric):
                trained = values.take(self.train)
                if not trained.min() < trained.max():
                    continue
                if twin := self._twin_of(values):
                    twins.append(twin)
                    continue
                if reason := why_not_calendar(dates.take(self.train), part):
                    left_out.append(f" Its {part} is not used, since {reason}.")
                    continue
            feature = Feature(
                name,
                date_column=column,
                date_part=part,
                display_name=part_name(shown, part) if shown else "",
            )
            used.append(name)
            yield self._fit(feature, values, name in self.setup.categorical)
        outcome = f"is used as {quoted(used)}" if used else "adds no feature"
        besides = f", since the table already has {quoted(twins)}" if twins else ""
        self.notes.append(f"The date '{column}' {outcome}{besides}.{''.join(left_out)}")

    def _twin_of(self, part: pd.Series) -> str | None:
        """A column in use that is this date part by another name. Two would halve each effect."""
        rows = sample_of(pd.Series(self.train), _SAMPLE_ROWS).to_numpy()
        codes, distinct = pd.factorize(part.take(rows), use_na_sentinel=False)
        if len(rows) < 20 * len(distinct):
            return None  # so few rows could agree by chance
        for name, kind in self.kinds.items():
            if kind != "date" and self.frame[name].dtype.kind in "iuf":
                others, values = pd.factorize(self.frame[name].take(rows), use_na_sentinel=False)
                # Codes are given out in order of appearance, so twins get the very same ones.
                if len(values) == len(distinct) and np.array_equal(codes, others):
                    return name
        return None

    def _scaler(self, column: pd.Series) -> Scaler:
        method = self.setup.scale.get(name := str(column.name))
        values = amounts_of(numbers_of(column), self.setup.special.get(name, ()))
        if method is None:
            sample = values[self.train[:: len(self.train) // _SAMPLE_ROWS + 1]]
            method = "center" if has_large_offset(sample) else "none"
        if method == "none":
            return Scaler()
        if method == "log1p" and (values < 0).any():
            raise InputError(
                f"log1p cannot scale '{column.name}', which has negative values (down to "
                f"{np.nanmin(values):g}). Choose another scaling for it, such as quantile."
            )
        return Scaler.fit(method, values[self.train])

    def _refuse_scaling(self, name: str) -> None:
        if self.setup.scale.get(name, "none") != "none":
            raise InputError(f"'{name}' is not used as a number, so it cannot be scaled.")

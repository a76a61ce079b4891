"""Things to draw that are made of several results. Like a result, each has a `.table`."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property

import pandas as pd

from explain_core.errors import InputError
from explain_core.explain.results import Effect, Importance, PartialDependence, Result
from explain_core.plots.style import SERIES
from explain_core.text.words import counted


def _stacked(results: Mapping[str, Result], column: str) -> pd.DataFrame:
    tables = {name: result.table for name, result in results.items()}
    return pd.concat(tables, names=[column, None]).reset_index(level=0).reset_index(drop=True)


@dataclass(frozen=True, repr=False, eq=False)
class Overlay(Result):
    """Named results of one kind in one chart: several models, or a subgroup beside everyone.

    They are partial dependences or main effects of one feature, or importances. The one named as
    `backdrop` is drawn in grey, behind the others. Colours are dealt to the names in `order`, if
    it is given, so that a model keeps its colour in a chart that another model is absent from.
    """

    results: Mapping[str, PartialDependence | Effect | Importance]
    backdrop: str | None = None
    order: Sequence[str] = ()

    def __post_init__(self) -> None:
        results = list(self.results.values())
        if not 1 <= len(results) <= len(SERIES) or len({type(each) for each in results}) > 1:
            raise InputError(f"An overlay takes 1 to {len(SERIES)} results of the same kind.")
        curves = [each for each in results if not isinstance(each, Importance)]
        if any(len(curve.axes) > 1 for curve in curves):
            raise InputError("Only the curves of a single feature can share a chart.")
        if len({curve.axes[0].feature.categorical for curve in curves}) > 1:
            raise InputError(
                f"'{curves[0].axes[0].feature.label}' is a number in one model and a category in "
                "another, so its curves cannot share a chart. Choose another feature."
            )
        if len({curve.measure.kind for curve in curves}) > 1:
            raise InputError(
                "These curves are on different scales. Compare their partial dependence instead."
            )

    @property
    def first(self) -> PartialDependence | Effect | Importance:
        """The result that sets the chart's units."""
        return next(iter(self.results.values()))

    @property
    def title(self) -> str:
        return f"{self.first.heading}, beside {len(self.results) - 1} more"

    @cached_property
    def table(self) -> pd.DataFrame:
        return _stacked(self.results, "series")


@dataclass(frozen=True, repr=False, eq=False)
class Gallery(Result):
    """Small charts of main effects and pairs, all on one scale."""

    effects: Sequence[Effect]

    @property
    def title(self) -> str:
        return f"{counted(len(self.effects), 'effect')} on one scale"

    @cached_property
    def table(self) -> pd.DataFrame:
        if not self.effects:
            return pd.DataFrame(columns=["name", "value", "label", "count", "effect"])
        return _stacked({effect.term.name: effect for effect in self.effects}, "name")


@dataclass(frozen=True, repr=False, eq=False)
class PairStrengths(Result):
    """The pairs of an effect importance, as a matrix of feature by feature."""

    importance: Importance

    @cached_property
    def pairs(self) -> list[int]:
        """Where the pairs stand among the importance's terms, strongest first."""
        return [at for at, term in enumerate(self.importance.terms) if len(term.features) == 2]

    @property
    def title(self) -> str:
        return f"Strength of each pair over {self.importance.row_count:,} rows"

    @cached_property
    def table(self) -> pd.DataFrame:
        return self.importance.table.iloc[self.pairs].reset_index(drop=True)


@dataclass(frozen=True, repr=False, eq=False)
class LossCurve(Result):
    """The loss after each of `rounds`, by part of the data: {"Training": [...], ...}."""

    rounds: Sequence[int]
    losses: Mapping[str, Sequence[float]]
    metric: str = "loss"

    @property
    def title(self) -> str:
        return f"{self.metric} while training"

    @cached_property
    def table(self) -> pd.DataFrame:
        losses = {name: pd.Series(values, dtype=float) for name, values in self.losses.items()}
        return pd.DataFrame({"trees": pd.Series(self.rounds)} | losses)

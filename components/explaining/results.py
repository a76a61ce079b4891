"""The explanations that pages draw, for the header's selection."""

from typing import cast

from components.framework.view import View, cached
from explain_core import (
    AccumulatedEffect,
    Drivers,
    Effect,
    LevelImportance,
    PartialDependence,
    Scale,
    Segments,
    Standouts,
)

SINGLE_ROWS = 60
QUICK_ROWS = 5_000  # with no more, a page's other cards do not hold up its first chart


@cached
def dependence(
    view: View,
    *names: str,
    of_everyone: bool = False,
    observed: bool = False,
    single_rows: bool = False,
) -> PartialDependence:
    """Partial dependence over the chosen rows, or over them without the subgroup's conditions."""
    return view.opened.explainer().partial_dependence(
        *names,
        rows=view.everyone if of_everyone else view.rows,
        output=view.output,
        observed=observed,
        curves=SINGLE_ROWS if single_rows else 0,
    )


@cached
def accumulated(view: View, name: str, of_everyone: bool = False) -> AccumulatedEffect:
    """A number's accumulated local effect, over the same rows as `dependence`."""
    rows = view.everyone if of_everyone else view.rows
    return view.opened.explainer().accumulated_effect(name, rows=rows, output=view.output)


@cached
def effect(view: View, *names: str, scale: Scale, with_main_effects: bool = False) -> Effect:
    """A main effect, pair or triple, with the chosen rows counted in its cells."""
    return view.explainer.effect(
        *names, rows=view.rows, output=view.output, scale=scale, with_main_effects=with_main_effects
    )


@cached
def level_importance(view: View, name: str) -> LevelImportance:
    """A categorical feature's importance by level."""
    return view.explainer.level_importance(
        name, rows=view.rows, output=view.output, among=view.importance("feature")
    )


@cached
def drivers(view: View) -> Drivers:
    """How far each feature typically moves the chosen rows' predictions."""
    return view.opened.drivers(view.part, view.subgroup, view.weighting, view.output)


@cached
def segments(view: View, name: str) -> Segments:
    """The subgroups of the chosen rows in which a feature acts most differently."""
    found = view.opened.explainer().segments(name, rows=view.rows, output=view.output)
    return cast(Segments, found)


@cached
def standouts(view: View) -> Standouts:
    """The subgroups of the chosen rows whose predictions differ most."""
    found = view.opened.explainer().segments(rows=view.rows, output=view.output)
    return cast(Standouts, found)

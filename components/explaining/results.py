"""The explanations that pages draw, for the header's selection."""

from components.framework.view import View, cached
from explain_core.explain.results import Effect, LevelImportance, PartialDependence

SINGLE_ROWS = 60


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
def effect(view: View, *names: str, with_main_effects: bool = False) -> Effect:
    """A main effect, pair or triple, with the chosen rows counted in its cells."""
    return view.explainer.effect(
        *names, rows=view.rows, output=view.output, with_main_effects=with_main_effects
    )


@cached
def level_importance(view: View, name: str) -> LevelImportance:
    """A categorical feature's importance by level."""
    return view.explainer.level_importance(
        name, rows=view.rows, output=view.output, among=view.importance("feature")
    )

"""Which rows to use: a range or some levels, for each column that the user narrows by."""

from dash import html

from components.framework.parts import Content, part
from components.framework.view import View
from components.pages.setup.origin import chosen_dataset, profile_of, starting_point
from components.widgets import controls
from components.widgets.layout import disclosure
from explain_core import Condition, Subgroup
from explain_core.data import Bound, typed_date, typed_number
from explain_core.errors import InputError
from explain_core.workspace import DatasetInfo


def kept_subgroup(view: View, dataset: DatasetInfo) -> Subgroup | None:
    """The rows that the address keeps. Raises InputError for an end that cannot be read."""
    conditions = [
        condition
        for name, first in _narrowed(view, dataset).items()
        for condition in (first if _is_fixed(first) else _typed(view, dataset, name, first))
    ]
    return Subgroup(tuple(conditions)) or None


def _first(view: View, dataset: DatasetInfo) -> dict[str, list[Condition]]:
    start, _ = starting_point(view, dataset)
    by_column: dict[str, list[Condition]] = {}
    for condition in (start.keep or Subgroup()).conditions:
        by_column.setdefault(condition.column, []).append(condition)
    if view.get("target", start.target) != start.target:
        # A cost is modelled on the rows with a claim, but the number of claims must not be.
        by_column.pop(view.get("target"), None)
    return by_column


def _narrowed(view: View, dataset: DatasetInfo) -> dict[str, list[Condition]]:
    """Each column that narrows the rows, with the conditions on it that the page starts with."""
    first = _first(view, dataset)
    offered = (*dataset.columns, *first)
    names = view.several("keep", offered, what="column") if view.many("keep") else list(first)
    return {name: first.get(name, []) for name in names}


def _is_fixed(first: list[Condition]) -> bool:
    """Whether conditions, made in Python, say more than the fields can. They then stay whole."""
    return len(first) > 1 or any(one.missing or one.exclude or " (" in one.column for one in first)


def _has_levels(view: View, dataset: DatasetInfo, name: str, first: list[Condition]) -> bool:
    if first:
        return bool(first[0].levels)
    return profile_of(view, dataset, name).guess.kind == "categorical"


def _levels(view: View, dataset: DatasetInfo, name: str, first: list[Condition]) -> list:
    stated = first[0].levels if first else ()
    return list(dict.fromkeys([*profile_of(view, dataset, name).levels, *stated]))


def _first_ends(first: list[Condition]) -> dict[str, str]:
    ends = {"from": first[0].low, "to": first[0].high} if first else {"from": None, "to": None}
    return {
        key: f"{end:.15g}" if isinstance(end, float) else end or "" for key, end in ends.items()
    }


def _typed(view: View, dataset: DatasetInfo, name: str, first: list[Condition]) -> list[Condition]:
    """The condition in a column's fields, or none while they are empty."""
    if _has_levels(view, dataset, name, first):
        key, levels = f"among.{name}", list(first[0].levels) if first else []
        if view.many(key):
            levels = view.several(key, _levels(view, dataset, name, first), what="level")
        return [Condition(name, levels=tuple(levels))] if levels else []

    def end(key: str, default: str) -> Bound:
        if not (text := view.get(f"{key}.{name}", default).strip()):
            return None
        if profile_of(view, dataset, name).guess.kind == "date":
            return typed_date(text)
        return typed_number(text, unit=dataset.units.get(name, ""))

    low, high = (end(*pair) for pair in _first_ends(first).items())
    return [] if low is None and high is None else [Condition(name, low, high)]


def rows_form(view: View, dataset: DatasetInfo) -> Content:
    """Folded away until some rows are left out."""
    first = list(_first(view, dataset))
    names = {name: name for name in (*dataset.columns, *first)}
    picker = controls.multi_select(
        view, "keep", "Narrow the rows by", names, first, placeholder="Add a column"
    )
    hint = "To model the cost of a claim, for instance, use only the rows that have one."
    return disclosure(
        "Which rows to use",
        html.P(hint, className="quiet"),
        picker,
        _conditions(view),
        is_open=bool(first or view.many("keep")),
    )


@part
def _conditions(view: View) -> Content:
    if (dataset := chosen_dataset(view)) is None:
        raise InputError("The data set has been deleted.")
    fields: list[Content] = []
    for name, first in _narrowed(view, dataset).items():
        if _is_fixed(first):
            fields.append(html.P(Subgroup(tuple(first)).label))
        elif _has_levels(view, dataset, name, first):
            levels = {level: str(level) for level in _levels(view, dataset, name, first)}
            stated = first[0].levels if first else ()
            key, label = f"among.{name}", f"{name} is one of"
            fields.append(controls.multi_select(view, key, label, levels, stated))
        else:
            fields += [
                controls.text(view, f"{key}.{name}", f"{name}, {key}", end, placeholder="Any")
                for key, end in _first_ends(first).items()
            ]
    return html.Div(fields, className="fields wide") if fields else None

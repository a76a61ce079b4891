"""The fields of one condition: a range, some levels, or missing values."""

from typing import Any

import dash_mantine_components as dmc
import pandas as pd
from dash import html, remount

from components.framework.view import View
from components.widgets.controls import choices
from components.widgets.grid import cell_text
from components.widgets.layout import row, stack
from explain_core import Condition, Feature, Subgroup
from explain_core.data import (
    column_of,
    count_levels,
    dates_of,
    in_order,
    kind_of,
    numbers_of,
    typed_date,
    typed_number,
)
from explain_core.limits import MAX_LEVELS
from explain_core.text import number_text

# In the order that `drafted` takes them.
FIELDS = (
    ("condition-column", "value"),
    ("condition-low", "value"),
    ("condition-high", "value"),
    ("condition-levels", "value"),
    ("condition-missing", "checked"),
    ("condition-exclude", "checked"),
)
_FEW_NUMBERS = 31
_LIST = {"width": "min(300px, 42vw)", "position": "bottom-start"}


def conditions_of(view: View) -> tuple[Condition, ...]:
    """Those of the header's subgroup."""
    return view.subgroup.conditions if view.subgroup else ()


def condition_form(view: View, name: str) -> html.Div:
    """The fields that suit a column, filled in if it has a condition already."""
    present = next((each for each in conditions_of(view) if each.column == name), None)
    feature, column = _column(view, name)
    kind = "categorical" if feature.categorical else kind_of(column)
    fields = []
    # Weekdays and months are picked by name, unless a link brought a range of them.
    ranged = present is not None and (present.low, present.high) != (None, None)
    if kind != "categorical" and (ranged or not feature.value_names):
        fields.append(_range(column, kind == "date", present))
    if kind == "categorical" or (kind == "numeric" and column.nunique() <= _FEW_NUMBERS):
        fields.append(_levels(feature, column, "Or is one of" if fields else "Is one of", present))
    missing = dmc.Checkbox(
        id="condition-missing",
        label=f"Take rows where it is missing ({column.isna().sum():,})",
        checked=bool(present and present.missing),
    )
    exclude = dmc.Checkbox(
        id="condition-exclude",
        label="Leave these rows out, and take all the others",
        checked=bool(present and present.exclude),
    )
    # Without this, what was typed for one column would linger in the next one's fields.
    return remount(stack(*fields, missing, exclude))


def is_blank(name: str | None, *fields: Any) -> bool:
    """Whether the values of `FIELDS` say nothing yet."""
    low, high, levels, missing, _ = fields
    return not (name and ((low or "").strip() or (high or "").strip() or levels or missing))


def drafted(view: View, name: str | None, *fields: Any) -> Subgroup:
    """The header's subgroup with the condition that the values of `FIELDS` describe.

    It takes the place of any condition on the same column.
    """
    if name is None or is_blank(name, *fields):
        return Subgroup(conditions_of(view))
    low, high, levels, missing, exclude = fields
    low, high = (_end(view, name, text) if text and text.strip() else None for text in (low, high))
    condition = Condition(name, low, high, tuple(levels or ()), bool(missing), bool(exclude))
    kept = [condition if each.column == name else each for each in conditions_of(view)]
    return Subgroup((*kept, condition))


def _column(view: View, name: str) -> tuple[Feature, pd.Series]:
    """A column's feature, which is a bare one if the model does not use it, and its values."""
    opened = view.opened
    for feature in opened.model.schema.known:
        if feature.name == name:
            return feature, feature.series(opened.frame)
    return Feature(name), column_of(opened.frame, name)


def _end(view: View, name: str, text: str) -> float | str:
    feature, column = _column(view, name)
    if kind_of(column) == "date":
        return typed_date(text, feature.notation)
    return typed_number(text, feature.notation, unit=feature.unit)


def _range(column: pd.Series, on_dates: bool, present: Condition | None) -> html.Div:
    def text(end: Any) -> str:
        return "" if pd.isna(end) else cell_text(end) if on_dates else number_text(end, 12)

    values = dates_of(column) if on_dates else pd.Series(numbers_of(column))
    ends = [
        ("low", "From", "Lowest", values.min(), present and present.low),
        ("high", "Up to and including", "Highest", values.max(), present and present.high),
    ]
    fields = [
        dmc.TextInput(
            id=f"condition-{end}",
            label=label,
            description=f"{word}: {text(extreme) or 'none'}",
            placeholder="No limit",
            value=text(value),
            inputProps={"type": "date" if on_dates else "text"},
            flex=1,
        )
        for end, label, word, extreme, value in ends
    ]
    return row(*fields)


def _levels(feature: Feature, column: pd.Series, label: str, present: Condition | None) -> Any:
    counts = count_levels(column)
    shared = {
        "id": "condition-levels",
        "label": label,
        "value": [str(level) for level in present.levels] if present else [],
        "openOnFocus": False,
        "comboboxProps": _LIST,
    }
    if len(counts) > MAX_LEVELS:
        commonest = list(counts)[:MAX_LEVELS]
        hint = f"{len(counts):,} different values. Pick one, or type it and press Enter."
        return dmc.TagsInput(
            data=[str(level) for level in commonest], description=hint, splitChars=[], **shared
        )
    options = {
        level: f"{feature.name_of(level) or level} ({counts[level]:,})"
        for level in in_order(list(counts), column)
    }
    return dmc.MultiSelect(
        data=choices(options),
        searchable=True,
        selectFirstOptionOnChange=True,
        placeholder="Choose",
        **shared,
    )

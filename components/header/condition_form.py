"""The fields of one condition: a range, some levels, or missing values."""

from typing import Any

import dash_mantine_components as dmc
import pandas as pd
from dash import html, remount

from components.widgets.controls import choices
from components.widgets.grid import cell_text
from components.widgets.layout import row, stack
from explain_core.data.columns import column_of, dates_of, kind_of, numbers_of
from explain_core.data.levels import count_levels, in_order
from explain_core.data.subgroups import Condition
from explain_core.limits import MAX_LEVELS
from explain_core.workspace.stored_study import StoredStudy

# In the order that `condition_from` takes them.
FIELDS = (
    ("condition-low", "value"),
    ("condition-high", "value"),
    ("condition-levels", "value"),
    ("condition-missing", "checked"),
    ("condition-exclude", "checked"),
)
_FEW_NUMBERS = 31


def condition_form(opened: StoredStudy, name: str, present: Condition | None) -> html.Div:
    """The fields that suit a column, filled in if it has a condition already."""
    feature = next((one for one in opened.model.schema.features if one.name == name), None)
    column = feature.series(opened.frame) if feature else column_of(opened.frame, name)
    kind = "categorical" if feature and feature.categorical else kind_of(column)
    fields = [] if kind == "categorical" else [_range(column, kind == "date", present)]
    if kind == "categorical":
        fields.append(_levels(column, "Is one of", present))
    elif kind == "numeric" and column.nunique() <= _FEW_NUMBERS:
        fields.append(_levels(column, "Or is one of", present))
    gaps = int(column.isna().sum())
    missing = dmc.Checkbox(
        id="condition-missing",
        label=f"Take rows where it is missing ({gaps:,})",
        checked=bool(present and present.missing),
    )
    exclude = dmc.Checkbox(
        id="condition-exclude",
        label="Leave these rows out, and take all the others",
        checked=bool(present and present.exclude),
    )
    # Without this, what was typed for one column would linger in the next one's fields.
    return remount(stack(*fields, missing, exclude))


def condition_from(
    column: str, low: Any, high: Any, levels: list[str] | None, missing: bool, exclude: bool
) -> Condition:
    """The condition that the fields describe."""
    return Condition(
        column, _end(low), _end(high), tuple(levels or ()), bool(missing), bool(exclude)
    )


def _end(value: Any) -> float | str | None:
    # A number field gives text while it holds "1." or "0.50", and a date field always does.
    try:
        return float(value)
    except (TypeError, ValueError):
        return value or None


def _range(column: pd.Series, on_dates: bool, present: Condition | None) -> html.Div:
    values = dates_of(column) if on_dates else pd.Series(numbers_of(column))
    ends = [
        ("low", "From", "Lowest", values.min(), present and present.low),
        ("high", "Up to and including", "Highest", values.max(), present and present.high),
    ]
    fields = []
    for end, label, word, extreme, value in ends:
        shared = {
            "id": f"condition-{end}",
            "label": label,
            "description": f"{word}: {cell_text(extreme) or 'none'}",
            "value": "" if value is None else value,
            "flex": 1,
        }
        if on_dates:
            fields.append(dmc.TextInput(inputProps={"type": "date"}, **shared))
        else:
            fields.append(dmc.NumberInput(placeholder="No limit", hideControls=True, **shared))
    return row(*fields)


def _levels(column: pd.Series, label: str, present: Condition | None) -> Any:
    counts = count_levels(column)
    chosen = [str(level) for level in present.levels] if present else []
    shared = {"id": "condition-levels", "label": label, "value": chosen, "openOnFocus": False}
    if len(counts) > MAX_LEVELS:
        commonest = list(counts)[:MAX_LEVELS]
        hint = f"{len(counts):,} different values. Pick one, or type it and press Enter."
        return dmc.TagsInput(
            data=[str(level) for level in commonest], description=hint, splitChars=[], **shared
        )
    options = {level: f"{level} ({counts[level]:,})" for level in in_order(list(counts), column)}
    return dmc.MultiSelect(data=choices(options), searchable=True, placeholder="Choose", **shared)

"""Editing a case's values. The edits are in the address, as "set.<feature>=<text>"."""

import math
import re
from typing import Any

import pandas as pd
from dash import html

from components.framework.parts import Content
from components.framework.view import View
from components.widgets import controls
from components.widgets.grid import cell_text
from components.widgets.layout import card
from explain_core.data.levels import level_key
from explain_core.data.schema import Feature
from explain_core.errors import InputError
from explain_core.explain.axis import MISSING
from explain_core.plots import titled
from explain_core.text import number_text

Values = dict[str, Any]  # by feature name
_GAP = "missing"
_GAP_LEVEL = " missing"  # levels are trimmed, so none is spelled like this
_GROUPED = re.compile(r"[+-]?[1-9]\d{0,2}(,\d{3})+(\.\d*)?")
_FIELDS_SHOWN = 24


def edited(view: View, values: Values) -> tuple[Values, list[str]]:
    """The values with the address's edits made, and what was wrong with any that were left out."""
    edits, changed, faults = view.family("set"), dict(values), []
    for feature in view.opened.model.schema.features:
        if text := edits.get(feature.name):
            try:
                changed[feature.name] = parse_value(feature, text)
            except InputError as error:
                faults.append(str(error))
    return changed, faults


def parse_value(feature: Feature, text: str) -> Any:
    """What a user typed or picked for a feature. NaN is missing."""
    if feature.levels is not None:
        if text == _GAP_LEVEL:
            return math.nan
        by_key = {level_key(level): level for level in feature.levels}
        by_key |= {str(level): level for level in feature.levels}
        if (level := by_key.get(text, by_key.get(level_key(text)))) is None:
            raise InputError(f"{feature.label} has no level '{text}'. Pick one from its list.")
        return level
    text = text.strip().replace("−", "-")
    if text.lower() in (_GAP, ""):
        return math.nan
    try:
        value = float(text.replace(",", "") if _GROUPED.fullmatch(text) else text)
    except ValueError:
        value = math.nan
    if not math.isfinite(value):
        raise InputError(
            f"'{text}' is not a number, so {feature.label} is unchanged. Write it like 1250.5, "
            f"or type '{_GAP}'."
        )
    return value


def typical_values(view: View) -> Values:
    """Each feature's median or commonest level, just as a waterfall states it."""
    case = view.opened.explainer().case(0, output=view.output)
    return {
        term.features[0].name: math.nan if text == MISSING else parse_value(term.features[0], text)
        for term, text in zip(case.terms, case.typical, strict=True)
    }


def edit_form(view: View, values: Values) -> Content:
    """A field for each feature, most important first. An empty field keeps the case's value."""
    ranked = [
        term.features[0] for term in view.opened.importance("feature", output=view.output).terms
    ]
    shown, rest = ranked[:_FIELDS_SHOWN], ranked[_FIELDS_SHOWN:]
    more = None
    if rest:
        shown += [feature for feature in rest if feature.name in view.many("more")]
        options = {feature.name: feature.label for feature in rest}
        more = controls.multi_select(view, "more", "More features", options, placeholder="Add one")
    fields = [_field(view, feature, values[feature.name]) for feature in shown]
    return card(
        "What if…",
        html.Div(fields, className="what-if-fields"),
        more,
        about=f"Type a value and press Enter. For no value, type “{_GAP}”.",
    )


def _field(view: View, feature: Feature, value: Any) -> Content:
    key = f"set.{feature.name}"
    label = titled(feature)
    now = (
        _GAP if pd.isna(value) else cell_text(value) if feature.categorical else number_text(value)
    )
    if feature.levels is None:
        return controls.text(view, key, label, placeholder=now, size="xs")
    options = {level: str(level) for level in feature.levels} | {_GAP_LEVEL: f"({_GAP})"}
    clear = {"aria-label": f"Undo the edit of {feature.label}"}
    return controls.select(
        view,
        key,
        label,
        options,
        placeholder=now,
        clearable=True,
        clearButtonProps=clear,
        size="xs",
    )

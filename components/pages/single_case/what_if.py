"""Editing a case's values, by hand or by the best changes. Edits are "set.<feature>=<text>"."""

import math
from typing import Any

import pandas as pd
from dash import html

from components.framework.parts import Content
from components.framework.view import View
from components.widgets import controls
from components.widgets.layout import card, row
from explain_core import Case, Feature, InputError
from explain_core.data import as_level, typed_value
from explain_core.plots import Reading, titled, value_text
from explain_core.text import listed, quoted

Values = dict[str, Any]  # by feature name
_GAP = " missing"  # in a list of levels, which are trimmed, so that none is spelled like this
_FIELDS_SHOWN = 24
_AIMS = {"-1": "Lower it", "1": "Raise it"}
_CHANGES = 2


def ranked_features(view: View) -> list[Feature]:
    """The model's features, most important first."""
    terms = view.opened.importance("feature", output=view.output).terms
    return [term.features[0] for term in terms]


def edits_of(view: View) -> tuple[Values, list[str]]:
    """The address's edits, and what was wrong with any that cannot be made."""
    features = {feature.name: feature for feature in view.opened.model.schema.features}
    edits, faults = {}, []
    for name, text in (view.family("set") if view.flag("edit") else {}).items():
        if name not in features:
            faults.append(f"This model has no feature {quoted([name])}, so it cannot be edited.")
            continue
        try:
            edits[name] = math.nan if text == _GAP else typed_value(features[name], text)
        except InputError as error:
            faults.append(f"{error} {features[name].label} is unchanged.")
    return edits, faults


def outside_the_data(view: View, case: Case) -> list[str]:
    """A warning for each of a case's numbers beyond all the training rows', and each new gap."""
    warnings, reference = [], view.opened.reference
    cells = reference.model.ensemble.cells
    for position, feature in enumerate(view.opened.model.schema.features):
        gaps = reference.counts[cells.slots(position)][cells.missing(position)]
        if pd.isna(case.row[feature.name]) and not gaps:
            warnings.append(
                f"{feature.label} is missing, as it never was in the training data. The model has "
                "learned nothing about such rows."
            )
        if (ends := case.ranges.get(feature.name)) is None:
            continue
        value = float(case.row[feature.name])
        if value not in feature.special and (value < ends[0] or value > ends[1]):
            own, low, high = (value_text(feature, each) for each in (value, *ends))
            warnings.append(
                f"{feature.label} of {own} lies outside the training data, which runs from {low} "
                f"to {high}. The model knows nothing of such values, and treats it like the "
                "nearest that it saw."
            )
    return warnings


def edit_form(view: View, values: Values) -> Content:
    """A field for each feature, most important first. An empty field keeps the case's value."""
    ranked = ranked_features(view)
    shown, rest = ranked[:_FIELDS_SHOWN], ranked[_FIELDS_SHOWN:]
    more = None
    if rest:
        wanted = {*view.many("more"), *view.family("set")}
        shown += [feature for feature in rest if feature.name in wanted]
        options = {feature.name: feature.label for feature in rest}
        more = controls.multi_select(view, "more", "More features", options, placeholder="Add one")
    fields = [_field(view, feature, values[feature.name]) for feature in shown]
    return card(
        "What if…",
        html.Div(fields, className="what-if-fields"),
        more,
        about="Type a value and press Enter. For no value, type “missing”.",
    )


def _field(view: View, feature: Feature, value: Any) -> Content:
    key, label, now = f"set.{feature.name}", titled(feature), value_text(feature, value, unit=False)
    if not (choices := feature.levels or feature.value_names):
        return controls.text(view, key, label, placeholder=now, size="xs")
    options = {choice: value_text(feature, choice) for choice in choices} | {_GAP: "(missing)"}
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


def lever_choices(view: View) -> Content:
    """Which features could be changed, and which way the prediction should go."""
    options = {feature.name: feature.label for feature in ranked_features(view)}
    levers = controls.multi_select(
        view, "lever", "Features that you could change", options, placeholder="Choose", miw=260
    )
    return row(levers, controls.segmented(view, "aim", "The prediction", _AIMS))


def best_changes(view: View, values: Values) -> Content:
    """The best new values of at most two of the chosen features, and a link that tries them."""
    if not (names := view.several("lever", view.info.features, what="feature")):
        return None
    direction = int(view.choice("aim", _AIMS))
    levers = view.opened.explainer().levers(
        pd.DataFrame([values]), names, direction, _CHANGES, output=view.output
    )
    reading, verb = Reading(levers.measure), "raise" if direction > 0 else "lower"
    now, best = levers.table[["prediction", "best"]].iloc[0]
    new = {feature: levers.new_values(feature).iloc[0] for feature in levers.features}
    new = {f: value for f, value in new.items() if pd.notna(value) and value != values[f.name]}
    if not new or now == best:
        words = f"No change to {listed([f.label for f in levers.features])} would {verb} it."
        return html.P(words, className="sentence")
    steps = listed([f"{f.label} to {value_text(f, value)}" for f, value in new.items()])
    before, after = reading.texts(now, best)
    words = f"Changing {steps} would {verb} the predicted {reading.noun} from {before} to {after}. "
    caveat = "That is the model’s view, and no proof that the change would have this effect. "
    edits = {f"set.{f.name}": as_level(value) for f, value in new.items()}
    link = html.A("Try these changes", href=view.link(edit="on", **edits))
    return html.P([words, caveat, link], className="sentence")

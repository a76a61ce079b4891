"""The fields of a cut-off: its value, and whether a high prediction is good for a person."""

from components.framework.parts import Content
from components.framework.view import View
from components.widgets import controls
from explain_core import Cutoff, Measure
from explain_core.data import typed_number
from explain_core.diagnose import check_cutoff, cutoff_text, usual_cutoff
from explain_core.explain import output_position
from explain_core.text import number

_HIGH = {"bad": "Against the person", "good": "In their favour"}


def measure_of(view: View) -> Measure:
    """What the header's model and class predict."""
    model = view.opened.model
    return Measure.for_model(model, "response", output_position(model, view.output))


def kept_cutoff(view: View) -> Cutoff | None:
    """The cut-off that the model keeps, if it is for the header's class."""
    model = view.opened.model
    if model.cutoff is None:
        return None
    own, chosen = (output_position(model, level) for level in (model.cutoff.output, view.output))
    return model.cutoff if own == chosen else None


def kept_words(view: View) -> str:
    """Which cut-off the model keeps, for whatever class, or that it keeps none."""
    if (kept := view.opened.model.cutoff) is None:
        return "The model keeps no cut-off."
    of_class = "" if kept.output is None else f", for “{kept.output}”"
    return f"The model keeps a cut-off of {cutoff_text(kept, measure_of(view))}{of_class}."


def usual_value(view: View) -> float:
    """The kept cut-off, or else the average prediction, rounded."""
    study = view.opened
    return usual_cutoff(study.rows, output_position(study.model, view.output)).value


def value_field(view: View) -> Content:
    """The cut-off as the pages print it: a chance in percent, or an amount."""
    measure = measure_of(view)
    is_chance = measure.kind == "probability"
    unit = "%" if is_chance else measure.unit
    shown = cutoff_text(usual_value(view), measure) if is_chance else number(usual_value(view), 6)
    return controls.text(view, "cutoff", f"Cut-off ({unit})" if unit else "Cut-off", shown, w=130)


def typed_cutoff(view: View) -> float:
    """What that field holds."""
    if not (text := view.get("cutoff")):
        return usual_value(view)
    measure = measure_of(view)
    if measure.kind != "probability":
        return typed_number(text, unit=measure.unit)
    value = typed_share(text)
    check_cutoff(value, measure)
    return value


def typed_share(text: str) -> float:
    """A percentage, with or without its sign, as a share."""
    return float(f"{typed_number(text, unit='%') / 100:.15g}")


def favour_field(view: View) -> Content:
    """Whether a high prediction leads to something good, such as an offer, or to a refusal."""
    return controls.segmented(view, "high", "A high prediction counts", _HIGH, _usual_high(view))


def is_favourable(view: View) -> bool:
    """What that field holds."""
    return view.choice("high", _HIGH, _usual_high(view)) == "good"


def _usual_high(view: View) -> str:
    kept = kept_cutoff(view)
    return "good" if kept and kept.favourable else "bad"

"""A main effect, a pair or a triple."""

from explain_core.explain.results import Effect
from explain_core.explain.wording import Reading, condition
from explain_core.plots.drawing import Help
from explain_core.plots.feature_chart import FeatureChart
from explain_core.plots.help import CELL_WEIGHTS, HATCHING, MARKS, raw_scale_help, units_help
from explain_core.plots.sentences import contrast


class EffectChart(FeatureChart[Effect], draws=Effect):
    """A purified effect along its features."""

    def sentence(self) -> str:
        at = self.at if len(self.result.axes) == 3 else None
        return effect_sentence(self.result, bool(self.full_range), at)

    def help(self) -> Help:
        return self.help_as_drawn(effect_help(self.result))


def effect_sentence(effect: Effect, full_range: bool = False, at: int | None = None) -> str:
    """Where an effect raises and lowers most. `at` holds a triple's last feature in one cell."""
    reading, label = Reading(effect.measure, change=True), effect.term.label
    high, low = contrast(effect, full_range, at)
    held = "" if at is None else f" where {condition(effect.axes[-1], at)}"
    if high.value == low.value == 0:
        return f"The model has no effect of {label}{held}."
    if effect.reference_level is not None:
        opening = f"Compared with {effect.reference_level}, {label}"
    elif len(effect.axes) == 1:
        opening = f"On its own, {label}"
    elif effect.includes_main_effects:
        opening = f"With the main effects added, the combination{held}"
    elif len(effect.axes) == 2:
        opening = "Beyond what each does alone, the pair"
    else:
        opening = f"Beyond what they do alone and in pairs, the triple{held}"
    if high.value == low.value:
        return f"{opening} {reading.action(high.value)} throughout."
    # A reference level is itself at zero, which needs no saying.
    first, *second = (point for point in (high, low) if point.value != 0)
    where = first.again if len(effect.axes) == 1 else first.where
    rest = "".join(f", and {reading.action(p.value, again=True)} when {p.again}" for p in second)
    return f"{opening} {reading.action(first.value)} when {where}{rest}."


def effect_help(effect: Effect) -> Help:
    """For a main effect, a pair or a triple."""
    if effect.reference_level is not None:
        reading = (
            f"How each level moves the prediction, compared with {effect.reference_level}. {MARKS}"
        )
    elif len(effect.axes) == 1:
        reading = (
            "What this feature does on its own, leaving out its interactions. Orange raises the "
            f"prediction and blue lowers it, compared with an average row. {MARKS}"
        )
    elif effect.includes_main_effects:
        reading = (
            "The interaction with each feature’s own effect added: what they do together. "
            f"Orange raises the prediction and blue lowers it. {HATCHING}"
        )
    else:
        reading = (
            "What a combination of values adds beyond what its features do separately. Orange "
            f"raises the prediction further and blue lowers it. {HATCHING}"
        )
    return Help(
        reading + units_help(effect.measure),
        "f(x) = μ + Σ fⱼ(xⱼ) + Σ fⱼₖ(xⱼ, xₖ) + … Each effect is purified: its weighted mean along "
        f"every axis is zero, where a cell’s weight is {CELL_WEIGHTS[effect.weighting]} "
        f"(Lengerich et al. 2020).{raw_scale_help(effect.measure)}",
    )

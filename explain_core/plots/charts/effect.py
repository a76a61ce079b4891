"""A main effect, a pair or a triple."""

from explain_core.explain.results import Effect
from explain_core.explain.wording import condition, partners_sentence
from explain_core.plots.drawing import Help
from explain_core.plots.feature_chart import FeatureChart
from explain_core.plots.help import BAND, CELL_WEIGHTS, HATCHING, MARKS, raw_scale_help, units_help
from explain_core.plots.sentences import raises_and_lowers

_IN_UNITS = (
    " In the target’s units, a cell shows how the average prediction changes when every "
    "reference row is given that cell’s effect in place of its own. With many classes, all "
    "classes’ effects count. With many classes, or a link with kinks, many reference rows are "
    "first gathered into groups, which can put the curve up to 3% of its range off."
)


class EffectChart(FeatureChart[Effect], draws=Effect):
    """A purified effect along its features."""

    def sentence(self) -> str:
        effect, contrast = self.result, self.contrast()
        label, alone = effect.term.label, len(self.axes) == 1
        held = "" if self.held is None else f" where {condition(self.axes[-1], self.held)}"
        if not effect.values.any():
            return f"The model has no effect of {label}."
        if contrast.high.value == contrast.low.value == 0:
            return f"At the values that these rows have, {label} has no effect{held}."
        if effect.reference_level is not None:
            opening = f"Compared with {effect.reference_level}, {label}"
        elif alone:
            opening = f"On its own, {label}"
        elif effect.includes_main_effects:
            opening = f"With the main effects added, the combination{held}"
        elif len(self.axes) == 2:
            opening = "Beyond what each does alone, the pair"
        else:
            opening = f"Beyond what they do alone and in pairs, the triple{held}"
        if contrast.high.value == contrast.low.value:
            action = contrast.reading.action(contrast.high.value)
            return f"{opening} {action} at the usual values.{contrast.caveats}"
        partners = partners_sentence(effect.partners, "") if alone else ""
        return f"{opening} {raises_and_lowers(contrast, alone)}.{contrast.caveats}{partners}"

    def help(self) -> Help:
        effect = self.result
        if (level := effect.reference_level) is not None:
            reading = f"How each level moves the prediction, compared with {level}. {MARKS}"
        elif len(effect.axes) == 1:
            reading = (
                "What this feature does on its own, leaving out its interactions. Orange raises "
                f"the prediction and blue lowers it, compared with the average. {MARKS}"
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
        reading += units_help(effect.measure) + (BAND if effect.low is not None else "")
        formula = (
            "f(x) = μ + Σ fⱼ(xⱼ) + Σ fⱼₖ(xⱼ, xₖ) + … Each effect is purified: its weighted mean "
            f"along every axis is zero, where a cell’s weight is {CELL_WEIGHTS[effect.weighting]} "
            f"(Lengerich et al. 2020).{raw_scale_help(effect.measure)}"
        )
        linked = effect.measure.scale == "response"
        return self.help_as_drawn(Help(reading, formula + _IN_UNITS * linked))

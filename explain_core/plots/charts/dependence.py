"""Partial dependence, as a curve or a heatmap."""

from dataclasses import replace

from explain_core.explain.results import PartialDependence
from explain_core.explain.wording import UNREAL, Reading, partners_sentence
from explain_core.plots.drawing import Help
from explain_core.plots.feature_chart import FeatureChart
from explain_core.plots.help import BAND, HATCHING, MARKS
from explain_core.plots.sentences import Contrast
from explain_core.text.words import listed


class DependenceChart(FeatureChart[PartialDependence], draws=PartialDependence):
    """The average prediction along one feature or two."""

    def sentence(self) -> str:
        contrast = self.contrast()
        return f"{self.statement(contrast)}.{self.caveats(contrast)}"

    def statement(self, contrast: Contrast, of_subgroup: bool = False) -> str:
        """Where the average prediction is high and where it is low, without a full stop."""
        high, low, level = contrast.high, contrast.low, Reading(self.result.measure)
        whose = "the subgroup’s" if of_subgroup else "the"
        opening = f"With all else unchanged, {whose} average predicted {level.noun} is"
        if high.value == low.value:
            names = listed([axis.feature.label for axis in self.axes])
            value = level.text(high.value + self.difference * self.result.baseline)
            return f"{opening} {value} at every value of {names} that these rows have"
        if not self.difference:
            first, second = contrast.reading.texts(high.value, low.value)
            return f"{opening} {first} when {high.where}, against {second} when {low.again}"
        plain = replace(contrast.reading, change=False)  # a gap in logs is no multiplier here
        first, second = (
            f"{plain.size(value)} {'above' if value >= 0 else 'below'}"
            for value in (high.value, low.value)
        )
        usual = f"its usual {plain.text(self.result.baseline)}"
        return f"{opening} {first} {usual} when {high.where}, and {second} when {low.again}"

    def caveats(self, contrast: Contrast) -> str:
        """What a reader must know before acting on the statement."""
        return contrast.caveats + partners_sentence(self.result.partners, UNREAL)

    def help(self) -> Help:
        result = self.result
        if len(self.axes) > 1:
            reading = (
                "Every row is given the two values of a cell, with all else as it is, and the "
                "predictions are averaged. Orange is above the average prediction and blue below. "
                + HATCHING
            )
        else:
            reading = (
                "Every row is given the same value of this feature, with all else as it is, and "
                f"the predictions are averaged. That is repeated for each value. {MARKS}"
            )
        reading += BAND if result.low is not None else ""
        if result.curves is not None:
            reading += " Each thin grey line or tick does the same for a single row."
        if result.observed is not None:
            reading += (
                " A diamond is the real outcome of the rows at a value, and its ring is the mean "
                "prediction of those same rows. Judge the fit by these two. The rows differ in "
                "other ways too, so even a good model’s curve need not pass through them."
            )
        formula = (
            "PD(z) = Σᵢ wᵢ g(f(xᵢ with the feature set to z)) / Σᵢ wᵢ, over all the chosen rows, "
            "with none sampled. f is the raw prediction, g maps it to the scale shown, and w is "
            "any weight or exposure (Friedman 2001)."
        )
        return self.help_as_drawn(Help(reading, formula))

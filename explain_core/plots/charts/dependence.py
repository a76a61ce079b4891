"""Partial dependence, as a curve or a heatmap."""

from explain_core.explain.results import PartialDependence
from explain_core.explain.wording import Reading
from explain_core.plots.drawing import Help
from explain_core.plots.feature_chart import FeatureChart
from explain_core.plots.help import HATCHING, MARKS
from explain_core.plots.sentences import contrast
from explain_core.text.words import listed


class DependenceChart(FeatureChart[PartialDependence], draws=PartialDependence):
    """The average prediction along one feature or two."""

    def sentence(self) -> str:
        return dependence_sentence(self.result, self.difference, bool(self.full_range))

    def help(self) -> Help:
        return self.help_as_drawn(dependence_help(self.result))


def dependence_sentence(
    result: PartialDependence,
    difference: bool = False,
    full_range: bool = False,
    whose: str = "the",
) -> str:
    """Where the average prediction is high and where it is low."""
    reading = Reading(result.measure)
    high, low = contrast(result, full_range)
    opening = f"With all else unchanged, {whose} average predicted {reading.noun} is"
    if high.value == low.value:
        names = listed([axis.feature.label for axis in result.axes])
        return f"{opening} {reading.text(high.value)} at every value of {names}."
    if not difference:
        first, second = reading.texts(high.value, low.value)
        return f"{opening} {first} when {high.where}, against {second} when {low.again}."
    first, second = (
        f"{Reading(result.measure, change=True).text(value - result.baseline).lstrip('+−')} "
        + ("above" if value >= result.baseline else "below")
        for value in (high.value, low.value)
    )
    usual = f"its usual {reading.text(result.baseline)}"
    return f"{opening} {first} {usual} when {high.where}, and {second} when {low.again}."


def dependence_help(result: PartialDependence) -> Help:
    """For a curve or a heatmap of partial dependence."""
    if len(result.axes) > 1:
        reading = (
            "Every row is given the two values of a cell, with all else as it is, and the "
            "predictions are averaged. Orange is above the average prediction and blue below. "
            + HATCHING
        )
    else:
        reading = (
            "Every row is given the same value of this feature, with all else as it is, and the "
            f"predictions are averaged. That is repeated for each value. {MARKS}"
        )
    if result.curves is not None:
        reading += " Each thin grey line or tick does the same for a single row."
    if result.observed is not None:
        reading += (
            " Diamonds are the real outcomes of the rows at each value. Those rows also differ in "
            "other ways, so even a good model’s curve need not pass through them."
        )
    return Help(
        reading,
        "PD(z) = (1/n) Σᵢ g(f(xᵢ with the feature set to z)), over all the chosen rows, with none "
        "sampled. f is the raw prediction and g maps it to the scale shown, before averaging "
        "(Friedman 2001).",
    )

"""Accumulated local effects: a curve that never moves a row far from its own value."""

from explain_core.explain.results import AccumulatedEffect
from explain_core.plots.drawing import Help
from explain_core.plots.feature_chart import FeatureChart
from explain_core.plots.help import MARKS, units_help
from explain_core.plots.sentences import RARE_TAIL, partners_sentence, raises_and_lowers


class AccumulatedChart(FeatureChart[AccumulatedEffect], draws=AccumulatedEffect):
    """The jumps of the rows beside each cut, added up and centred."""

    def sentence(self) -> str:
        contrast, label = self.contrast(RARE_TAIL), self.axes[0].feature.label
        if contrast.high.value == contrast.low.value:
            return f"A small step in {label} changes nothing for these rows."
        partners = partners_sentence(
            self.result.partners, " in each step, so this is not how real rows differ overall"
        )
        return (
            f"Added up over small steps that rows could really take, {label} "
            f"{raises_and_lowers(contrast, named=True)}.{contrast.caveats}{partners}"
        )

    def help(self) -> Help:
        return Help(
            "Each row is moved only one step from its own value, and the changes in its prediction "
            "are added up from left to right. So the model is never asked about a row that could "
            "not exist, as it is in partial dependence when features go together. Read the slope: "
            f"zero is the average row. {MARKS}{units_help(self.result.measure)}",
            "At each cut, the mean jump in the prediction of the rows in the two cells beside it, "
            "summed along the feature and centred on the rows’ mean (Apley and Zhu 2020). Missing "
            "and special codes show the mean change if the other rows took that value.",
        )

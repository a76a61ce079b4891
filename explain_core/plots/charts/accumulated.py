"""Accumulated local effects: a curve that never moves a row far from its own value."""

import numpy as np

from explain_core.explain.results import AccumulatedEffect
from explain_core.explain.wording import partners_sentence
from explain_core.plots.drawing import Help
from explain_core.plots.feature_chart import FeatureChart
from explain_core.plots.help import MARKS, units_help
from explain_core.plots.sentences import RARE_TAIL, Contrast, raises_and_lowers


class AccumulatedChart(FeatureChart[AccumulatedEffect], draws=AccumulatedEffect):
    """The jumps of the rows beside each cut, added up and centred."""

    @property
    def varies(self) -> bool:
        """Whether the rows lie in more than one cell. If not, no step leads to another row."""
        return bool(np.count_nonzero(self.result.counts) > 1)

    def contrast(self, tail: float | None = None) -> Contrast:
        return super().contrast(tail or RARE_TAIL)  # small steps stay real, whatever the partners

    def sentence(self) -> str:
        contrast = self.contrast()
        return f"{self.statement(contrast)}.{self.caveats(contrast)}"

    def statement(self, contrast: Contrast, of_subgroup: bool = False) -> str:
        """Where the steps lead up and where down, without a full stop."""
        label, rows = self.axes[0].feature.label, "the subgroup’s rows" if of_subgroup else "rows"
        whom = rows if of_subgroup else "these rows"
        if not self.varies:
            return f"{label} hardly varies in {whom}, so there are no small steps to add up"
        if contrast.high.value == contrast.low.value:
            return f"A small step in {label} changes nothing for {whom}"
        return (
            f"Added up over small steps that {rows} could really take, {label} "
            f"{raises_and_lowers(contrast, named=True)}"
        )

    def caveats(self, contrast: Contrast) -> str:
        """What a reader must know before acting on the statement."""
        if not self.varies:
            return ""
        consequence = " in each step, so this is not how real rows differ overall"
        return contrast.caveats + partners_sentence(self.result.partners, consequence)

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

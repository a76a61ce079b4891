"""Found subgroups: where a feature acts most differently, and whose predictions stand out."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import pandas as pd

from explain_core.explain.axis import Axis
from explain_core.explain.results import Segments, Standouts
from explain_core.explain.wording import Reading, cell_label, partners_sentence, point_text
from explain_core.plots.curves import Curve
from explain_core.plots.drawing import Chart, Help
from explain_core.plots.feature_chart import FeatureChart
from explain_core.plots.scales import padded, rule
from explain_core.plots.sentences import RARE_TAIL
from explain_core.plots.style import SERIES, Spec, literal, notice
from explain_core.plots.waterfall import Line, change_bars, plain_axis, with_labels
from explain_core.text.words import counted

# What "most differently" is judged by, where that is not the target's own units.
_JUDGED = {"log": "In proportion, ", "log-odds": "On the odds, ", "score": "On the model’s score, "}


class FeatureChange(NamedTuple):
    """One change of a feature, and what it does inside a subgroup and outside it, as text."""

    start: str
    end: str
    moves: list[str]  # inside, then outside
    ratios: list[str]  # the same two, under a link that multiplies. Otherwise blanks.


@dataclass(frozen=True, kw_only=True)
class SegmentsChart(FeatureChart[Segments], draws=Segments):
    """One found subgroup's curve, over that of all other rows."""

    segment: int = 0  # its place among those found

    @property
    def axes(self) -> tuple[Axis, ...]:
        return (self.result.axis,)

    def curves(self) -> list[Curve]:
        found, at = self.result, self.segment
        reading, own = Reading(found.measure), found.cell_counts[at]
        return [
            Curve(
                found.axis,
                found.inside[at],
                own,
                reading,
                np.nan,
                found.labels[at],
                all_counts=found.all_counts,
            ),
            Curve(
                found.axis,
                found.outside[at],
                found.all_counts - own,
                reading,
                np.nan,
                "All other rows",
                SERIES[1],
            ),
        ]

    def step(self) -> FeatureChange:
        """Between the two values, usual on both sides, at which the curves part the most.

        A subgroup on a close partner shares few values with the other rows. Beyond those, one
        curve describes rows that do not exist.
        """
        inside, outside = self.curves()
        cells = np.intersect1d(inside.well_filled(), outside.well_filled())
        shared = np.flatnonzero((inside.counts > 0) & (outside.counts > 0))
        usual = inside.usual(RARE_TAIL) & outside.usual(RARE_TAIL)
        tiers = cells[usual[cells]], shared[usual[shared]], shared, np.flatnonzero(inside.counts)
        for narrower in (*tiers, np.arange(len(inside.axis))):
            if len(narrower) > 1 and np.ptp((inside.values - outside.values)[narrower]) > 0:
                break
        gaps = (inside.values - outside.values)[narrower]
        start, end = sorted(narrower[[gaps.argmin(), gaps.argmax()]].tolist())
        moves = [float(curve.values[end] - curve.values[start]) for curve in (inside, outside)]
        change = Reading(self.result.measure, True, max(map(abs, moves)) / 100)
        ratio, ratios = Reading(self.result.raw_measure, True), ["", ""]
        # Subgroups are ranked by these ratios. Like moves from unlike levels would hide why.
        levels = np.array([curve.values[[start, end]] for curve in (inside, outside)])
        if ratio.multiplies and not ratio.measure.shift:
            with np.errstate(divide="ignore", invalid="ignore"):
                logs = np.log(levels if ratio.measure.kind == "log" else levels / (1 - levels))
            if np.isfinite(logs).all():
                ratios = list(map(ratio.text, np.diff(logs).ravel()))
        ends = point_text(inside.axis, start), point_text(inside.axis, end)
        return FeatureChange(*ends, change.texts(*moves), ratios)

    def figure(self) -> Spec:
        return super().figure() if self.result.subgroups else notice("No subgroup was found.")

    def sentence(self) -> str:
        found, label = self.result, self.result.feature.label
        if not found.subgroups:
            return f"No subgroup was found in which {label} acts clearly differently."
        step, judged = self.step(), _JUDGED.get(found.raw_measure.kind, "")
        inside, outside = (
            move + f" ({ratio})" * bool(ratio)
            for move, ratio in zip(step.moves, step.ratios, strict=True)
        )
        return (
            f"{judged}{label} acts {'differently' if self.segment else 'most differently'} where "
            f"{found.labels[self.segment]} ({counted(found.counts[self.segment])}). Going from "
            f"{step.start} to {step.end} changes the predicted {Reading(found.measure).noun} by "
            f"{inside} there, and by {outside} for the other rows."
            + partners_sentence(found.partners, "")
        )

    def help(self) -> Help:
        return Help(
            "The feature’s partial dependence in a subgroup is set against that of all other rows. "
            "Where their shapes differ, the feature matters more, less, or the other way round for "
            "these rows. The step that is quoted is the one at which they part most.",
            "Subgroups on the other features are ranked by how far the feature’s raw curve moves "
            "for a typical row when the subgroup and the rest each get their own. A model without "
            "interactions has none.",
        )

    def table(self) -> pd.DataFrame:
        if not self.result.subgroups:
            return self.result.table
        labels = [cell_label(self.axes[0], cell) for cell in range(len(self.axes[0]))]
        return pd.concat(
            pd.DataFrame({"series": each.name, "label": labels, "count": each.counts}).assign(
                average=each.reading.as_read(each.values), unit=each.reading.unit
            )
            for each in self.curves()
        )


class StandoutsChart(Chart[Standouts], draws=Standouts):
    """Subgroups as bars from the average prediction to their own."""

    def figure(self) -> Spec:
        found, level = self.result, Reading(self.result.measure)
        if not found.subgroups:
            return notice("No subgroup stands out.")
        lines = [
            Line(label, level.text(average), note=counted(count))
            for label, average, count in zip(
                found.labels, found.averages, found.counts, strict=True
            )
        ]
        tips = [f"{literal(line.name, 140)}<br><b>{literal(line.figure)}</b>" for line in lines]
        bars = change_bars((found.averages - found.baseline).tolist(), tips, 0)
        scale = plain_axis(level, padded(found.baseline, found.averages))
        figure = with_labels([bars | {"base": found.baseline}], scale, lines, self.narrow)
        figure["layout"]["shapes"] = [rule(found.baseline, "x", dotted=True)]
        return figure

    def sentence(self) -> str:
        found = self.result
        if not found.subgroups:
            return "No subgroup’s average prediction stands out from the rest."
        reading = Reading(found.measure, step=np.abs(found.averages - found.baseline).max() / 100)
        own, average = reading.texts(found.averages[0], found.baseline)
        return (
            f"Where {found.labels[0]}, the predicted {reading.noun} averages {own}, against "
            f"{average} for all {counted(found.row_count)}."
        )

    def help(self) -> Help:
        return Help(
            "Subgroups whose average prediction lies far above or below everyone’s. Their rows "
            "differ in other ways too, so the conditions describe them and need not be the cause.",
            "The weighted mean prediction of subgroups with one or two conditions on the features.",
        )

    def table(self) -> pd.DataFrame:
        found, level = self.result, Reading(self.result.measure)
        return pd.DataFrame({"label": found.labels, "count": found.counts}).assign(
            average=level.as_read(found.averages),
            overall=level.as_read(found.baseline),
            unit=level.unit,
        )


def segment_steps(segments: Segments) -> list[FeatureChange]:
    """For each found subgroup, the step that shows how it differs."""
    places = range(len(segments.subgroups))
    return [SegmentsChart(result=segments, segment=at).step() for at in places]

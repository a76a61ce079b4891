"""Actual against predicted: by a column, by the prediction, in weak segments, and in intervals."""

from typing import TypeVar

import numpy as np
import pandas as pd

from explain_core.diagnose.fit import DoubleLift, Fit, FitBy, Lift, Lorenz
from explain_core.diagnose.intervals import Coverage
from explain_core.diagnose.outcomes import LEAST_ROWS
from explain_core.diagnose.segments import WeakSegments
from explain_core.diagnose.verdicts import level_sentence, miss_text, total_noun, way_of
from explain_core.explain.measure import Measure
from explain_core.explain.wording import Reading, titled
from explain_core.plots.accuracy.chart import diagonal
from explain_core.plots.checks.marks import (
    HEIGHT,
    Series,
    along,
    as_drawn,
    on_lines,
    outcome_axis,
    share_axis,
    span_of,
)
from explain_core.plots.drawing import Chart, Help
from explain_core.plots.style import ACCENT, SERIES, Spec, chart, literal, notice, tint
from explain_core.text.numbers import number, percent
from explain_core.text.words import counted

ACTUAL = "#d6336c"
_LEVELS = 40
_BANDS = "Bands, low to high predictions"
_INTERVAL = (
    "The line through a diamond is its 95% interval: Wilson’s for a share, and for an amount the "
    "standard error of the mean miss. Means are weighted."
)

AnyFit = TypeVar("AnyFit", bound=Fit)


def _of_exposure(measure: Measure) -> str:
    """What follows a share that is one of the exposure, and not of the rows."""
    return f" of {measure.per}" if measure.per else ""


class FitChart(Chart[AnyFit]):
    """What the charts of actual against predicted share."""

    def series(self) -> list[Series]:
        """The predictions, and then the actual."""
        observed = self.result.observed
        return [
            Series("Predicted", observed.predicted, ACCENT, joined=True),
            Series("Actual", observed.actual, ACTUAL, observed.interval),
        ]

    def counts(self) -> np.ndarray:
        """The rows in each group."""
        return self.result.observed.counts

    def table(self) -> pd.DataFrame:
        read = "actual", "predicted", "low", "high", "first", "second"
        return as_drawn(self.result.table, Reading(self.result.measure), *read)

    def tips(self) -> list[str]:
        """Each group's tooltip."""
        reading, series = Reading(self.result.measure), self.series()
        return [
            "<br>".join(
                [
                    f"<b>{literal(label, 90)}</b>, {counted(count)}",
                    *(
                        literal(f"{one.name}: {reading.detail(one.values[at])}")
                        for one in series
                        if np.isfinite(one.values[at])
                    ),
                ]
            )
            for at, (label, count) in enumerate(zip(self.result.labels, self.counts(), strict=True))
        ]

    def along(self, title: str, ordered: int | None = None, volume: bool = True) -> Spec:
        """The groups from left to right."""
        series, counts = self.series(), self.counts()
        axis = outcome_axis(Reading(self.result.measure), span_of(series, counts))
        options = {"ordered": ordered, "volume": volume, "narrow": self.narrow}
        return along(self.result.labels, series, counts, self.tips(), axis, title, **options)  # type: ignore[arg-type]

    def on_lines(self, shown: np.ndarray, links: bool = False) -> Spec:
        """These groups on a line each, with their rows in the label."""
        series, counts = [one[shown] for one in self.series()], self.counts()[shown]
        tips = [tip for at, tip in enumerate(self.tips()) if at in shown]
        more: Spec = {"customdata": [[str(at)] for at in shown]} if links else {}
        traces = [one.trace("x", counts, tips) | {"showlegend": True} | more for one in series]
        reading, span = Reading(self.result.measure), span_of(series, counts)
        labels = [f"{self.result.labels[at]} ({counted(self.counts()[at])})" for at in shown]
        axis = outcome_axis(reading, span, 3 if self.narrow else 6)
        return on_lines(labels, traces, axis, narrow=self.narrow)

    def worst(self, noun: str, where: str) -> str:
        """The group that misses most clearly, or that none does. `where` leads up to its label."""
        result, off = self.result, self.result.off
        judged = int((result.observed.counts >= LEAST_ROWS).sum())
        if result.overall.is_one_class or result.row_count < LEAST_ROWS:
            return level_sentence(result.overall, result.measure, "these rows")
        if not judged:
            return f"No {noun} has the {LEAST_ROWS} rows that it takes to judge the fit."
        if not len(off):
            large = f" with at least {LEAST_ROWS} rows" * (judged < len(result.labels))
            return f"Actual and predicted agree in every {noun}{large}, as far as can be told."
        worst = result.observed[off[0]]
        others = f" It also misses in {counted(len(off) - 1, f'other {noun}')}." * (len(off) > 1)
        return (
            f"The model most clearly {way_of(worst)} {where} {result.labels[off[0]]}: "
            f"{miss_text(worst, result.measure)}, in {counted(worst.counts[0])}.{others}"
        )


class FitByChart(FitChart[FitBy], draws=FitBy):
    """Ranges along a line, or the commonest levels on a line each."""

    def figure(self) -> Spec:
        if self.result.ordered:
            return self.along(titled(self.result.bins.feature), self.result.ordered)
        return self.on_lines(self._shown())

    def sentence(self) -> str:
        result = self.result
        words = self.worst("group", f"where {result.bins.feature.label} is")
        hidden = 0 if result.ordered else len(result.labels) - len(self._shown())
        return words + f" Only the download has {counted(hidden, 'smaller group')}." * bool(hidden)

    def help(self) -> Help:
        return Help(
            "For each group of rows, what the model predicts on average, and what really happened. "
            "Where the prediction lies well off the line through the diamond, the model misses. "
            "Grey bars, or the numbers in brackets, count the rows.",
            f"{_INTERVAL} The sentence names only groups that miss by more than luck would in so "
            "many (5%, Bonferroni).",
        )

    def _shown(self) -> np.ndarray:
        order = dict.fromkeys([*self.result.off, *np.argsort(-self.counts(), kind="stable")])
        return np.sort(list(order)[: self.top or _LEVELS])


class LiftChart(FitChart[Lift], draws=Lift):
    """Bands of the prediction, lowest first."""

    def figure(self) -> Spec:
        return self.along(_BANDS, volume=False)

    def sentence(self) -> str:
        result, observed = self.result, self.result.observed
        if len(result.labels) < 2:
            return "The model gives all these rows the same prediction, so it does not rank them."
        words = self.worst("band", "in band")
        if result.gini is None or observed.counts[[0, -1]].min() < LEAST_ROWS:
            return words
        low, high = Reading(result.measure).texts(*observed.actual[[0, -1]])
        shares = observed.masses[[0, -1]] / observed.masses.sum()
        return (
            f"Actual {result.measure.subject} is {high} in the {percent(shares[1])}"
            f"{_of_exposure(result.measure)} with the highest predictions, and {low} in the "
            f"{percent(shares[0])} with the lowest. {words}"
        )

    def help(self) -> Help:
        return Help(
            "Rows are sorted by their prediction and cut into equal bands. The more steeply the "
            "diamonds rise, the better the model ranks. The closer they lie to the line, the more "
            "its numbers can be taken at face value.",
            f"Bands are weighted quantiles of the prediction, and ties stay together. {_INTERVAL}",
        )


class DoubleLiftChart(FitChart[DoubleLift], draws=DoubleLift):
    """Two models and the actual, in bands of the models' ratio."""

    def series(self) -> list[Series]:
        result, (first, actual) = self.result, super().series()
        return [
            Series(result.names[0], first.values, SERIES[0], joined=True),
            Series(result.names[1], result.second.predicted, SERIES[1], joined=True),
            actual,
        ]

    def figure(self) -> Spec:
        return self.along("Bands, first model lower to higher", volume=False)

    def sentence(self) -> str:
        result = self.result
        if len(result.labels) < 2:
            return "The two models rank and space these rows alike, so no band sets them apart."
        if result.overall.is_one_class or result.row_count < LEAST_ROWS:
            return level_sentence(result.overall, result.measure, "these rows")
        change = Reading(result.measure, change=True)
        first, second = (change.size(miss) for miss in result.misses)
        words = (
            f"Across the bands, {result.names[0]} is on average {first} from the actual, and "
            f"{result.names[1]} {second}."
        )
        if result.better is None:
            return f"{words} That difference could be luck."
        return f"{words} Where they disagree, {result.better} is nearer the truth."

    def help(self) -> Help:
        return Help(
            "On the left are the rows where the first model is furthest below the second, and on "
            "the right those where it is furthest above. The better model is the one whose line "
            "follows the diamonds.",
            "Bands are weighted quantiles of the ratio of the two predictions. The verdict tests "
            "whether the actual lies nearer one line than the other, at 5%.",
        )


class WeakSegmentsChart(FitChart[WeakSegments], draws=WeakSegments):
    """A line for each segment. Its marks carry its position as `customdata`."""

    def figure(self) -> Spec:
        if not self.result.subgroups:
            return notice("No weak segment was confirmed.")
        return self.on_lines(np.arange(len(self.result.subgroups)), links=True)

    def sentence(self) -> str:
        result = self.result
        if not result.subgroups:
            return (
                f"In {counted(result.row_count)}, no segment of one or two conditions clearly "
                "misses by more than the other rows do."
            )
        worst, others = result.observed[0], len(result.subgroups) - 1
        more = f" {counted(others, 'more segment')} {'was' if others == 1 else 'were'} confirmed."
        return (
            f"The model {way_of(worst)} where {result.labels[0]}: "
            f"{miss_text(worst, result.measure)}, in "
            f"{counted(worst.counts[0])}.{more * bool(others)}"
        )

    def help(self) -> Help:
        return Help(
            "The subgroups in which the model is most clearly too high or too low. Each was found "
            "on half of the rows and then confirmed on the other half, so it is unlikely to be "
            "luck.",
            "Every range and set of levels of each feature and pair of features is scored by its "
            "summed miss over its standard error, against zero and against the other rows. Up to "
            "eight are tested on the other half, at 5% in all. The figures are of both halves.",
        )


class LorenzChart(Chart[Lorenz], draws=Lorenz):
    """The curve, with the diagonal of guessing."""

    def figure(self) -> Spec:
        result, span = self.result, (-0.02, 1.02)
        curve = {
            "type": "scatter",
            "mode": "lines",
            "x": result.shares.tolist(),
            "y": result.outcome_shares.tolist(),
            "line": {"color": ACCENT, "width": 2},
            "fill": "toself",
            "fillcolor": tint(ACCENT, 0.1),
            "hoveron": "points",
            "hovertemplate": "The lowest %{x:.0%} hold <b>%{y:.0%}</b><extra></extra>",
        }
        return chart(
            [curve],
            HEIGHT,
            xaxis=share_axis(
                f"Share of {result.measure.per or 'rows'}, lowest predictions first", span
            ),
            yaxis=share_axis(f"Share of {total_noun(result.measure)}", span),
            shapes=[diagonal(0, 1)],
        )

    def sentence(self) -> str:
        result = self.result
        top = 1 - np.interp(0.8, result.shares, result.outcome_shares)
        return (
            f"The 20%{_of_exposure(result.measure)} with the highest predictions hold "
            f"{percent(top)} of {total_noun(result.measure)}. The Gini is "
            f"{number(round(result.gini, 2))}, where 0 is guessing and 1 the perfect order."
        )

    def help(self) -> Help:
        return Help(
            "Go through the rows from the lowest prediction to the highest, and add up what really "
            "happened. The further the curve sags below the dotted line, the better the model "
            "gathers the outcomes among its highest predictions.",
            "The Lorenz curve by weight. Gini is its area from the diagonal, as a share of that of "
            "the perfect order. For classes it equals 2 × AUC − 1.",
        )


class CoverageChart(Chart[Coverage], draws=Coverage):
    """Each band's mean interval, with the share that it held written above it."""

    def figure(self) -> Spec:
        result, reading = self.result, Reading(self.result.measure)
        ends = result.lows, result.highs
        series = Series("Predicted", result.predicted, ACCENT, ends, joined=True)
        tips = [
            literal(f"{reading.text(low)} to {reading.text(high)}, around {reading.text(middle)}")
            + f"<br><b>{percent(share)}</b> of {counted(count)} fell within"
            for count, middle, low, high, share in result.table.itertuples(index=False)
        ]
        low, high = span_of([series], result.counts)
        axis = outcome_axis(reading, (low, high + (high - low) / 12))
        labels = [str(band + 1) for band in range(len(tips))]
        title = _BANDS
        figure = along(labels, [series], result.counts, tips, axis, title, volume=False)
        figure["data"][-1]["error_y"] |= {"thickness": 14, "color": tint(ACCENT, 0.25)}
        shares = {"x": list(range(len(tips))), "y": result.highs.tolist(), "hoverinfo": "skip"}
        words = {"text": [percent(share) for share in result.covered], "textposition": "top center"}
        figure["data"].append(
            {"type": "scatter", "mode": "text", "showlegend": False} | shares | words
        )
        return figure

    def sentence(self) -> str:
        result, reading = self.result, Reading(self.result.measure)
        low, high = reading.texts(result.lows[-1], result.highs[-1])
        per = f" per unit of {result.measure.per}" * bool(result.measure.per)
        ties = " Where many outcomes are equal, such as zero, intervals hold more than they aim at."
        return (
            f"Intervals that aim at {100 * result.level:g}% held {percent(result.overall)} of "
            f"{counted(result.counts.sum(), 'outcome')}. In the highest band they run on average "
            f"from {low} to {high}{per}, and held {percent(result.covered[-1])}."
        ) + ties * result.is_generous

    def help(self) -> Help:
        return Help(
            "A single row’s outcome can lie far from its prediction. Each bar shows how far, for "
            "rows with predictions of that size, and the percentage says how many outcomes really "
            "fell within their own interval.",
            "Each end is a quantile of the outcome, fitted as a broken line in the prediction on "
            "rows that training never saw. The shares come from five folds of those rows.",
        )

    def table(self) -> pd.DataFrame:
        return as_drawn(self.result.table, Reading(self.result.measure))

"""What a cut-off does: what it catches and earns, how it treats groups, and what would help."""

import numpy as np
import pandas as pd

from explain_core.diagnose.cutoffs import Cutoffs
from explain_core.diagnose.fairness import FOUR_FIFTHS, Fairness, RatioCurves
from explain_core.diagnose.outcomes import LEAST_ROWS
from explain_core.diagnose.verdicts import cutoff_text, fairness_sentence, total_noun
from explain_core.errors import InputError
from explain_core.explain.levers import Levers
from explain_core.explain.wording import Reading
from explain_core.plots.accuracy.chart import diagonal
from explain_core.plots.checks.marks import (
    HEIGHT,
    Series,
    as_drawn,
    on_lines,
    outcome_axis,
    share_axis,
)
from explain_core.plots.drawing import Chart, Help
from explain_core.plots.scales import padded, rule
from explain_core.plots.style import (
    ACCENT,
    NEUTRAL,
    RAISES,
    SERIES,
    Spec,
    chart,
    gaps_as_none,
    literal,
)
from explain_core.text.numbers import number, percent
from explain_core.text.words import counted

_POINTS, _DOTS = 200, 1_000
_EVIDENCE = "It is evidence, and no legal verdict."


class FairnessChart(Chart[Fairness], draws=Fairness):
    """Each group's share of favourable decisions, against four fifths of the highest."""

    def figure(self) -> Spec:
        result, rates = self.result, self.result.favoured
        series = Series("Favourable", rates.values, ACCENT, (rates.lows, rates.highs))
        tips = [
            f"<b>{literal(label, 60)}</b>, {counted(count)}<br>{percent(rate)} favourable"
            for label, count, rate in zip(result.labels, rates.counts, rates.values, strict=True)
        ]
        limit = FOUR_FIFTHS * rates.values[result.reference]
        span = padded(limit, rates.lows[result.enough], rates.highs[result.enough], margin=0.15)
        words = {"text": "four fifths", "x": limit, "y": 1, "yref": "paper", "yanchor": "bottom"}
        figure = on_lines(
            [f"{a} ({counted(b)})" for a, b in zip(result.labels, rates.counts, strict=True)],
            [series.trace("x", rates.counts, tips)],
            share_axis("Share with a favourable prediction", (max(span[0], 0), min(span[1], 1.01))),
            narrow=self.narrow,
            shapes=[rule(limit, "x", dotted=True)],
            annotations=[words | {"showarrow": False, "font": {"size": 12, "color": NEUTRAL}}],
        )
        figure["layout"]["margin"] = figure["layout"]["margin"] | {"t": 24}
        return figure

    def sentence(self) -> str:
        return fairness_sentence(self.result)

    def help(self) -> Help:
        return Help(
            "The share of each group that the cut-off favours, with how far luck could move it. "
            "The dotted line is four fifths of the highest share, a common threshold for taking a "
            f"closer look. Groups can differ for reasons that are justified. {_EVIDENCE}",
            "Weighted shares with Wilson’s 95% intervals. The ratio is to the most favoured group "
            "of at least 30 rows, and its interval is Donner and Zou’s.",
        )


class RatioCurvesChart(Chart[RatioCurves], draws=RatioCurves):
    """The groups whose ratio falls lowest, across cut-offs."""

    def figure(self) -> Spec:
        result, reading = self.result, Reading(self.result.measure)
        lowest = np.nan_to_num(result.ratios, nan=1).min(axis=1)
        shown = np.sort(np.argsort(lowest, kind="stable")[: len(SERIES)])
        traces = [
            {
                "type": "scatter",
                "mode": "lines",
                "x": result.cutoffs.tolist(),
                "y": gaps_as_none(result.ratios[at]),
                "name": literal(result.labels[at], 20),
                "showlegend": True,
                "line": {"color": colour, "width": 2},
                "hovertext": [
                    literal(f"{result.labels[at]}: {ratio:.2f} at {reading.text(cutoff)}")
                    for cutoff, ratio in zip(result.cutoffs, result.ratios[at], strict=True)
                ],
                "hoverinfo": "text",
            }
            for at, colour in zip(shown, SERIES, strict=False)
        ]
        side = outcome_axis(reading, padded(result.cutoffs, margin=0.03), 4 if self.narrow else 6)
        span = [max(min(lowest.min(), FOUR_FIFTHS) - 0.08, 0), 1.03]
        return chart(
            traces,
            HEIGHT,
            xaxis=side | {"title": {"text": "Cut-off"}},
            yaxis={
                "title": {"text": "Ratio to the most favoured"},
                "range": span,
                "fixedrange": True,
            },
            shapes=[rule(FOUR_FIFTHS, dotted=True), rule(result.cutoff, "x")],
        )

    def sentence(self) -> str:
        result, reading = self.result, Reading(self.result.measure)
        told = np.isfinite(result.ratios).sum(axis=0) > 1
        if told.sum() < 2:
            return "The groups have too few rows to compare at other cut-offs."
        ratios, cutoffs = np.nan_to_num(result.ratios[:, told], nan=1), result.cutoffs[told]
        lowest, (first, last) = ratios.min(axis=0), reading.texts(cutoffs[0], cutoffs[-1])
        opening = f"At cut-offs from {first} to {last}"
        if lowest.min() >= FOUR_FIFTHS:
            return f"{opening}, no group’s ratio falls below four fifths."
        step = int(lowest.argmin())
        group = int(ratios[:, step].argmin())
        is_unclear = bool(result.highs[:, told][group, step] >= FOUR_FIFTHS)
        luck = " It may lie below four fifths only by luck." * is_unclear
        how_often = "always" if lowest.max() < FOUR_FIFTHS else "at times"
        return (
            f"{opening}, the lowest ratio is {how_often} below four fifths. It falls furthest for "
            f"“{result.labels[group]}”: to {lowest[step]:.2f}, "
            f"at {reading.text(cutoffs[step])}.{luck}"
        )

    def help(self) -> Help:
        return Help(
            "How each group’s ratio would change with the cut-off. The upright line is the present "
            "cut-off, and the dotted one is four fifths. Where few rows are favoured, the lines "
            f"jump about by luck. {_EVIDENCE}",
            "The weighted share of favourable decisions over the highest group’s, at every 5th "
            "percentile of the predictions. Of many groups, the six that fall lowest are drawn.",
        )


class CutoffsChart(Chart[Cutoffs], draws=Cutoffs):
    """Against the share selected: the profit, or else what is caught, or else the cut-off."""

    def figure(self) -> Spec:
        result, drawn, chosen = self.result, self._drawn(), self.result.chosen
        if result.gain is not None:
            values = result.profits
            axis = {"title": {"text": "Profit"}, "range": list(padded(values)), "fixedrange": True}
            axis["tickformat"], guide = ",~r", [rule(0.0)]
        elif self._has_catch:
            values = result.caught_shares
            axis = share_axis("Share caught", padded(values, margin=0.03))
            guide = [diagonal(0, 1)]
        else:
            values, guide = result.values, []
            axis = outcome_axis(Reading(result.measure), padded(values))
            axis["title"] = {"text": "Cut-off"}

        def marks(lines: np.ndarray) -> Spec:
            tips = ["<br>".join(map(literal, self._sentences(at))) for at in lines]
            points = {"x": result.shares[lines].tolist(), "y": gaps_as_none(values[lines])}
            return {"type": "scatter", "hovertext": tips, "hoverinfo": "text"} | points

        traces = [marks(drawn) | {"mode": "lines", "line": {"color": ACCENT, "width": 2}}]
        if chosen is not None:
            dot = {"mode": "markers", "marker": {"color": RAISES, "size": 12}, "cliponaxis": False}
            traces.append(marks(np.array([chosen])) | dot)
        side = share_axis(f"Share of {result.measure.per or 'rows'} selected", (-0.02, 1.02))
        return chart(traces, HEIGHT, xaxis=side, yaxis=axis, shapes=guide)

    def sentence(self) -> str:
        result = self.result
        chosen = result.line_of(result.for_share(0.1)) if result.chosen is None else result.chosen
        words = " ".join(self._sentences(chosen))
        if result.gain is None or self._has_few_rows:
            return words
        best = result.line_of(result.best)
        if result.profits[best] <= result.profits[chosen]:
            return f"{words} No cut-off earns more on these rows."
        return (
            f"{words} The most is {number(result.profits[best])}, at "
            f"{cutoff_text(result.best, result.measure)}."
        )

    def help(self) -> Help:
        return Help(
            "Work down the rows from the highest prediction. The curve shows what that has caught, "
            "or earned, by the time so many are selected, and the dot is the cut-off. It rests on "
            "what happened to these rows, and cannot tell what acting on them would change.",
            "A row is selected at or above the cut-off. Profit = gain × caught − cost × selected, "
            "where both are weighted sums.",
        )

    def table(self) -> pd.DataFrame:
        return as_drawn(
            self.result.table.iloc[self._drawn()], Reading(self.result.measure), "cutoff"
        )

    @property
    def _has_catch(self) -> bool:
        return bool(self.result.caught[0] > 0)

    @property
    def _has_few_rows(self) -> bool:
        return bool(self.result.counts[0] < LEAST_ROWS)

    def _drawn(self) -> np.ndarray:
        result = self.result
        lines = np.searchsorted(-result.shares, -np.linspace(0, 1, _POINTS + 1))
        return np.unique([*lines, *([] if result.chosen is None else [result.chosen])])

    def _sentences(self, at: int) -> list[str]:
        result = self.result
        share, per = percent(result.shares[at]), result.measure.per
        basis = f" of {per}" if per else " by weight" * bool(result.selected[0] != result.counts[0])
        selects = (
            f"A cut-off of {cutoff_text(result.values[at], result.measure)} selects "
            f"{counted(result.counts[at])} of {result.counts[0]:,}"
        )
        if self._has_few_rows:
            return [f"{selects}.", "So few rows cannot show what a cut-off catches or earns."]
        sentences = [f"{selects} ({share}{basis})."]
        if self._has_catch and result.counts[at]:
            rate = Reading(result.measure).text(result.caught[at] / result.selected[at])
            is_share = result.measure.kind == "probability"
            held = f"{percent(result.caught_shares[at])} of {total_noun(result.measure)}"
            mean = f"per unit of {per}" if per else "on average"
            among = f"and {rate} of them are such cases" if is_share else f"at {rate} {mean}"
            sentences.append(f"They hold {held}, {among}.")
        if result.gain is not None:
            sentences.append(f"The profit is {number(result.profits[at])}.")
        return sentences


class LeversChart(Chart[Levers], draws=Levers):
    """Rows by their prediction now and after their best changes."""

    def figure(self) -> Spec:
        reading, rows = Reading(self.result.measure), self._rows()
        rows = rows.sample(min(len(rows), _DOTS), random_state=0)
        dots = {"x": rows["prediction"].tolist(), "y": rows["best"].tolist(), "hoverinfo": "skip"}
        look = {"mode": "markers", "marker": {"color": ACCENT, "size": 5, "opacity": 0.5}}
        span = padded(rows.to_numpy())
        axis = outcome_axis(reading, span)
        return chart(
            [{"type": "scatter"} | dots | look],
            HEIGHT,
            xaxis=axis | {"title": {"text": "Prediction now"}},
            yaxis=axis | {"title": {"text": "After the best changes"}},
            shapes=[diagonal(*span)],
        )

    def sentence(self) -> str:
        result, rows = self.result, self._rows()
        gains = (rows["best"] - rows["prediction"]).abs()
        verb, noun = "raise" if result.direction > 0 else "lower", Reading(result.measure).noun
        if not gains.any():
            return f"No change to these features would {verb} the predicted {noun}."
        size = Reading(result.measure, change=True).size(gains[gains > 0].mean())
        return (
            f"For {(gains > 0).sum():,} of {counted(len(rows))}, the best changes would {verb} the "
            f"predicted {noun}, by {size} on average. That is the model’s view, and no proof of "
            "cause."
        )

    def help(self) -> Help:
        return Help(
            "Each dot is a row. The further it lies from the dotted line, the more its best "
            "changes would move its prediction.",
            f"The best of all combinations of the levers’ cells. Up to {_DOTS:,} rows are drawn.",
        )

    def _rows(self) -> pd.DataFrame:
        if not isinstance(self.result.table, pd.DataFrame):
            raise InputError("Best changes on a cluster cannot be drawn. Compute their .table.")
        return self.result.table[["prediction", "best"]]

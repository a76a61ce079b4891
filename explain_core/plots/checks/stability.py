"""Later rows against earlier ones: over time, by PSI, by what moved, and under small errors."""

import numpy as np
import pandas as pd

from explain_core.diagnose.performance import OverTime, ScoresOverTime
from explain_core.diagnose.robustness import Robustness
from explain_core.diagnose.shifts import Shift
from explain_core.diagnose.stability import LARGE_PSI, SOME_PSI, Drift, Stability
from explain_core.diagnose.verdicts import (
    cutoff_text,
    drift_sentence,
    psi_text,
    psi_words,
    shift_sentence,
)
from explain_core.explain.wording import Reading, titled
from explain_core.models.metrics import METRICS
from explain_core.plots.checks.fit import FitChart
from explain_core.plots.checks.marks import (
    HEIGHT,
    Series,
    along,
    as_drawn,
    bars,
    groups_axis,
    on_lines,
    room_for_texts,
    share_axis,
)
from explain_core.plots.drawing import Chart, Help
from explain_core.plots.scales import padded, rule, value_axis
from explain_core.plots.style import (
    ACCENT,
    NEUTRAL,
    RAISES,
    Spec,
    chart,
    direction_colour,
    literal,
    notice,
    tint,
    wrapped,
)
from explain_core.plots.waterfall import move_texts
from explain_core.text.numbers import number, percent, short_percent, with_unit
from explain_core.text.words import capitalised, counted

_BARS = 10
_MOST_BINS = 13


class OverTimeChart(FitChart[OverTime], draws=OverTime):
    """The mean prediction and the actual, by period."""

    def series(self) -> list[Series]:
        actual = super().series()[1:] if self.result.row_count else []
        return [Series("Predicted", self.result.predicted, ACCENT, joined=True), *actual]

    def counts(self) -> np.ndarray:
        return self.result.counts

    def figure(self) -> Spec:
        return self.along(self.result.column)

    def sentence(self) -> str:
        result, reading = self.result, Reading(self.result.measure)
        if result.row_count:
            return self.worst("period", "in")
        low, high = result.predicted.argmin(), result.predicted.argmax()
        least, most = reading.texts(result.predicted[low], result.predicted[high])
        return (
            f"The average predicted {reading.noun} is lowest in {result.labels[low]} ({least}), "
            f"and highest in {result.labels[high]} ({most}). No outcomes are known."
        )

    def help(self) -> Help:
        return Help(
            "For each period, what the model predicts on average, and what really happened. If the "
            "latest periods fall short, their outcomes may simply not have come in yet.",
            "Weighted means by calendar period, with the 95% interval of the actual. Periods that "
            "the model was trained on fit better than new ones will.",
        )


class ScoresOverTimeChart(Chart[ScoresOverTime], draws=ScoresOverTime):
    """The headline score by period, with its range."""

    def figure(self) -> Spec:
        result, metric = self.result, METRICS[self.result.metric]
        ends = result.values - result.margins, result.values + result.margins
        tips = [
            f"<b>{literal(label)}</b><br>{metric.name} {metric.text(value)}"
            for label, value in zip(result.labels, result.values, strict=True)
        ]
        span = list(padded(result.values, *ends))
        axis = {"title": {"text": metric.name}, "range": span, "fixedrange": True}
        series = [Series(metric.name, result.values, ACCENT, ends, joined=True)]
        unfaded = np.full(len(tips), np.inf)
        return along(
            result.labels, series, unfaded, tips, axis, "", volume=False, narrow=self.narrow
        )

    def sentence(self) -> str:
        result, metric = self.result, METRICS[self.result.metric]
        ends = [int(np.nanargmin(result.values)), int(np.nanargmax(result.values))]
        low, high = (f"{metric.text(result.values[at])} in {result.labels[at]}" for at in ends)
        if ends[0] == ends[1]:
            return f"Only one period has outcomes enough: {metric.noun} is {low}."
        words, later = f"{metric.name} runs from {low} to {high}.", ""
        if result.trained:
            last, later = result.labels[result.trained - 1], "later "
            words += f" The model was trained on rows up to {last}, which flatters those periods."
        luck = {
            True: f" The {later}periods differ by more than luck explains.",
            False: f" Luck alone could explain how the {later}periods differ.",
            None: "",
        }
        return words + luck[result.vary]

    def help(self) -> Help:
        metric = METRICS[self.result.metric]
        return Help(
            f"{metric.name} within each period. {metric.meaning}. The upright lines show how far "
            "it strays by luck. A period with too few outcomes has no mark.",
            "The weighted metric, with its 95% range by the delta method. The sentence rests on "
            "Cochran’s Q. Periods that the model was trained on score better than new ones will.",
        )


class ShiftChart(Chart[Shift], draws=Shift):
    """Each feature's part in a difference. Its bar carries its name as `customdata`."""

    def figure(self) -> Spec:
        result, top, change = self.result, self.top or _BARS, Reading(self.result.measure, True)
        shown, rest = result.features[:top], result.parts[top:]
        labels, parts = [feature.label for feature in shown], result.parts[:top]
        colours = [direction_colour(part) for part in parts]
        if len(rest):
            labels.append(counted(len(rest), "other feature"))
            parts, colours = np.append(parts, rest.sum()), [*colours, tint(NEUTRAL, 0.5)]
        trace = bars(parts, move_texts(change, parts.tolist()), colours, labels)
        trace["customdata"] = [[feature.name] for feature in shown]
        # Left of a falling bar, its text would run into the labels.
        texts = {
            "type": "scatter",
            "mode": "text",
            "x": np.maximum(parts, 0).tolist(),
            "y": trace["y"],
            "text": [f" {text}" for text in trace.pop("text")],
            "textposition": "middle right",
            "textfont": trace["textfont"],
            "cliponaxis": False,
            "hoverinfo": "skip",
        }
        axis = value_axis(change, room_for_texts(parts, self.narrow), 3 if self.narrow else 5)
        axis["title"] = {"text": wrapped(change.title, 32)}  # beside the labels, in half a page
        return on_lines(labels, [trace, texts], axis, narrow=self.narrow, shapes=[rule(0.0, "x")])

    def sentence(self) -> str:
        return shift_sentence(self.result)

    def help(self) -> Help:
        return Help(
            "The two sets of rows get different predictions because their features differ. Each "
            "bar is one feature’s part in that, and all the bars add up to the whole difference. "
            "They describe the model, and prove no cause.",
            "The difference between the two sets’ weighted mean contributions, on the response "
            "scale.",
        )

    def table(self) -> pd.DataFrame:
        return as_drawn(self.result.table, Reading(self.result.measure, change=True), "shift")


class StabilityChart(Chart[Stability], draws=Stability):
    """The features by PSI. A bar carries its feature's name as `customdata`."""

    def figure(self) -> Spec:
        if not (drifts := self.result.by_psi[: self.top or _BARS]):
            return notice("The model uses nothing but the time.")
        values = np.array([drift.psi for drift in drifts])
        colours = [
            RAISES if drift.exceeds(LARGE_PSI) else ACCENT if drift.exceeds(SOME_PSI) else NEUTRAL
            for drift in drifts
        ]
        tips = [f"{one.feature.label} {psi_words(one)}" for one in drifts]
        trace = bars(values, [f"{value:.3f}" for value in values], colours, tips)
        trace["customdata"] = [[drift.feature.name] for drift in drifts]
        span = room_for_texts(np.append(values, SOME_PSI), self.narrow)
        axis = {
            "title": {"text": "Change in spread (PSI)"},
            "range": list(span),
            "fixedrange": True,
        }
        rules = [
            rule(limit, "x", dotted=True) for limit in (SOME_PSI, LARGE_PSI) if limit < span[1]
        ]
        labels = [drift.feature.label for drift in drifts]
        return on_lines(labels, [trace], axis, narrow=self.narrow, shapes=rules)

    def sentence(self) -> str:
        return drift_sentence(self.result)

    def help(self) -> Help:
        return Help(
            "How differently each feature’s values are spread in the two sets of rows. Under 0.1 "
            "counts as little change, and over 0.25 as a large one. A grey bar is small, or could "
            "be luck. A feature can change a lot without moving the prediction.",
            "PSI = Σ (after − before) ln(after ÷ before), over the shares in the earlier rows’ "
            "deciles or levels. Gaps, special codes and new levels stand apart, and an empty bin "
            "counts as 0.01%.",
        )

    def table(self) -> pd.DataFrame:
        return as_drawn(self.result.table, Reading(self.result.measure, change=True), "shift")


class DriftChart(Chart[Drift], draws=Drift):
    """One column's shares, before and after, side by side."""

    def figure(self) -> Spec:
        result, table = self.result, self.result.table
        most = _MOST_BINS // 2 if self.narrow and result.feature.categorical else _MOST_BINS
        table = table.loc[(table["after"] - table["before"]).abs().nlargest(most).index]
        table = table.sort_index()
        places = list(range(len(table)))
        traces = [
            {
                "type": "bar",
                "x": places,
                "y": table[column].tolist(),
                "name": literal(capitalised(name), 40),
                "marker": {"color": colour},
                "showlegend": True,
                "hovertext": [
                    f"{literal(label, 60)}<br><b>{percent(share)}</b> of {literal(name)}"
                    for label, share in zip(table["label"], table[column], strict=True)
                ],
                "hoverinfo": "text",
            }
            for column, name, colour in zip(
                ("before", "after"), result.names, (tint(NEUTRAL, 0.6), ACCENT), strict=True
            )
        ]
        title = Reading(result.measure).title if result.measure else titled(result.feature)
        side = groups_axis(table["label"].tolist(), title, self.narrow)
        top = 1.08 * table[["before", "after"]].to_numpy().max()
        return chart(
            traces, HEIGHT + 30, xaxis=side, yaxis=share_axis("Share", (0, top)), barmode="group"
        )

    def sentence(self) -> str:
        result = self.result
        name = (
            "The spread of predictions"
            if result.measure
            else f"The spread of {result.feature.label}"
        )
        words = f"{name} {psi_words(result)} ({psi_text(result)})."
        if result.could_be_luck:
            return words
        at = int(np.abs(result.after - result.before).argmax())
        return (
            f"{words} The group “{result.labels[at]}” holds {percent(result.after[at])} of "
            f"{result.names[1]}, and {percent(result.before[at])} of {result.names[0]}."
        )

    def help(self) -> Help:
        return Help(
            "The share of each set of rows in each range or level. Ranges are cut so that the "
            "earlier rows fill them about equally. Of many levels, those that changed most are "
            "drawn.",
            "Weighted shares in the earlier rows’ deciles or levels, from which the PSI is summed.",
        )


class RobustnessChart(Chart[Robustness], draws=Robustness):
    """The share of decisions that flip or, without a cut-off, the mean change."""

    def figure(self) -> Spec:
        result, top = self.result, self.top or _BARS
        if not result.features:
            return notice("No number can be moved by a small step.")
        labels = [f"{one.label} ± {self._step(at)}" for at, one in enumerate(result.features[:top])]
        change = Reading(result.measure, change=True)
        if result.cutoff is None:
            values = result.changes[:top]
            texts = [change.size(value) for value in values]
            axis = value_axis(change, room_for_texts(values, self.narrow), 4)
        else:
            values = result.crossings[:top]
            texts = [short_percent(value) for value in values]
            axis = share_axis("Rows that cross the cut-off", room_for_texts(values, self.narrow))
        return on_lines(labels, [bars(values, texts, ACCENT, labels)], axis, narrow=self.narrow)

    def sentence(self) -> str:
        result = self.result
        if not result.features:
            return "No number varies finely enough in these rows to be moved by a small step."
        if not result.changes.any():
            return "No prediction changes when one number is off by a small step."
        size = Reading(result.measure, change=True).size(result.changes[0])
        words = (
            f"Small errors matter most in {result.features[0].label}. If it is off by "
            f"{self._step(0)}, predictions move by {size} on average"
        )
        if result.cutoff is None:
            return f"{words}."
        cutoff = cutoff_text(result.cutoff, result.measure)
        return f"{words}, and {percent(result.crossings[0])} of rows cross the cut-off of {cutoff}."

    def help(self) -> Help:
        return Help(
            "Numbers are never recorded exactly. Each bar shows what happens when one number is a "
            "little too high or too low, and all else stays as it is. Counts and codes, for which "
            "even a step of one is large, are left out.",
            f"Each step is about {100 * self.result.share:g}% of the range from the 10th to the "
            "90th percentile. The figures are weighted means over all rows and both directions.",
        )

    def table(self) -> pd.DataFrame:
        return as_drawn(self.result.table, Reading(self.result.measure, change=True), "change")

    def _step(self, at: int) -> str:
        return with_unit(number(self.result.steps[at]), self.result.features[at].unit)

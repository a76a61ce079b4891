"""Accuracy against the number of effects, and a curve that is being edited."""

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from explain_core.explain.axis import Axis
from explain_core.explain.results import Effect
from explain_core.models.metrics import METRICS, Metric
from explain_core.plots.charts.effect import EffectChart
from explain_core.plots.charts.overlay import stacked
from explain_core.plots.curves import Curve
from explain_core.plots.drawing import Chart, Help
from explain_core.plots.feature_chart import FeatureChart
from explain_core.plots.scales import padded, rule
from explain_core.plots.style import ACCENT, NEUTRAL, SERIES, Spec, chart, gaps_as_none, literal
from explain_core.refine import EditedEffect, SimplificationPath, level_choices
from explain_core.text import counted, percent


@dataclass(frozen=True, kw_only=True)
class PathChart(Chart[SimplificationPath], draws=SimplificationPath):
    """The estimated score at each size, with the suggestion and the chosen size marked."""

    effects: int | None = None  # the chosen size; by default, the suggested one

    def figure(self) -> Spec:
        path, table = self.result, self.result.table
        sizes, scores = table["effects"].tolist(), table["score"].to_numpy()
        chosen = self.effects or path.suggested
        tips = [
            f"{counted(size, 'effect')}: <b>{Metric.text(score)}</b><br>"
            f"adds {literal(path.labels[size - 1], 60)}"
            for size, score in zip(sizes, scores, strict=True)
        ]
        line = {
            "type": "scatter",
            "mode": "lines+markers",
            "x": sizes,
            "y": gaps_as_none(scores),
            "line": {"color": ACCENT, "width": 2},
            "marker": {"size": 5},
            "hovertext": tips,
            "hoverinfo": "text",
        }
        mark = {
            "type": "scatter",
            "mode": "markers",
            "x": [chosen],
            "y": [path.scores[chosen - 1]],
            "marker": {"size": 14, "color": SERIES[1]},
            "name": f"Chosen: {chosen}",
            "showlegend": self.effects is not None,
            "hoverinfo": "skip",
        }
        suggestion = {"name": f"Suggested: {path.suggested}", "showlegend": True}
        return chart(
            [line, mark],
            height=340,
            hovermode="x",
            showlegend=True,
            xaxis={"title": {"text": "Effects"}, "showgrid": False, "fixedrange": True}
            | ({"dtick": 1} if len(sizes) <= 12 else {}),
            yaxis={
                "title": {"text": f"Estimated {path.score_name}"},
                "range": list(padded(scores)),
                "fixedrange": True,
            },
            shapes=[rule(path.suggested, "x", dotted=True) | suggestion],
        )

    def sentence(self) -> str:
        path = self.result
        chosen, scores = self.effects or path.suggested, np.array(path.scores, float)
        way = 1 if path.metric is None or METRICS[path.metric].higher_is_better else -1
        best = path.fewest + int(
            np.nan_to_num(way * scores, nan=-np.inf)[path.fewest - 1 :].argmax()
        )
        own, most = (Metric.text(scores[size - 1]) for size in (chosen, best))
        words = f"With {counted(chosen, 'effect')}, the estimated {path.score_name} is {own}"
        if own != most:
            words += f", against {most} at best, with {best}"
        words += f". The suggestion is {path.suggested}, after which each effect adds little."
        beyond = " It goes by the fit of every prediction, which this score tells only in part."
        return words + beyond * (path.suggested > best and own != most)

    def help(self) -> Help:
        return Help(
            "An effect is one feature’s curve, or one pair’s table. They are taken in order of "
            "what they add. Each score is estimated on training rows that were set aside in turn, "
            "so it can differ from the test score of the model that you then make.",
            "Five folds each fit the main effects and their best pairs. The effects’ held-out "
            "values are selected forward by weighted least squares on the working response, a pair "
            "with its main effects. A fold is scored as the others select. The suggestion "
            "maximises the summed χ² gains less a price for each effect.",
        )


class EditChart(FeatureChart[EditedEffect], draws=EditedEffect):
    """An effect on which a stretch can be dragged over, or levels clicked, and its edited form."""

    @property
    def axes(self) -> tuple[Axis, ...]:
        return self._alone.result.axes

    @property
    def _alone(self) -> EffectChart:
        """The chart of the latest form alone."""
        return self._chart_of(self.result.after or self.result.before)

    def _chart_of(self, effect: Effect) -> EffectChart:
        return EffectChart(result=effect, full_range=self.full_range, narrow=self.narrow)

    def curves(self) -> list[Curve]:
        before = Curve.of(self.result.before)
        if self.result.after is None:
            return [before]
        after = replace(Curve.of(self.result.after), name="After")
        both = [after, replace(before, name="Before", colour=NEUTRAL, band=None)]
        # Levels stand in the first curve's order, and must not move from under the pointer.
        return both[::-1] if before.axis.feature.categorical else both

    def figure(self) -> Spec:
        if len(self.axes) > 1:
            return self._chart_of(self.result.before).figure()
        (axis,), chosen = self.axes, self.result.chosen
        if axis.histogram is None:
            return self._with_levels(super().figure())
        runs = [] if chosen is None else np.split(chosen, np.flatnonzero(np.diff(chosen) > 1) + 1)
        marks = tuple((int(run[0]), int(run[-1])) for run in runs if len(run))
        figure = FeatureChart.figure(replace(self, marks=marks, marks_name="Edited"))
        figure["layout"] |= {
            "dragmode": "select",
            "selectdirection": "h",
            "meta": {"wholeNumbers": axis.histogram.whole_numbers},
        }
        return figure

    def _with_levels(self, figure: Spec) -> Spec:
        """Give each mark its level's name, which a click then reports."""
        names = list(level_choices(self.axes[0].feature))
        tips = (curve.tooltips(np.arange(len(names))) for curve in self.curves())
        levels = {tip: name for own in tips for tip, name in zip(own, names, strict=True)}
        for trace in figure["data"]:
            trace["customdata"] = [levels.get(tip) for tip in trace.get("hovertext", ())]
        return figure

    def sentence(self) -> str:
        result = self.result
        if result.change is None:
            return self._alone.sentence()
        label, rows = result.before.term.label, result.before.row_count
        if result.change.action == "remove":
            if len(self.axes) > 1:
                return f"This is what {label} adds now. After the edit, each acts only on its own."
            return f"After this edit, {label} makes no difference to any prediction."
        return (
            f"This edit touches {counted(result.touched, 'training row')} "
            f"({percent(result.touched / rows)}). All predictions then move together, so "
            "that their average stays the same."
        )

    def table(self) -> pd.DataFrame:
        forms = {"before": self.result.before, "after": self.result.after}
        tables = {name: EffectChart(result=one).table() for name, one in forms.items() if one}
        return stacked(tables, "series")

    def help(self) -> Help:
        own = self._alone.help()
        return Help(
            "Drag across the chart to choose a stretch, or click levels. Grey is the curve before "
            f"the edit. {own.reading}",
            "An edit acts on every effect that holds the feature, so it holds for every row. The "
            f"intercept then restores the mean prediction of the training rows. {own.formula}",
        )

"""What is drawn along one feature, whichever result it comes from."""

from dataclasses import dataclass

import numpy as np

from explain_core.explain.axis import Axis
from explain_core.explain.results import Effect, PartialDependence
from explain_core.explain.wording import Reading, condition
from explain_core.plots.axis_layout import AxisLayout, enough_rows, few_rows
from explain_core.plots.style import ACCENT, Spec, literal
from explain_core.text.words import counted


@dataclass(frozen=True, eq=False)
class Curve:
    """A value for each cell of one feature. Above `baseline` it raises, and below it lowers."""

    axis: Axis
    values: np.ndarray
    counts: np.ndarray
    reading: Reading
    baseline: float = 0.0
    name: str = ""
    colour: str = ACCENT
    observed: np.ndarray | None = None
    single_rows: np.ndarray | None = None
    all_counts: np.ndarray | None = None  # for a slice of a table: the rows of all its slices

    @classmethod
    def of(cls, result: PartialDependence | Effect, difference: bool = False) -> "Curve":
        """A main effect, or a partial dependence as it is or as a difference from the average."""
        axis = result.axes[0]
        if isinstance(result, Effect):
            return cls(axis, result.values, result.counts, Reading(result.measure, change=True))
        shift = result.baseline if difference else 0.0
        return cls(
            axis,
            result.average - shift,
            result.counts,
            Reading(result.measure, change=difference),
            baseline=result.baseline - shift,
            observed=None if result.observed is None else result.observed - shift,
            single_rows=None if result.curves is None else result.curves - shift,
        )

    @property
    def histogram(self) -> np.ndarray:
        """The row counts to draw beside the curve."""
        return self.counts if self.all_counts is None else self.all_counts

    def well_filled(self, full_range: bool = False) -> np.ndarray:
        """The drawn cells that a sentence may quote: not thin, or failing that, not empty."""
        track = AxisLayout.of(self.axis, self.counts, full_range)
        enough = self.counts[track.cells] >= enough_rows(self.counts)
        cells = track.cells[enough & ~track.thin(self.counts)]
        if self.counts[-1] >= few_rows(self.counts.sum()):
            cells = np.append(cells, len(self.axis) - 1)
        if len(cells) <= 1:
            cells = np.flatnonzero(self.counts)
        # A subgroup may sit in a single cell, and still has a curve over all the others.
        return cells if len(cells) > 1 else np.union1d(cells, track.cells)

    def tooltips(self, cells: np.ndarray) -> list[str]:
        """For each cell: where it is, its value, and how many rows it rests on."""
        tips = []
        for cell in cells.tolist():
            where, rows = literal(condition(self.axis, cell), 90), counted(self.counts[cell])
            value = f"<b>{literal(self.reading.detail(self.values[cell]))}</b>"
            tip = f"{where}<br>{value}<br>{rows}"
            if self.name:  # several tooltips show at once, so each must be short
                tip = f"{literal(self.name, 40)}: {value}<br>{where} · {rows}"
            if self.observed is not None and self.counts[cell]:
                tip += f", observed {literal(self.reading.detail(self.observed[cell]))}"
            tips.append(tip)
        return tips

    def legend_entry(self) -> Spec:
        """The keys that list a trace of this curve in the legend, if the curve has a name."""
        return {"name": literal(self.name, 44), "showlegend": bool(self.name)}

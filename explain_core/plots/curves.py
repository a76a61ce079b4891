"""What is drawn along one feature, whichever result it comes from."""

from dataclasses import dataclass

import numpy as np

from explain_core.explain.axis import Axis, few_rows
from explain_core.explain.results import AccumulatedEffect, Effect, PartialDependence
from explain_core.explain.wording import Reading, condition
from explain_core.plots.axis_layout import AxisLayout, cells_apart, enough_rows, usual_cells
from explain_core.plots.style import ACCENT, NEUTRAL, Spec, literal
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
    band: np.ndarray | None = None  # (low, high) × cells
    outcomes: np.ndarray | None = None  # (observed, mean prediction of the same rows) × cells
    single_rows: np.ndarray | None = None  # rows × cells
    all_counts: np.ndarray | None = None  # for a slice of a table: the rows of all its slices

    @classmethod
    def of(
        cls, result: PartialDependence | Effect | AccumulatedEffect, difference: bool = False
    ) -> "Curve":
        """An effect, or a partial dependence as it is or as a difference from the average."""
        axis, change = result.axes[0], Reading(result.measure, change=True)
        if isinstance(result, AccumulatedEffect):
            return cls(axis, result.values, result.counts, change)
        shift = result.baseline if difference and isinstance(result, PartialDependence) else 0.0

        def shifted(*rows: np.ndarray | None) -> np.ndarray | None:
            return None if rows[0] is None else np.vstack(rows) - shift  # type: ignore[arg-type]

        band = shifted(result.low, result.high)
        if isinstance(result, Effect):
            return cls(axis, result.values, result.counts, change, band=band)
        return cls(
            axis,
            result.average - shift,
            result.counts,
            Reading(result.measure, change=difference),
            baseline=result.baseline - shift,
            band=band,
            outcomes=shifted(result.observed, result.fitted),
            single_rows=shifted(result.curves),
        )

    @property
    def axes(self) -> tuple[Axis]:
        """Its one axis, as a surface gives its several."""
        return (self.axis,)

    @property
    def histogram(self) -> np.ndarray:
        """The row counts to draw beside the curve."""
        return self.counts if self.all_counts is None else self.all_counts

    def thin(self, full_range: bool = False) -> np.ndarray:
        """Which cells rest on few rows."""
        layout = AxisLayout.of(self.axis, self.counts, full_range)
        thin = self.counts < few_rows(self.counts.sum())
        thin[layout.cells] = layout.thin(self.counts)
        return thin

    def well_filled(self, full_range: bool = False) -> np.ndarray:
        """The drawn cells that are not thin, or failing that, not empty."""
        along = AxisLayout.of(self.axis, self.counts, full_range).cells
        cells = np.append(along, cells_apart(self.axis))
        filled = ~self.thin(full_range) & (self.counts >= enough_rows(self.counts))
        if len(cells := cells[filled[cells]]) <= 1:
            cells = np.flatnonzero(self.counts)
        # A subgroup may sit in a single cell, and still has a curve over all the others.
        return cells if len(cells) > 1 else np.union1d(cells, along)

    def usual(self, tail: float) -> np.ndarray:
        """Which cells are not among the rarest `tail` of the rows at either end."""
        return usual_cells(self.axis, self.counts, tail)

    def tooltips(self, cells: np.ndarray) -> list[str]:
        """For each cell: where it is, its value, and how many rows it rests on."""
        tips, reading = [], self.reading
        for cell in cells.tolist():
            where, rows = literal(condition(self.axis, cell), 90), counted(self.counts[cell])
            value = f"<b>{literal(reading.detail(self.values[cell]))}</b>"
            if self.band is not None:
                value += literal(", likely {} to {}".format(*reading.texts(*self.band[:, cell])))
            tip = f"{where}<br>{value}<br>{rows}"
            if self.name:  # several tooltips show at once, so each must be short
                tip = f"{literal(self.name, 40)}: {value}<br>{where} · {rows}"
            if self.outcomes is not None and np.isfinite(self.outcomes[:, cell]).all():
                both = map(reading.detail, self.outcomes[:, cell])
                tip += literal(": observed {}, predicted {}".format(*both))
            tips.append(tip)
        return tips

    def error_bars(self, cells: np.ndarray, along: str) -> Spec:
        """The keys that give marks at these cells their band as whiskers, if there is one."""
        if self.band is None:
            return {}
        below, above = np.abs(self.band[:, cells] - self.values[cells]).tolist()
        whiskers = {"array": above, "arrayminus": below, "thickness": 1.5, "width": 3}
        return {f"error_{along}": whiskers | {"color": NEUTRAL}}

    def legend_entry(self) -> Spec:
        """The keys that list a trace of this curve in the legend, if the curve has a name."""
        return {"name": literal(self.name, 60), "showlegend": bool(self.name)}

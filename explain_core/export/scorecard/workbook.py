"""A scorecard as a workbook for people: how to add it up, a worked example, and the tables."""

import math
import re
import textwrap
from collections.abc import Sequence
from pathlib import Path

import numpy as np
import pandas as pd

from explain_core.errors import InputError
from explain_core.explain.case import typical_cell
from explain_core.explain.measure import Measure
from explain_core.explain.wording import Reading, titled
from explain_core.export.scorecard.flat_table import scorecard_table
from explain_core.export.scorecard.labels import band_labels, curves_of, last_step
from explain_core.export.scorecard.tables import Card, Lookup, cards_of
from explain_core.export.spreadsheets import MOST_COLUMNS, MOST_ROWS, Book, Sheet, new_book, style
from explain_core.limits import MAX_LEVELS
from explain_core.models.model import Model
from explain_core.plots import ACCENT, LOWERS, RAISES, model_sentence

_TITLE = style(bold=True, font_size=18)
_SUBTITLE = style(bold=True, font_size=13, font_color=ACCENT)
_QUIET = style(font_color="#5a6370")
_WRAPPED = style(text_wrap=True, valign="top")
_HEADING = _WRAPPED + style(bold=True, bg_color="#eef1fb", bottom=1, bottom_color="#c5cdee")
_RIGHT = style(align="right")
_TOTAL = style(bold=True, top=1)
_LINK = style(font_color=ACCENT, underline=1)
_SHARE = style(num_format="0.0%")
_LINE_HEIGHT, _FIRST_WIDTH, _WIDTH, _PROSE_WIDTH = 15, 40, 19, 105
_KINDS = {1: "Main effects", 2: "Pairs"}
_MOST_FLAT_ENTRIES = 20_000  # beyond this a flat table is for programs, which take the CSV
_FLAT_WIDTHS = {"table": 32, "feature": 20, "band": 28}
_NO_FLAT_TABLE = (
    "This model is too large for a flat table here. Simplify it, or export that table as CSV."
)


def write_workbook(model: Model, draft: Path, points: Sequence[float] | None = None) -> None:
    """Write the workbook to a `drafted` path. `points` is the scale of its flat table, if any."""
    cards = cards_of(model)
    entries = sum(lookup.points.size for card in cards for lookup in card.lookups)
    is_wanted = points is not None or entries <= _MOST_FLAT_ENTRIES
    flat = scorecard_table(model, points) if is_wanted else None
    with new_book(draft) as book:
        _Writer(model, book, cards).write(flat, has_scale=points is not None)


class _Writer:
    def __init__(self, model: Model, book: Book, cards: list[Card]) -> None:
        self.model, self.book, self.cards = model, book, cards
        self.shares = model.reference.shares(model.ensemble.cells)
        self.classes = model.schema.target.classes if model.outputs > 1 else ()
        tables = [lookup.points for card in cards for lookup in card.lookups]
        self.largest = max((float(np.abs(points).max()) for points in tables), default=0) or 1.0
        decimals = "0" * int(np.clip(4 - math.floor(math.log10(self.largest)), 1, 15))
        self.points = style(num_format=f"+#,##0.{decimals};-#,##0.{decimals};0")
        # Where each table starts, by its output and its place on that output's card.
        self.places: dict[tuple[int, int], str] = {}

    def write(self, flat: pd.DataFrame | None, has_scale: bool) -> None:
        guide, about_flat = self._sheet("How to use"), _NO_FLAT_TABLE
        if flat is not None:
            name = "Rating table" if "relativity" in flat else "Flat table"
            name = "Points card" if has_scale else name
            self._flat(name, flat)
            about_flat = (
                f"The sheet {name} is the same model in one list, against a base level for each "
                "feature. It has its own instructions. Do not mix its numbers with those of the "
                "other sheets, which the steps below are for."
            )
        example = self._sheet("Example")
        for output, card in enumerate(self.cards):
            for order, kind in _KINDS.items():
                chosen = [at for at, each in enumerate(card.lookups) if len(each.axes) == order]
                if chosen:
                    self._tables(kind, output, chosen)
        self._guide(guide, about_flat)
        self._example(example)
        if (scaler := self.model.schema.target.scaler).method == "quantile":
            self._curve("Ranks", "Rank", scaler.ranks, self.model.schema.target.label, scaler.knots)
        for name, curve in curves_of(self.model).items():
            self._curve(name, "x", curve.knots, f"{name}(x)", curve.values)

    def _curve(
        self, name: str, given: str, xs: Sequence[float], found: str, ys: Sequence[float]
    ) -> None:
        sheet = self._sheet(name)
        sheet.line(given, found, look=_HEADING + _RIGHT)
        for x, y in zip(xs, ys, strict=True):
            sheet.line(x, y)

    def _flat(self, name: str, table: pd.DataFrame) -> None:
        sheet = self._sheet(name)
        for column, heading in enumerate(table):
            sheet.cells.set_column(column, column, _FLAT_WIDTHS.get(heading.removesuffix("_2"), 11))
        sheet.line(f"{name} for {self.model.schema.target.label}", look=_TITLE)
        for words in table.attrs["notes"]:
            sheet.line(words)
        sheet.row += 1
        sheet.line(*table, look=_HEADING)
        sheet.cells.freeze_panes(sheet.row, 0)
        sheet.cells.autofilter(sheet.row - 1, 0, sheet.row + len(table) - 1, table.shape[1] - 1)
        looks = {"share": _SHARE, "relativity": style(num_format="0.0000")}
        for line in table.to_dict("records"):
            for column, (heading, value) in enumerate(line.items()):
                sheet.put(column, value, looks.get(str(heading), ()))
            sheet.row += 1

    def _sheet(self, name: str) -> Sheet:
        sheet = self.book.sheet(name)
        sheet.cells.hide_gridlines(2)
        sheet.cells.set_landscape()
        sheet.cells.fit_to_pages(1, 0)
        sheet.cells.set_column(0, 0, _FIRST_WIDTH)
        sheet.cells.set_column(1, 2 * MAX_LEVELS, _WIDTH)
        return sheet

    def _guide(self, sheet: Sheet, about_flat: str) -> None:
        model = self.model
        sheet.cells.set_column(0, 0, _PROSE_WIDTH)
        sheet.line(f"Scorecard for {model.schema.target.label}", look=_TITLE)
        _prose(sheet, model_sentence(model, model.reference.rows))
        _prose(sheet, "These tables are the whole model. Added up, they give its own prediction.")
        _prose(sheet, about_flat)
        for change in model.origin.edits:
            _prose(sheet, f"Edited by hand: {change.describe(model.schema)}. {change.reason}")
        sheet.row += 1
        sheet.line("How to score a case", look=_SUBTITLE)
        steps = [
            "Start from the base points below.",
            "In every table, find the case's band and add its points. For a pair, take the row of "
            "one feature and the column of the other.",
            last_step(model),
        ]
        if self.classes:
            steps[0] += " Each class has its own base and its own tables."
        if exposure := model.schema.exposure:
            steps.append(f"Multiply that by the case's {exposure} for its expected amount.")
        for name in curves_of(model):
            steps.append(
                f"For {name}, see the sheet of that name. Go in a straight line between two of its "
                "rows, and stop at the first and the last."
            )
        for number, step in enumerate(steps, 1):
            _prose(sheet, f"{number}. {step}")
        sheet.row += 1
        for output, card in enumerate(self.cards):
            sheet.put(0, f"Base points{self._of_class(output)}", _HEADING)
            sheet.put(1, card.base, _HEADING + self.points)
            sheet.row += 1
        sheet.row += 1
        sheet.line("Reading the tables", look=_SUBTITLE)
        _prose(sheet, "Orange points raise the prediction, and blue ones lower it.")
        _prose(
            sheet,
            "Each table averages zero, with its bands weighted as in training. So a main effect "
            "is what a feature does alone, and a pair is only what two add together.",
        )
        features = model.schema.features
        if any(feature.verbatim for feature in features):
            _prose(sheet, "Levels match only as they are written, with their case and spaces.")
        else:
            _prose(sheet, "Levels match without regard to letter case and to spaces around them.")
        if any(feature.special for feature in features):
            _prose(sheet, "A special code takes its own line, and not the band that it lies in.")
        _prose(
            sheet,
            "Band names are rounded to about seven digits. The main effects also give each band's "
            "upper limit in full, and every cell holds more digits than it shows.",
        )
        used = {axis.feature for c in self.cards for each in c.lookups for axis in each.axes}
        if unused := [f.label for j, f in enumerate(model.schema.features) if j not in used]:
            names = textwrap.shorten(", ".join(unused), 1500, placeholder=" …")
            _prose(sheet, f"The model makes no use of: {names}.")

    def _tables(self, kind: str, output: int, chosen: list[int]) -> None:
        name = kind
        if self.classes:
            words = re.sub(r"[^\w ]+", " ", str(self.classes[output]))
            name = f"{kind} {output + 1} {words}"[:31].rstrip()
        sheet = self._sheet(name)
        sheet.line(kind + self._of_class(output), look=_TITLE)
        measure = Measure.for_model(self.model, "raw", output)
        sheet.line(f"Points are changes in {measure.label}.", look=_QUIET)
        for at in chosen:
            lookup = self.cards[output].lookups[at]
            longer, *shorter = sorted(lookup.points.shape, reverse=True)
            if sheet.row + longer + 4 > MOST_ROWS or sum(shorter) >= MOST_COLUMNS:
                raise InputError("These tables do not fit in a workbook. Export them as SQL.")
            sheet.row += 1
            self.places[output, at] = f"internal:'{name}'!A{sheet.row + 1}"
            sheet.line(lookup.title(self.model), look=_SUBTITLE)
            if len(lookup.axes) == 1:
                self._main_effect(sheet, lookup, Reading(measure, change=True))
            else:
                self._pair(sheet, lookup)

    def _main_effect(self, sheet: Sheet, lookup: Lookup, reading: Reading) -> None:
        (bands,), model = lookup.axes, self.model
        feature = model.schema.features[bands.feature]
        weight = model.schema.exposure or model.schema.weight
        headings = ["Points", "Reads as", f"Share of {weight}" if weight else "Training rows"]
        if not feature.categorical:
            headings += ["Exact upper limit"]
        sheet.put(0, titled(feature), _HEADING)
        for column, heading in enumerate(headings, 1):
            sheet.put(column, heading, _HEADING + _RIGHT)
        sheet.row += 1
        self._shade(sheet, len(bands), 1)
        limits = dict(enumerate(() if feature.categorical else bands.cuts(model)))
        lines = zip(band_labels(model, bands), bands.shares, strict=True)
        for band, (label, share) in enumerate(lines):
            _make_room(sheet, label, _FIRST_WIDTH)
            sheet.put(0, label, _WRAPPED)
            sheet.put(1, lookup.points[band], self.points)
            sheet.put(2, reading.text(lookup.points[band]), _RIGHT + _QUIET)
            sheet.put(3, share, _SHARE)
            sheet.put(4, limits.get(band), _QUIET + style(font_size=9))
            sheet.row += 1

    def _pair(self, sheet: Sheet, lookup: Lookup) -> None:
        (down, across), points = lookup.axes, lookup.points
        if len(across) > len(down):
            down, across, points = across, down, points.T
        features, headings = self.model.schema.features, band_labels(self.model, across)
        sheet.put(1, titled(features[across.feature]), style(bold=True))
        sheet.row += 1
        _make_room(sheet, max(headings, key=len), _WIDTH)
        sheet.put(0, titled(features[down.feature]), _HEADING)
        for column, heading in enumerate(headings, 1):
            sheet.put(column, heading, _HEADING + _RIGHT)
        sheet.row += 1
        self._shade(sheet, *points.shape)
        for label, line in zip(band_labels(self.model, down), points.tolist(), strict=True):
            _make_room(sheet, label, _FIRST_WIDTH)
            sheet.put(0, label, _WRAPPED)
            for column, value in enumerate(line, 1):
                sheet.put(column, value, self.points)
            sheet.row += 1

    def _example(self, sheet: Sheet) -> None:
        model, cells = self.model, self.model.ensemble.cells
        sheet.cells.set_column(1, 1, 60)
        sheet.line("A worked example", look=_TITLE)
        about = "A made-up case, with the middle value or the commonest level of every feature."
        sheet.line(f"{about} Each name leads to its table.", look=_QUIET)
        typical = []
        for position, feature in enumerate(model.schema.features):
            shares = self.shares[cells.slots(position)]
            coded = np.searchsorted(cells.cuts[position], feature.special)
            ordinary = np.setdiff1d(np.arange(len(shares) - 1), coded)
            typical.append(typical_cell(feature, shares, ordinary))
        totals = [self._add_up(sheet, output, typical) for output in range(model.outputs)]
        sheet.row += 1
        for output, (prediction,) in enumerate(model.respond(np.array(totals)[:, None])):
            measure = Measure.for_model(model, "response", output)
            shown = style(num_format="0.00%") if measure.kind == "probability" else ()
            sheet.put(0, "Prediction", _HEADING)
            sheet.put(1, measure.label, _HEADING)
            sheet.put(2, prediction, _HEADING + shown)
            sheet.row += 1

    def _add_up(self, sheet: Sheet, output: int, cells: list[int]) -> float:
        card = self.cards[output]
        sheet.row += 1
        sheet.put(2, "Points", _HEADING + _RIGHT)
        sheet.line(f"Table{self._of_class(output)}", "The case's band", look=_HEADING)
        sheet.put(2, total := card.base, self.points)
        sheet.line("Base points")
        for at, lookup in enumerate(card.lookups):
            bands = tuple(axis.of_cell[cells[axis.feature]] for axis in lookup.axes)
            pairs = zip(lookup.axes, bands, strict=True)
            labels = [band_labels(self.model, axis)[band] for axis, band in pairs]
            sheet.cells.write_url(sheet.row, 0, self.places[output, at])
            sheet.put(0, lookup.title(self.model), _LINK)
            sheet.put(1, "  ×  ".join(labels))
            sheet.put(2, lookup.points[bands], self.points)
            total += lookup.points[bands]
            sheet.row += 1
        sheet.put(2, total, _TOTAL + self.points)
        sheet.line("Total", " ", look=_TOTAL)
        return total

    def _shade(self, sheet: Sheet, rows: int, columns: int) -> None:
        """Colour the points that follow, on one scale for the whole workbook."""
        stops = {"min": (-self.largest, LOWERS), "mid": (0, "#ffffff")}
        stops["max"] = (self.largest, RAISES)
        scale: dict[str, object] = {"type": "3_color_scale"}
        for stop, (value, colour) in stops.items():
            # The colours never reach full strength, so that the digits stay readable.
            scale |= {f"{stop}_type": "num", f"{stop}_value": 1.5 * value, f"{stop}_color": colour}
        sheet.cells.conditional_format(sheet.row, 1, sheet.row + rows - 1, columns, scale)

    def _of_class(self, output: int) -> str:
        return f" for {self.classes[output]}" if self.classes else ""


def _prose(sheet: Sheet, words: str) -> None:
    _make_room(sheet, words, _PROSE_WIDTH)
    sheet.line(words, look=_WRAPPED)


def _make_room(sheet: Sheet, words: str, width: int) -> None:
    """Make the present row tall enough for a text that wraps, up to a spreadsheet's limit."""
    if len(words) > width:
        sheet.cells.set_row(sheet.row, min(_LINE_HEIGHT * len(textwrap.wrap(words, width)), 405))

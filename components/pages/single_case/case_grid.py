"""Choosing a case: by search, by shortcut, or in a grid that the server pages."""

import random
from typing import Any

import numpy as np
import pandas as pd
from dash import Input, Output, html

from components.framework.callbacks import callback
from components.framework.parts import Content, part
from components.framework.view import View, cached
from components.pages.single_case.case_table import (
    LIKELIEST,
    MISS,
    NUMBER_FILTERS,
    PREDICTION,
    ROW,
    TEXT_FILTERS,
    CaseTable,
    field_of,
    holds_numbers,
)
from components.pages.single_case.what_if import ranked_features
from components.widgets import controls
from components.widgets.grid import cell_text, grid, grid_column
from components.widgets.layout import card, row
from explain_core.plots import titled
from explain_core.text import number, number_text

# The row, what it held when it was chosen, and its edits. They change together.
CASE_KEYS = ("row", "of", "set")
_GRID = "case-grid"
_BLOCK = 50
_ROWS_SHOWN, _ROW_HEIGHT = 6, 28
_MOST_COLUMNS = 60
_NAME_ROOM = 12  # letters


def case_link(view: View, number: int | str, **more: str) -> str:
    """The link to another case, which starts without edits."""
    return view.link(**dict.fromkeys(CASE_KEYS) | {"row": number} | more)


@part
def case_picker(view: View) -> Content:
    """The card in which a case is chosen."""
    name = next(iter(CaseTable(view).identifiers), "")
    name = name if len(name) <= _NAME_ROOM else "identifier"
    search = controls.text(
        view,
        "find",
        "Find a case",
        resets=CASE_KEYS,
        placeholder=f"Find by {name} or row" if name else "Find by row number",
        hide_label=True,
        w=230,
    )
    return card(
        None, html.Div([search, _shortcuts(view)], className="row case-tools"), _cases(view)
    )


@cached
def _notable(view: View) -> dict[str, int]:
    table = CaseTable(view)
    places = {"Highest": table.predictions.argmax(), "Lowest": table.predictions.argmin()}
    if table.has_outcomes and not np.isnan(table.misses).all():
        places["Worst miss"] = np.nanargmax(table.misses)
    return {label: table.number(int(place)) for label, place in places.items()}


@part
def _shortcuts(view: View) -> Content:
    view.get("row")  # so that each new case brings another random one
    table = CaseTable(view)
    numbers = _notable(view) | {"Random": table.number(random.randrange(len(table.rows)))}
    links = [
        html.A(label, href=case_link(view, number), className="button")
        for label, number in numbers.items()
    ]
    new = html.A("New case", href=case_link(view, "new", edit="on"), className="button")
    return row(*links, new)


def _columns(table: CaseTable) -> list[dict[str, Any]]:
    """Identifiers, the prediction and the outcome, then features by importance, then the rest."""
    opened = table.view.opened
    target, exposure = opened.model.schema.target, opened.model.schema.exposure
    features = ranked_features(table.view)
    headings = {feature.name: titled(feature) for feature in features}

    def column(field: str, heading: str, numeric: bool, **more: Any) -> dict[str, Any]:
        tests = {"filterOptions": NUMBER_FILTERS if numeric else TEXT_FILTERS}
        if field in (PREDICTION, MISS):  # these are shown rounded, so "equals" would find nothing
            tests = {"filterOptions": tuple(test for test in NUMBER_FILTERS if test != "equals")}
        tests_of = tests | {"maxNumConditions": 1, "inRangeInclusive": True, "buttons": ["reset"]}
        kind = "agNumberColumnFilter" if numeric else "agTextColumnFilter"
        spec = grid_column(field, heading, numeric=numeric, filter=kind, filterParams=tests_of)
        return spec | {"minWidth": spec["minWidth"] + 8} | more

    def users(name: str, heading: str = "") -> dict[str, Any]:
        heading = heading or headings.get(name, name)
        return column(field_of(name), heading, holds_numbers(table.frame[name]))

    unit = " (%)" if target.classes else f" ({target.unit})" if target.unit else ""
    output = table.view.output
    predicted = "Predicted rate" if exposure else "Predicted" if output is None else str(output)
    specs = [
        column(ROW, "Row", True, pinned="left", minWidth=100, width=100, flex=0),
        *(users(name) for name in table.identifiers),
        column(PREDICTION, f"{predicted}{unit}", True),
        *([] if output is None else [column(LIKELIEST, "Likeliest", False)]),
        *([users(exposure)] if exposure else []),
    ]
    if table.has_outcomes:
        specs += [
            users(target.name, "Actual" if target.classes else f"Actual{unit}"),
            column(MISS, f"Miss{unit}", True),
        ]
    names = dict.fromkeys([*(feature.column for feature in features), *table.frame.columns])
    rest = [name for name in names if name not in (*table.identifiers, target.name, exposure)]
    return specs + [users(name) for name in rest[:_MOST_COLUMNS] if name in table.frame.columns]


@part
def _cases(view: View) -> Content:
    table, text = CaseTable(view), view.get("find")
    if text and not len(table.search(text)):
        return None  # the explanation says so
    cases = grid(
        _GRID,
        _columns(table),
        height=_ROW_HEIGHT * _ROWS_SHOWN + 50,
        rowModelType="infinite",
        getRowId=f"params.data.{ROW}",
        rowClassRules={"is-open": "isOpenCase(params)"},
        eventListeners={event: ["openCase(params)"] for event in ("rowClicked", "cellKeyDown")},
        dashGridOptions={
            "rowHeight": _ROW_HEIGHT,
            "cacheBlockSize": _BLOCK,
            "maxBlocksInCache": 20,
            "maxConcurrentDatasourceRequests": 1,
            "blockLoadDebounceMillis": 40,
            "suppressMultiSort": True,
        },
    )
    # A new key makes a new grid, which asks for its rows afresh.
    return html.Div(cases, key=view.link(find=text, weighting=None), className="case-grid")


@callback(Output(_GRID, "getRowsResponse"), Input(_GRID, "getRowsRequest"), role="viewer")
def _send_rows(view: View, request: dict[str, Any] | None) -> dict[str, Any]:
    if request is None:
        return {"rowData": [], "rowCount": 0}
    table = CaseTable(view)
    request = request | {"endRow": min(request["endRow"], request["startRow"] + _BLOCK)}
    places, total = table.page(view.get("find"), request)
    cells = {spec["field"]: _texts(table, spec["field"], places) for spec in _columns(table)}
    records = [
        dict(zip(cells, values, strict=True)) for values in zip(*cells.values(), strict=True)
    ]
    return {"rowData": records, "rowCount": total}


def _texts(table: CaseTable, field: str, places: np.ndarray) -> list[str]:
    values = table.column(field, places)
    if field in (PREDICTION, MISS):
        in_percent = bool(table.view.info.classes)
        return [f"{v:.1f}" if in_percent and np.isfinite(v) else number(v) for v in values]
    if holds_numbers(values) and field not in (ROW, *map(field_of, table.identifiers)):
        among = values.min(), values.max()  # an amount of 1,966 is no year
        return ["" if pd.isna(value) else number_text(value, among=among) for value in values]
    return [cell_text(value) for value in values]

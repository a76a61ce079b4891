"""The controls that overrule what the reader assumed about a file."""

from collections.abc import Iterable, Mapping
from typing import Any

import dash_mantine_components as dmc
from dash import ALL, Input, State, html

from components.framework.callbacks import callback, clicked
from components.framework.view import View
from components.widgets.controls import choices
from components.widgets.layout import row, stack
from explain_core.workspace import DatasetInfo, current_user, start_reading

_HEADER_ROWS = 30
# For each keyword of `read_table`: its label, and its values with theirs.
_OPTIONS: dict[str, tuple[str, dict[Any, str]]] = {
    "header_row": (
        "Column names",
        {0: "None"} | {number: f"Row {number}" for number in range(1, _HEADER_ROWS + 1)},
    ),
    "separator": (
        "Between cells",
        {",": "Comma", ";": "Semicolon", "\t": "Tab", "|": "Bar", " ": "Space"},
    ),
    "decimal": ("Decimal mark", {".": "Point (1.5)", ",": "Comma (1,5)"}),
    "date_order": (
        "Date order",
        {"day_first": "Day first", "month_first": "Month first", "year_first": "Year first"},
    ),
    "percent": ("Percentages", {"number": "25% is 25", "fraction": "25% is 0.25"}),
    "encoding": (
        "Encoding",
        {
            "utf_8": "UTF-8",
            "utf_16": "UTF-16",
            "cp1252": "Western European",
            "cp1250": "Central European",
            "cp1251": "Cyrillic",
            "cp1253": "Greek",
            "cp1254": "Turkish",
            "cp1255": "Hebrew",
            "cp1256": "Arabic",
            "cp1257": "Baltic",
            "gb18030": "Simplified Chinese",
            "big5": "Traditional Chinese",
            "cp932": "Japanese",
            "cp949": "Korean",
        },
    ),
    "totals_row": ("Last row", {False: "Keep it", True: "Totals: leave out"}),
    "quotes": ("Double quotes", {True: "Enclose cells", False: "Are plain text"}),
    "serial_dates": ("Numbers named as dates", {True: "Are Excel dates", False: "Stay numbers"}),
    "keep_na": ("NA and NULL in text", {False: "Mean missing", True: "Are real values"}),
}
_TEXT_FILES_ONLY = ("separator", "encoding", "quotes")
_COLUMN_OPTIONS = {"text_columns": "Keep as text", "number_columns": "Read as numbers"}


def reader_form(upload_id: str, dataset: DatasetInfo | None = None) -> html.Div:
    """The form for a data set that was read, or with None for a file that could not be."""
    form = {"upload": upload_id, "replaces": dataset.id if dataset else ""}
    again = dmc.Button(
        "Read again", id=form, variant="default", disabled=not current_user().may("editor")
    )
    hint = None
    if dataset and len(dataset.sheets) > 1:
        hint = html.Span("Another sheet becomes a data set of its own.", className="quiet")
    return stack(reader_fields(form, dataset), row(again, hint))


def reader_fields(form: dict[str, str], dataset: DatasetInfo | None = None) -> html.Div:
    """The fields alone. Each one's id is `form` with its keyword under "reader"."""
    used, chosen = (dataset.options, dataset.chosen) if dataset else ({}, {})
    fields: list[Any] = []
    shown = list(_OPTIONS)
    if dataset and dataset.sheets:
        shown = [name for name in shown if name not in _TEXT_FILES_ONLY]
        sheets = {"data": list(dataset.sheets), "value": used["sheet"]}
        fields.append(dmc.Select(id=form | {"reader": "sheet"}, label="Sheet", **sheets))
    elif dataset and not used.get("separator"):  # Its columns came with their types.
        shown = ["decimal", "percent"] if chosen.get("number_columns") else []
    fields += [_field(form | {"reader": name}, *_OPTIONS[name], used, chosen) for name in shown]
    fields.append(
        dmc.TextInput(
            id=form | {"reader": "time_zone"},
            label="Zone of times without one",
            placeholder="Such as Europe/Paris",
            value=chosen.get("time_zone", ""),
        )
    )
    if dataset is None:
        sheet = form | {"reader": "sheet"}
        fields.append(
            dmc.TextInput(id=sheet, label="Sheet, in a workbook", placeholder="Automatic")
        )
    else:
        fields += [
            dmc.MultiSelect(
                id=form | {"reader": name},
                label=label,
                placeholder="Add a column",
                data=list(dataset.columns),
                value=list(chosen.get(name, ())),
                searchable=True,
                limit=100,
            )
            for name, label in _COLUMN_OPTIONS.items()
        ]
    return html.Div(fields, className="fields")


def reader_options(fields: Iterable[tuple[dict[str, str], Any]]) -> dict[str, Any]:
    """The keywords of `read_table` that were chosen, from the fields' ids and values."""
    options = {}
    for field, value in fields:
        name = field["reader"]
        if value and (value != "auto" or name == "sheet"):
            known = {str(option): option for option in _OPTIONS.get(name, ("", {}))[1]}
            options[name] = known[value] if known else value
    return options


def _field(
    field_id: dict[str, str],
    label: str,
    values: dict[Any, str],
    used: Mapping[str, Any],
    chosen: Mapping[str, Any],
) -> dmc.Select:
    name = field_id["reader"]
    assumed = None if name in chosen else used.get(name)
    automatic = "Automatic" if assumed is None else f"Auto: {values.get(assumed, assumed)}"
    return dmc.Select(
        id=field_id,
        label=label,
        data=choices({"auto": automatic} | values),
        value=str(chosen.get(name, "auto")),
    )


@callback(
    Input({"upload": ALL, "replaces": ALL}, "n_clicks"),
    State({"upload": ALL, "replaces": ALL, "reader": ALL}, "id"),
    State({"upload": ALL, "replaces": ALL, "reader": ALL}, "value"),
    role="editor",
)
def _read_again(view: View, _clicks: Any, ids: list[dict[str, str]], values: list[Any]) -> None:
    form, fields = clicked(), zip(ids, values, strict=True)
    options = reader_options(pair for pair in fields if pair[0]["upload"] == form["upload"])
    if form["replaces"]:
        earlier = view.workspace.datasets.get(form["replaces"])
        if options.get("sheet") != earlier.options.get("sheet"):
            # What was chosen for one sheet says nothing about another.
            options = {
                key: value for key, value in options.items() if value != earlier.chosen.get(key)
            }
    job = start_reading(view.workspace, form["upload"], options, form["replaces"] or None)
    view.go_to(view.link(job=job.id))

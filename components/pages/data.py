"""Data: drop a file or pick an example, see how it was read, and manage what is stored."""

from typing import Any

import dash_mantine_components as dmc
import pandas as pd
from dash import ALL, Input, html

from components.framework.callbacks import callback, clicked
from components.framework.page import Page
from components.framework.parts import Content, part
from components.framework.view import View
from components.pages.setup.origin import KEYS, chosen_dataset, dataset_link
from components.theme import attributes
from components.widgets.drop_zone import drop_zone, dropped, upload_id
from components.widgets.grid import ROW_HEIGHT, cell_text, grid, grid_column
from components.widgets.jobs import job_status, watch_job
from components.widgets.layout import card, disclosure, table, unseen
from components.widgets.reader_form import reader_form
from components.widgets.states import link_button, note, note_list
from components.widgets.stored import stored_actions, stored_dialog, unreadable
from explain_core.data import EXAMPLES, needs_download
from explain_core.text import counted
from explain_core.workspace import DatasetInfo, current_user, start_example, start_reading

_PREVIEW_ROWS = 50
_PREVIEW_CELLS = 20_000
_ROWS_IN_SIGHT = 8
_LONGEST_CELL = 200


def layout(view: View) -> Content:
    """The page, from what is new down to what is stored."""
    hint = "CSV, Excel, ODS, Parquet, SAS, SPSS or Stata, up to 1 GiB, with one row for each case"
    return [
        drop_zone("data-file", "Drop a file here, or choose one", hint),
        html.Div(id="data-problem"),
        _reading(view),
        _preview(view),
        _stored(view),
        _examples(),
        stored_dialog(),
    ]


@part
def _reading(view: View) -> Content:
    job = watch_job(view)
    if job is None:
        return None
    if job.state == "done":
        view.refresh()
        view.go_to(dataset_link(view, "/data", job.result))
        return None
    if not job.finished:
        return card(None, job_status(job))
    upload = next(iter(job.about), None)
    was_read = any(info.upload_id == upload for info in view.workspace.datasets.list())
    if job.state == "failed" and upload and upload in view.workspace.uploads and not was_read:
        title = f"{view.workspace.uploads.get(upload).name} could not be read"
        form = disclosure("Say how to read it", reader_form(upload))
        return card(title, job_status(job), form)
    return job_status(job)


@part
def _preview(view: View) -> Content:
    dataset = chosen_dataset(view)
    if dataset is None:
        return note("That data set has been deleted.", tone="warning") if view.get("data") else None
    form = None
    if dataset.upload_id:
        form = disclosure("Change how the file is read", reader_form(dataset.upload_id, dataset))
    onward = view.link("/setup", data=dataset.id)
    return card(
        dataset.name,
        _notes(dataset),
        _first_rows(view, dataset),
        form,
        about=f"{counted(dataset.rows)} and {counted(len(dataset.columns), 'column')}",
        actions=link_button("Choose what to predict", onward, picture="arrow-right"),
    )


def _notes(dataset: DatasetInfo) -> Content:
    if not dataset.notes:
        return None
    return note_list("How it was read", dataset.notes)


def _first_rows(view: View, dataset: DatasetInfo) -> Content:
    count = min(_PREVIEW_ROWS, _PREVIEW_CELLS // len(dataset.columns))
    frame = view.workspace.datasets.read(dataset.id, count)
    columns = [
        grid_column(str(position), name, numeric=dtype.kind in "iuf", sortable=False)
        for position, (name, dtype) in enumerate(frame.dtypes.items())
    ]
    rows = [
        {str(position): cell_text(cell)[:_LONGEST_CELL] for position, cell in enumerate(cells)}
        for cells in frame.itertuples(index=False, name=None)
    ]
    types = {
        str(position): _type_in_words(column, dataset.units.get(name, ""))
        for position, (name, column) in enumerate(frame.items())
    }
    for column in columns:
        longest = max(len(cells[column["field"]]) for cells in [types, *rows])
        column["minWidth"] = max(column["minWidth"], min(28 + 8 * longest, 280))
    pinned = {"pinnedTopRowData": [types]}
    height = ROW_HEIGHT * (min(len(rows), _ROWS_IN_SIGHT) + 2) + 22
    return grid(
        f"preview-{dataset.id}",
        columns,
        height,
        rowData=rows,
        dashGridOptions=pinned,
        rowClassRules={"quiet small": "params.node.rowPinned"},
    )


def _type_in_words(column: pd.Series, unit: str) -> str:
    kinds = {"b": "True or false", "M": "Date", "m": "Duration"} | dict.fromkeys("iuf", "Number")
    kind = kinds.get(column.dtype.kind, "Text")
    return f"{kind} ({unit})" if unit else kind


@part
def _stored(view: View) -> Content:
    datasets, damaged = view.workspace.datasets.list(), unreadable(view, "data set")
    if not datasets and not damaged:
        return None
    chosen, models = chosen_dataset(view), view.workspace.models.list()
    rows = [
        [
            [
                html.A(info.name, href=dataset_link(view, "/data", info.id)),
                html.Span("Shown above", className="badge") if info == chosen else None,
            ],
            f"{info.rows:,}",
            f"{len(info.columns):,}",
            str(sum(model.dataset_id == info.id for model in models)),
            f"{info.created.astimezone():%d %b %Y, %H:%M}",
            stored_actions("data set", info.id, info.name),
        ]
        for info in datasets
    ]
    headings = ["Name", "Rows", "Columns", "Models", "Added", unseen("Actions")]
    return card("Stored data sets", table(headings, rows, numbers=(1, 2, 3, 4)), *damaged)


def _examples() -> Content:
    tiles = [
        html.Div(
            [
                html.H3(example.title, id=f"example-{name}"),
                html.P(example.blurb),
                html.P(example.credit, className="quiet small"),
                dmc.Button(
                    "Download and use" if needs_download(name) else "Use this example",
                    id={"example": name},
                    variant="default",
                    disabled=not current_user().may("editor"),
                    **attributes(aria_describedby=f"example-{name}"),
                ),
            ],
            className="example",
        )
        for name, example in EXAMPLES.items()
    ]
    return card("Or try an example", html.Div(tiles, className="examples"))


@callback(dropped("data-file"), role="editor", problems="data-problem")
def _read(view: View, reply: str) -> None:
    view.go_to(view.link(job=start_reading(view.workspace, upload_id(reply)).id))


@callback(Input({"example": ALL}, "n_clicks"), role="editor")
def _fetch_example(view: View, _clicks: Any) -> None:
    view.go_to(view.link(job=start_example(view.workspace, clicked()["example"]).id))


page = Page(
    path="/data",
    title="Data",
    summary="Start with a table of past cases whose outcome you know.",
    icon="database",
    section="Build",
    order=1,
    layout=layout,
    needs="nothing",
    keeps=KEYS,
)

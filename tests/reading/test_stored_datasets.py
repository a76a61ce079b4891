"""Stored data sets remember how they were written, also those of release 0.1."""

import io
from dataclasses import asdict, replace

import numpy as np
import pandas as pd
import pytest
import xlsxwriter

import explain_core as ec
from explain_core.data.reading.notation import Notation, readings_of
from explain_core.workspace.context import JobContext
from explain_core.workspace.tasks.reading import read, table_of
from explain_core.workspace.workspace import Workspace

DAYS = pd.date_range("2022-01-01", periods=800)
LINES = [f"{day:%d/%m/%Y},{at % 9} kg,{day.month + at % 9}\n" for at, day in enumerate(DAYS)]


@pytest.fixture
def context(tmp_path):
    workspace = Workspace(tmp_path / "workspace")
    yield JobContext(workspace, "", lambda **progress: None)
    workspace.close()


def upload(context, content, name="sales.csv"):
    return context.workspace.uploads.receive(io.BytesIO(content), name).id


def two_sheets():
    content = io.BytesIO()
    with xlsxwriter.Workbook(content) as book:
        shares, other = book.add_worksheet("Shares"), book.add_worksheet("Other")
        shares.write("A1", "share")
        shares.write_column("A2", [0.25, 0.5, 0.07], book.add_format({"num_format": "0%"}))
        other.write_column("A1", ["x", 1])
    return content.getvalue()


def test_a_stored_table_keeps_its_readings_and_its_cells(context):
    dataset = read(context, upload(context, ("day,load,y\n" + "".join(LINES)).encode()), {}, None)
    readings = readings_of(context.workspace.frame(dataset))
    assert (readings["day"].notation.date_order, readings["load"].notation.unit) == (
        "day_first",
        "kg",
    )
    assert table_of(context, dataset).written(["load"])["load"][1] == "1 kg"


@pytest.mark.parametrize("has_file", [True, False])
def test_an_older_model_learns_its_notations_from_its_data_set(context, tmp_path, has_file):
    workspace, content = context.workspace, ("day,load,y\n" + "".join(LINES)).encode()
    datasets = workspace.datasets
    upload_id = upload(context, content)
    table = ec.read_table(workspace.uploads.path(upload_id))
    frame = table.frame
    frame.attrs.clear()
    about = {"units": table.units, "options": asdict(table.options), "upload_id": upload_id}
    info = datasets.store(frame, "Sales", **about)
    if not has_file:
        workspace.uploads.delete(upload_id)
    model = ec.train(ec.prepare(frame, "y"), n_estimators=30)
    features = tuple(replace(feature, notation=Notation()) for feature in model.schema.features)
    older = model.with_description(schema=replace(model.schema, features=features))
    (week := tmp_path / "week.csv").write_text("day,load,y\n" + "".join(LINES[151:158]))
    with pytest.raises(ec.InputError, match="Choose the date order"):
        ec.score_file(older, week, tmp_path / "out.csv")
    for _ in range(2):  # the second time from what the first one stored
        learnt = older.with_description(schema=datasets.remembering(info.id, older.schema, frame))
        ec.score_file(learnt, week, tmp_path / "out.csv")
        scored = pd.read_csv(tmp_path / "out.csv")
        np.testing.assert_allclose(scored["prediction"], model.predict(frame[151:158]))
        assert learnt.schema.notation_of("load").unit == "kg"


def test_an_older_data_set_of_percent_cells_keeps_them_as_fractions(context):
    workspace, upload_id = context.workspace, upload(context, two_sheets(), "a.xlsx")
    datasets = workspace.datasets
    frame = pd.DataFrame({"share": [0.25, 0.5, 0.07]})
    info = datasets.store(frame, "a", options={"sheet": "Shares"}, upload_id=upload_id)
    notation = readings_of(datasets.read(info.id))["share"].notation
    assert (notation.unit, notation.percent) == ("%", "fraction")


def test_another_sheet_is_another_data_set_and_names_differ(context):
    datasets, upload_id = context.workspace.datasets, upload(context, two_sheets(), "a.xlsx")
    first = read(context, upload_id, {}, None)
    again = read(context, upload_id, {"percent": "fraction"}, first)
    assert [(info.id, info.name) for info in datasets.list()] == [(again, "a.xlsx")]
    read(context, upload_id, {"sheet": "Other"}, again)
    read(context, upload_id, {}, None)
    assert [info.name for info in datasets.list()] == ["a.xlsx (2)", "a.xlsx, Other", "a.xlsx"]

"""Where new cells settle how they are read, they win. Where they do not, training decides."""

import io
import pickle

import numpy as np
import pandas as pd
import pyarrow.parquet as pq
import pytest
import xlsxwriter

from explain_core import Condition, InputError, Subgroup, read_table
from explain_core.data.levels import fit_levels
from explain_core.data.schema import Feature, Schema, Target

NAN = np.nan
DAY_FIRST = ["25/03/2024", "01/02/2024"]
ZONED = ["2024-06-01 10:00+02:00", "2024-06-02 11:30+02:00"]
MANY = [str(number) for number in range(1, 60)]


class Trained:
    """What a model would remember of one column `x`, used as a number, levels or a date's part."""

    def __init__(self, folder, cells, use="number", **options):
        self.folder = folder
        typed = isinstance(cells, pd.Series)
        self.frame = cells.to_frame("x") if typed else read_table(self.file(cells), **options).frame
        feature = Feature("x", *fit_levels(self.frame["x"])) if use == "levels" else Feature("x")
        if use in ("month", "hour"):
            feature = Feature(f"x ({use})", date_column="x", date_part=use)
        self.schema = Schema((feature,), Target("", "regression")).remembering(self.frame)

    def file(self, cells, separator=","):
        lines = [f'{row}{separator}"{cell}"\n' for row, cell in enumerate(cells, 1)]
        (path := self.folder / "x.csv").write_text(f"id{separator}x\n" + "".join(lines), "utf-8")
        return path

    def values(self, rows):
        return self.schema.columns(self.schema.read(rows))[0]

    def doors(self, cells, separator=","):
        """Ways to get new cells' values: from a file read with and without it, and as text."""
        path = self.file(cells, separator)
        yield lambda: self.values(read_table(path, model=self).frame)
        yield lambda: self.values(read_table(path))
        yield lambda: self.values(read_table(path).frame)
        yield lambda: self.values(pd.DataFrame({"x": cells}))


@pytest.mark.parametrize(
    ("training", "use", "new", "expected"),
    [
        (DAY_FIRST, "month", ["03/04/2024", "05/06/2024"], [4, 6]),
        (DAY_FIRST, "month", ["03/04/2024", "05/16/2024"], [3, 5]),
        (["03/25/2024", "01/02/2024"], "month", ["03.04.2024"], [3]),
        (["2024-03-25"], "month", ["03.04.2024"], [4]),
        (["1.234.567", "850"], "number", ["1.234", "850"], [1234, 850]),
        (["1.234.567", "850"], "number", ["1.234", "0.5"], [1.234, 0.5]),
        (["0,5", "2,25"], "number", ["1,234"], [1.234]),
        (["1000", "25000"], "number", ["12.345"], [12345]),
        (["5 kg", "7 kg"], "number", ["6", "8"], [6, 8]),
        (["5 €", "7 €"], "number", ["EUR 6"], [6]),
        (["2 years", "1 year"], "number", ["1 year"], [1]),
        (["5.50 CR", "6.25 DR"], "number", ["3.10 DR"], [-3.1]),
        (["0.25", "0.07", "1.2"], "number", ["12.3%", "7%"], [0.123, 0.07]),
        (["25", "7"], "number", ["12.3%"], [12.3]),
        (["0", "1"], "number", ["TRUE", "false"], [1, 0]),
        (["00501", "10001"], "levels", ["501", "10001"], [0, 1]),
        (["Yes", "No"], "levels", ["true", "false"], [1, 0]),
        (["WAHR", "FALSCH"], "levels", ["Yes", "No"], [1, 0]),
        (["Acme Inc", "Beta"], "levels", ["\uff21CME INC.", "NULL", "Gamma"], [0, NAN, 2]),
        (["36 months", "60 months"], "levels", ["60 months", "48 months"], [1, 2]),
        (["2024-01", "later", "never"], "levels", ["2024-01"], [0]),
    ],
)
def test_every_door_reads_alike(tmp_path, training, use, new, expected):
    for door in Trained(tmp_path, training, use).doors(new):
        np.testing.assert_array_equal(door(), expected)


@pytest.mark.parametrize(
    ("training", "use", "new", "told"),
    [
        (["5 kg", "7 kg"], "number", ["6 lb"], "trained on kg"),
        (["$5", "$7"], "number", ["€6"], r"trained on \$"),
        (["5%", "7%"], "number", ["6 kg"], "trained on %"),
        (["2024-03-25"], "month", ["03/04/2024"], "Choose the date order"),
        (["1000", "25000"], "number", ["250.000"], "Choose the decimal mark"),
        (ZONED, "hour", ["2024-06-01 10:00"], "Choose their time zone"),
        (["1", "2"], "number", ["1", "two"], "holds 'two'"),
    ],
)
def test_a_conflict_or_an_open_question_is_refused(tmp_path, training, use, new, told):
    for door in Trained(tmp_path, training, use).doors(new):
        with pytest.raises(InputError, match=told):
            door()


def test_one_cell_in_another_unit_is_refused_too(tmp_path):
    trained = Trained(tmp_path, [f"{cell} kg" for cell in MANY])
    with pytest.raises(InputError, match="numbers in lb"):
        read_table(trained.file([*(f"{cell} kg" for cell in MANY), "9 lb"]), model=trained)


def test_words_that_were_gaps_in_training_are_gaps_in_a_short_file(tmp_path):
    trained = Trained(tmp_path, [*MANY, "Refused"])
    for door in trained.doors(["refused", "3"]):
        np.testing.assert_array_equal(door(), [NAN, 3])


def test_a_choice_beats_training(tmp_path):
    trained = Trained(tmp_path, DAY_FIRST, "month")
    path = trained.file(["03/04/2024"])
    for model in (trained, None):
        assert trained.values(read_table(path, model=model, date_order="month_first").frame) == [3]


def test_a_file_that_proves_itself_rewritten_beats_training(tmp_path):
    (path := tmp_path / "a.csv").write_text("a,b\n25/03/2024,25/03/2024\n01/02/2024,01/02/2024\n")
    features = tuple(
        Feature(f"{name} (month)", date_column=name, date_part="month") for name in "ab"
    )
    trained = Trained(tmp_path, DAY_FIRST)
    trained.schema = Schema(features, Target("", "regression")).remembering(read_table(path).frame)
    path.write_text("a,b\n03/04/2024,03/25/2024\n")
    assert trained.values(read_table(path, model=trained).frame) == [3]
    with pytest.raises(InputError, match="model=model"):
        trained.values(read_table(path).frame)


def test_what_a_frame_can_no_longer_tell_is_refused(tmp_path):
    trained = Trained(tmp_path, ["1.234.567", "850"])
    frames = [
        read_table(trained.file(["1.000", "1", "2.500"])).frame,  # the first two are one value
        pickle.loads(pickle.dumps(read_table(trained.file(["2.500"])).frame)),
        pd.read_csv(trained.file(["2.500"])),
    ]
    codes = Trained(tmp_path, ["NA", "DE", "FR"], "levels")
    lost = read_table(codes.file(["NA", "Spain"])).frame
    plans = Trained(tmp_path, ["12", "Gold", "Gold"], "levels")
    stray = read_table(plans.file(["12", "12", "12", "Gold"])).frame
    for model, frame in [*((trained, frame) for frame in frames), (codes, lost), (plans, stray)]:
        with pytest.raises(InputError, match="model=model"):
            model.values(frame)


def test_a_saved_part_of_a_frame_holds_nothing_of_the_other_rows(tmp_path):
    frame = Trained(tmp_path, ["85,123 €", "97,456 €"]).frame
    frame.head(1).to_parquet(tmp_path / "part.parquet")
    assert "97" not in str(pq.read_schema(tmp_path / "part.parquet").metadata[b"PANDAS_ATTRS"])
    assert read_table(tmp_path / "part.parquet").units == {"x": "€"}


def test_time_zones(tmp_path):
    from_file = Trained(tmp_path, ZONED, "hour")
    local = from_file.file(["2024-06-01 10:00"])
    assert from_file.values(read_table(local, time_zone="Europe/Paris")) == [8]
    assert from_file.values(read_table(local, model=from_file, time_zone="UTC").frame) == [10]
    assert from_file.values(from_file.frame).tolist() == [8, 9]
    assert from_file.values(pd.DataFrame({"x": from_file.frame["x"].to_numpy()})).tolist() == [8, 9]

    clock = pd.Series(pd.to_datetime(["2024-01-05 10:00", "2024-06-01 10:00"]))
    from_frame = Trained(tmp_path, clock.dt.tz_localize("Europe/Paris"), "hour")
    assert from_frame.values(clock.to_frame("x")).tolist() == [9, 8]
    for door in from_frame.doors(["2024-01-05 10:00", "2024-06-01 10:00"]):
        assert door().tolist() == [9, 8]


def test_durations_have_one_unit(tmp_path):
    waits = pd.Series(pd.to_timedelta([90, 1500], "min"))
    waits.to_frame("x").to_parquet(tmp_path / "x.parquet")
    in_days, in_minutes = Trained(tmp_path, waits), Trained(tmp_path, ["90 min", "5 min"])
    as_read = read_table(tmp_path / "x.parquet").frame
    in_seconds = Trained(tmp_path, as_read["x"])
    for trained, unit in [(in_days, 86_400), (in_minutes, 60), (in_seconds, 1)]:
        for rows in (waits.to_frame("x"), as_read):
            assert trained.values(rows).tolist() == [5400 / unit, 90_000 / unit]
    for door in in_seconds.doors(["1:30:00", "1 day, 1:00:00"]):
        assert door().tolist() == [5400, 90_000]
    with pytest.raises(InputError, match="holds durations"):
        Trained(tmp_path, ["1", "2"]).values(as_read)


def test_a_model_that_does_not_say_gets_percent_cells_as_stored(tmp_path):
    content = io.BytesIO()
    with xlsxwriter.Workbook(content) as book:
        sheet = book.add_worksheet()
        sheet.write("A1", "x")
        sheet.write("A2", 0.07, book.add_format({"num_format": "0%"}))
    (path := tmp_path / "x.xlsx").write_bytes(content.getvalue())
    older = Trained(tmp_path, ["1"])
    for unit, expected in [("", 0.07), ("%", 7)]:
        older.schema = Schema((Feature("x", unit=unit),), Target("", "regression"))
        for model in (older, None):
            assert older.values(read_table(path, model=model).frame) == [expected]


def test_a_short_file_has_the_encoding_of_training(tmp_path):
    (path := tmp_path / "a.csv").write_bytes("id,x\n1,Wrocław\n2,Łódź\n3,Toruń\n".encode("cp1250"))
    trained = Trained(tmp_path, read_table(path).frame["x"], "levels")
    path.write_bytes("id,x\n3,Toruń\n".encode("cp1250"))
    assert read_table(path, model=trained).frame["x"].tolist() == ["Toruń"]


def test_subgroups_go_through_the_model_and_take_typed_values(tmp_path):
    trained = Trained(tmp_path, DAY_FIRST, "month")
    rows = pd.DataFrame({"x": ["03/04/2024", "04/03/2024"], "pay": [250_000, 300]})
    april = Condition("x (month)", levels=["April"])
    assert Subgroup([april]).mask(rows, trained).tolist() == [True, False]
    assert april.describe("Month") == "Month is April"
    assert Condition("x (weekday)", "Mon", "Friday").describe("Day") == "Day is Monday to Friday"
    assert Condition("pay", low="200,000").mask(rows).tolist() == [True, False]
    codes = Trained(tmp_path, ["00501", "10001"], "levels")
    assert Subgroup([Condition("x", levels=["00501"])]).mask(pd.DataFrame({"x": ["501"]}), codes)


def test_dummy_columns_and_a_number_for_a_gap():
    region = Feature("region", ("A", "B", "C"), dummies=("", "is_B", "is_C"))
    rows = pd.DataFrame({"is_B": [0, 1, 0], "is_C": [False, False, True], "age": [-999, 30, 40]})
    assert region.values(rows).tolist() == [0, 1, 2]
    np.testing.assert_array_equal(Feature("age", missing=-999).values(rows), [NAN, 30, 40])
    with pytest.raises(InputError, match="at most one 1"):
        region.values(rows.assign(is_B=1))


def test_an_array_must_have_the_inputs(tmp_path):
    with pytest.raises(InputError, match="has 2 columns, and the model takes 1"):
        Trained(tmp_path, ["1"]).values(np.ones((3, 2)))

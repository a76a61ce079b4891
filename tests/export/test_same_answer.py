"""A row gets one prediction or a refusal, in whatever form and company it arrives.

Each seed makes a random table, writes it in random spellings, and trains on that file. Short slices
then go through every door, both as they were written and as other programs would hand them over.
"""

import csv
from contextlib import suppress
from dataclasses import dataclass
from functools import cache

import numpy as np
import pandas as pd
import polars
import pytest
import xlsxwriter

import explain_core as ec

ROWS, SLICES, SEEDS = 400, 3, range(6)
PLANS = ["Acme Inc", "Gold", "NA", "12"]
_PLAN_FORMS = [str, str.upper, " {} ".format, lambda plan: plan + "." * (plan == "Acme Inc")]


def random_table(random):
    """The values that are meant. Most dates and prices can be misread, and a few cannot."""
    days = pd.to_datetime(
        {
            "year": random.integers(2021, 2025, ROWS),
            "month": random.integers(1, 13, ROWS),
            "day": np.where(np.arange(ROWS) < 20, 25, random.integers(1, 13, ROWS)),
        }
    )
    table = pd.DataFrame(
        {
            "day": days,
            "price": random.integers(1_000, 999_999, ROWS) + 10**6 * (np.arange(ROWS) < 20),
            "load": random.integers(1_000, 90_000, ROWS) / 1000,
            "share": random.integers(0, 200, ROWS) / 2,
            "zip": random.choice(["00501", "01067", "90210"], ROWS),
            "plan": random.choice(PLANS, ROWS),
            "member": random.random(ROWS) < 0.5,
        }
    )
    table.loc[0, "load"] = 0.5
    table.loc[::13, "share"] = np.nan
    numbers = [table[name] for name in ("price", "load", "share")]
    numbers += [days.dt.month, days.dt.day_of_week]
    numbers += [table[name].factorize()[0] for name in ("zip", "plan", "member")]
    signals = [np.nan_to_num((each - np.nanmean(each)) / np.nanstd(each)) for each in numbers]
    return table.assign(y=np.round(np.sum(signals, axis=0) * 100))


@dataclass
class Spelling:
    separator: str
    encoding: str
    date: str
    price_mark: str
    decimal: str
    unit: str
    truths: list
    gap: str

    @classmethod
    def random(cls, random):
        def pick(*options):
            return options[random.integers(len(options))]

        return cls(
            pick(*",;\t"),
            pick("utf-8", "cp1252", "utf-16"),
            pick("%d/%m/%Y", "%m/%d/%Y", "%d-%m-%y", "%d.%m.%Y", "%Y-%m-%d", "%d %b %Y"),
            pick(*".,' "),
            pick(*".,"),
            pick("", " kg", " €"),
            pick(["No", "Yes"], ["FALSE", "TRUE"], ["N", "Y"]),
            pick("", "n/a", "?"),
        )

    def cells(self, table, random):
        def marked(number):
            return number.replace(".", self.decimal)

        def plan(name):
            return name if name == "NA" else _PLAN_FORMS[random.integers(9) % 6 % 4](name)

        return table.assign(
            day=table["day"].dt.strftime(self.date),
            price=[f"{price:,}".replace(",", self.price_mark) for price in table["price"]],
            load=[
                marked("0.5" if load < 1 else f"{load:.3f}") + self.unit for load in table["load"]
            ],
            share=[self.gap if np.isnan(x) else marked(f"{x:g}%") for x in table["share"]],
            plan=table["plan"].map(plan),
            member=[self.truths[member] for member in table["member"].tolist()],
            y=table["y"].astype(int).astype(str),
        )

    def write(self, cells, path):
        with path.open("w", encoding=self.encoding, newline="") as file:
            csv.writer(file, delimiter=self.separator).writerows([cells.columns, *cells.to_numpy()])
        return path


def as_excel_has_it(table, path):
    """Real dates, percent cells, truth values, and postcodes that have lost their zeros."""
    with xlsxwriter.Workbook(path, {"default_date_format": "dd/mm/yyyy"}) as book:
        sheet, percent = book.add_worksheet(), book.add_format({"num_format": "0.0%"})
        typed = table.assign(zip=table["zip"].astype(int), share=table["share"] / 100)
        for at, (name, column) in enumerate(typed.items()):
            sheet.write(0, at, name)
            cells = [None if pd.isna(cell) else cell for cell in column.tolist()]
            sheet.write_column(1, at, cells, percent if name == "share" else None)
    return path


def through_file(model, path):
    out = path.with_name("scored.parquet")
    ec.score_file(model, path, out, reasons=0)
    return pd.read_parquet(out)["prediction"]


@pytest.fixture(scope="module")
def trained(tmp_path_factory):
    """For a seed: the table, its spelling, its cells, a model of that file, and its predictions."""

    @cache
    def train(seed):
        random, folder = np.random.default_rng(seed), tmp_path_factory.mktemp("trained")
        table, spelling = random_table(random), Spelling.random(random)
        written = spelling.cells(table, random)
        frame = ec.read_table(spelling.write(written, folder / "all.csv")).frame
        pd.testing.assert_frame_equal(frame.iloc[:, :4], table.iloc[:, :4], check_dtype=False)
        ec.train(ec.prepare(frame, "y"), n_estimators=60, learning_rate=0.3).save(folder / "model")
        model = ec.load_model(folder / "model")
        assert len(model.schema.inputs) == 7
        inputs = [each.drop(columns="y") for each in (table, written)]
        return *inputs, spelling, model, model.predict(frame)

    return train


def slices(seed):
    """A few rows at a time, none of which settles how its file is written."""
    random = np.random.default_rng([seed, 1])
    sizes = random.integers(1, 6, SLICES)
    return [random.choice(np.arange(20, ROWS), size, replace=False) for size in sizes]


@pytest.mark.parametrize("seed", SEEDS[:3])
def test_in_a_database_a_row_gets_its_prediction_or_null(trained, database, tmp_path, seed):
    table, written, spelling, model, predictions = trained(seed)
    query, rows = ec.scorecard_sql(model, dialect=database.dialect), np.concatenate(slices(seed))
    np.testing.assert_allclose(
        database.run(query, table.iloc[rows])["prediction"], predictions[rows]
    )
    answers = [(rows, database.run(query, written.iloc[rows]))]
    # DuckDB's loader guesses a date order and keeps no trace of it, so one row shows the order.
    rows = np.append(rows, 1)
    written.iloc[rows].to_csv(
        tmp_path / "a.csv", sep=spelling.separator, index=False, lineterminator="\n"
    )
    database.load_csv(tmp_path / "a.csv", spelling.separator)
    for own, answer in [*answers, (rows, database.query(query))]:
        given = answer["prediction"].notna().to_numpy()
        np.testing.assert_allclose(
            answer["prediction"][given], predictions[own][given], err_msg=str(spelling)
        )


@pytest.mark.parametrize("seed", SEEDS)
def test_each_row_gets_its_one_prediction_or_a_refusal(trained, tmp_path, seed):
    table, written, spelling, model, predictions = trained(seed)
    for rows in slices(seed):
        meant, cells = table.iloc[rows], written.iloc[rows]
        same = spelling.write(cells, tmp_path / "same.csv")
        meant.to_parquet(tmp_path / "meant.parquet")
        cells.to_parquet(tmp_path / "cells.parquet")
        meant.to_csv(tmp_path / "meant.csv", index=False, float_format="%.4f")
        cells.to_excel(tmp_path / "cells.xlsx", index=False)
        book = as_excel_has_it(meant, tmp_path / "meant.xlsx")
        names = ["meant.parquet", "cells.parquet", "meant.csv", "cells.xlsx"]
        answers = {
            path.name: through_file(model, path)
            for path in [same, book, *(tmp_path / name for name in names)]
        } | {
            "frame": model.predict(meant),
            "text": ec.score(model, cells, reasons=0)["prediction"],
            "polars": model.predict(polars.from_pandas(meant)),
            "array": model.predict(cells[model.schema.inputs].to_numpy()),
            "explainer": ec.Explainer(model, cells).predict(),
            "read with the model": model.predict(ec.read_table(same, model=model).frame),
        }
        # Read without the model, a short file may be past saving. Then it must be refused.
        for path in (same, book):
            with suppress(ec.InputError):
                answers[f"{path.name} as a table"] = model.predict(alone := ec.read_table(path))
                answers[f"{path.name} read alone"] = model.predict(alone.frame)
        for door, answer in answers.items():
            np.testing.assert_allclose(
                answer, predictions[rows], 1e-9, err_msg=f"{door}: {spelling}"
            )

"""Run the Spark dialect in a local Spark, which is too large to be a test dependency.

It needs Java and `pip install pyspark`. A wrong prediction stops the run.
"""

import tempfile
from pathlib import Path

import numpy as np
import pandas as pd
from pyspark.sql import SparkSession

import explain_core as ec
from explain_core.data.schema import Task


def write_rows(path: Path, rows: int = 2_000) -> None:
    """A file with what loaders get wrong: Yes and No, decimal commas, day-first dates and codes."""
    random = np.random.default_rng(0)
    owns, price = random.random(rows) < 0.5, random.integers(1_000, 3_000_000, rows) / 100
    days = pd.Timestamp("2021-01-01") + pd.to_timedelta(random.integers(0, 1_400, rows), "D")
    town = random.choice(["München", "Munchen", "O'Neil", "${user}"], rows)
    code = random.choice(["00501", "01234", "90210"], rows)
    size = np.where(random.random(rows) < 0.1, np.nan, random.integers(0, 99, rows))
    amount = owns + price / 9_000 + days.day_of_week / 3 + days.month / 6 + np.nan_to_num(size) / 50
    amount = (amount + (code == "00501") + pd.factorize(town)[0] / 2).round()
    written = {
        "id": np.arange(rows),
        "owns": np.where(owns, "Yes", "No"),
        "price": [f"{one:,.2f} €".translate(str.maketrans(",.", ".,")) for one in price],
        "opened": days.strftime("%d/%m/%Y"),
        "zip": code,
        "owner's town": town,
        "size": pd.array(size, "Int64"),
        "amount": amount.astype(int),
        "band": pd.cut(amount, 3, labels=["low", "it's mid", "high"]),
    }
    pd.DataFrame(written).to_csv(path, sep=";", index=False)


def main() -> None:
    """Score one file as text and with inferred types, for an amount and for three classes."""
    spark = SparkSession.builder.master("local[1]").config("spark.ui.enabled", False).getOrCreate()
    with tempfile.TemporaryDirectory() as folder:
        write_rows(path := Path(folder) / "rows.csv")
        frame = ec.read_table(path).frame
        for target, other in (("amount", "band"), ("band", "amount")):
            task: Task = "regression" if target == "amount" else "multiclass"
            data = ec.prepare(frame, target, task=task, inactive=["id", other])
            model = ec.train(data, n_estimators=60)
            query = ec.scorecard_sql(model, keep=["id"], dialect="spark")
            names = [f"probability_{one}" for one in model.schema.target.classes] or "prediction"
            for infers in (False, True):
                table = spark.read.csv(str(path), sep=";", header=True, inferSchema=infers)
                table.createOrReplaceTempView("data")
                got = pd.DataFrame([row.asDict() for row in spark.sql(query).collect()])
                got = got.astype({"id": int}).sort_values("id")
                np.testing.assert_allclose(got[names], model.predict(frame), atol=1e-9)
                print(f"Spark {spark.version}, {target}, inferSchema={infers}: all rows agree")
    spark.stop()


if __name__ == "__main__":
    main()

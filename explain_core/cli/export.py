"""The commands that write a report and a scorecard."""

from pathlib import Path
from typing import Any

import click

from explain_core.cli.options import (
    FILE,
    columns_option,
    given,
    keep_inputs,
    out_option,
    read_data,
    reads_data,
)
from explain_core.terminal import ProgressLine, tell


@click.command()
@click.argument("model", type=FILE)
@click.argument("data", type=FILE)
@out_option("The HTML file to write.")
@click.option("--title", help="The report's heading.")
@reads_data
def report(model: Path, data: Path, out: Path, **options: Any) -> None:
    """Write a report on MODEL, explained on the rows of DATA."""
    from explain_core.export.report import write_report
    from explain_core.models.saving import load_model

    keep_inputs(out, model, data)
    loaded = load_model(model)
    table = read_data(data, options, loaded)
    about = {"notes": table.notes, "source": data.name, **given(options, "title")}
    write_report(loaded, table.frame, out, progress=ProgressLine(), **about)
    tell(f"Wrote the report to {out}")


@click.command()
@click.argument("model", type=FILE)
@out_option("The file to write: .csv for one flat table, .xlsx for a workbook, or .sql.")
@columns_option("--keep", "A column, such as an identifier, that the SQL returns too.")
@click.option(
    "--dialect",
    metavar="DATABASE",
    help="postgres, mysql, tsql, spark, snowflake, bigquery, duckdb or sqlite.  "
    "[default: both of the last two]",
)
@click.option(
    "--points",
    type=(float, float, float),
    metavar="SCORE ODDS DOUBLING",
    help="For two classes, whole points on a scale such as 600 50 20.",
)
def export(model: Path, out: Path, **options: Any) -> None:
    """Write MODEL as a scorecard of look-up tables."""
    from explain_core.export.scorecard import write_scorecard
    from explain_core.models.saving import load_model

    keep_inputs(out, model)
    write_scorecard(load_model(model), out, **options)
    tell(f"Wrote the scorecard to {out}")

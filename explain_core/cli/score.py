"""The command that scores a file."""

from pathlib import Path
from typing import Any

import click

from explain_core.cli.options import (
    FILE,
    READING,
    given,
    keep_inputs,
    out_option,
    reads_data,
    show_notes,
)
from explain_core.terminal import ProgressLine, tell

_DIRECTIONS = {"raise": 1, "lower": -1, "both": 0}


@click.command()
@click.argument("model", type=FILE)
@click.argument("data", type=click.Path(exists=True, path_type=Path))
@out_option(
    "The file to write: .csv, .tsv, .xlsx or .parquet. For Parquet data, also a new folder of "
    "parts.  [default: beside DATA, in its format]",
    may_be_folder=True,
    required=False,
)
@click.option("--reasons", type=click.IntRange(0), default=3, help="How many reasons a row gets.")
@click.option(
    "--direction",
    type=click.Choice(list(_DIRECTIONS)),
    help="Give only reasons that raise the prediction, or that lower it.  [default: the adverse "
    "ones if there is a cut-off, and otherwise both]",
)
@click.option(
    "--cutoff", type=float, help="Select the rows from this prediction up.  [default: the model's]"
)
@click.option("--plain-csv", is_flag=True, help="Write commas and points, whichever DATA has.")
@click.option(
    "--scheduler", metavar="ADDRESS", help="Score a Parquet data set on this Dask cluster."
)
@reads_data
def score(model: Path, data: Path, out: Path | None, **options: Any) -> None:
    """Add MODEL's prediction, and its top reasons, to each row of DATA."""
    from explain_core.export.scoring import score_file
    from explain_core.models.saving import load_model

    if out:
        keep_inputs(out, model, data)
    summary = score_file(
        load_model(model),
        data,
        out,
        direction=_DIRECTIONS.get(options["direction"]),
        progress=ProgressLine(),
        **given(options, "reasons", "cutoff", "plain_csv", "scheduler", *READING),
    )
    show_notes(summary.notes)
    tell(f"Wrote {summary.rows:,} scored rows to {summary.path}")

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


@click.command()
@click.argument("model", type=FILE)
@click.argument("data", type=click.Path(exists=True, path_type=Path))
@out_option(
    "The file to write: .csv, .xlsx or .parquet. For Parquet data, also a new folder of parts.",
    may_be_folder=True,
)
@click.option("--reasons", type=click.IntRange(0), default=3, help="How many reasons a row gets.")
@click.option(
    "--scheduler", metavar="ADDRESS", help="Score a Parquet data set on this Dask cluster."
)
@reads_data
def score(model: Path, data: Path, out: Path, **options: Any) -> None:
    """Add MODEL's prediction, and its top reasons, to each row of DATA."""
    from explain_core.export.scoring import score_file
    from explain_core.models.saving import load_model

    keep_inputs(out, model, data)
    summary = score_file(
        load_model(model),
        data,
        out,
        progress=ProgressLine(),
        **given(options, "reasons", "scheduler", *READING),
    )
    show_notes(summary.notes)
    tell(f"Wrote {summary.rows:,} scored rows to {out}")

"""Each command from a CSV file, start-up included, on shapes that nothing was tuned to."""

import subprocess
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

import pyarrow as pa
from pyarrow.csv import write_csv

from benchmarks.shapes import SHAPES, Costs, Shape, print_by_shape, table_of
from benchmarks.timing import duration

# A child's peak memory starts from its parent's, so a small process stands in between.
_MEASURE = """
import resource, subprocess, sys
subprocess.run(sys.argv[1:], capture_output=True, check=True)
usage = resource.getrusage(resource.RUSAGE_CHILDREN)
print(usage.ru_utime + usage.ru_stime, usage.ru_maxrss)
"""


def run() -> None:
    """Print each command's processor time and peak memory."""
    print_by_shape("Command", _costs, SHAPES)


def _costs(shape: Shape) -> Costs:
    # The table has a date, so training includes the test on later rows.
    train = f"train rows.csv --target y --protected group --library {shape.library}"
    train += f" --max-depth {shape.depth} --trees {shape.trees}"
    commands = [
        f"{train} --out model.glassboost" + " --exposure years" * (not shape.classes),
        "score model.glassboost rows.csv --out scored.csv",
        "check model.glassboost rows.csv",
        "simplify model.glassboost rows.csv --effects 20 --out simple.glassboost",
        "export simple.glassboost --out scorecard.xlsx",
    ]
    with TemporaryDirectory() as folder:
        write_csv(pa.Table.from_pandas(table_of(shape)), Path(folder, "rows.csv"))
        for command in commands:
            yield f"`{command.split()[0]}`", _cost(command, folder)


def _cost(command: str, folder: str) -> str:
    program = Path(sys.executable).with_name("glassboost")
    usage = subprocess.check_output(
        [sys.executable, "-c", _MEASURE, program, *command.split()], cwd=folder
    )
    seconds, kilobytes = map(float, usage.split())
    return f"{duration(seconds)}, {kilobytes / 1024:,.0f} MB"

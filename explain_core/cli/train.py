"""The command that trains a model."""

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
    show_notes,
)
from explain_core.errors import InputError
from explain_core.terminal import ProgressLine, tell


@click.command()
@click.argument("data", type=FILE)
@click.option("--target", required=True, metavar="COLUMN", help="The column to predict.")
@out_option("The model file to write, such as loans.glassboost.")
@click.option("--library", default="lightgbm", help="lightgbm, xgboost or catboost.")
@click.option("--max-depth", default=2, help="1 gives main effects only, and 2 adds pairs.")
@click.option("--trees", "n_estimators", type=int, help="[default: as many as help]")
@click.option("--learning-rate", type=float, help="How much of each tree is added.")
@click.option("--objective", help="poisson, gamma or tweedie, for counts and amounts.")
@columns_option("--rising", "The prediction may only rise with this column.")
@columns_option("--falling", "The prediction may only fall with this column.")
@click.option("--task", help="regression, binary or multiclass.  [default: guessed]")
@click.option("--positive", metavar="CLASS", help="Of two classes, the one to give the chance of.")
@columns_option("--categorical", "Treat this column's numbers as levels.")
@columns_option("--inactive", "Leave this column out.")
@columns_option("--active", "Use this column, although it would be left out.")
@click.option(
    "--scale",
    type=(str, str),
    multiple=True,
    metavar="COLUMN METHOD",
    help="standardize, minmax, quantile or log1p. May be repeated.",
)
@click.option("--test-size", default=0.2, help="The share of rows held back for testing.")
@click.option("--seed", default=0, help="Decides the split and the training.")
@reads_data
def train(data: Path, target: str, out: Path, library: str, **options: Any) -> None:
    """Train a model on DATA, print its accuracy and save it."""
    from explain_core.data.preparation import prepare
    from explain_core.models.accuracy import accuracy
    from explain_core.models.training import train as train_model

    keep_inputs(out, data)
    if both := set(options["rising"]) & set(options["falling"]):
        raise InputError(f"'{both.pop()}' cannot be both rising and falling. Choose one.")
    table = read_data(data, options)
    setup = given(options, "task", "positive", "categorical", "inactive", "active", "test_size")
    dataset = prepare(
        table.frame,
        target,
        scale=dict(options["scale"]),
        units=table.units,
        seed=options["seed"],
        **setup,
    )
    show_notes(dataset.notes)
    show = ProgressLine()
    model = train_model(
        dataset,
        library,
        monotone=dict.fromkeys(options["rising"], 1) | dict.fromkeys(options["falling"], -1),
        progress=lambda progress: show(progress.message, progress.share),
        **given(options, "max_depth", "n_estimators", "learning_rate", "objective", "seed"),
    )
    model.save(out)
    tell(f"Saved a model of {model.trees:,} trees to {out}")
    click.echo(accuracy(model, dataset).table.to_string(float_format="{:.4f}".format))

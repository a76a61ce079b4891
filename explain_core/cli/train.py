"""The command that trains a model."""

from __future__ import annotations

from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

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

if TYPE_CHECKING:
    from explain_core.data.reading import Table
    from explain_core.data.subgroups import Subgroup


@click.command()
@click.argument("data", type=FILE)
@click.option("--target", required=True, metavar="COLUMN", help="The column to predict.")
@out_option("The model file to write, such as loans.glassboost.")
@click.option("--library", default="lightgbm", help="lightgbm, xgboost or catboost.")
@click.option("--max-depth", default=2, help="1 gives main effects only, and 2 adds pairs.")
@click.option("--trees", "n_estimators", type=int, help="[default: as many as help]")
@click.option("--learning-rate", type=float, help="How much of each tree is added.")
@click.option("--objective", help="squared_error, poisson, gamma or tweedie.  [default: chosen]")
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
    help="standardize, minmax, quantile, log1p or center. May be repeated.",
)
@click.option("--weight", metavar="COLUMN", help="How much each row counts.")
@click.option(
    "--exposure", metavar="COLUMN", help="Predict the target per unit of this.  [default: guessed]"
)
@click.option("--time", metavar="COLUMN", help="Test on the latest rows by this column.")
@click.option("--group", metavar="COLUMN", help="Keep rows with the same value on one side.")
@columns_option("--protected", "Keep this column out of the model, to check fairness by.")
@click.option(
    "--keep",
    type=(str, str, str),
    multiple=True,
    metavar="COLUMN FROM TO",
    help="Use only the rows in this range. - leaves an end open. May be repeated.",
)
@click.option(
    "--keep-level",
    type=(str, str),
    multiple=True,
    metavar="COLUMN LEVEL",
    help="Use only the rows with this level. Repeat it for several.",
)
@click.option(
    "--special",
    type=(str, str),
    multiple=True,
    metavar="COLUMN CODE",
    help="A number that is a code and no amount. none withdraws a guess. May be repeated.",
)
@click.option("--test-size", type=float, help="The share of rows held back.  [default: 0.2]")
@click.option("--test-from", metavar="DATE", help="Or hold back the rows from this time on.")
@click.option("--seed", default=0, help="Decides the split and the training.")
@reads_data
def train(data: Path, target: str, out: Path, library: str, **options: Any) -> None:
    """Train a model on DATA, print its accuracy and save it."""
    from explain_core.data.preparation import prepare
    from explain_core.diagnose.intervals import with_intervals
    from explain_core.models.backtest import accuracy_with_later
    from explain_core.models.objectives import objective_note
    from explain_core.models.training import train as train_model
    from explain_core.plots.scores import later_sentence, score_tables

    keep_inputs(out, data)
    if both := set(options["rising"]) & set(options["falling"]):
        raise InputError(f"'{both.pop()}' cannot be both rising and falling. Choose one.")
    table = read_data(data, options)
    setup = given(options, "task", "positive", "categorical", "inactive", "active", "test_size")
    setup |= given(options, "weight", "exposure", "time", "test_from", "group", "protected")
    dataset = prepare(
        table.frame,
        target,
        scale=dict(options["scale"]),
        units=table.units,
        seed=options["seed"],
        keep=_kept(table, options["keep"], options["keep_level"]),
        special=_special(options["special"]),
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
    show_notes(objective_note(model, options["objective"]))
    with_intervals(model, dataset, strict=False).save(out)
    tell(f"Saved a model of {model.trees:,} trees to {out}")
    measured = accuracy_with_later(
        model, dataset, lambda progress: show("Testing on other rows", progress.share)
    )
    click.echo(
        next(reversed(score_tables(measured).values())).to_string(float_format="{:.4f}".format)
    )
    if measured.later:
        tell(later_sentence(measured))


def _kept(
    table: Table, ranges: Sequence[tuple[str, str, str]], levels: Sequence[tuple[str, str]]
) -> Subgroup:
    from explain_core.data.columns import column_of, kind_of
    from explain_core.data.subgroups import Condition, Subgroup
    from explain_core.data.typed import typed_date, typed_number

    def end(name: str, text: str) -> float | str | None:
        if text == "-":
            return None
        if kind_of(column_of(table.frame, name)) == "date":
            return typed_date(text)
        return typed_number(text, unit=table.units.get(name, ""))

    conditions = [Condition(name, end(name, low), end(name, high)) for name, low, high in ranges]
    conditions += [Condition(name, levels=tuple(own)) for name, own in _by_column(levels).items()]
    return Subgroup(tuple(conditions))


def _special(pairs: Sequence[tuple[str, str]]) -> dict[str, list[float]]:
    from explain_core.data.typed import typed_number

    return {
        name: [typed_number(code) for code in codes if code.casefold() != "none"]
        for name, codes in _by_column(pairs).items()
    }


def _by_column(pairs: Sequence[tuple[str, str]]) -> dict[str, list[str]]:
    by_column: dict[str, list[str]] = {}
    for name, value in pairs:
        by_column.setdefault(name, []).append(value)
    return by_column

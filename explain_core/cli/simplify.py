"""The command that simplifies a model."""

from __future__ import annotations

from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from explain_core.cli.options import FILE, keep_inputs, out_option, read_data, reads_data
from explain_core.terminal import ProgressLine, tell

if TYPE_CHECKING:
    import pandas as pd

    from explain_core.explain.study import Study
    from explain_core.models.model import Model


def _effects_option(name: str, text: str) -> Any:
    words = f'{text} A pair is written "age × area" or "age*area". May be repeated.'
    return click.option(name, multiple=True, metavar="EFFECT", help=words)


@click.command()
@click.argument("model", type=FILE)
@click.argument("data", type=FILE)
@out_option("The model file to write.")
@click.option("--effects", type=int, help="The most effects to have.  [default: the suggestion]")
@click.option("--bands", type=int, help="The most bands for a number.  [default: as many as help]")
@_effects_option("--keep", "Have this effect whatever its merit.")
@_effects_option("--drop", "Leave this effect out.")
@click.option("--with-bands", is_flag=True, help="Also store how sure each curve is.")
@click.option("--test-size", type=float, help="The share held back.  [default: as in training]")
@click.option("--seed", type=int, help="Decides the split.  [default: the model's]")
@reads_data
def simplify(model: Path, data: Path, out: Path, **options: Any) -> None:
    """Simplify MODEL on the rows of DATA, print its path and its accuracy, and save it."""
    from explain_core import refine
    from explain_core.explain.study import Study
    from explain_core.models.origins import Simplified, unedited
    from explain_core.models.saving import load_model

    keep_inputs(out, model, data)
    parent, show = load_model(model), ProgressLine()
    frame = read_data(data, options, model=parent).frame
    study = _split(parent, frame, options["test_size"], options["seed"])
    known = [feature.name for feature in parent.schema.known]
    forced: dict[str, Any] = {
        key: [name if name in known else name.replace("*", " × ") for name in options[key]]
        for key in ("keep", "drop")
    }
    simple = refine.simplify(
        parent, study.data, options["effects"], bands=options["bands"], progress=show, **forced
    )
    if options["with_bands"]:
        simple = refine.with_bands(simple, study.data, progress=show)
    simple.save(out)

    path, origin = refine.simplification_path(parent, study.data, **forced), unedited(simple.origin)
    assert isinstance(origin, Simplified)
    tell(f"Saved a model {origin.description} to {out}")
    shown = path.table[path.table["effects"] <= (options["effects"] or path.suggested)]
    click.echo(f"{path.title}\n{shown.to_string(index=False, float_format='{:.4f}'.format)}")
    click.echo(f"Agreement with the model's predictions: R² {origin.agreement:.3f}")
    before, after = study.accuracy, Study.of(simple, study.data).accuracy
    if before and after:
        click.echo(f"{after.headline}, against {after.metric.text(before.score)} before")


def _split(model: Model, frame: pd.DataFrame, share: float | None, seed: int | None) -> Study:
    """The rows, held back as training did it if that can be found, and otherwise as asked."""
    from explain_core.explain.study import Study

    study = Study.of(model, frame)
    if not study.has_outcomes:
        return study
    if found := study.as_trained(share, seed):
        return found
    tell(
        "Note: These training rows are not those that the model records, so it may have seen "
        "the test rows. For a fair test, give training's file, --test-size and --seed."
    )
    return study.drawn(share, seed)

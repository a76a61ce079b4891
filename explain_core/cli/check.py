"""The command that holds a later file against a model's training rows."""

from __future__ import annotations

import json
import math
import sys
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from explain_core.cli.options import FILE, READING, given, reads_data, show_notes
from explain_core.errors import InputError

if TYPE_CHECKING:
    from explain_core.diagnose.stability import Stability

LIMIT_PASSED = 3  # the exit status; 1 and 2 say that the check could not be made
_LINES = 10


def _limit(name: str, text: str, default: float | None = None, least: float = 0) -> Any:
    def check(_context: click.Context, _option: click.Option, value: float | None) -> float | None:
        if value is not None and not value >= least:
            raise click.BadParameter(f"it must be a number of {least:g} or more.")
        return value

    return click.option(name, type=float, default=default, callback=check, help=text)


@click.command()
@click.argument("model", type=FILE)
@click.argument("data", type=FILE)
@click.option("--before", type=FILE, help="Compare with this file.  [default: the training rows]")
@click.option("--class", "output", metavar="CLASS", help="Of many classes, check only this one.")
@_limit("--max-psi", "The limit on the PSI of the prediction.", 0.25)
@_limit("--max-feature-psi", "The limit on the PSI of each feature. inf sets none.", 0.25)
@_limit("--max-shift", "How far the mean prediction may move: 0.02 is two points of a chance.")
@_limit("--max-bias", "How far it may lie from the actual, as a share.  [default: 0.1]")
@_limit("--min-score", "The worst headline score, such as an AUC of 0.7.", least=-math.inf)
@_limit("--min-ratio", "The least ratio of a protected group at the model's cut-off, such as 0.8.")
@click.option("--json", "as_json", is_flag=True, help="Print the figures as JSON.")
@reads_data
def check(model: Path, data: Path, before: Path | None, output: str | None, **options: Any) -> None:
    """Check whether MODEL still holds on DATA. The exit status is 3 if a limit is passed."""
    from explain_core.data.reading import read_table
    from explain_core.diagnose.fairness import fairness
    from explain_core.diagnose.monitoring import Tolerances
    from explain_core.diagnose.stability import stability
    from explain_core.explain.rows import Rows
    from explain_core.models.saving import load_model

    loaded = load_model(model)

    def read(path: Path) -> Rows:
        table = read_table(path, model=loaded, **given(options, *READING))
        show_notes(table.notes)
        return Rows.of(loaded, table.frame)

    earlier, later = read(before) if before else None, read(data)
    names = before.name if before else "the training rows", data.name
    every = loaded.schema.target.classes if loaded.outputs > 1 and output is None else [output]
    results = [stability(loaded, earlier, later, output=own, names=names) for own in every]
    groups = []
    if options["min_ratio"] is not None:
        if loaded.cutoff is None or not loaded.schema.protected:
            raise InputError(
                "--min-ratio needs a model with a protected column and a kept cut-off. Choose the "
                "first under Set up, and the second on the Action list."
            )
        groups = [fairness(loaded, later, column) for column in loaded.schema.protected]
    limits = ("max_psi", "max_feature_psi", "max_shift", "max_bias", "min_score", "min_ratio")
    tolerances = Tolerances(*(options[name] for name in limits))
    passed = list(
        dict.fromkeys(text for own in results for text in tolerances.passed_by(own, groups))
    )
    show_notes(results[0].notes)
    if options["as_json"]:
        click.echo(
            json.dumps({"passed": passed, "outputs": list(map(_figures, results))}, indent=1)
        )
    else:
        verdict = [f"Limit passed: {text}" for text in passed] or ["No limit is passed."]
        click.echo("\n\n".join([*map(_words, results), "\n".join(verdict)]))
    if passed:
        sys.exit(LIMIT_PASSED)


def _words(result: Stability) -> str:
    from explain_core.diagnose import verdicts

    table = result.table.head(_LINES).to_string(index=False, float_format="{:.4f}".format)
    lines = [verdicts.shift_sentence(result.shift), verdicts.drift_sentence(result)]
    return "\n".join([*lines, *verdicts.outcome_sentences(result), "", table])


def _figures(result: Stability) -> dict[str, Any]:
    later = result.after
    has_score = math.isfinite(later.score.value)
    return {
        "class": result.measure.level,
        "rows": later.row_count,
        "psi": result.psi,
        "predicted_before": result.before.predicted,
        "predicted": later.predicted,
        "actual": None if later.observed is None else float(later.observed.actual[0]),
        "metric": later.score.metric if has_score else None,
        "score": later.score.value if has_score else None,
        "features": result.table.to_dict("records"),
    }

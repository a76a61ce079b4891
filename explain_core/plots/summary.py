"""A model and its accuracy in a few plain sentences."""

from __future__ import annotations

from typing import TYPE_CHECKING

from explain_core.explain.measure import Measure
from explain_core.text.numbers import number, percent
from explain_core.text.words import counted

if TYPE_CHECKING:
    from explain_core.models.accuracy import Accuracy
    from explain_core.models.model import Model

_PARTS = {"test": "test rows that it never saw", "train": "training rows"}


def model_sentence(model: Model, reference_rows: int) -> str:
    """What a model predicts, from what, and how its features combine."""
    from explain_core.models.libraries import ADAPTERS

    target = model.schema.target
    if target.task == "multiclass":
        subject = f"the chance of each of the {len(target.classes)} classes of {target.label}"
    else:
        measure = Measure.of(target, model.link, "response", 0)
        subject = f"the {measure.label}" if target.classes else measure.label
    predicts = f"predicts {subject} from" if target.name else "makes its predictions from"
    origin = (
        "were trained elsewhere"
        if model.settings is None
        else f"were trained on {counted(reference_rows)}"
    )
    trees = f"{model.trees:,} {'per class' if model.outputs > 1 else 'in all'}"
    order = model.ensemble.order
    combines = {0: "use no feature at all", 1: "let each feature act only on its own"}.get(
        order,
        "let features act alone and in " + ("pairs" if order == 2 else f"groups of up to {order}"),
    )
    return (
        f"This {ADAPTERS[model.library].title} model {predicts} "
        f"{counted(len(model.features), 'feature')}. "
        f"Its trees, {trees}, {origin} and {combines}."
    )


def _measures(accuracy: Accuracy, part: str) -> dict[str, float]:
    """Those that are defined, in the target's own units."""
    measures = (accuracy.original_measures or accuracy.measures)[part]
    return {name: value for name, value in measures.items() if value is not None}


def accuracy_sentence(accuracy: Accuracy) -> str:
    """The main measures, by what they mean."""
    measures, rows = _measures(accuracy, accuracy.part), accuracy.row_counts[accuracy.part]
    opening = f"On {rows:,} {_PARTS.get(accuracy.part, 'rows')}, it"
    if accuracy.task == "regression":
        miss = f"{opening} misses by {number(measures['MAE'])} on average"
        if "R2" not in measures:
            return f"{miss}."
        if measures["R2"] <= 0:
            return f"{miss}, and does no better than always predicting the average."
        return f"{miss}, and explains {percent(measures['R2'])} of the variation in the outcome."
    if accuracy.task == "binary" and "AUC" in measures:
        return (
            f"{opening} gives a row with the outcome a higher chance than a row without it "
            f"{percent(measures['AUC'])} of the time, where guessing would manage 50%."
        )
    return f"{opening} picks the right class for {percent(measures['ACC'])}."


def accuracy_figures(accuracy: Accuracy) -> dict[str, str]:
    """A few headline numbers by name, the first also on the training rows."""
    wanted = {
        "regression": {"R2": "R²", "MAE": "Average miss"},
        "binary": {"AUC": "AUC", "Gini": "Gini", "KS": "KS"},
        "multiclass": {"ACC": "Right class", "AUC": "AUC"},
    }[accuracy.task]
    shown = [(accuracy.part, key) for key in wanted]
    if accuracy.part == "test" and "train" in accuracy.measures:
        shown.insert(1, ("train", shown[0][1]))
    figures = {}
    for part, key in shown:
        if (value := _measures(accuracy, part).get(key)) is not None:
            text = {"MAE": number(value), "ACC": percent(value, 3)}.get(key, f"{value:.3f}")
            figures[f"{wanted[key]}, {'training' if part == 'train' else part} rows"] = text
    if accuracy.original_measures and (trained := accuracy.measures[accuracy.part]["R2"]):
        figures["R² of the scaled target"] = f"{trained:.3f}"
    return figures

"""A model in a few plain sentences: what it predicts, from what, and how it came to be."""

from explain_core.explain.measure import Measure
from explain_core.models.libraries import ADAPTERS
from explain_core.models.model import Model
from explain_core.models.origins import Simplified, Trained, unedited
from explain_core.text.words import counted


def model_sentence(model: Model, reference_rows: int) -> str:
    """What a model predicts, from what, how its features combine, and what was done to it since.

    `reference_rows` is the number of rows that it was trained on.
    """
    target, origin = model.schema.target, unedited(model.origin)
    if target.task == "multiclass":
        subject = f"the chance of each of the {len(target.classes)} classes of {target.label}"
    else:
        measure = Measure.for_model(model, "response", 0)
        subject = f"the {measure.label}" if target.classes else measure.label
    predicts = f"predicts {subject} from" if target.name else "makes its predictions from"
    library, order = ADAPTERS[model.library].title, model.ensemble.order
    combines = {0: "use no feature at all", 1: "let each feature act only on its own"}.get(
        order,
        "let features act alone and in " + ("pairs" if order == 2 else f"groups of up to {order}"),
    )
    if isinstance(origin, Simplified):
        used = {name for effect in origin.effects for name in effect} & set(model.features)
        fitted = "that model’s predictions" if origin.imitates else "the outcomes"
        text = (
            f"This model {predicts} {counted(len(used), 'feature')}. It was simplified from "
            f"another model to {counted(len(origin.effects), 'effect')}. Those were fitted to "
            f"{fitted} in {counted(reference_rows)}, and {combines}."
        )
    else:
        where = f"on {counted(reference_rows)}" if isinstance(origin, Trained) else "elsewhere"
        trees = f"{model.trees:,} {'per class' if model.outputs > 1 else 'in all'}"
        text = (
            f"This {library} model {predicts} {counted(len(model.features), 'feature')}. "
            f"Its trees, {trees}, were trained {where} and {combines}."
        )
    if model.schema.weight:
        text += f" Each row counts by its {model.schema.weight}."
    if origin is model.origin:
        return text
    edits = counted(len(model.origin.edits), "edit") if model.origin.edits else "edits"
    return f"{text} It has since had {edits} by hand."

"""Opening a saved model."""

from os import PathLike
from pathlib import Path

from explain_core.engine.ensemble import Ensemble
from explain_core.models.model import Model
from explain_core.models.model_file import damaged, read_model_file
from explain_core.models.self_check import checked_ensemble


def load_model(path: str | PathLike[str], ensemble: Ensemble | None = None) -> Model:
    """Open a file that `Model.save` wrote.

    Given the model's `ensemble`, stored earlier, its library is not imported until it predicts.
    """
    path = Path(path).expanduser()
    description, content, reference = read_model_file(path)
    if isinstance(content, Ensemble):
        model = Model(description, content, None, reference)
    elif ensemble is not None:
        model = Model(description, ensemble, content, reference)
    else:
        adapter = description.open(content)
        ensemble, _ = checked_ensemble(adapter, description.schema)
        model = Model(description, ensemble, adapter, reference)
    if model.bands:
        try:
            model.bands.check(model.ensemble)
        except ValueError as error:
            raise damaged(path) from error
    return model

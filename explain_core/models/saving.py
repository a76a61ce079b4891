"""Opening a saved model."""

from os import PathLike
from pathlib import Path

from explain_core.engine.ensemble import Ensemble
from explain_core.models.model import Model
from explain_core.models.model_file import read_model_file
from explain_core.models.self_check import checked_ensemble


def load_model(path: str | PathLike[str], ensemble: Ensemble | None = None) -> Model:
    """Open a file that `Model.save` wrote.

    Given the model's `ensemble`, stored earlier, its library is not imported until it predicts.
    """
    description, content, reference = read_model_file(Path(path).expanduser())
    if isinstance(content, Ensemble):
        return Model(description, content, None, reference)
    if ensemble is not None:
        return Model(description, ensemble, content, reference)
    adapter = description.open(content)
    return Model(description, checked_ensemble(adapter, description.schema)[0], adapter, reference)

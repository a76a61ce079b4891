"""How deleted models were made, so that one can be deleted and then made again."""

from dataclasses import replace

from explain_core.workspace.datasets import Datasets
from explain_core.workspace.files import is_id, read_record
from explain_core.workspace.models import ModelInfo


def keep_recipe(datasets: Datasets, info: ModelInfo) -> None:
    """Leave a model's set-up and settings with its data set, which takes them along in turn."""
    if info.dataset_id in datasets:
        recipe = replace(info, scores={}, notes=())
        datasets.attach(info.dataset_id, f"recipe-{info.id}.json", recipe)


def deleted_model(datasets: Datasets, model_id: str) -> ModelInfo | None:
    """What `keep_recipe` left of a model, unless its data set is gone too."""
    for dataset in datasets.list() if is_id(model_id) else ():
        if (path := datasets.folder(dataset.id) / f"recipe-{model_id}.json").exists():
            return read_record(path, ModelInfo, "The deleted model's set-up")
    return None

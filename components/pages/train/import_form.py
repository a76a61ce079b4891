"""Importing a model that was trained elsewhere."""

from dash import html

from components.framework.callbacks import callback
from components.framework.parts import Content, part
from components.framework.view import View
from components.pages.setup.origin import DELETED, chosen_dataset, dataset_select
from components.widgets import controls
from components.widgets.drop_zone import drop_zone, dropped, upload_id
from components.widgets.layout import card, columns, disclosure, stack
from explain_core.errors import InputError
from explain_core.workspace import DatasetInfo, start_import

# By the keyword of `start_import`: each column's key in the address, and its label.
_COLUMNS = {
    "target": ("outcome", "Its target, to measure accuracy"),
    "predictions": ("own-predictions", "Its own predictions, to check it against"),
    "exposure": ("own-exposure", "Exposure, if it predicts a rate"),
    "weight": ("own-weight", "Weight, if rows count unequally"),
}


def import_card(view: View, dataset: DatasetInfo) -> Content:
    """The data set, the columns that have a role, and where to drop the file."""
    hint = "XGBoost .json or .ubj, LightGBM .txt, CatBoost .cbm, or .glassboost"
    has_choice = len(view.workspace.datasets.list()) > 1
    return card(
        "Or import a model that was trained elsewhere",
        columns(
            stack(dataset_select(view, dataset) if has_choice else None, _column_choices(view)),
            drop_zone("model-file", "Drop a model file here, or choose one", hint),
        ),
        html.Div(id="import-problem"),
        about=(
            "Choose the columns first, then drop the file. Its features are matched by name to "
            f"those of {dataset.name}."
        ),
    )


@part
def _column_choices(view: View) -> Content:
    dataset = chosen_dataset(view)
    target, predictions, exposure, weight = (
        controls.select(
            view,
            key,
            label,
            {name: name for name in (dataset.columns if dataset else ())},
            clearable=True,
            placeholder="None",
            clearButtonProps={"aria-label": f"No {role}"},
        )
        for role, (key, label) in _COLUMNS.items()
    )
    is_set = any(view.get(key) for role, (key, _) in _COLUMNS.items() if role != "target")
    title = "Check it against its own predictions, or name an exposure or weight"
    return stack(target, disclosure(title, predictions, exposure, weight, is_open=is_set))


@callback(dropped("model-file"), problems="import-problem", role="editor")
def _import(view: View, reply: str) -> None:
    if (dataset := chosen_dataset(view)) is None:
        raise InputError(DELETED)
    chosen = {
        role: view.optional(key, dataset.columns, what="column")
        for role, (key, _) in _COLUMNS.items()
    }
    job = start_import(view.workspace, upload_id(reply), dataset.id, **chosen)
    view.go_to(view.link(job=job.id))

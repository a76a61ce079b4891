"""Importing a model that was trained elsewhere."""

from dash import html

from components.framework.callbacks import callback
from components.framework.parts import Content
from components.framework.view import View
from components.pages.setup.choices import (
    chosen_dataset,
    dataset_select,
)
from components.widgets import controls
from components.widgets.drop_zone import drop_zone, dropped, upload_id
from components.widgets.layout import card, columns
from explain_core.errors import InputError
from explain_core.workspace.datasets import DatasetInfo
from explain_core.workspace.tasks.importing import start_import


def import_card(view: View, dataset: DatasetInfo) -> Content:
    names = {name: name for name in dataset.columns}
    target = controls.select(
        view,
        "outcome",
        "Its target, to measure accuracy",
        names,
        clearable=True,
        placeholder="None",
        clearButtonProps={"aria-label": "No target"},
    )
    hint = "XGBoost .json or .ubj, LightGBM .txt, CatBoost .cbm, or .glassboost"
    return card(
        "Or import a model that was trained elsewhere",
        columns(
            html.Div([dataset_select(view, dataset), target], className="stack"),
            drop_zone("model-file", "Drop a model file here, or choose one", hint),
        ),
        html.Div(id="import-problem"),
        about="Its features are matched to the data set's columns by name.",
    )


@callback(dropped("model-file"), problems="import-problem")
def _import(view: View, reply: str) -> None:
    if (dataset := chosen_dataset(view)) is None:
        raise InputError("The data set has been deleted. Add data on the Data page.")
    target = view.get("outcome") if view.get("outcome") in dataset.columns else None
    job = start_import(view.workspace, upload_id(reply), dataset.id, target)
    view.go_to(view.link(job=job.id))

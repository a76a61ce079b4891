"""The server's processor time for each page, on shapes that nothing was tuned to."""

from collections.abc import Iterator
from contextlib import closing
from functools import partial
from tempfile import TemporaryDirectory
from typing import Any
from urllib.parse import urlencode

from threadpoolctl import threadpool_limits

import explain_core as ec
from app import create_app
from benchmarks.shapes import SHAPES, Costs, Shape, print_by_shape, trained
from benchmarks.timing import duration, processor_time
from benchmarks.wide import FIRST_USE, LEVERS
from explain_core.explain.warm_up import warm_up
from explain_core.workspace.workspace import Workspace

_SUBGROUP = ec.Subgroup((ec.Condition("x1", low=0.5),)).to_json()
# One visitor, in this order, on a server that has just started.
_VISITS: dict[str, tuple[str, dict[str, Any]]] = {
    "Overview, opening the model": ("overview", {}),
    "Overview, a subgroup": ("overview", {"subgroup": _SUBGROUP}),
    "Partial dependence": ("dependence", {"feature": "x2"}),
    "Accumulated effect": ("dependence", {"feature": "x0", "curve.x0": "accumulated"}),
    "Main effects": ("effects", {}),
    "Interactions": ("interactions", {}),
    "Single case": ("case", {}),
    "Single case, best changes": ("case", {"row": 7, "lever": LEVERS}),
    "Fit": ("fit", {}),
    "Fit, by another column": ("fit", {"by": "opened"}),
    "Stability": ("stability", {}),
    "Fairness": ("fairness", {}),
    "Fairness, another cut-off": ("fairness", {"cutoff": "30"}),
    "Review": ("review", {}),
    "Review, another feature": ("review", {"feature": "x3"}),
    "Refine": ("refine", {"step": "edit", "feature": "x2"}),
    "Refine, an edit": ("refine", {"step": "edit", "feature": "x2", "low.x2": 1}),
    "Action list": ("actions", {}),
    "Action list, best changes": ("actions", {"lever": LEVERS}),
    "Export": ("export", {}),
}


def run() -> None:
    """Print the time until a page is drawn, and that of the cards which follow it."""
    warm_up()
    list(_costs(FIRST_USE))
    with threadpool_limits(1, "blas"):  # as in `glassboost serve`
        print_by_shape("Page (+ the cards that follow)", _costs, SHAPES)


def _costs(shape: Shape) -> Costs:
    for job, frames in visits(shape):
        first, rest = processor_time(partial(next, frames)), processor_time(partial(list, frames))
        yield job, duration(first.seconds) + f" + {duration(rest.seconds)}" * bool(rest.answer)


def visits(shape: Shape) -> Iterator[tuple[str, Iterator[object]]]:
    """Each visit's round trips, which are made as they are asked for."""
    model, data = trained(shape)
    with TemporaryDirectory() as folder:
        store = partial(ec.add_to_workspace, model, data, name=shape.name, workspace=folder)
        yield "Storing the model (a job)", (store() for _ in range(1))
        with closing(Workspace(folder)) as workspace:
            (info,) = workspace.models.list()
            client, traces = create_app(workspace).server.test_client(), []
            for job, (page, query) in _VISITS.items():
                address = f"/{page}?{urlencode({'model': info.id, **query}, doseq=True)}"
                yield job, _frames(client, address, traces)


def _frames(client: Any, address: str, traces: list) -> Iterator[object]:
    """As the browser does, ask again while the server names parts that are still to come."""
    while True:
        reply = client.post("/frame", json={"address": address, "traces": traces})
        assert "note problem" not in reply.text, f"{address} shows an error"
        address, traces[:] = reply.json["address"], reply.json["traces"]
        yield reply
        if not reply.json["refresh"]:
            return

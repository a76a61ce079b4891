"""After the warm-up, no everyday call has a kernel left to compile."""

import subprocess
import sys

PROGRAM = """
import gc
import numpy as np
import pandas as pd
from numba.core.dispatcher import Dispatcher

import explain_core as ec
from explain_core.workspace import warm_up


def compiled():
    kernels = [one for one in gc.get_objects() if isinstance(one, Dispatcher)]
    return {(one.__name__, types) for one in kernels for types in one.signatures}


warm_up()
ready = compiled()
assert len(ready) > 10
frame = pd.DataFrame(np.random.default_rng(0).normal(size=(600, 4)), columns=list("abcd"))
frame["d"], frame["w"] = np.where(frame.d > 0, "north", "south"), np.arange(600) % 3 + 1
for classes, weight in [(2, None), (3, "w")]:
    frame["y"] = pd.qcut(frame.a * frame.b + frame.c, classes, labels=list("xyz")[:classes])
    model = ec.train(ec.prepare(frame, "y", weight=weight), n_estimators=20)
    explainer = ec.Explainer(model, frame)
    explainer.partial_dependence("a")
    explainer.accumulated_effect("a")
    explainer.effect("a", scale="response")
    explainer.effect_importance()
    explainer.drivers()
    explainer.segments("a")
    explainer.levers(None, ["a", "b", "d"])
    explainer.case(0, scale="response")
    explainer.contributions(by="effect", scale="response")
    ec.score(model, frame)
print(sorted(name for name, _ in compiled() - ready))
"""


def test_the_warm_up_has_every_kernel_in_the_types_that_it_is_called_with():
    assert subprocess.check_output([sys.executable, "-c", PROGRAM], text=True).strip() == "[]"

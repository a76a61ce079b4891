"""What a slow page says while it is being drawn."""

from concurrent.futures import ThreadPoolExecutor
from threading import Event

import numpy as np
import pandas as pd
import pytest

import explain_core as ec
from app import create_app
from components.framework.parts import part
from explain_core.progress import reporting_to, stage, tracked

halfway, asked = Event(), Event()


@part
def _slow(view):
    with stage("Counting", 0.2, 0.6):
        for step in tracked(range(4), 4):
            if step == 2:
                halfway.set()
                asked.wait(30)
    return "done"


def test_only_its_own_ticket_tells_how_far_a_request_is(tmp_path):
    server = create_app(tmp_path).server

    def progress(ticket):
        return server.test_client().get(f"/frame/progress?ticket={ticket}").json

    request = {"address": "/x", "traces": [{"name": _slow.name, "stale": True}], "ticket": "7"}
    with ThreadPoolExecutor() as pool:
        reply = pool.submit(server.test_client().post, "/frame", json=request)
        assert halfway.wait(30)
        own, other = progress(7), progress(8)
        asked.set()
    assert (own, other) == ({"message": "Counting", "share": pytest.approx(0.4)}, {})
    assert reply.result().json["parts"] == {_slow.name: "done"}
    assert progress(7) == {}


def test_a_loop_within_a_loop_does_not_move_the_share():
    shares = []
    with reporting_to(lambda _, share: shares.append(share)):
        for _ in tracked(range(2), 2):
            list(tracked(range(5), 5))
    assert shares == [0.5, 1]


@pytest.mark.parametrize("check", ["weak_segments", "stability", "robustness", "fairness"])
def test_a_check_s_share_never_falls(check):
    random = np.random.default_rng(0)
    frame = pd.DataFrame(random.normal(size=(600, 3)), columns=["a", "b", "y"])
    model = ec.train(ec.prepare(frame, "y"), n_estimators=3)
    others, reports = {"stability": [frame[:300]], "fairness": ["a"]}.get(check, []), []
    with reporting_to(lambda *report: reports.append(report)):
        getattr(ec, check)(model, frame, *others)
    named = [share for message, share in reports if message == reports[-1][0]]
    assert named == sorted(named) and named[0] == 0 and 0.4 <= named[-1] <= 1

"""`release_jobs.py JOB` prints a job's figures as JSON. It uses only what release 0.1.0 has too."""

import json
import os
import resource
import subprocess
import sys
import time
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

import pandas as pd
from sklearn.metrics import roc_auc_score

import explain_core as ec
from benchmarks.workloads import public_file, simulate
from explain_core.explain.warm_up import warm_up

Figures = Iterator[tuple[str, float]]
_TAIWAN, _TARGET = "taiwan_credit.csv", "default payment next month"
_COMMAND = "from explain_core.cli import main; main()"
_WARM_UP = "from explain_core.explain.warm_up import warm_up; warm_up()"


def large(library: str) -> Figures:
    """Default training on 1,000,000 × 20. Releases split otherwise, so new rows give the score."""
    (frame, score), (new, new_score) = simulate(1_000_000, 20), simulate(500_000, 20, seed=1)
    frame["y"] = score > 0
    ec.train(ec.prepare(frame[:1000], "y"), library, n_estimators=1)  # imports, and the kernels
    data, start = ec.prepare(frame, "y"), time.process_time()
    model = ec.train(data, library)
    yield "seconds", time.process_time() - start
    yield "AUC", roc_auc_score(new_score > 0, model.predict(new))


def kernels() -> Figures:
    """Those that explanations need."""
    with TemporaryDirectory() as cache:
        for job in ("Compiling the kernels, once per install", "Starting and loading the kernels"):
            yield job, _process_seconds(_WARM_UP, environment={"NUMBA_CACHE_DIR": cache})


def everyday() -> Figures:
    """Reading, preparing, training and scoring, in a process that has done each before."""
    warm_up()
    yield "Reading Taiwan Credit", _best(partial(ec.read_table, public_file(_TAIWAN)))
    credit = ec.read_table(public_file(_TAIWAN)).frame
    yield "Preparing it", _best(partial(ec.prepare, credit, _TARGET))
    yield "Default training on it", _best(partial(ec.train, ec.prepare(credit, _TARGET)))
    frame, score = simulate(150_000, 13)
    for classes in (2, 3):
        table = frame.assign(y=pd.qcut(score, classes, labels=list("abc")[:classes]))
        model = ec.train(ec.prepare(table[:20_000], "y"), n_estimators=200)
        yield f"Scoring 150,000 rows, {classes} classes", _best(partial(ec.score, model, frame))


def commands() -> Figures:
    """On Taiwan Credit, start-up included."""
    with TemporaryDirectory() as folder:
        data, model = str(public_file(_TAIWAN)), str(Path(folder, "model.glassboost"))
        for command in [
            ["train", data, "--target", _TARGET, "--out", model],
            ["score", model, data, "--out", str(Path(folder, "scored.csv"))],
        ]:
            yield f"`glassboost {command[0]}`", _process_seconds(_COMMAND, *command)


def _best(call: Callable[[], object]) -> float:
    times = []
    for _ in range(3):
        start = time.process_time()
        call()
        times.append(time.process_time() - start)
    return min(times)


def _process_seconds(program: str, *arguments: str, environment: dict | None = None) -> float:
    before = sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])
    command = [sys.executable, "-P", "-c", program, *arguments]
    subprocess.run(command, env=os.environ | (environment or {}), capture_output=True, check=True)
    return sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2]) - before


if __name__ == "__main__":
    print(json.dumps(dict(globals()[sys.argv[1]](*sys.argv[2:]))))

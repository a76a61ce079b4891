"""20 million rows of Parquet, on workers whose memory is far smaller than the data."""

import time
from pathlib import Path
from tempfile import TemporaryDirectory

import dask.dataframe as dd
import numpy as np
from distributed import Client, LocalCluster

import explain_core as ec
from benchmarks.timing import duration, megabytes, print_head, print_row
from benchmarks.workloads import L2, fitted, simulate

_FILES, _ROWS_PER_FILE = 80, 250_000
_WORKERS, _WORKER_BYTES = 2, 10**9


def run() -> None:
    """Print the time of each job, and the workers' peak memory."""
    model, _ = fitted(L2)
    with TemporaryDirectory() as folder:
        raw_sum = 0.0
        for number in range(_FILES):
            frame, _ = simulate(_ROWS_PER_FILE, L2.features, seed=number)
            frame.to_parquet(Path(folder) / f"{number}.parquet", use_dictionary=False)
            raw_sum += model.predict(frame, output_margin=True).sum(dtype=float)
        size = sum(path.stat().st_size for path in Path(folder).iterdir())
        cluster = LocalCluster(
            n_workers=_WORKERS,
            threads_per_worker=1,
            memory_limit=_WORKER_BYTES,
            host="127.0.0.1",
            dashboard_address=None,
        )
        with cluster, Client(cluster) as client:
            explainer = ec.Explainer(model, dd.read_parquet(folder))
            jobs = {
                "First pass: counts and ranges": lambda: explainer.effect("x0"),
                "Raw PD of all features": lambda: explainer.partial_dependences(scale="raw"),
                "Probability PD of one feature": lambda: explainer.partial_dependence("x2"),
                "Feature importance": explainer.feature_importance,
                "Contributions of every row": lambda: (
                    explainer.contributions().table.sum().compute()
                ),
                "Drivers": explainer.drivers,
            }
            rows = _FILES * _ROWS_PER_FILE
            print_head(f"{rows:,} rows, {size / 1e9:.1f} GB of Parquet", "Time")
            for job, call in jobs.items():
                start = time.perf_counter()
                call()
                print_row(job, duration(time.perf_counter() - start))
            baseline = explainer.partial_dependence("x0", scale="raw").baseline
            np.testing.assert_allclose(baseline, raw_sum / rows, atol=1e-5)
            peak = max(client.run(megabytes, "VmHWM").values())
            print_row(
                f"Peak memory of a worker (capped at {_WORKER_BYTES / 1e6:,.0f} MB)",
                f"{peak:,.0f} MB",
            )

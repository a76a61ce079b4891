"""`python -m benchmarks [SUITE ...]` prints Markdown tables. A wrong answer stops the run."""

import sys
from importlib import import_module

SUITES = [
    "explanations",
    "training",
    "large",
    "release",
    "reading",
    "checks",
    "refining",
    "dashboard",
    "compiling",
    "cluster",
    "wide",
    "pages",
    "commands",
]

if __name__ == "__main__":
    chosen = sys.argv[1:] or SUITES
    if not set(chosen) <= set(SUITES):
        sys.exit(f"Choose from: {' '.join(SUITES)}")
    for suite in chosen:
        import_module(f"benchmarks.{suite}").run()

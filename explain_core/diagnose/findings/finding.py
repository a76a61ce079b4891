"""What the checks return."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, Literal

import pandas as pd

from explain_core.data.levels import Level
from explain_core.explain.explainer import Explainer
from explain_core.explain.results import Result
from explain_core.text.words import counted, listed

Kind = Literal[
    "leak",
    "gap",
    "later",
    "average",
    "impossible",
    "direction",
    "zigzag",
    "edge",
    "few rows",
    "reversal",
    "segment",
    "level",
    "drift",
    "fairness",
    "protected",
]
Severity = Literal["high", "medium", "low"]
Run = tuple[int, int]  # the first and the last of some neighbouring cells

HIGH, MEDIUM = 0.3, 0.1  # the scores at which a severity begins
SEVERITY_NAMES: dict[Severity, str] = {"high": "Serious", "medium": "Notable", "low": "Minor"}


@dataclass(frozen=True)
class Finding:
    """One thing that deserves a look: what it is, its numbers in words, and what to do.

    `score` orders findings. For a curve it is the size of the fault, in standard deviations of the
    predictions, times the square root of the share of rows that it touches.
    """

    kind: Kind
    title: str
    text: str
    advice: str
    score: float
    features: tuple[str, ...] = ()
    output: Level | None = None  # the class, in a multiclass model
    row_count: int | None = None  # None where it concerns the whole model
    marks: tuple[Run, ...] = ()  # where it lies on the feature's curve
    full_range: bool = False  # whether it lies outside the stretch that a chart shows by default
    marks_name: str = ""
    result: Result | None = field(default=None, compare=False, repr=False)  # a check's own chart

    @property
    def severity(self) -> Severity:
        """The score in a word."""
        return "high" if self.score >= HIGH else "medium" if self.score >= MEDIUM else "low"

    def chart(self, explainer: Explainer) -> Result | None:
        """The result that shows this finding. The train-test gap has none."""
        if self.result is not None or not self.features:
            return self.result
        features = self.features if self.kind == "reversal" else self.features[:1]
        return explainer.partial_dependence(*features, output=self.output)

    @property
    def options(self) -> dict[str, Any]:
        """The keywords of `plot` that make the finding plain to see on its chart."""
        if self.result is not None:
            return {}
        if self.kind == "reversal":
            return {"lines": True, "full_range": False}
        return {"marks": self.marks, "marks_name": self.marks_name, "full_range": self.full_range}


@dataclass(frozen=True, repr=False, eq=False)
class Findings(Result):
    """A model's findings, worst first. `skipped` says what was not checked or listed, and why."""

    items: tuple[Finding, ...]
    row_count: int
    skipped: tuple[str, ...] = ()

    def __iter__(self) -> Iterator[Finding]:
        return iter(self.items)

    def __len__(self) -> int:
        return len(self.items)

    def __getitem__(self, position: int) -> Finding:
        return self.items[position]

    @property
    def summary(self) -> str:
        """How many findings there are of each severity, as a sentence."""
        if not self.items:
            return "The checks found nothing large enough to need a look."
        severities = [finding.severity for finding in self.items]
        counts = {
            name.lower(): severities.count(severity)
            for severity, name in SEVERITY_NAMES.items()
            if severity in severities
        }
        verb = "deserves" if len(self) == 1 else "deserve"
        if len(counts) == 1:
            return f"{counted(len(self), next(iter(counts)) + ' thing')} {verb} a look."
        parts = [f"{count} {name}" for name, count in counts.items()]
        return f"{counted(len(self), 'thing')} {verb} a look: {listed(parts)}."

    @property
    def title(self) -> str:
        return self.summary

    @cached_property
    def table(self) -> pd.DataFrame:
        lines = [
            (one.severity, one.kind, ", ".join(one.features), one.row_count, one.title, one.text)
            for one in self.items
        ]
        columns = ["severity", "kind", "features", "rows", "title", "text"]
        return pd.DataFrame(lines, columns=columns).astype({"rows": "Int64"})

    def __repr__(self) -> str:
        lines = [f"[{SEVERITY_NAMES[one.severity]}] {one.title}. {one.text}" for one in self.items]
        return "\n".join([self.summary, *lines, *self.skipped])

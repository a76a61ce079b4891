"""What a report is about, and the pieces that its sections are made of."""

from collections.abc import Mapping, Sequence
from dataclasses import KW_ONLY, dataclass, field, replace
from functools import cached_property
from typing import Any, Protocol

import pandas as pd

from explain_core.diagnose.findings import Findings
from explain_core.diagnose.findings.directions import OF_REVIEWER
from explain_core.diagnose.review import check_study
from explain_core.errors import InputError
from explain_core.explain.explainer import Explainer
from explain_core.explain.results import Weighting
from explain_core.explain.study import Study
from explain_core.export.sign_off import SignOff
from explain_core.models.model import Model
from explain_core.plots import Spec, chart_of

MOST_CASES = 20


class Judgement(Protocol):
    """An expert's view of one feature."""

    @property
    def direction(self) -> int:
        """1 for "should rise", -1 for "should fall" and 0 for neither."""

    @property
    def verdict(self) -> str | None:
        """Either "accept" or "question", if one was given."""

    @property
    def note(self) -> str:
        """The expert's own words."""


class ReviewLike(Protocol):
    """An expert's view of a model, such as the workspace stores."""

    @property
    def features(self) -> Mapping[str, Judgement]:
        """By feature name."""

    @property
    def note(self) -> str:
        """The expert's words on the whole model."""


@dataclass(frozen=True)
class Report:
    """A study, and what the author adds. Effects are counted on all of the study's rows."""

    study: Study
    _: KW_ONLY
    weighting: Weighting = "marginal"
    title: str = ""
    source: str = ""
    notes: Sequence[str] = ()  # how the data was read
    review: ReviewLike | None = None
    sign_off: SignOff | None = None  # only a model in a workspace has a history
    cases: pd.DataFrame | None = None  # each is named by its label in the index

    def __post_init__(self) -> None:
        if not len(self.study.frame):
            raise InputError("There are no rows to report on. Give the model's data.")
        if self.cases is not None and len(self.cases) > MOST_CASES:
            raise InputError(f"A report takes up to {MOST_CASES} cases. Choose fewer.")

    @property
    def model(self) -> Model:
        """The model that is reported on."""
        return self.study.model

    @property
    def explainer(self) -> Explainer:
        """The explainer under the chosen weighting."""
        return self.study.explainer(self.weighting)

    @cached_property
    def judgements(self) -> dict[str, Judgement]:
        """The features that the expert said anything about, in the model's order."""
        given = self.review.features if self.review else {}
        return {
            name: one
            for name in self.model.features
            if (one := given.get(name)) and (one.direction or one.verdict or one.note.strip())
        }

    @cached_property
    def expectations(self) -> dict[str, int]:
        """The expected directions of the numeric features."""
        numeric = {f.name for f in self.model.schema.features if not f.categorical}
        stated = {name: one.direction for name, one in self.judgements.items() if one.direction}
        return {name: way for name, way in stated.items() if name in numeric}

    @cached_property
    def findings(self) -> Findings:
        """What the automatic checks found."""
        return check_study(self.study, self.expectations, voice=OF_REVIEWER)


@dataclass(frozen=True)
class ReportChart:
    """A figure with its words. `figures` are for paper and for a phone, or none if it is empty."""

    title: str
    sentence: str
    figures: tuple[Spec, ...]
    reading: str
    formula: str

    @classmethod
    def of(cls, result: object, title: str = "", **options: Any) -> "ReportChart":
        """The chart of any result, with the options of `plot`, by default under its own heading."""
        chart = chart_of(result, **options)
        explained = chart.help()
        words = title or chart.heading(), chart.sentence()
        wide = chart.figure()
        figures = (wide, replace(chart, narrow=True).figure()) if wide["data"] else ()
        return cls(*words, figures, explained.reading, explained.formula)


@dataclass(frozen=True)
class TextTable:
    """A short table of texts. The columns in `numbers` are set to the right."""

    headings: Sequence[str]
    lines: Sequence[Sequence[str]]
    numbers: Sequence[int] = field(default_factory=tuple)

"""One HTML file that tells a committee what a model is, how good it is, and what it learned."""

from collections.abc import Sequence
from os import PathLike

import pandas as pd

from explain_core.atomic import drafted, ending_of
from explain_core.data.preparation import Dataset
from explain_core.explain.results import Weighting
from explain_core.explain.study import Study
from explain_core.export.report.content import Report, ReviewLike
from explain_core.export.report.page import html_of
from explain_core.models.model import Model
from explain_core.models.origins import training_settings
from explain_core.progress import Progress, silent

__all__ = ["Report", "save_report", "write_report"]


def write_report(
    model: Model,
    data: Dataset | pd.DataFrame,
    out: str | PathLike[str],
    *,
    title: str = "",
    source: str = "",
    notes: Sequence[str] = (),
    review: ReviewLike | None = None,
    cases: pd.DataFrame | None = None,
    weighting: Weighting = "marginal",
    progress: Progress = silent,
) -> None:
    """Write a self-contained report on a model, explained on prepared data or on any rows.

    The report shows no single row, except those in `cases`.

    Args:
        model: Any Glassboost model.
        data: What `prepare` gave, or plain rows. In the table that the model was trained from,
            the test rows are found again.
        out: An .html file. It appears whole or not at all.
        title: The report's heading.
        source: The name of the data.
        notes: How the data was read.
        review: An expert's directions, verdicts and notes.
        cases: Rows to explain one by one.
        weighting: How effects are purified, as in `Explainer`.
        progress: Told what is being done, and the share that is finished.
    """
    study = Study.of(model, data)
    if study.split is None and training_settings(study.model.origin):
        study = study.as_trained() or study
    report = Report(
        study,
        weighting=weighting,
        notes=notes,
        review=review,
        cases=cases,
        title=title,
        source=source,
    )
    save_report(report, out, progress)


def save_report(report: Report, out: str | PathLike[str], progress: Progress = silent) -> None:
    """The same, for a caller that already holds the study."""
    ending_of(out, (".html", ".htm"))
    with drafted(out) as draft:
        draft.write_bytes(html_of(report, progress).encode(errors="replace"))

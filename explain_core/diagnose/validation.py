"""All the checks of a study at once: the worst of each as findings, and their results in full."""

import math
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from typing import Literal, TypeVar

from explain_core.data.levels import Level
from explain_core.data.roles import sounds_protected
from explain_core.diagnose import verdicts
from explain_core.diagnose.cutoffs import cutoffs
from explain_core.diagnose.fairness import FOUR_FIFTHS, Fairness, fairness
from explain_core.diagnose.findings.finding import HIGH, MEDIUM, Finding
from explain_core.diagnose.fit import fit_by, lift
from explain_core.diagnose.intervals import coverage
from explain_core.diagnose.monitoring import USUAL_BIAS
from explain_core.diagnose.performance import OverTime, Timeline, over_time
from explain_core.diagnose.robustness import robustness
from explain_core.diagnose.segments import WeakSegments, weak_segments
from explain_core.diagnose.stability import LARGE_PSI, Stability, stability
from explain_core.errors import InputError
from explain_core.explain.choices import output_position
from explain_core.explain.results import Result
from explain_core.explain.rows import Rows
from explain_core.explain.study import Study
from explain_core.text.words import capitalised, counted

T = TypeVar("T")
Topic = Literal["Fit", "Stability", "Fairness", "Action list"]

_MOST_CLASSES = 5  # whose weak segments are sought
_LEAST_SCORE = 0.03


@dataclass
class Section:
    """The results of one page, for a report. `notes` say what was not checked, and why."""

    topic: Topic
    about: str = ""
    results: list[Result] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)

    def attempt(self, check: Callable[[], T]) -> T | None:
        """A check's result, or None and a note if these rows do not allow it."""
        try:
            return check()
        except InputError as error:
            self.notes += [str(error)] * (str(error) not in self.notes)
            return None

    def add(self, *results: Result | None) -> None:
        """Keep those that exist, and their notes."""
        self.results += [result for result in results if result is not None]
        self.notes += [note for result in results for note in getattr(result, "notes", ())]


def check_findings(study: Study) -> list[Finding]:
    """The worst of Fit, Stability and Fairness, worst first. Each has the `result` that shows it.

    Fairness is judged for the protected columns, once the model keeps a cut-off.
    """

    def find() -> list[Finding]:
        model, unused, output = study.model, Section("Fit"), _output(study)
        segments = [
            finding
            for level in study.outputs[:_MOST_CLASSES]
            if (result := unused.attempt(lambda own=level: _segments(study, own)))  # type: ignore[misc]
            for finding in _weak_segment(result, study.rows, level)
        ]
        found = sorted(segments, key=lambda finding: -finding.score)[:1]
        if later := unused.attempt(lambda: _stability(study)):
            found += _changes(later, over_time(model, study.rows, output=output), output)
        for column in protected_columns(study) if model.cutoff else ():
            if groups := unused.attempt(lambda own=column: _fairness(study, own)):  # type: ignore[misc]
                found += _disparity(groups, output)
        return sorted(found, key=lambda finding: -finding.score)

    return list(study.rows.remember(("check findings", study.model.cutoff), find))


def check_results(study: Study) -> list[Section]:
    """What a report should draw of Fit, Stability, Fairness and the cut-off."""
    return [
        _fit_section(study),
        _stability_section(study),
        _fairness_section(study),
        _action(study),
    ]


def protected_columns(study: Study) -> list[str]:
    """The columns to check fairness by: those marked as protected, or else those named so."""
    marked = [name for name in study.model.schema.protected if name in study.frame]
    target = study.model.schema.target.name
    return marked or [name for name in study.frame if name != target and sounds_protected(name)]


def time_column(study: Study) -> str | None:
    """The column that tells when each row happened, if the study's rows have one."""
    name = study.model.schema.time
    return name if name in study.frame else None


def hindsight_note(study: Study, column: str, start: str | None = None) -> str:
    """A warning if the model was trained on rows from the period `start` on, or the usual one."""
    timeline = Timeline.of(study.rows, column)
    _, is_later = timeline.parted(start or timeline.usual_start)
    if not (is_later & ~study.is_test).any():
        return ""
    was = "was" if study.is_test.any() else "may have been"
    return (
        f"The model {was} trained on rows of the later period too, so this is no test of the "
        "future. For that, hold back the latest rows, or use a later file."
    )


def _output(study: Study) -> Level | None:
    """Of many classes, the one that the cut-off is for, or else the first."""
    cutoff = study.model.cutoff
    return study.outputs[output_position(study.model, cutoff.output if cutoff else None)]


def _segments(study: Study, output: Level | None) -> WeakSegments:
    return weak_segments(study.model, study.rows, output=output)


def _fairness(study: Study, column: str) -> Fairness:
    favourable = bool(study.model.cutoff and study.model.cutoff.favourable)
    return fairness(study.model, study.rows, column, favourable=favourable, output=_output(study))


def _stability(study: Study) -> Stability:
    """The test rows against the training rows under a split by time, or else two periods."""
    if not (column := time_column(study)):
        raise InputError("No column tells when each row happened, so no periods are compared.")
    if study.model.schema.split_by_time and study.is_test.any():
        masks, names = (~study.is_test, study.is_test), ("the training rows", "the later test rows")
    else:
        timeline = Timeline.of(study.rows, column)
        masks, names = timeline.parted(timeline.usual_start), timeline.names(timeline.usual_start)
    output = _output(study)
    return study.rows.remember(
        ("stability", output),
        lambda: stability(study.model, *map(study.rows.where, masks), output=output, names=names),
    )


def _held_back(study: Study) -> tuple[Rows, str]:
    if study.is_test.any():
        return study.select("test"), "the test rows"
    return study.rows, "all rows, which the model may have been trained on"


def _fit_section(study: Study) -> Section:
    model, output, (rows, name) = study.model, _output(study), _held_back(study)
    section = Section("Fit", f"The fit is measured on {name}. Weak segments use all rows.")
    if ranking := section.attempt(lambda: lift(model, rows, output=output)):
        leading = study.explainer().feature_importance(output=output).terms[0].name
        section.add(fit_by(model, rows, leading, output=output))
        section.add(ranking, ranking.lorenz, section.attempt(lambda: _segments(study, output)))
        if not model.schema.target.classes:
            section.add(section.attempt(lambda: coverage(model, rows)))
    return section


def _stability_section(study: Study) -> Section:
    model, output, section = study.model, _output(study), Section("Stability")
    if later := section.attempt(lambda: _stability(study)):
        opening = capitalised(f"{later.after.name} are held against {later.before.name}.")
        section.about = " ".join([opening, *verdicts.outcome_sentences(later)])
        if not (model.schema.split_by_time and study.is_test.any()):
            section.about += f" {hindsight_note(study, time_column(study) or '')}"
        periods = section.attempt(
            lambda: over_time(model, study.rows, output=output, is_test=study.is_test)
        )
        section.add(periods, periods and periods.scores, later.shift, later)
    nudged = robustness(model, study.rows, output=output)
    section.add(nudged if nudged.features else None)
    return section


def _fairness_section(study: Study) -> Section:
    section = Section("Fairness", "This is evidence, and no legal verdict.")
    if not (columns := protected_columns(study)):
        section.notes.append("No column is marked as protected, so no groups are compared.")
    elif study.model.cutoff is None:
        section.about += (
            " No cut-off is kept with the model, so the average prediction stands in for one."
        )
    for column in columns:
        if result := section.attempt(lambda own=column: _fairness(study, own)):  # type: ignore[misc]
            section.add(result, result.gap(), result.across)
    return section


def _action(study: Study) -> Section:
    section, (rows, name) = Section("Action list"), _held_back(study)
    if (kept := study.model.cutoff) is None:
        section.notes.append("No cut-off is kept with the model.")
        return section
    section.about = f"The cut-off that is kept with the model, measured on {name}."
    terms = kept.gain, kept.cost or 0.0
    section.add(
        section.attempt(
            lambda: cutoffs(study.model, rows, *terms, at=kept.value, output=kept.output)
        )
    )
    return section


def _weak_segment(result: WeakSegments, rows: Rows, output: Level | None) -> Iterator[Finding]:
    if not result.subgroups:
        return
    worst, predicted = result.observed[0], rows.response()[output_position(rows.model, output)]
    spread = math.sqrt(rows.mean((predicted - rows.mean(predicted)) ** 2))
    gap, share = abs(worst.actual - worst.predicted)[0], (worst.masses / result.overall.masses)[0]
    # A model that hardly varies would make any miss look vast.
    score = gap / max(spread, gap / 3) * math.sqrt(share)
    if score < _LEAST_SCORE:
        return
    others = len(result.subgroups) - 1
    yield Finding(
        "segment",
        f"The model {verdicts.way_of(worst)} one segment",
        f"For the {counted(worst.counts[0])} where {result.labels[0]}, {result.measure.subject} is "
        f"off: {verdicts.miss_text(worst, result.measure)}. Half the rows showed it, and the other "
        f"half confirmed it.{f' Fit lists {others} more.' * bool(others)}",
        "Look at the segment under Fit. A missing feature, or two features that act together, can "
        "cause it. Until it is mended, treat the predictions there with care.",
        score,
        output=output,
        row_count=int(worst.counts[0]),
        result=result,
    )


def _changes(result: Stability, periods: OverTime, output: Level | None) -> Iterator[Finding]:
    later = result.after
    if later.observed is not None and (bias := later.observed.bias) >= USUAL_BIAS:
        yield Finding(
            "level",
            f"The model {verdicts.way_of(later.observed)} later rows",
            verdicts.level_sentence(later.observed, result.measure, later.name),
            "Look under Stability. Recent outcomes may not have had time to come in, or the world "
            "may have changed. Find out which before you rely on the level of the predictions.",
            min(MEDIUM * bias / USUAL_BIAS, 1.0),
            output=output,
            row_count=later.row_count,
            result=periods,
        )
    if result.prediction.exceeds(LARGE_PSI):
        yield Finding(
            "drift",
            "Later rows get other predictions",
            f"{verdicts.shift_sentence(result.shift)} The spread of predictions "
            f"{verdicts.psi_words(result.prediction)} ({verdicts.psi_text(result.prediction)}).",
            "Look under Stability at the features that moved. Check that they are still recorded "
            "in the same way, and that the model has seen enough rows like these.",
            min(MEDIUM * result.psi / LARGE_PSI, HIGH),
            output=output,
            row_count=later.row_count,
            result=result.shift,
        )


def _disparity(result: Fairness, output: Level | None) -> Iterator[Finding]:
    worst, ratios = result.least_favoured, result.ratios
    if ratios.values[worst] < FOUR_FIFTHS and ratios.highs[worst] < 1:
        yield Finding(
            "fairness",
            f"The cut-off treats the groups of {result.column.label} unequally",
            f"{verdicts.fairness_sentence(result)} {verdicts.shift_sentence(result.gap())}",
            "Look under Fairness at the features that carry the gap, and ask whether each is "
            "justified. This is evidence, and no legal verdict.",
            HIGH if ratios.highs[worst] < FOUR_FIFTHS else MEDIUM,
            output=output,
            row_count=int(ratios.counts[worst]),
            result=result,
        )

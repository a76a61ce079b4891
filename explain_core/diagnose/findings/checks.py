"""Runs every check on a model, and lists what they find, worst first."""

from collections.abc import Mapping
from typing import NamedTuple

from explain_core.diagnose.findings.directions import TO_REVIEWER, Voice, check_direction
from explain_core.diagnose.findings.edges import edge_jumps
from explain_core.diagnose.findings.few_rows import thin_effects
from explain_core.diagnose.findings.finding import Finding, Findings
from explain_core.diagnose.findings.leakage import leaks
from explain_core.diagnose.findings.new_rows import later_gap, train_test_gap
from explain_core.diagnose.findings.outline import Suspicion, outlines_of
from explain_core.diagnose.findings.predictions import impossible_predictions, wrong_average
from explain_core.diagnose.findings.protected import protected_features
from explain_core.diagnose.findings.reversals import reversals
from explain_core.diagnose.findings.zigzags import zigzags
from explain_core.engine.tables import TablesTooLarge
from explain_core.errors import InputError
from explain_core.explain.explainer import Explainer
from explain_core.models.accuracy import Accuracy
from explain_core.text.words import counted

# Each takes a pass over the rows to put into words, and nobody reads a longer list.
_MOST_CURVE_FINDINGS = 20
_LEAST_SCORE = 0.03


class _Scan(NamedTuple):
    findings: list[Finding]
    skipped: list[str]


def check_model(
    explainer: Explainer,
    expectations: Mapping[str, int] | None = None,
    accuracy: Accuracy | None = None,
    *,
    voice: Voice = TO_REVIEWER,
) -> Findings:
    """What deserves a look in a model, in plain words, judged on the explainer's reference rows.

    `expectations` says which way the prediction should go as a feature rises: 1 up, -1 down.
    With `accuracy`, the results on the test rows and on later rows are checked too.
    """
    if not isinstance(explainer, Explainer):
        raise InputError("The checks need a model with its rows: pass Explainer(model, frame).")
    scan = explainer.reference.remember("findings", lambda: _scan(explainer))
    findings, skipped = [*scan.findings, *protected_features(explainer.model)], list(scan.skipped)
    unused = {feature.name for feature in explainer.model.schema.spare}  # these go against nothing
    stated = {name: way for name, way in (expectations or {}).items() if way and name not in unused}
    if stated and explainer.model.outputs > 1:
        skipped.append("Expected directions were not checked, since each class has its own curve.")
    else:
        checks = [
            check_direction(explainer, name, way, voice=voice) for name, way in stated.items()
        ]
        findings += [check.finding for check in checks if check.finding and check.matters]
    if accuracy is not None and {"train", "test"} <= set(accuracy.measures):
        findings += train_test_gap(accuracy) + later_gap(accuracy)
    else:
        skipped.append("The gap between training and test rows was not checked: no split is known.")
    findings.sort(key=lambda finding: -finding.score)
    return Findings(tuple(findings), len(explainer.reference), tuple(skipped))


def _scan(explainer: Explainer) -> _Scan:
    """The checks that depend only on the model and its rows."""
    explainer, skipped = explainer.with_weighting("marginal"), []
    outlines = list(outlines_of(explainer))
    suspicions = [
        suspicion
        for outline in outlines
        for check in (zigzags, edge_jumps, thin_effects)
        for suspicion in check(outline)
    ]
    try:
        suspicions += reversals(explainer, outlines)
    except TablesTooLarge:
        skipped.append("Pairs were not checked: the model has too many to list.")
    findings, unlisted = _confirmed(suspicions)
    if unlisted:
        skipped.append(f"Up to {counted(unlisted, 'smaller finding')} went unlisted.")
    target = explainer.model.schema.target.name
    if target and target in explainer.reference.columns:
        findings += leaks(explainer, outlines)
        findings += wrong_average(explainer.reference) + impossible_predictions(explainer.reference)
    else:
        skipped.append("Features that give the target away were not sought: no target is known.")
    return _Scan(findings, skipped)


def _confirmed(suspicions: list[Suspicion]) -> tuple[list[Finding], int]:
    """The worst suspicions that hold, each fault once, and how many were left unexamined."""
    found: dict[tuple[str, ...], Finding] = {}
    unlisted = set()
    for suspicion in sorted(suspicions, key=lambda suspicion: -suspicion.score):
        if suspicion.key in found or suspicion.score < _LEAST_SCORE:
            continue
        if len(found) == _MOST_CURVE_FINDINGS:
            unlisted.add(suspicion.key)
        elif finding := suspicion.confirm():
            found[suspicion.key] = finding
    findings = list(found.values())
    return [one for one in findings if not _is_part_of_zigzag(one, findings)], len(unlisted)


def _is_part_of_zigzag(finding: Finding, others: list[Finding]) -> bool:
    """A zigzag is made of jumps and spikes, which need no findings of their own."""
    if finding.kind not in ("edge", "few rows"):
        return False
    first, last = finding.marks[0]
    return any(
        first <= other.marks[0][1] and last >= other.marks[0][0]
        for other in others
        if other.kind == "zigzag" and other.features == finding.features
    )

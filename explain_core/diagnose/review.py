"""Everything that deserves a look in a study: its model's curves, and the checks of its rows."""

from collections.abc import Mapping
from dataclasses import replace

from explain_core.diagnose.findings import Findings, check_model
from explain_core.diagnose.findings.directions import TO_REVIEWER, Voice
from explain_core.diagnose.validation import check_findings
from explain_core.explain.study import Study


def check_study(
    study: Study, expectations: Mapping[str, int] | None = None, *, voice: Voice = TO_REVIEWER
) -> Findings:
    """`check_model` on the training rows, with the worst of Fit, Stability and Fairness."""
    findings = check_model(study.explainer(), expectations, study.accuracy, voice=voice)
    items = dict.fromkeys([*findings, *check_findings(study)])
    return replace(findings, items=tuple(sorted(items, key=lambda finding: -finding.score)))

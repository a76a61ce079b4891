"""Automatic checks of a model, which say in plain words what deserves a look."""

from explain_core.diagnose.findings.checks import check_model
from explain_core.diagnose.findings.directions import DirectionCheck, check_direction
from explain_core.diagnose.findings.finding import SEVERITY_NAMES, Finding, Findings

__all__ = [
    "SEVERITY_NAMES",
    "DirectionCheck",
    "Finding",
    "Findings",
    "check_direction",
    "check_model",
]

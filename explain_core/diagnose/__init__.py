"""Checks of a model: what deserves a look, where it fails, and how it stands beside others.

The pages of the checks import from here what `explain_core` itself does not offer.
"""

from explain_core.diagnose import verdicts
from explain_core.diagnose.fairness import Fairness, check_cutoff, usual_cutoff
from explain_core.diagnose.fit import FitBy, Lift
from explain_core.diagnose.intervals import Coverage
from explain_core.diagnose.performance import OverTime, Score, Timeline
from explain_core.diagnose.robustness import Robustness
from explain_core.diagnose.segments import WeakSegments
from explain_core.diagnose.stability import Period, Stability
from explain_core.diagnose.validation import protected_columns, time_column

__all__ = [
    "Coverage",
    "Fairness",
    "FitBy",
    "Lift",
    "OverTime",
    "Period",
    "Robustness",
    "Score",
    "Stability",
    "Timeline",
    "WeakSegments",
    "check_cutoff",
    "protected_columns",
    "time_column",
    "usual_cutoff",
    "verdicts",
]

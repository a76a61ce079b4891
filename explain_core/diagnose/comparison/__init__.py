"""Two to four models of one target, side by side on the same rows."""

from explain_core.diagnose.comparison.disagreement import Disagreement
from explain_core.diagnose.comparison.scoreboard import Scoreboard
from explain_core.diagnose.comparison.side_by_side import Comparison, compare, importance_sentence
from explain_core.diagnose.matching import mismatch

__all__ = [
    "Comparison",
    "Disagreement",
    "Scoreboard",
    "compare",
    "importance_sentence",
    "mismatch",
]

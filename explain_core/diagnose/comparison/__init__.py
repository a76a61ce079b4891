"""Two to four models of one target, side by side on the same rows."""

from explain_core.diagnose.comparison.contenders import Contender, mismatch
from explain_core.diagnose.comparison.disagreement import Disagreement
from explain_core.diagnose.comparison.reliance import importance_sentence
from explain_core.diagnose.comparison.scoreboard import Scoreboard
from explain_core.diagnose.comparison.side_by_side import Comparison, compare

__all__ = [
    "Comparison",
    "Contender",
    "Disagreement",
    "Scoreboard",
    "compare",
    "importance_sentence",
    "mismatch",
]

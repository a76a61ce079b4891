"""New rows with their predictions and top reasons: a DataFrame, or a file of any size."""

from explain_core.export.scoring.files import ScoringSummary, ending_like, score_file
from explain_core.export.scoring.scorer import score

__all__ = ["ScoringSummary", "ending_like", "score", "score_file"]

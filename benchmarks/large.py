"""Default training on 1,000,000 × 20, against release 0.1.0, in processor seconds."""

from benchmarks.release import RELEASE, measured, released
from benchmarks.timing import duration, print_head, print_row

_TIMES_FASTER, _MOST_LOST = 2, 0.001


def run() -> None:
    """Print each library's time, and its AUC on new rows."""
    target = f"Target: {_TIMES_FASTER}, and within {_MOST_LOST}"
    print_head("1,000,000 × 20", "Time", RELEASE, "Times faster", "AUC", "Against it", target)
    with released() as old:
        for library in ("lightgbm", "xgboost", "catboost"):
            ours, theirs = measured("large", library), measured("large", library, tree=old)
            ratio, gap = theirs["seconds"] / ours["seconds"], ours["AUC"] - theirs["AUC"]
            verdict = "met" if ratio >= _TIMES_FASTER and gap >= -_MOST_LOST else "missed"
            times = duration(ours["seconds"]), duration(theirs["seconds"]), f"{ratio:.2f}"
            print_row(library, *times, f"{ours['AUC']:.4f}", f"{gap:+.4f}", verdict)

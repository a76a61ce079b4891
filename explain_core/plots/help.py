"""The phrases that several charts' help has in common."""

from explain_core.explain.measure import Measure
from explain_core.explain.results import Weighting
from explain_core.plots.drawing import Help as Help

# For each weighting: its name on a page, and what it means.
WEIGHTINGS: dict[Weighting, tuple[str, str]] = {
    "marginal": (
        "Each feature’s own rows",
        "Common values count for more than rare ones, one feature at a time. A feature that is "
        "held to rise or fall keeps that direction. This suits most uses.",
    ),
    "joint": (
        "Combinations that occur",
        "Only combinations of values that really occur count. This follows features that go "
        "together, but can bend a feature that is held to rise or fall.",
    ),
    "uniform": (
        "Every step equally",
        "Every step of the model counts the same, however few rows lie in it. Use this to match "
        "figures from other tools, such as MoDeVa.",
    ),
}
CELL_WEIGHTS: dict[Weighting, str] = {
    "marginal": "the product of each feature’s own share of the reference rows",
    "joint": "its share of the reference rows",
    "uniform": "the same for every cell between the effect’s own cuts",
}
MARKS = (
    "The grey bars show where the rows lie, and faded parts rest on few rows. “Missing” is what "
    "the model does with an empty value, and any special codes stand beside it. A hollow mark "
    "means that no row here has that value."
)
BAND = (
    " The band, or each whisker, shows how far the value would move if the model were trained on "
    "another sample like this one. Where two of them overlap, the difference could be luck."
)
HATCHING = (
    "Faded cells rest on few rows. Hatched ones hold none: the model has a value there, but no "
    "evidence for it."
)
VARIANCES = (
    "The whole is the sum of the terms’ variances on the raw scale. It is "
    "not the variance of the predictions, from which it differs where terms are correlated."
)


def units_help(measure: Measure) -> str:
    """How to read the unit of an effect, if it needs saying."""
    return {
        "log-odds": " Odds are the chance for, divided by the chance against: “× 2” doubles them, "
        "which turns a chance of 10% into 18% and one of 50% into 67%. It does not make "
        "the outcome twice as likely.",
        "log": " Percentages compound: +50% and +20% together make +80%.",
        "score": " The score is the model’s own scale, on which its parts add up: a higher score "
        "means a higher prediction.",
    }.get(measure.kind, "")


def raw_scale_help(measure: Measure) -> str:
    """The same for a formula."""
    return {
        "log-odds": " Values are log-odds, and a multiplier is exp(value).",
        "log": " Values are logarithms, and a percentage is exp(value) − 1. With a log1p target "
        "it applies to 1 + the target.",
    }.get(measure.kind, "")

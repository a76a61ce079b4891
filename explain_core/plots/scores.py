"""The measures of accuracy in words, for the pages and the report."""

import pandas as pd

from explain_core.diagnose.outcomes import LEAST_ROWS
from explain_core.models.accuracy import Accuracy, Backtest
from explain_core.models.metrics import METRICS, Metric
from explain_core.text.numbers import number, percent, with_unit
from explain_core.text.words import counted

# The measures that say most come first.
_FIRST = ("AUC", "AveragePrecision", "Gini", "KS", "Deviance", "D2", "R2", "MAE", "RMSE")
_SHOWN = {key: METRICS[key] for key in _FIRST} | METRICS
_PARTS = {"all": "All rows", "random": "Random test", "later": "Later rows"}
_ROWS = {"test": "test row", "train": "training row"}
# A score that the pages quote as a percentage has its range in percent too.
_AS_SHARES = {
    "ACC": "it would likely be right for {}",
    "AUC": "it would likely do so {} of the time",
    "Concordance": "it would likely do so {} of the time",
    "R2": "it would likely explain {} of the variation",
}
# With fewer rows of a class, a test says more about luck than about the model.
_FEW_CASES = 10
_TOP_SHARE = 0.1


def score_tables(accuracy: Accuracy) -> dict[str, pd.DataFrame]:
    """The tables of measures by their headings, with the other test of any backtest."""
    own, original, later = accuracy.table, accuracy.original_table, accuracy.later
    if later is not None:
        own = pd.concat([own, later.table[later.table.index != later.own]])
        if (other := later.original_table) is not None:
            original = pd.concat([original, other[other.index != later.own]])
    if original is None:
        return {"": own}
    return {"In original units": original, "On the scale that was trained": own}


def score_lines(scores: pd.DataFrame) -> tuple[list[str], list[list[str]]]:
    """A table of measures as headings, and for each measure its name, meaning and values."""
    lines = [
        [
            metric.name,
            metric.meaning,
            *(metric.text(one, signed=part == "gap") for part, one in scores[key].items()),
        ]
        for key, metric in _SHOWN.items()
        if key in scores
    ]
    parts = [_PARTS.get(part, part.capitalize()) for part in scores.index]
    return ["Measure", "What it says", *parts], lines


def rows_text(accuracy: Accuracy) -> str:
    """The rows that the curves come from: "400 test rows"."""
    return counted(accuracy.row_counts[accuracy.part], _ROWS.get(accuracy.part, "row"))


def subject_text(accuracy: Accuracy) -> str:
    """What an amount is of: "cost (€)", or "claims per unit of years"."""
    unit = f" ({accuracy.unit})" if accuracy.unit else ""
    return f"{accuracy.target}{unit}{_per_unit(accuracy)}"


def amount_text(accuracy: Accuracy, amount: float) -> str:
    """An amount with its unit: "1,250 €", or "0.155 per unit of years"."""
    return with_unit(number(amount), accuracy.unit) + _per_unit(accuracy)


def mass_text(accuracy: Accuracy) -> str:
    """What shares are of: "all rows", or "all exposure"."""
    return f"all {accuracy.exposure or accuracy.weight or 'rows'}"


def _per_unit(accuracy: Accuracy) -> str:
    return f" per unit of {accuracy.exposure}" if accuracy.exposure else ""


def accuracy_sentence(accuracy: Accuracy) -> str:
    """The main measures, by what they mean, and the result on later rows if there is one."""
    unseen = " that it never saw" if accuracy.part == "test" else ""
    opening = f"On {rows_text(accuracy)}{unseen}"
    measured = _of_classes(accuracy) if accuracy.confusion else _of_amounts(accuracy)
    later = f" {later_sentence(accuracy)}" if accuracy.later else ""
    return f"{opening}, {measured}{_range_sentence(accuracy)}{later}"


def _range_sentence(accuracy: Accuracy) -> str:
    """Only unseen rows tell how others will fare. With few cases of a class, not even those."""
    has_few = accuracy.rarest and accuracy.rarest[1] < _FEW_CASES
    if accuracy.score_range is None or has_few or accuracy.row_counts.get("test", 0) < LEAST_ROWS:
        return ""
    metric = accuracy.metric
    words = _AS_SHARES.get(metric.key) if accuracy.score_range[0] > 0 else None
    low, high = map(percent if words else metric.text, accuracy.score_range)
    likely = (words or f"its {metric.noun} would likely be {{}}").format(f"{low} to {high}")
    return "" if low == high else f" On other rows like these, {likely}."


def _of_amounts(accuracy: Accuracy) -> str:
    measures, key = accuracy.own_measures[accuracy.part], accuracy.metric.key
    if accuracy.score is None:
        return "too few outcomes differ to measure it."
    if key == "Concordance":
        order = f"in the right order {percent(accuracy.score)} of the time"
        return f"it puts two rows {order}, where guessing would manage 50%."
    if (covered := measures.get("Coverage")) is not None:
        return f"{percent(covered)} of the outcomes lie at or below its prediction."
    if key == "ExpectileLoss":
        return f"its {accuracy.metric.noun} is {accuracy.metric.text(accuracy.score)}."
    if accuracy.lorenz and (accuracy.exposure or not accuracy.scatter or _no_use(measures)):
        actual, predicted = accuracy.means[accuracy.part]
        is_luck = accuracy.score <= (accuracy.margins[accuracy.part] or 0)
        luck = " That order is no better than luck could give." if is_luck else ""
        return (
            f"it predicts {amount_text(accuracy, predicted)} on average, against an actual "
            f"{number(actual)}. {top_share_text(accuracy, 'The')}.{luck}"
        )
    miss = f"it misses by {amount_text(accuracy, measures['MAE'] or 0)} on average"
    if (explained := measures["R2"]) is None:
        return f"{miss}."
    if _no_use(measures):
        return f"{miss}, and does no better than always predicting the average."
    return f"{miss}, and explains {percent(explained)} of the variation in the outcome."


def _no_use(measures: dict[str, float | None]) -> bool:
    return (measures["R2"] or 0) <= 0


def top_share_text(accuracy: Accuracy, article: str = "the") -> str:
    """How much of the total lies with the highest predictions."""
    assert accuracy.lorenz is not None
    return (
        f"{article} rows with the highest predictions, a tenth of {mass_text(accuracy)}, hold "
        f"{percent(accuracy.lorenz.held_by_top(_TOP_SHARE))} of all {accuracy.target}"
    )


def _of_classes(accuracy: Accuracy) -> str:
    assert accuracy.rarest is not None
    (label, cases), key, score = accuracy.rarest, accuracy.metric.key, accuracy.score
    if key == "LogLoss" or score is None:
        return f"none is “{label}”, so there is no telling how well it finds those. Add such rows."
    if key == "ACC":
        return f"it picks the right class for {percent(score)}."
    outcome = "the outcome" if accuracy.task == "binary" else "an outcome"
    words = (
        f"it gives a row with {outcome} a higher chance than a row without it "
        f"{percent(score)} of the time, where guessing would manage 50%."
    )
    if not 0 < cases < _FEW_CASES:
        return words
    verb = "is" if cases == 1 else "are"
    return f"{words} Only {cases} of those rows {verb} “{label}”, so that figure may be luck."


def later_sentence(accuracy: Accuracy) -> str:
    """The result on later rows, beside the random test."""
    later = accuracy.later
    assert later is not None
    metric = later.metric
    before, after = (metric.text(later.own_measures[test][metric.key]) for test in later.row_counts)
    words = (
        f"Trained on the earlier rows and tested on those from {start_text(later)} on, "
        f"its {metric.noun} is {after}, against {before} in a random test."
    )
    if "later" not in later.means:
        return words
    actual, predicted = later.means["later"]
    if accuracy.confusion:
        level = f"{percent(predicted, 3)} on average, against an actual {percent(actual, 3)}"
    else:
        level = f"{amount_text(accuracy, predicted)} on average, against an actual {number(actual)}"
    return f"{words} For those later rows it predicts {level}."


def start_text(later: Backtest) -> str:
    """Where the later rows begin: "2018-09-01", or "period 12"."""
    return later.start if isinstance(later.start, str) else f"{later.time} {later.start:.15g}"


def accuracy_figures(accuracy: Accuracy) -> dict[str, str]:
    """A few headline numbers by name. The first is also given on the training and later rows."""
    metric, part, measures = accuracy.metric, accuracy.part, accuracy.own_measures
    if metric.key == "LogLoss":
        return {}
    besides = {
        "R2": ["MAE"],
        "Gini": ["D2", "MAE"] if accuracy.scatter and not accuracy.exposure else ["D2"],
        "AUC": ["Gini", "AveragePrecision" if "AveragePrecision" in measures[part] else "KS"],
        "ACC": ["AUC"],
        "Pinball": ["Coverage"],
    }.get(metric.key, [])
    shown = [(part, metric.key, accuracy.score)]
    if part == "test" and "train" in measures:
        shown.append(("training", metric.key, measures["train"][metric.key]))
    if accuracy.later:
        shown += [
            (test, metric.key, own.get(metric.key))
            for test, own in accuracy.later.own_measures.items()
            if test != accuracy.later.own
        ]
    shown += [(part, key, measures[part].get(key)) for key in besides]
    figures = {
        f"{_figure_name(key)}, {rows} {'test' if rows == 'random' else 'rows'}": _figure_text(
            accuracy, key, value
        )
        for rows, key, value in shown
        if value is not None
    }
    if accuracy.original_measures and (trained := accuracy.measures[part].get("R2")):
        figures["R² of the scaled target"] = f"{trained:.3f}"
    return figures


def _figure_name(key: str) -> str:
    return {"MAE": "Average miss", "ACC": "Right class"}.get(key, METRICS[key].name)


def _figure_text(accuracy: Accuracy, key: str, value: float) -> str:
    if key == "MAE":
        return amount_text(accuracy, value)
    return percent(value, 3) if key in ("ACC", "Coverage") else Metric.text(value)

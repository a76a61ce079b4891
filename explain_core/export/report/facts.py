"""The report's tables: the data, the set-up, the accuracy and the software."""

import platform
from contextlib import suppress
from importlib.metadata import PackageNotFoundError, version

import numpy as np
import pandas as pd

from explain_core.data.schema import Feature
from explain_core.explain.measure import Measure
from explain_core.explain.wording import Reading
from explain_core.export.report.content import Report, TextTable
from explain_core.models.libraries import ADAPTERS
from explain_core.plots.scores import score_lines
from explain_core.text.numbers import number, number_text, percent
from explain_core.text.words import counted, listed, quoted

DIRECTIONS = {1: "rise", -1: "fall"}
_BANDS, _FEWEST_ROWS_PER_BAND = 10, 10
_MOST_NAMED = 40
# The packages that a library may be installed as, besides scikit-learn, which is always listed.
_PACKAGES = {"xgboost": ("xgboost", "xgboost-cpu"), "sklearn": ()}


def data_facts(report: Report) -> dict[str, str]:
    """Where the rows came from, what is predicted, and what was left out."""
    schema, total = report.model.schema, len(report.study.rows)
    target, trained = schema.target, len(report.explainer.reference)
    facts = {"Data": report.source, "Rows": f"{total:,}"}
    if report.study.setup and trained < total:
        facts["Rows"] += (
            f", split at random into {trained:,} for training and {total - trained:,} for testing "
            f"(seed {report.study.setup.seed})"
        )
    facts["Target"] = target.name and target.label + (f" ({target.unit})" if target.unit else "")
    if target.scaler.method != "none":
        facts["Target"] += f", trained under {target.scaler.method} scaling"
    if report.study.accuracy is not None:
        facts["Outcomes"] = _outcomes(report)
    used = {target.name, *(feature.column for feature in schema.features)}
    unused = [name for name in report.study.rows.sample(1).frame.columns if name not in used]
    facts["Columns not used"] = quoted(unused, _MOST_NAMED)
    return {name: text for name, text in facts.items() if text}


def _outcomes(report: Report) -> str:
    target, outcomes = report.model.schema.target, report.study.rows.outcomes
    known = outcomes[np.isfinite(outcomes)]
    if not target.classes:
        return f"average {number(known.mean())}, median {number(np.median(known))}"
    shares = np.bincount(known.astype(int), minlength=len(target.classes)) / len(known)
    pairs = zip(target.classes, shares, strict=True)
    return listed([f"{percent(share, 3)} are “{label}”" for label, share in pairs])


def training_facts(report: Report) -> dict[str, str]:
    """How the model was trained."""
    model, settings = report.model, report.model.settings
    trees = f"{model.trees:,}" + (" for each class" if model.outputs > 1 else "")
    facts = {"Library": ADAPTERS[model.library].title, "Trees": trees}
    if settings is None:
        return facts | {"Training": "Trained elsewhere, so its settings are not recorded here"}
    facts["Trees"] += f", of depth {settings.max_depth} at most"
    if settings.stops_early:
        facts["Trees"] += "; their number was set by early stopping within the training rows"
    facts["Learning rate"] = f"{settings.learning_rate:g}" if settings.learning_rate else ""
    facts["Objective"] = settings.objective or ""
    for way, verb in DIRECTIONS.items():
        held = [f.label for f in model.schema.features if settings.monotone.get(f.name) == way]
        facts[f"Held to {verb}"] = listed(held)
    if settings.interactions is not None:
        facts["May interact"] = "; ".join(map(", ".join, settings.interactions)) or "No features"
    facts["Other settings"] = ", ".join(f"{key} = {one}" for key, one in settings.native.items())
    facts["Seed"] = str(settings.seed)
    return {name: text for name, text in facts.items() if text}


def feature_grid(report: Report) -> TextTable:
    """Every feature, with its usual values and its share of gaps."""
    cells, rows, lines = report.model.ensemble.cells, report.study.rows, []
    for position, feature in enumerate(report.model.schema.features):
        counts = rows.counts[cells.slots(position)]
        missing = counts[cells.missing(position)] / len(rows)
        kind = "Category" if feature.categorical else "Number"
        if feature.scaler.method != "none":
            kind += f", {feature.scaler.method} scaling"
        name = feature.label + (f" ({feature.name})" if feature.label != feature.name else "")
        values = _usual_values(feature, counts, rows.column(position))
        lines.append([name, kind, values, percent(missing) if missing else "none"])
    return TextTable(["Feature", "Type", "Usual values", "Missing"], lines, numbers=[3])


def _usual_values(feature: Feature, counts: np.ndarray, values: np.ndarray) -> str:
    if feature.levels is not None:
        commonest = counts[: len(feature.levels)].argmax()
        share = percent(counts[commonest] / counts.sum())
        return f"{counted(len(feature.levels), 'level')}; {share} are “{feature.levels[commonest]}”"
    if not (finite := values[np.isfinite(values)]).size:
        return "–"
    points = np.quantile(finite, [0.05, 0.5, 0.95], method="nearest")
    among = (finite.min(), finite.max())
    low, middle, high = (number_text(value, 4, among).replace("-", "−") for value in points)
    text = f"{low} to {high}; median {middle}"
    if low == high:
        text = f"{percent(np.mean(finite == points[1]))} are {middle}"
    return text + (f" ({feature.unit})" if feature.unit else "")


def score_grid(scores: pd.DataFrame) -> TextTable:
    """An `Accuracy`'s table."""
    headings, lines = score_lines(scores)
    return TextTable(headings, lines, numbers=range(2, len(headings)))


def band_grid(report: Report) -> TextTable | None:
    """Average prediction and outcome in tenths of the rows that the accuracy was measured on."""
    model, rows, reference = report.model, report.study.rows, report.explainer.rows()
    if report.study.accuracy is None or model.outputs > 1:
        return None
    chosen = np.isfinite(rows.outcomes)
    if report.study.accuracy.part == "test":
        chosen[reference.positions] = False
    predicted, actual = rows.response()[0][chosen], rows.outcomes[chosen]
    if len(actual) < _BANDS * _FEWEST_ROWS_PER_BAND:
        return None
    # Equal predictions share a band, or the order of the file would show as a trend.
    edges = np.unique(np.quantile(predicted, np.arange(1, _BANDS) / _BANDS))
    bands = np.searchsorted(edges, predicted)
    reading = Reading(Measure.of(model.schema.target, model.link, "response", 0))
    lines = [
        [
            str(rank),
            f"{inside.sum():,}",
            *(reading.text(values[inside].mean(), 3) for values in (predicted, actual)),
        ]
        for rank, inside in enumerate((bands == band for band in np.unique(bands)), 1)
        if inside.sum() >= _FEWEST_ROWS_PER_BAND / 2
    ]
    return TextTable(["Band", "Rows", "Predicted", "Actual"], lines, numbers=[1, 2, 3])


def versions(report: Report) -> dict[str, str]:
    """The software that made the report."""
    library = report.model.library
    found = {"Python": platform.python_version()}
    own = _PACKAGES.get(library, (library,))
    for package in ("glassboost", *own, "scikit-learn", "numpy", "pandas", "numba", "plotly"):
        with suppress(PackageNotFoundError):
            found[package] = version(package)
    return found

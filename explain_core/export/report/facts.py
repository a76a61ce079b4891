"""The report's tables: the data, the set-up, the accuracy and the software."""

import platform
from contextlib import suppress
from importlib.metadata import PackageNotFoundError, version

import numpy as np

from explain_core.data.schema import Feature
from explain_core.explain.measure import Measure
from explain_core.explain.wording import Reading
from explain_core.export.report.content import Report, TextTable
from explain_core.export.sign_off import Event, SignOff
from explain_core.models.accuracy import Accuracy
from explain_core.models.libraries import ADAPTERS
from explain_core.models.origins import Simplified, Trained, unedited
from explain_core.models.ranking import weighted_quantiles
from explain_core.models.settings import TrainingSettings
from explain_core.plots.scores import score_lines, score_tables
from explain_core.text.numbers import number, number_text, percent
from explain_core.text.words import counted, listed, quoted

DIRECTIONS = {1: "rise", -1: "fall"}
_FEWEST_ROWS_FOR_BANDS = 100
_MOST_NAMED = 40
# The packages that a library may be installed as, besides scikit-learn, which is always listed.
_PACKAGES = {"xgboost": ("xgboost", "xgboost-cpu"), "sklearn": ()}


def data_facts(report: Report) -> dict[str, str]:
    """Where the rows came from, what is predicted, and what was left out."""
    study, schema = report.study, report.model.schema
    target, total, trained = schema.target, len(study.rows), len(study.reference)
    facts = {"Data": report.source, "Rows": f"{total:,}"}
    if study.split and trained < total:
        facts["Rows"] += f": {trained:,} for training and {total - trained:,} for testing"
        if study.setup:
            facts["Rows"] += f", held back {study.split.description} (seed {study.setup.seed})"
    if study.setup and study.setup.keep:
        facts["Rows used"] = f"Only those where {study.setup.keep.label}"
    facts["Target"] = target.name and target.label + (f" ({target.unit})" if target.unit else "")
    if target.scaler.method not in ("none", "center"):
        facts["Target"] += f", trained under {target.scaler.method} scaling"
    if schema.exposure:
        facts["Exposure"] = (
            f"{schema.exposure}. Predictions are per unit of it, and it weighs rows."
        )
    facts["Weight"] = schema.weight or ""
    facts["Time"] = schema.time or ""
    facts["Protected"] = quoted(schema.protected, _MOST_NAMED)
    if study.has_outcomes:
        facts["Outcomes"] = _outcomes(report)
    roles = schema.weight, schema.exposure, schema.time, schema.group, *schema.protected
    used = {target.name, *schema.inputs, *roles}
    facts["Columns not used"] = quoted([one for one in study.frame if one not in used], _MOST_NAMED)
    return {name: text for name, text in facts.items() if text}


def _outcomes(report: Report) -> str:
    schema, rows = report.model.schema, report.study.rows
    known = rows.where(np.isfinite(rows.outcomes))
    if classes := schema.target.classes:
        shares = known.mean(known.outcomes == np.arange(len(classes))[:, None])
        pairs = zip(classes, shares, strict=True)
        return listed([f"{percent(share, 3)} are “{label}”" for label, share in pairs])
    average = f"average {number(float(known.mean(known.outcomes)))}"
    if schema.exposure:
        return f"{average} per unit of {schema.exposure}"
    (median,) = weighted_quantiles(known.outcomes, known.weights, 2).points
    return f"{average}, median {number(median)}"


def training_facts(report: Report) -> dict[str, str]:
    """How the model was made."""
    model, origin = report.model, unedited(report.model.origin)
    labels = {feature.name: feature.label for feature in model.schema.known}
    facts = {"Library": ADAPTERS[model.library].title}
    trees = f"{model.trees:,}" + (" for each class" if model.outputs > 1 else "")
    if isinstance(origin, Trained):
        facts |= _settings(origin.settings, trees)
    elif isinstance(origin, Simplified):
        fitted_to = "that model’s predictions" if origin.imitates else "the outcomes"
        facts = {
            "Made from": f"A model of {facts['Library']}, {origin.description}",
            "Effects": "; ".join(
                " × ".join(map(labels.__getitem__, one)) for one in origin.effects
            ),
            "Fitted to": f"{fitted_to.capitalize()}, on the training rows",
            "Agreement": f"R² {origin.agreement:.3f} with that model’s predictions",
        }
    else:
        facts |= {
            "Trees": trees,
            "Training": "Trained elsewhere, so its settings are not recorded here",
        }
    for way, verb in DIRECTIONS.items():
        held = [labels[name] for name, own in model.directions.items() if own == way]
        facts[f"Held to {verb}"] = listed(held)
    return {name: text for name, text in facts.items() if text}


def _settings(settings: TrainingSettings, trees: str) -> dict[str, str]:
    facts = {"Trees": f"{trees}, of depth {settings.max_depth} at most"}
    if settings.stops_early:
        facts["Trees"] += "; their number was set by early stopping within the training rows"
    facts["Learning rate"] = f"{settings.learning_rate:g}" if settings.learning_rate else ""
    facts["Objective"] = settings.objective or ""
    if settings.interactions is not None:
        facts["May interact"] = "; ".join(map(", ".join, settings.interactions)) or "No features"
    facts["Other settings"] = ", ".join(f"{key} = {one}" for key, one in settings.native.items())
    facts["Seed"] = str(settings.seed)
    return facts


def edit_grid(report: Report) -> TextTable:
    """Each edit by hand, oldest first."""
    lines = [
        [edit.describe(report.model.schema), edit.reason, edit.who, edit.when[:10]]
        for edit in report.model.origin.edits
    ]
    return TextTable(["Edit", "Reason", "By", "On"], lines)


def lineage_grid(sign_off: SignOff) -> TextTable:
    """The model's ancestors and then itself."""
    lines = [
        [one.name, one.made.text, one.made.who, one.made.when, one.made.checksum[:12]]
        for one in sign_off.lineage
    ]
    return TextTable(["Model", "How it was made", "By", "When", "Checksum"], lines)


def event_grid(events: list[Event]) -> TextTable:
    """Lines of a model's history."""
    lines = [[event.who, event.when, event.action, event.remark] for event in events]
    return TextTable(["Who", "When", "What", "In their words"], lines)


def feature_grid(report: Report) -> TextTable:
    """Every feature, with its usual values and its share of gaps."""
    cells, rows, lines = report.model.ensemble.cells, report.study.rows, []
    for position, feature in enumerate(report.model.schema.features):
        counts = rows.counts[cells.slots(position)]
        missing = counts[cells.missing(position)] / len(rows)
        kind = "Category" if feature.categorical else "Number"
        if feature.scaler.method != "none":
            kind += f", {feature.scaler.method} scaling"
        if feature.special:
            kind += f", with the codes {listed([number(code, 15) for code in feature.special])}"
        name = feature.label + (f" ({feature.name})" if feature.label != feature.name else "")
        values = _usual_values(feature, counts, rows.column(position))
        lines.append([name, kind, values, percent(missing) if missing else "none"])
    return TextTable(["Feature", "Type", "Usual values", "Missing"], lines, numbers=[3])


def _usual_values(feature: Feature, counts: np.ndarray, values: np.ndarray) -> str:
    if feature.levels is not None:
        commonest = counts[: len(feature.levels)].argmax()
        share = percent(counts[commonest] / counts.sum())
        return f"{counted(len(feature.levels), 'level')}; {share} are “{feature.levels[commonest]}”"
    if not (finite := values[np.isfinite(values) & ~np.isin(values, feature.special)]).size:
        return "–"
    points = np.quantile(finite, [0.05, 0.5, 0.95], method="nearest")
    among = (finite.min(), finite.max())
    low, middle, high = (number_text(value, 4, among).replace("-", "−") for value in points)
    text = f"{low} to {high}; median {middle}"
    if low == high:
        text = f"{percent(np.mean(finite == points[1]))} are {middle}"
    return text + (f" ({feature.unit})" if feature.unit else "")


def score_grids(accuracy: Accuracy) -> dict[str, TextTable]:
    """The tables of measures, by their headings."""
    laid_out = {name: score_lines(table) for name, table in score_tables(accuracy).items()}
    return {
        name: TextTable(headings, lines, numbers=range(2, len(headings)))
        for name, (headings, lines) in laid_out.items()
    }


def band_grid(report: Report) -> TextTable | None:
    """Average prediction and outcome in tenths of the rows that the accuracy was measured on."""
    accuracy = report.study.accuracy
    if accuracy is None or len(accuracy.calibration) != 1:
        return None
    (bands,), reading = (
        accuracy.calibration,
        Reading(Measure.for_model(report.model, "response", 0)),
    )
    if sum(bands.count) < _FEWEST_ROWS_FOR_BANDS:
        return None
    lines = [
        [str(rank), f"{count:,}", *(reading.text(mean, 3) for mean in means)]
        for rank, (count, *means) in enumerate(
            zip(bands.count, bands.predicted, bands.observed, strict=True), 1
        )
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

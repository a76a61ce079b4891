"""The report's charts: accuracy, importance, effects, findings and chosen cases."""

from dataclasses import dataclass

from explain_core.data.levels import Level
from explain_core.diagnose.findings import Finding, check_direction
from explain_core.diagnose.findings.directions import OF_REVIEWER
from explain_core.explain.results import Importance, Term
from explain_core.export.report.content import Report, ReportChart, TextTable
from explain_core.export.report.facts import DIRECTIONS
from explain_core.plots import accuracy_views, describe, order_sentence
from explain_core.progress import Progress
from explain_core.text.numbers import percent

# How many charts a report has room for. The classes of a model share it.
_MAIN_EFFECTS, _FEWEST_MAIN_EFFECTS, _PAIRS, _FINDING_CHARTS = 12, 3, 4, 6
_TOLD = 48  # features that get at least a sentence
_LEAST_SHARE = 0.002  # of the importance, for a chart
_BARS, _BARS_PER_CLASS = 10, 6
_VERDICTS = {"accept": "Accepted", "question": "Questioned"}


@dataclass(frozen=True)
class Remark:
    """What the expert said about one feature, and how the model measures up."""

    label: str
    verdict: str
    expectation: str
    check: str
    note: str


@dataclass(frozen=True)
class EffectSection:
    """One effect's chart. For a feature, `dependence` says it in terms of the prediction."""

    chart: ReportChart
    share: str
    dependence: str = ""
    remark: Remark | None = None


@dataclass(frozen=True)
class Output:
    """What the model learned, for one class if it has many."""

    label: Level | None
    drivers: ReportChart
    features: ReportChart
    effects: ReportChart
    orders: str
    mains: list[EffectSection]
    pairs: list[EffectSection]
    lesser: TextTable  # the features that have a sentence but no chart
    untold: int


def remarks(report: Report) -> dict[str, Remark]:
    """The expert's review, by feature name."""
    schema, found = report.model.schema, {}
    for name, judgement in report.judgements.items():
        way, check = report.expectations.get(name), ""
        if way and report.model.outputs == 1:
            check = check_direction(report.explainer, name, way, voice=OF_REVIEWER).sentence
        found[name] = Remark(
            label=schema.features[schema.position(name)].label,
            verdict=_VERDICTS.get(judgement.verdict or "", ""),
            expectation=f"Expected to {DIRECTIONS[way]}" if way else "",
            check=check,
            note=judgement.note.strip(),
        )
    return found


def accuracy_charts(report: Report) -> list[ReportChart]:
    """All but those that the checks draw, and the one whose dots are single rows."""
    views = accuracy_views(report.study.accuracy) if report.study.accuracy else []
    return [
        ReportChart.of(view, view.title)
        for view in views
        if view.kind not in ("predicted", "lift", "lorenz")
    ]


def finding_charts(report: Report) -> list[tuple[Finding, ReportChart | None]]:
    """Every finding, the worst few with their charts."""
    pairs: list[tuple[Finding, ReportChart | None]] = []
    for rank, finding in enumerate(report.findings):
        result = finding.chart(report.explainer) if rank < _FINDING_CHARTS else None
        # A check's own chart stands in the section on the checks.
        is_drawn = result is not None and finding.result is None
        chart = ReportChart.of(result, finding.title, **finding.options) if is_drawn else None
        pairs.append((finding, chart))
    return pairs


def outputs(report: Report, said: dict[str, Remark], progress: Progress) -> list[Output]:
    """Importance and the largest effects of each output."""
    labels, found = report.study.outputs, []
    for done, label in enumerate(labels):

        def tell(message: str, share: float | None, done: int = done) -> None:
            progress(message, (done + (share or 0)) / len(labels))

        found.append(_output(report, label, said, tell))
    return found


def _output(
    report: Report, label: Level | None, said: dict[str, Remark], progress: Progress
) -> Output:
    explainer, rows, count = report.explainer, report.study.rows, report.model.outputs
    progress("Measuring importance", 0)
    features = explainer.feature_importance(rows, output=label)
    effects = explainer.effect_importance(rows, output=label)
    largest = _largest(features, 1, max(_MAIN_EFFECTS // count, _FEWEST_MAIN_EFFECTS))
    shares = dict(zip(features.terms, features.shares, strict=True))
    room = max(_TOLD // count, _FEWEST_MAIN_EFFECTS)
    told = [term for rank, term in enumerate(features.terms) if rank < room or term.name in said]
    mains, lesser = [], []
    for done, term in enumerate(told):
        progress(f"Explaining {term.label}", done / len(told))
        dependence = describe(explainer.partial_dependence(term.name, rows=rows, output=label))
        if term in largest or term.name in said:
            chart = ReportChart.of(
                explainer.effect(term.name, rows=rows, output=label, scale="response"), term.label
            )
            share = f"{percent(shares[term])} of the feature importance"
            mains.append(EffectSection(chart, share, dependence, said.get(term.name)))
        else:
            lesser.append([term.label, dependence, percent(shares[term])])
    pairs = []
    for term, size in _largest(effects, 2, max(_PAIRS // count, 1)).items():
        effect = explainer.effect(
            *(one.name for one in term.features), rows=rows, output=label, scale="response"
        )
        share = f"{percent(size)} of the effect importance"
        pairs.append(EffectSection(ReportChart.of(effect, term.label), share))
    bars = _BARS if count == 1 else _BARS_PER_CLASS
    return Output(
        label,
        ReportChart.of(explainer.drivers(rows, output=label), "Drivers", top=bars),
        ReportChart.of(features, "Feature importance", top=bars),
        ReportChart.of(effects, "Effect importance", top=bars),
        order_sentence(effects),
        mains,
        pairs,
        TextTable(["Feature", "What it does", "Importance"], lesser, numbers=[2]),
        len(features.terms) - len(told),
    )


def _largest(importance: Importance, order: int, most: int) -> dict[Term, float]:
    terms = zip(importance.terms, importance.shares, strict=True)
    ranked = [(term, share) for term, share in terms if len(term.features) == order]
    return {term: share for term, share in ranked[:most] if share >= _LEAST_SHARE}


def case_charts(report: Report) -> list[ReportChart]:
    """The cases that were asked for. With many classes, each explains its likeliest."""
    explainer, cases, charts = report.explainer, report.cases, []
    if cases is None:
        return []
    for position in range(len(cases)):
        row, output = explainer.rows(cases.iloc[[position]]), None
        if report.model.outputs > 1:
            output = report.model.schema.target.classes[row.raw.argmax()]
        case = explainer.case(row, scale="response", output=output)
        charts.append(ReportChart.of(case, f"Case {cases.index[position]}"))
    return charts

"""The report's charts: accuracy, importance, effects, findings and chosen cases."""

from dataclasses import dataclass

from explain_core.data.levels import Level
from explain_core.diagnose.findings import Finding, check_direction
from explain_core.explain.results import Importance, Term
from explain_core.export.progress import Progress
from explain_core.export.report.facts import DIRECTIONS
from explain_core.export.report.subject import Chart, Subject, TextTable
from explain_core.plots import accuracy_views, describe
from explain_core.plots.sentences import order_sentence
from explain_core.text.numbers import percent

# How many charts a report has room for. The classes of a model share it.
_MAIN_EFFECTS, _FEWEST_MAIN_EFFECTS, _PAIRS, _FINDING_CHARTS = 12, 3, 4, 6
_TOLD = 48  # features that get at least a sentence
_LEAST_SHARE = 0.002  # of the importance, for a chart
_BARS, _BARS_PER_CLASS = 10, 6
_VERDICTS = {"accept": "Accepted", "question": "Questioned"}
_SPOKEN_OF = {
    "You expect": "The reviewer expects",
    "your expectation": "the reviewer’s expectation",
    "agrees with you": "agrees",
}


@dataclass(frozen=True)
class Remark:
    """What the expert said about one feature, and how the model measures up."""

    label: str
    verdict: str
    expectation: str
    check: str
    note: str


@dataclass(frozen=True)
class Shown:
    """One effect's chart. For a feature, `dependence` says it in terms of the prediction."""

    chart: Chart
    share: str
    dependence: str = ""
    remark: Remark | None = None


@dataclass(frozen=True)
class Output:
    """What the model learned, for one class if it has many."""

    label: Level | None
    features: Chart
    effects: Chart
    orders: str
    mains: list[Shown]
    pairs: list[Shown]
    lesser: TextTable  # the features that have a sentence but no chart
    untold: int


def of_reviewer(words: str) -> str:
    """The findings speak to the reviewer, but a report is read by others."""
    for spoken_to, spoken_of in _SPOKEN_OF.items():
        words = words.replace(spoken_to, spoken_of)
    return words


def remarks(subject: Subject) -> dict[str, Remark]:
    """The expert's review, by feature name."""
    schema, found = subject.model.schema, {}
    for name, judgement in subject.judgements.items():
        way, check = subject.expectations.get(name), ""
        if way and subject.model.outputs == 1:
            check = check_direction(subject.explainer, name, way).sentence
        found[name] = Remark(
            label=schema.features[schema.position(name)].label,
            verdict=_VERDICTS.get(judgement.verdict or "", ""),
            expectation=f"Expected to {DIRECTIONS[way]}" if way else "",
            check=check,
            note=judgement.note.strip(),
        )
    return found


def accuracy_charts(subject: Subject) -> list[Chart]:
    """All but predicted against actual, whose dots are single rows."""
    views = accuracy_views(subject.accuracy) if subject.accuracy else []
    return [Chart.of(view, view.title) for view in views if view.kind != "predicted"]


def finding_charts(subject: Subject) -> list[tuple[Finding, Chart | None]]:
    """Every finding, the worst few with their charts."""
    pairs: list[tuple[Finding, Chart | None]] = []
    for rank, finding in enumerate(subject.findings):
        result = finding.chart(subject.explainer) if rank < _FINDING_CHARTS else None
        options = finding.options | {
            "marks_name": of_reviewer(finding.options.get("marks_name", ""))
        }
        title = of_reviewer(finding.title)
        pairs.append((finding, None if result is None else Chart.of(result, title, **options)))
    return pairs


def outputs(subject: Subject, said: dict[str, Remark], progress: Progress) -> list[Output]:
    """Importance and the largest effects of each output."""
    model, found = subject.model, []
    labels = model.schema.target.classes if model.outputs > 1 else (None,)
    for done, label in enumerate(labels):

        def report(message: str, share: float | None, done: int = done) -> None:
            progress(message, (done + (share or 0)) / len(labels))

        found.append(_output(subject, label, said, report))
    return found


def _output(
    subject: Subject, label: Level | None, said: dict[str, Remark], progress: Progress
) -> Output:
    explainer, rows, count = subject.explainer, subject.rows, subject.model.outputs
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
            chart = Chart.of(explainer.effect(term.name, rows=rows, output=label), term.label)
            share = f"{percent(shares[term])} of the feature importance"
            mains.append(Shown(chart, share, dependence, said.get(term.name)))
        else:
            lesser.append([term.label, dependence, percent(shares[term])])
    pairs = []
    for term, size in _largest(effects, 2, max(_PAIRS // count, 1)).items():
        effect = explainer.effect(*(one.name for one in term.features), rows=rows, output=label)
        share = f"{percent(size)} of the effect importance"
        pairs.append(Shown(Chart.of(effect, term.label), share))
    bars = _BARS if count == 1 else _BARS_PER_CLASS
    return Output(
        label,
        Chart.of(features, "Feature importance", top=bars),
        Chart.of(effects, "Effect importance", top=bars),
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


def case_charts(subject: Subject) -> list[Chart]:
    """The cases that were asked for. With many classes, each explains its likeliest."""
    explainer, cases, charts = subject.explainer, subject.cases, []
    if cases is None:
        return []
    for position in range(len(cases)):
        row, output = explainer.rows(cases.iloc[[position]]), None
        if subject.model.outputs > 1:
            output = subject.model.schema.target.classes[row.raw.argmax()]
        case = explainer.case(row, output=output)
        charts.append(Chart.of(case, f"Case {cases.index[position]}"))
    return charts

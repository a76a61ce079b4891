"""The Compare page's tables: how the models were made and how they score, and where they part."""

import pandas as pd
from dash import html

from components.framework.parts import Content
from components.framework.view import View
from components.pages.compare.lineup import Lineup
from components.pages.review.retraining import directions_text
from components.theme import attributes
from components.widgets.layout import stack, table
from explain_core import Feature
from explain_core.diagnose import Disagreement, Scoreboard
from explain_core.models import ADAPTERS, METRICS, Metric, unedited
from explain_core.plots import SERIES, Reading, outcome_text, value_text
from explain_core.text import counted

_SEEN = (
    "A model that was trained on a row has seen its outcome, so being close to it proves little."
)


def model_tiles(view: View, lineup: Lineup) -> Content:
    """What sets each model apart, under the colour of its curves."""
    tiles = []
    for (name, info), colour in zip(lineup.infos(view).items(), SERIES, strict=False):
        model = view.workspace.open(info.id).model
        labels = {feature.name: feature.label for feature in model.schema.features}
        made_of = [ADAPTERS[info.library].title, counted(model.trees, "tree")]
        if unedited(model.origin).kind == "simplified":
            made_of = ["Look-up tables"]
        facts = [*made_of, model.origin.description, counted(len(labels), "feature")]
        directions = directions_text(model.directions, labels)
        rule = f"Can only {directions}" if directions else "No direction is enforced"
        lines = [
            html.Strong(name, title=info.name),
            html.P(" · ".join(facts), className="quiet"),
            html.P(rule, className="quiet") if model.origin.kind != "adopted" else None,
        ]
        tiles.append(html.Li(lines, style={"--series": colour}))
    return html.Ul(tiles, className="contenders")


def score_table(board: Scoreboard) -> Content:
    """A line for each measure, with each model's difference from the first."""
    scores = board.table

    def line(metric: Metric) -> list[Content]:
        first, *others = scores[metric.key].tolist()
        changes = [
            [metric.text(own), html.Span(metric.text(own - first, signed=True), className="change")]
            for own in others
        ]
        name = html.Div([html.Strong(metric.name), html.Span(metric.meaning)], className="measure")
        return [name, metric.text(first), *changes]

    # The headline comes first. RMSE says what MSE does, in numbers that fit.
    keys = sorted(
        scores.columns.drop("MSE", errors="ignore"), key=lambda key: key != board.headline
    )
    lines = [line(METRICS[key]) for key in keys]
    headings = ["Measure", *map(_heading, scores.index)]
    content = table(headings, lines, numbers=range(1, len(headings)))
    return html.Div(content, className="crowded" if len(scores) > 2 else None)


def gap_table(view: View, lineup: Lineup, found: Disagreement) -> Content:
    """A line for each row. A prediction leads to that model's account of the case."""
    schema, reading = view.opened.model.schema, Reading(found.measure)
    target = schema.target
    numbers = {
        model_id: view.workspace.open(model_id).numbers[found.positions[name]].tolist()
        for name, model_id in zip(lineup.names, lineup.ids, strict=True)
    }
    has_outcomes = target.name in found.rows
    # Beside a predicted rate, what happened is a rate too.
    outcomes = schema.outcomes(found.rows) if has_outcomes and schema.exposure else None
    lines = []
    for at, (gap, cause) in enumerate(zip(found.gaps, found.causes, strict=True)):
        if not gap:
            break
        case, number = found.rows.iloc[at : at + 1], numbers[view.info.id][at]
        texts = reading.texts(*(own[at] for own in found.predictions.values()))
        predictions = [
            html.A(
                text,
                href=view.link("/case", model=model_id, row=numbers[model_id][at]),
                title=f"Why {name} predicts this",
            )
            for name, model_id, text in zip(lineup.names, lineup.ids, texts, strict=True)
        ]
        actual = []
        if outcomes is not None:
            actual = ["missing" if pd.isna(outcomes[at]) else reading.text(outcomes[at])]
        elif has_outcomes:
            actual = [outcome_text(target, case[target.name].iloc[0])]
        reason = html.A(
            _cause_text(cause, case),
            href=view.link(feature=cause.name),
            **attributes(data_scroll_to="compared-curves"),
        )
        lines.append([f"{number:,}", *predictions, found.gap_text(gap), *actual, reason])
    headings = [
        "Row",
        *map(_heading, lineup.names),
        "Gap",
        *["Actual"] * has_outcomes,
        "Mostly from",
    ]
    if not lines:
        return None
    remark = (
        html.P(_SEEN, className="quiet small") if has_outcomes and view.part != "test" else None
    )
    # A class may have a long name, which must be free to wrap.
    words = 2 if has_outcomes and target.classes else 1
    return stack(table(headings, lines, numbers=range(1, len(headings) - words)), remark)


def _heading(name: str) -> html.Span:
    return html.Span(name, className="model-heading")


def _cause_text(feature: Feature, case: pd.DataFrame) -> str:
    if feature.column not in case:
        return feature.label
    return f"{feature.label}: {value_text(feature, feature.series(case).iloc[0])}"

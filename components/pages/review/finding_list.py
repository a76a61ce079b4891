"""A model's findings, each with a link to its chart."""

from dash import html

from components.framework.parts import Content
from components.framework.view import View
from components.theme import attributes, icon
from components.widgets.layout import card, disclosure
from components.widgets.states import note
from explain_core import check_study
from explain_core.diagnose import SEVERITY_NAMES, Finding, Findings
from explain_core.text import counted
from explain_core.workspace import Review

VERDICTS = {"accept": "Accepted", "question": "Questioned"}
_UNFOLDED = 3
# The kinds of finding that another page shows: the link's words, and the page.
_PAGES = {
    "gap": ("See the accuracy", "/train"),
    "later": ("See the accuracy", "/train"),
    "average": ("See the fit", "/fit"),
    "impossible": ("See the fit", "/fit"),
    "segment": ("See the segment", "/fit"),
    "level": ("See the periods", "/stability"),
    "drift": ("See what moved", "/stability"),
    "fairness": ("See the groups", "/fairness"),
    "protected": ("See the groups", "/fairness"),
}


def findings_of(view: View) -> Findings:
    """The findings on the header's model, under its stored expectations."""
    opened = view.opened
    expectations = view.workspace.reviews.get(opened.info.id).expectations
    return check_study(opened, expectations)


def finding_key(finding: Finding) -> str:
    """What names a finding in the address."""
    return f"{finding.kind} {finding.marks[0][0] if finding.marks else ''} {finding.features[0]}"


def findings_card(view: View) -> Content:
    """The worst few findings, with the rest folded away."""
    findings, review = findings_of(view), view.workspace.reviews.get(view.info.id)
    kinds = [finding.kind for finding in findings]
    lines = [
        _line(view, finding, review, with_advice=kinds.index(finding.kind) == position)
        for position, finding in enumerate(findings)
    ]
    # Folding away a single line would save nothing.
    shown = len(lines) if len(lines) <= _UNFOLDED + 1 else _UNFOLDED
    content: list[Content] = [html.Ol(lines[:shown], className="findings")]
    if not lines:
        content = [note(findings.summary, tone="success")]
    if rest := lines[shown:]:
        content.append(disclosure(f"{len(rest)} more", html.Ol(rest, className="findings")))
    rows = counted(findings.row_count, "training row" if view.info.test_rows else "row")
    scope = (
        f"Checked on all {rows}, whatever the header selects: zigzags, jumps at the ends of a "
        "range, large effects on few rows, reversals by pairs, features that give the target "
        "away, wrong averages and your expectations. Test rows count too for the gap to them, weak "
        "segments, later periods and fairness."
    )
    remarks = html.P(" ".join([scope, *findings.skipped]), className="quiet small")
    return card("Findings", *content, remarks, about=findings.summary if lines else "")


def _line(view: View, finding: Finding, review: Review, with_advice: bool) -> html.Li:
    judged = review.features.get(finding.features[0]) if finding.features else None
    verdict = None
    if judged and judged.verdict:
        verdict = html.Span(VERDICTS[judged.verdict], className="badge")
    return html.Li(
        [
            html.Span(SEVERITY_NAMES[finding.severity], className=f"badge {finding.severity}"),
            html.Div(
                [
                    html.H3([finding.title, verdict]),
                    html.P(finding.text),
                    html.P(finding.advice, className="quiet") if with_advice else None,
                ]
            ),
            chart_link(view, finding),
        ]
    )


def chart_link(view: View, finding: Finding) -> html.A:
    """The link to the chart that shows a finding."""
    of_class = {} if finding.output is None else {"class": finding.output}
    scroll = {}
    if finding.kind in _PAGES:
        words, path = _PAGES[finding.kind]
        href = view.link(path, job=None, subgroup=None, rows=None, **of_class)
    elif finding.kind == "reversal":
        everyone = {"subgroup": None, "rows": "train" if view.info.test_rows else None}
        pair = {"feature": finding.features[0], "second": finding.features[1], "lines": "on"}
        words, href = "See the pair", view.link("/dependence", **pair | everyone | of_class)
    else:
        chosen = {"feature": finding.features[0], "finding": finding_key(finding), "full": None}
        words, href = "See the curve", view.link(**chosen | of_class)
        scroll = attributes(data_scroll_to="feature-review")
    return html.A(
        [words, icon("arrow-right")],
        href=href,
        **attributes(aria_label=f"{words}: {finding.title}") | scroll,
    )

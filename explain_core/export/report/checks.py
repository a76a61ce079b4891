"""The report's checks: fit, stability, fairness and the cut-off."""

from dataclasses import dataclass

from explain_core.diagnose.fairness import Fairness
from explain_core.diagnose.validation import check_results
from explain_core.diagnose.verdicts import rate_cells
from explain_core.export.report.content import Report, ReportChart, TextTable


@dataclass(frozen=True)
class CheckSection:
    """One topic. Each chart may have a table under it."""

    topic: str
    about: str
    charts: list[tuple[ReportChart, TextTable | None]]
    notes: list[str]


def checks(report: Report) -> list[CheckSection]:
    """Every topic, with its charts or with the reason that it has none."""
    return [
        CheckSection(
            section.topic,
            section.about,
            [
                (ReportChart.of(one), _rates(one) if isinstance(one, Fairness) else None)
                for one in section.results
            ],
            list(dict.fromkeys(section.notes)),
        )
        for section in check_results(report.study)
    ]


def _rates(result: Fairness) -> TextTable:
    """Each group's rates with their intervals. The ratio compares the shares that are favoured."""
    cells = {
        heading: [f"{figure}\n({interval})" if interval else figure for figure, interval in own]
        for heading, own in rate_cells(result).items()
    }
    lines = list(zip(result.labels, *cells.values(), strict=True))
    return TextTable([result.column.label, *cells], lines, numbers=range(1, len(cells) + 1))

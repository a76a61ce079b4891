"""The report's checks: fit, stability, fairness and the cut-off."""

from dataclasses import dataclass

import numpy as np

from explain_core.diagnose.fairness import Fairness
from explain_core.diagnose.validation import check_results
from explain_core.export.report.content import Chart, Report, TextTable
from explain_core.text.numbers import number, percent

_RATES = {
    "selected": "Selected",
    "true_positive_rate": "Of those with the outcome",
    "false_positive_rate": "Of those without",
}


@dataclass(frozen=True)
class Checked:
    """One topic. Each chart may have a table under it."""

    topic: str
    about: str
    charts: list[tuple[Chart, TextTable | None]]
    notes: list[str]


def checks(report: Report) -> list[Checked]:
    """Every topic, with its charts or with the reason that it has none."""
    return [
        Checked(
            section.topic,
            section.about,
            [
                (Chart.of(one), _rates(one) if isinstance(one, Fairness) else None)
                for one in section.results
            ],
            list(dict.fromkeys(section.notes)),
        )
        for section in check_results(report.study)
    ]


def _rates(result: Fairness) -> TextTable:
    table = result.table
    rates = [name for name in _RATES if name in table and table[name].notna().any()]
    lines = [
        [
            str(line["group"]),
            f"{line['count']:,}",
            *("–" if np.isnan(line[name]) else percent(line[name], 3) for name in rates),
            number(line["ratio"], 2),
        ]
        for line in table.to_dict("records")
    ]
    headings = ["Group", "Rows", *map(_RATES.__getitem__, rates), "Ratio"]
    return TextTable(headings, lines, numbers=range(1, len(headings)))

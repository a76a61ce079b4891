"""The report's checks: fit, stability, fairness and the cut-off."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from explain_core.diagnose.fairness import Fairness, Rates
from explain_core.diagnose.outcomes import LEAST_ROWS
from explain_core.diagnose.validation import check_results
from explain_core.export.report.content import Chart, Report, TextTable
from explain_core.text.numbers import percent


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
    """Each group's rates with their intervals. The ratio compares the shares that are favoured."""
    cells = {
        "Rows": [f"{count:,}" for count in result.selected.counts],
        "Favoured": _texts(result.favoured, percent),
        "Ratio": _texts(result.ratios, "{:.2f}".format),
        "Real cases selected": _texts(result.true_positives, percent),
        "Others selected": _texts(result.false_positives, percent),
    }
    told = {name: own for name, own in cells.items() if set(own) != {"–"}}
    lines = list(zip(result.labels, *told.values(), strict=True))
    return TextTable([result.column.label, *told], lines, numbers=range(1, len(told) + 1))


def _texts(rates: Rates, text: Callable[[float], str]) -> list[str]:
    return [
        "–"
        if count < LEAST_ROWS or not np.isfinite(value)
        else text(value) + (f" ({text(low)} to {text(high)})" if low < high else "")
        for value, low, high, count in zip(*rates, strict=True)
    ]

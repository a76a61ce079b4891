"""Numbers as a reader sees them, and the ticks that carry them."""

import math
import re

import numpy as np
import pytest

import explain_core as ec
from explain_core.data import typed_number
from explain_core.explain.measure import Measure
from explain_core.explain.wording import Reading
from explain_core.plots import AccuracyView, accuracy_sentence
from explain_core.plots.scales import ticks
from explain_core.plots.style import literal
from explain_core.text.numbers import JOINER, number, percent, percents


def reading(kind, change=True, unit=""):
    return Reading(Measure("raw", kind, "y", unit=unit), change)


@pytest.mark.parametrize(
    ("value", "text"),
    [(0, "0"), (1234567.8, "1,234,568"), (-0.012345, "−0.0123"), (99.96, "100"), (2.5, "2.5")],
)
def test_numbers_have_few_digits(value, text):
    assert number(value) == text


@pytest.mark.parametrize(
    ("share", "text"),
    [
        (0.554, "55%"),
        (0.031, "3.1%"),
        (0, "0%"),
        (1, "100%"),
        (0.996, "99.6%"),
        (0.99999, "over 99.9%"),
        (1e-7, "under 0.01%"),
    ],
)
def test_only_none_and_all_read_as_0_and_100_percent(share, text):
    assert percent(share) == text


def test_changes_read_in_the_unit_of_their_scale():
    assert reading("log-odds").text(math.log(1.8)) == "odds × 1.8"
    assert reading("log-odds").text(math.log(1.03)) == "odds × 1.03"
    assert reading("log").text(math.log(1.35)) == "+35%"
    assert reading("log").text(math.log(0.5)) == "−50%"
    assert reading("probability").text(0.031) == "+3.1 points"
    assert reading("amount", unit="€").text(-1200) == "−1,200 €"
    assert reading("probability", change=False).texts(0.2213, 0.2241) == ["22.1%", "22.4%"]


@pytest.mark.parametrize("span", [1e-4, 0.02, 0.5, 1.2, 2.5, 4, 6, 12, 60])
@pytest.mark.parametrize("below", [0.1, 0.5, 0.9])
def test_each_multiplier_tick_stands_at_its_logarithm(span, below):
    low, high = -below * span, (1 - below) * span
    axis = ticks(reading("log-odds"), low, high)
    written = [float(text.removeprefix("× ").replace(",", "")) for text in axis["ticktext"]]
    assert np.log(written) == pytest.approx(axis["tickvals"], abs=1e-9)
    assert 3 <= len(written) <= 10
    assert low - 1e-9 <= min(axis["tickvals"]) <= max(axis["tickvals"]) <= high + 1e-9


def test_a_short_scale_has_more_than_its_zero():
    for reach in np.geomspace(0.01, 0.1, 25):
        assert 3 <= len(ticks(reading("amount"), -reach, reach, 3)["tickvals"]) <= 7


def test_users_text_is_escaped_after_it_is_shortened():
    assert literal('<a href="x">$1 & $2</a>') == '&lt;a href="x"&gt;&#36;1 &amp; &#36;2&lt;/a&gt;'
    assert literal("<" * 30 + "end", 9) == "&lt;" * 5 + "…end"
    assert literal("two\nlines") == "two lines"


def test_the_parts_of_a_whole_add_up_to_100():
    assert percents([0.966, 0.034]) == ["96.6%", "3.4%"]
    assert percents([1 / 3] * 3) == ["33.4%", "33.3%", "33.3%"]
    assert percents([0.9999, 0.0001]) == ["over 99.9%", "under 0.1%"]
    assert percents([1.0]) == ["100%"]


def test_rounding_does_not_make_a_small_gap_look_like_a_whole_point():
    chance = reading("probability", change=False)
    assert chance.texts(0.214, 0.217) == ["21.4%", "21.7%"]
    assert chance.texts(0.214, 0.317) == ["21%", "32%"]
    assert reading("amount", change=False).texts(189.4, 189.6) == ["189.4", "189.6"]


@pytest.mark.parametrize(
    ("unit", "text"),
    [("$", "−$60,700"), ("A$", "−A$60,700"), ("£", "−£60,700"), ("kr", "−60,700 kr")],
)
def test_a_currency_stands_where_english_puts_it_and_can_be_typed_so(unit, text):
    printed = reading("amount", unit=unit).text(-60_700)
    assert printed.replace(JOINER, "") == text
    assert printed[1] in (JOINER, "6")  # no line can end on the minus
    assert typed_number(text, unit=unit) == typed_number(printed, unit=unit) == -60_700


def test_a_files_dollars_lead_their_amounts_in_every_sentence(tmp_path):
    lines = [
        f'"${1_000 * (row % 40):,}","${50_000 + 20_000 * (row % 40 // 10):,}"' for row in range(400)
    ]
    (tmp_path / "pay.csv").write_text("\n".join(["savings,pay", *lines]))
    table = ec.read_table(tmp_path / "pay.csv")
    data = ec.prepare(table.frame, "pay", task="regression", units=table.units)
    explainer = ec.Explainer(ec.train(data, n_estimators=30, learning_rate=0.9), data.train)
    accuracy = ec.accuracy(explainer.model, data)
    sentences = [
        ec.describe(explainer.partial_dependence("savings")),
        ec.describe(explainer.case(data.test.head(1), scale="response")),
        ec.describe(AccuracyView(accuracy, "residuals")),
        accuracy_sentence(accuracy),
        ec.describe(ec.robustness(explainer.model, data.frame, share=0.1)),
        ec.check_direction(explainer, "savings", -1).sentence,
    ]
    assert "is $110,000 when savings is $30,000 or more" in sentences[0]
    assert all(re.search(r"\$\d", one) and not re.search(r"\d \$", one) for one in sentences)

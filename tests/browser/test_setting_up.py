"""Roles, rows and codes on Set up."""

import numpy as np
import pandas as pd

from explain_core.data.examples.loans import simulate_loans


def field(key):
    return f'[data-control="{key}"] input:not([type=hidden])'


def policies(rows=3000):
    random = np.random.default_rng(0)
    age, exposure = random.integers(18, 80, rows), random.uniform(0.05, 1, rows)
    claims = random.poisson(exposure * np.where(age < 30, 1.2, 0.4))
    columns = {
        "start": pd.Timestamp("2023-01-01") + pd.to_timedelta(random.integers(0, 360, rows), "D"),
        "age": np.where(random.random(rows) < 0.05, 999, age),
        "sex": random.choice(["F", "M"], rows),
        "power": random.integers(40, 200, rows),
        "exposure": exposure,
        "cost": (claims * random.gamma(2, 600, rows)).round(2),
        "claims": claims,
    }
    return pd.DataFrame(columns)


def trained(user, workspace):
    before = {info.id for info in workspace.models.list()} | {user.query.get("model")}
    user.press("Train", "main")
    user.until(lambda: user.query.get("model", "") not in {"", *before})
    user.settle()
    return workspace.open(user.query["model"])


def test_frequency_and_then_severity(visit, empty_workspace):
    frame = policies()
    empty_workspace.datasets.store(frame, "Policies")
    user = visit(empty_workspace, "/setup?trees=30")
    rate = frame.claims.sum() / frame.exposure.sum()
    assert f"claims per unit of exposure, which is {rate:.3g} overall" in user.text()
    assert "Special code: 999" in user.text(".column-table")
    user.press("Keep it out of the model")
    assert not user.all(field("use.sex"))
    user.press("Continue to training")
    study = trained(user, empty_workspace)
    schema = study.model.schema
    assert (schema.exposure, schema.protected) == ("exposure", ("sex",))
    assert (schema.names, schema.features[1].special) == (
        ["start (weekday)", "age", "power"],
        (999,),
    )
    assert "Test Gini" in user.text() and "Later rows" in user.text()
    assert "(lift)" in user.text() and "Predicted against actual" not in user.text()

    user.press("Set up", "nav")
    user.choose("target", "cost")
    user.choose("exposure", "claims")
    user.press("Which rows to use")
    user.pick(field("keep"), "power")
    user.type(field("from.power"), "1,000")
    assert "No row is left" in user.text(".problem")
    user.type(field("from.power"), "60")
    user.press("Change their share, test on the latest rows, or keep groups together")
    user.choose("time", "start")
    since = frame.start.quantile(0.7, interpolation="lower")
    user.type(field("since"), f"{since:%d %b %Y}")
    assert not user.all(field("test"))
    user.type(field("codes.age"), "−1, 999")
    user.sees("−1 in 0 rows")
    user.press("Continue to training")
    study = trained(user, empty_workspace)
    assert len(study.frame) == ((frame.claims > 0) & (frame.power >= 60)).sum()
    assert study.data.train.start.max() < since <= study.data.test.start.min()
    assert study.model.settings.objective == "gamma"
    assert study.model.schema.features[1].special == (-1, 999)
    assert "Random test" in user.text()


def test_roles_that_are_not_in_use_are_folded_away(visit, empty_workspace):
    empty_workspace.datasets.store(simulate_loans(300, 1), "Loans")
    user = visit(empty_workspace, "/setup?target=Loan+amount")
    for key in ("exposure", "test", "time", "together", "weight"):
        assert not user.find(field(key)).is_displayed()
    # As many as release 0.1 showed, outside the table of columns.
    shown = user.all("main :is([data-control], summary):not(table *)")
    assert sum(one.is_displayed() for one in shown) == 8


_OVERFLOWS = """
const spills = (one) => one.scrollWidth > one.clientWidth + 1;
const table = document.querySelector(".column-table .table");
return [spills(table), [...table.querySelectorAll("th, td")].some(spills)];
"""


def test_the_columns_fit_a_small_screen_and_never_overlap_under_large_text(visit, empty_workspace):
    empty_workspace.datasets.store(policies(300), "Policies")
    user = visit(empty_workspace, "/setup")
    user.driver.set_window_size(1024, 800)
    assert user.driver.execute_script(_OVERFLOWS) == [False, False]
    user.driver.execute_script("document.documentElement.style.fontSize = '24px'")
    assert not user.driver.execute_script(_OVERFLOWS)[1]

"""The case grid's search, filter, sort and paging against pandas."""

import numpy as np
import pandas as pd
import pytest

from components.framework.address import Address
from components.framework.view import View
from components.pages.single_case.case_table import CaseTable, field_of
from explain_core.workspace.context import JobContext
from explain_core.workspace.tasks.training import train
from explain_core.workspace.workspace import Workspace


class NoCache:
    def remember(self, key, compute):
        return compute()


@pytest.fixture(scope="module")
def table(people, tmp_path_factory):
    frame = people.head(600).assign(
        ref=[f"A.{n}" for n in range(600)],
        account_id=10**12 + np.arange(600),
        opened=pd.date_range("2020-01-01", periods=600)[::-1],
        branch=lambda rows: rows["home"].where(rows["hour"] > 3),
    )
    workspace = Workspace(tmp_path_factory.mktemp("cases"))
    dataset = workspace.datasets.store(frame, "People")
    context = JobContext(workspace, "", lambda **progress: None)
    setup = {"target": "default", "inactive": ["spend"]}
    model = train(context, dataset.id, setup, "lightgbm", {"n_estimators": 10})
    yield CaseTable(View(workspace, NoCache(), Address.parse(f"/case?model={model}&rows=train")))
    workspace.close()


def found(table, text="", **request):
    """The rows of all pages, asked for as the grid asks."""
    pages = [
        table.page(text, request | {"startRow": n, "endRow": n + 50}) for n in range(0, 600, 50)
    ]
    places = np.concatenate([places for places, _ in pages])
    assert {total for _, total in pages} == {len(places)}
    return table.rows.frame.iloc[places]


@pytest.mark.parametrize("column", ["late", "income", "branch", "opened"])
@pytest.mark.parametrize("way", ["asc", "desc"])
def test_pages_join_into_a_stable_sort_with_gaps_last(table, column, way):
    rows = found(table, sortModel=[{"colId": field_of(column), "sort": way}])
    expected = table.rows.frame.sort_values(column, ascending=way == "asc", kind="stable")
    assert rows["ref"].tolist() == expected["ref"].tolist()


def test_filters_combine_and_chances_are_in_percent(table):
    frame = table.rows.frame
    chances = table.view.opened.model.predict(frame)
    filters = {
        "prediction": {"type": "greaterThanOrEqual", "filter": 25},
        field_of("hour"): {"type": "inRange", "filter": 2, "filterTo": 20},
        field_of("branch"): {"type": "contains", "filter": "$VAN$"},
    }
    wanted = (chances >= 0.25) & frame["hour"].between(4, 20) & frame["home"].str.contains("van")
    assert found(table, filterModel=filters)["ref"].tolist() == frame[wanted]["ref"].tolist() != []
    blank = found(table, filterModel={field_of("income"): {"type": "blank"}})
    assert len(blank) == frame["income"].isna().sum()


def test_a_search_puts_the_exact_identifier_first(table):
    frame = table.rows.frame
    ref = frame["ref"].iloc[3]
    matches = found(table, f" {ref.lower()} ")["ref"].tolist()
    assert matches[0] == ref
    assert set(matches) == {each for each in frame["ref"] if ref in each}
    assert found(table, str(frame["account_id"].iloc[7]))["ref"].tolist() == [frame["ref"].iloc[7]]
    assert found(table, "A.*").empty

"""Each edit keeps its promise on every row: in Python, after saving and loading, and in SQL."""

import numpy as np
import pytest
from refine.simulated import AREAS, TARGETS, UNKNOWN, InSql, prepared, raw_at, simplified, trained
from sklearn.ensemble import RandomForestClassifier

import explain_core as ec
from explain_core.engine.validation import check_ensemble
from explain_core.explain.study import Study
from explain_core.refine import asked_edit
from explain_core.refine.previews import with_edit

CASES = {
    "lightgbm": lambda: trained("lapsed"),
    "deep xgboost": lambda: trained("cost", 4, "xgboost"),
    "rates": lambda: trained("claims"),
    "three classes": lambda: trained("plan"),
    "simple": lambda: simplified("cost"),
}
NUMBERS = ["age", "income", "score"]


class Trial:
    """A random stretch of a random number in one of the models, and every form of its edit."""

    def __init__(self, case, seed, folder):
        self.model, self.data = CASES[case]()
        self.random, self.folder = np.random.default_rng([seed, len(case)]), folder
        self.rows, self.feature = self.data.test.head(40), NUMBERS[seed % 3]
        seen = self.data.train[self.feature].dropna().loc[lambda values: values != UNKNOWN]
        shares = self.random.uniform([0.05, 0.6], [0.3, 0.95])
        self.low, self.high = seen.quantile(shares, interpolation="lower")
        self.inside = [self.low, *np.sort(self.random.uniform(self.low, self.high, 6)), self.high]
        self.outside = [self.low - 0.01, self.high + 0.01, -1e6, 1e9, np.nan, UNKNOWN]

    def edited(self, action, *features, **keywords):
        edited = ec.edit(self.model, self.data, action, *features, reason="A test", **keywords)
        check_ensemble(edited.ensemble, edited.schema)
        train, weights = self.data.train, self.data.schema.weights(self.data.train)
        means = [np.average(one.predict(train), 0, weights) for one in (edited, self.model)]
        np.testing.assert_allclose(*means, rtol=1e-6)
        edited.save(self.folder / "edited.glassboost")
        forms = [edited, ec.load_model(self.folder / "edited.glassboost")]
        assert forms[1].origin == edited.origin
        return [*forms, InSql(edited)] if edited.ensemble.order <= 2 else forms

    def change(self, form, feature, values):
        after, before = (raw_at(one, self.rows, feature, values) for one in (form, self.model))
        return after - before

    def assert_constant(self, values, axis):
        # XGBoost adds up in float32.
        noise = 1e-3 if self.model.library == "xgboost" else 1e-9
        assert np.ptp(values, axis=axis).max() < noise


@pytest.fixture(params=[(case, seed) for case in CASES for seed in range(3)], ids=str)
def trial(request, tmp_path):
    return Trial(*request.param, tmp_path)


def test_flatten(trial):
    for form in trial.edited("flatten", trial.feature, low=trial.low, high=trial.high):
        trial.assert_constant(raw_at(form, trial.rows, trial.feature, trial.inside), axis=0)
        trial.assert_constant(trial.change(form, trial.feature, trial.outside), axis=(0, 1))


def test_merge(trial):
    levels = list(trial.random.permutation(np.array([*AREAS, None])))
    for form in trial.edited("merge", "area", levels=levels[:3]):
        trial.assert_constant(raw_at(form, trial.rows, "area", levels[:3]), axis=0)
        trial.assert_constant(trial.change(form, "area", [*levels[3:], "moon"]), axis=(0, 1))


def test_smooth(trial):
    forms = trial.edited("smooth", trial.feature, low=trial.low, high=trial.high)
    cuts = forms[0].ensemble.cells.cuts[forms[0].schema.position(trial.feature)]
    cuts = cuts[(cuts >= trial.low) & (cuts <= trial.high)]
    train = trial.data.train
    seen = train[train[trial.feature].between(trial.low, trial.high)]
    masses = np.bincount(
        np.searchsorted(cuts, seen[trial.feature]), trial.data.schema.weights(seen), len(cuts)
    )
    apart = np.subtract.outer(*[np.arange(len(cuts))] * 2) / max(1, len(cuts) / 8)
    kernel = np.exp(-(apart**2) / 2) * masses
    before = raw_at(trial.model, trial.rows, trial.feature, cuts)
    wanted = np.tensordot(kernel / kernel.sum(axis=1, keepdims=True), before, 1)
    for form in forms:
        elsewhere = trial.change(form, trial.feature, trial.outside)
        trial.assert_constant(elsewhere, axis=(0, 1))
        after = raw_at(form, trial.rows, trial.feature, cuts) - elsewhere[0]
        np.testing.assert_allclose(after, wanted, atol=1e-3 * np.ptp(before, axis=0).max() + 1e-9)


def test_shift(trial):
    amount, many = trial.random.normal(), trial.model.outputs > 1
    stretch = {"low": trial.low, "high": trial.high, "output": "plus" if many else None}
    for form in trial.edited("shift", trial.feature, amount=amount, **stretch):
        change = trial.change(form, trial.feature, trial.inside + trial.outside)
        change[: len(trial.inside)] -= np.array([0, amount, 0]) if many else amount
        trial.assert_constant(change, axis=(0, 1))


def test_remove(trial):
    for form in trial.edited("remove", trial.feature):
        trial.assert_constant(
            raw_at(form, trial.rows, trial.feature, trial.inside + trial.outside), 0
        )
    for form in trial.edited("remove", "income", "age"):
        rich, poor = (
            raw_at(form, trial.rows.assign(income=income), "age", [18, 30, 50, 85, np.nan])
            for income in (6e4, 1e4)
        )
        trial.assert_constant(rich - poor, axis=0)


def test_removing_a_pair_leaves_every_other_effect_as_it_was():
    model, data = trained("claims")
    edited = ec.edit(model, data, "remove", "age × income", reason="Unfair")
    before, after = (
        ec.Explainer(one, data.train).contributions(by="effect") for one in (model, edited)
    )
    assert set(before.table) - set(after.table) == {"age × income"}
    np.testing.assert_allclose(after.table, before.table[list(after.table)], atol=1e-10)


def test_flattening_gives_the_stretch_its_weighted_mean_and_can_take_codes_along():
    model, data = trained("claims", depth=1)
    edited = ec.edit(model, data, "flatten", "score", high=20, levels=[UNKNOWN], reason="Alike")
    low, row = data.train[data.train["score"] <= 20], data.test.head(1)
    wanted = np.average(raw_at(model, row, "score", low["score"])[:, 0], weights=low["years"])
    after = raw_at(edited, row, "score", [UNKNOWN, 0, 20, 21])[:, 0]
    np.testing.assert_allclose(
        after[:3] - after[3], wanted - raw_at(model, row, "score", [21])[0, 0]
    )


def test_the_record_names_each_edit_and_its_parent():
    model, data = trained("cost")
    first = ec.edit(model, data, "flatten", "income", low="40,000", reason=" Few ", who="Ann")
    second = ec.edit(first, data, "merge", "area", levels=["NORTH", None], reason="Alike")
    assert [one.describe(model.schema) for one in second.origin.edits] == [
        "Flattened income from 40,000 up",
        "Merged area for north and Missing",
    ]
    made, then = second.origin.edits
    assert (made.reason, made.who, made.parent) == ("Few", "Ann", model.checksum)
    assert then.parent == first.checksum
    assert second.origin.description == "depth 2, with 2 edits by hand"
    assert not model.origin.edits


@pytest.mark.parametrize(
    ("action", "feature", "keywords", "kept"),
    [
        ("flatten", "income", {"low": 2e4, "high": 3e4}, True),
        ("smooth", "income", {}, True),
        ("remove", ("age", "income"), {}, True),
        ("shift", "income", {"low": 3e4, "amount": 50}, True),
        ("shift", "income", {"levels": [None], "amount": -50}, True),
        ("shift", "income", {"low": 3e4, "amount": -50}, False),
        ("shift", "income", {"low": 2e4, "high": 3e4, "amount": 50}, False),
    ],
)
def test_a_direction_is_guaranteed_only_while_it_holds(action, feature, keywords, kept):
    frame = prepared("cost").frame.assign(**dict.fromkeys([*TARGETS[1:], "years"], 0))
    frame.loc[::40, "income"] = np.nan
    data = prepared("cost", frame)
    model = ec.train(data, n_estimators=40, monotone={"income": 1})
    edited = ec.edit(model, data, action, feature, reason="A test", **keywords)
    steps = np.diff(raw_at(edited, data.test.head(50), "income", np.arange(0, 9e4, 500)), axis=0)
    assert (steps.min() > -1e-9) == kept
    assert edited.origin.directions == ({"income": 1} if kept else {})


@pytest.mark.parametrize(
    ("action", "feature", "keywords", "cause"),
    [
        ("bend", "age", {}, "no edit 'bend'"),
        ("flatten", "height", {"low": 1}, "no feature named"),
        ("flatten", "age", {"low": 70, "reason": " "}, "needs a reason"),
        ("flatten", "age", {}, "which stretch"),
        ("flatten", "age", {"low": 70, "high": 30}, "Swap its ends"),
        ("flatten", "age", {"low": 200}, "No training row"),
        ("flatten", "age", {"low": float("nan")}, "must be a number"),
        ("flatten", "age", {"low": 70, "amount": 1}, "takes no amount"),
        ("flatten", "area", {"low": 1}, "has levels"),
        ("flatten", ("age", "income"), {"low": 1}, "Only one feature"),
        ("merge", "area", {"levels": ["north", "North"]}, "at least two"),
        ("merge", "area", {"levels": ["north", "moon"]}, "no level 'moon'"),
        ("smooth", "age", {"low": 40, "high": 40}, "fewer than three"),
        ("shift", "age", {"low": 70}, "how far"),
        ("shift", "age", {"low": 70, "amount": 500}, "too large"),
        ("shift", "age", {"low": 70, "amount": 1}, "which class"),
    ],
)
def test_an_edit_that_cannot_be_made_is_refused_with_its_cause(action, feature, keywords, cause):
    with pytest.raises(ec.InputError, match=cause):
        ec.edit(*trained("plan"), action, feature, **{"reason": "A test"} | keywords)


def test_what_is_gone_cannot_be_removed_and_a_chance_stays_a_chance():
    with pytest.raises(ec.InputError, match="no effect 'age × income'"):
        ec.edit(*trained("cost", depth=1), "remove", "age", "income", reason="A test")
    rows = prepared("lapsed").train.dropna()
    forest = RandomForestClassifier(5, max_depth=3, random_state=0)
    model = ec.adopt(forest.fit(rows[NUMBERS], rows["lapsed"]), rows, "lapsed")
    with pytest.raises(ec.InputError, match="impossible prediction"):
        ec.edit(model, rows, "shift", "age", low=70, amount=0.99, reason="A test")


@pytest.mark.parametrize("target", ["lapsed", "claims"])
def test_a_preview_has_the_rows_of_the_edited_model(target):
    study = Study.of(*simplified(target))
    assert study.rows.raw.any() and study.rows.ranges.any()
    change = asked_edit(study.model, "shift", ["age"], low=40.5, high=61, amount=0.3)
    preview = with_edit(study, change).rows
    fresh = Study.of(preview.model, study.data).rows
    for name in ("raw", "ranges", "masses"):
        np.testing.assert_array_equal(getattr(preview, name), getattr(fresh, name))

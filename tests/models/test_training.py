"""One suite for training with each of the three libraries."""

import subprocess
import sys

import lightgbm
import numpy as np
import pandas as pd
import pytest
from model_checks import by_ensemble, classes_of, edge_rows, numbers, with_levels

from explain_core.data.preparation import prepare
from explain_core.errors import InputError
from explain_core.models.accuracy import accuracy
from explain_core.models.libraries import LIBRARIES
from explain_core.models.training import train

each_library = pytest.mark.parametrize("library", LIBRARIES)


def prepared(classes=0, **options):
    frame, amount = with_levels(rows=600)
    labels = np.array(["low", "mid", "top"])[classes_of(amount, classes)] if classes else amount
    return prepare(frame.assign(y=labels), "y", numeric=["b"], **options)


@each_library
@pytest.mark.parametrize(("classes", "depth"), [(0, 1), (0, 6), (2, 2), (3, 3)])
def test_every_task_learns_and_is_read_exactly(library, classes, depth):
    data = prepared(classes, scale={"a": "quantile", "b": "minmax", "c": "standardize"})
    model = train(data, library, max_depth=depth, n_estimators=40, learning_rate=0.3)
    assert (model.trees, model.outputs) == (40, 3 if classes == 3 else 1)
    assert min(depth, 3) <= model.ensemble.order <= depth
    rows = pd.concat([edge_rows(model, data.frame), data.test.assign(home="new", a=np.inf)])
    assert by_ensemble(model, rows) == pytest.approx(model.predict(rows, scale="raw"), abs=2e-5)
    assert accuracy(model, data).table.loc["test", "AUC" if classes else "R2"] > 0.5
    if classes == 3:
        assert model.predict(data.test).sum(axis=1) == pytest.approx(1)


def test_a_fixed_number_of_trees_is_the_library_s_own_model():
    frame, amount = numbers(rows=600)
    data = prepare(frame.assign(y=amount), "y", numeric=["b"])
    native = {"min_child_samples": 50, "reg_lambda": 3}
    model = train(data, "lightgbm", n_estimators=30, **native)
    direct = lightgbm.LGBMRegressor(max_depth=2, n_estimators=30, verbose=-1, **native)
    direct.fit(data.train[data.features], data.train["y"])
    assert model.predict(data.test) == pytest.approx(direct.predict(data.test[data.features]))


@pytest.mark.parametrize("class_weight", ["balanced", {"a": 5}])
def test_keywords_mean_what_they_mean_to_the_library_s_own_classifier(class_weight):
    frame, amount = numbers(rows=600)
    labels = np.where(amount > np.quantile(amount, 0.8), "b", "a")
    data = prepare(frame.assign(y=labels), "y", numeric=["b"])
    keywords = {
        **{"n_estimators": 20, "max_depth": -1, "num_leaves": 9, "class_weight": class_weight},
        **{"colsample_bytree": 0.7, "random_state": 3, "monotone_constraints": [0, 0, 1]},
    }
    model = train(data, "lightgbm", **keywords)
    direct = lightgbm.LGBMClassifier(verbose=-1, **keywords)
    direct.fit(data.train[data.features], data.train["y"])
    positive = list(direct.classes_).index(model.schema.target.classes[1])
    expected = direct.predict_proba(data.test[data.features])[:, positive]
    assert model.predict(data.test) == pytest.approx(expected, abs=1e-6)


@each_library
def test_any_library_s_spelling_gives_the_same_model(library):
    data = prepared(2)
    own = train(data, library, max_depth=3, n_estimators=8, learning_rate=0.3, seed=4)
    spelt = train(data, library, depth=3, iterations=8, eta=0.3, random_state=4, verbose=3)
    assert np.array_equal(spelt.predict(data.test), own.predict(data.test))
    weighted = train(data, **own.settings.keywords(), class_weights=[1, 9], n_jobs=1)
    assert weighted.predict(data.test).mean() > own.predict(data.test).mean() + 0.1


def test_with_early_stopping_rounds_n_estimators_is_the_most():
    data, reports = prepared(2), []
    model = train(data, n_estimators=900, early_stopping_rounds=7, progress=reports.append)
    assert len(reports[-1].validation_losses) == model.trees + 7 < 900
    assert train(data, n_estimators=5, early_stopping_rounds=7).trees == 5


def test_with_rows_to_spare_the_searched_model_is_kept(monkeypatch):
    monkeypatch.setattr("explain_core.models.training.ROWS_TO_SPARE", 100)
    reports = []
    model = train(prepared(2), progress=reports.append)
    assert (model.trees, reports[-1].share) == (len(reports[-1].validation_losses), 1)


@each_library
def test_the_response_is_in_the_target_s_own_units(library):
    data = prepared(scale={"y": "log1p"})
    model = train(data, library, n_estimators=30)
    unscaled = [np.expm1(model.predict(rows, "raw")) for rows in (data.train, data.test)]
    smearing = data.train["y"].sum() / unscaled[0].sum()
    assert model.predict(data.test) == pytest.approx(smearing * unscaled[1])


@pytest.mark.parametrize(
    ("library", "objective"),
    [(name, goal) for name, one in LIBRARIES.items() for goal in one.objectives],
)
def test_counts_and_amounts(library, objective):
    random = np.random.default_rng(0)
    x = random.integers(2, size=2000)
    frame = pd.DataFrame({"x": x, "y": random.poisson(np.where(x, 9000, 3000))})
    model = train(
        prepare(frame, "y"), library, objective=objective, n_estimators=80, learning_rate=0.3
    )
    both = pd.DataFrame({"x": [0, 1]})
    assert model.predict(both) == pytest.approx([3000, 9000], rel=0.01)
    assert model.predict(both, "raw") == pytest.approx(np.log([3000, 9000]), abs=0.01)


@each_library
def test_early_stopping_reports_its_curve_and_never_sees_the_test_rows(library):
    data, reports = prepared(2), []
    model = train(data, library, progress=reports.append)
    last = reports[-1]
    assert [report.share for report in reports] == sorted(report.share for report in reports)
    assert last.share == 1
    assert len(last.train_losses) == len(last.validation_losses) > model.trees
    assert last.validation_losses[model.trees - 1] == pytest.approx(
        min(last.validation_losses), rel=1e-3
    )
    assert last.train_losses[-1] < last.train_losses[0] < np.log(2)
    frame = data.frame.copy()
    frame.iloc[data.test_positions, frame.columns.get_loc("c")] *= -1
    again = train(prepare(frame, "y", numeric=["b"]), **model.settings.keywords())
    assert np.array_equal(again.predict(data.frame), model.predict(data.frame))


def test_a_metric_that_rises_does_not_mislead_early_stopping():
    data = prepared(2)
    assert train(data, "xgboost", eval_metric="auc").trees == train(data, "xgboost").trees > 20


@each_library
def test_the_training_loss_is_the_one_named(library):
    data, reports = prepared(), []
    model = train(data, library, n_estimators=10, progress=reports.append)
    assert reports[-1].loss_name == "Root mean squared error"
    measured = accuracy(model, data).table.loc["train", "RMSE"]
    assert reports[-1].train_losses[9] == pytest.approx(measured, rel=1e-5)


@each_library
def test_an_exception_from_the_callback_cancels(library, tmp_path, monkeypatch, capfd):
    def cancel(report):
        raise KeyboardInterrupt

    monkeypatch.chdir(tmp_path)
    with pytest.raises(KeyboardInterrupt):
        train(prepared(), library, n_estimators=500_000, progress=cancel)
    assert not list(tmp_path.iterdir())
    assert capfd.readouterr() == ("", "")


@each_library
@pytest.mark.parametrize(
    ("classes", "options"), [(0, {"n_estimators": 40, "max_depth": 4}), (2, {})]
)
def test_directions_hold_on_every_row(library, classes, options):
    data = prepared(classes, scale={"c": "standardize"})
    model = train(data, library, monotone={"c": 1, "b": -1}, **options)
    for name, direction in model.settings.monotone.items():
        curves = [model.predict(data.test.assign(**{name: x})) for x in np.linspace(-3, 3, 15)]
        steps = direction * np.diff(curves, axis=0)
        assert steps.min() > -1e-5 < 0.001 < steps.max()


def test_a_direction_that_the_library_breaks_is_caught(monkeypatch):
    fit = lightgbm.train
    monkeypatch.setattr(
        lightgbm, "train", lambda given, *a, **k: fit(given | {"monotone_constraints": []}, *a, **k)
    )
    with pytest.raises(InputError, match="did not keep 'c' rising"):
        train(prepared(), "lightgbm", n_estimators=60, monotone={"c": 1})


@pytest.mark.parametrize("library", ["xgboost", "lightgbm"])
def test_only_listed_features_interact(library):
    data = prepared()
    model = train(data, library, max_depth=4, n_estimators=60, interactions=[["home", "zone"]])

    def mixed(first, second):
        swapped = data.train[: len(data.test)].set_axis(data.test.index)
        corners = ([], [first], [second], [first, second])
        p = [
            model.predict(data.test.assign(**swapped[names].to_dict("series"))) for names in corners
        ]
        return np.abs(p[0] - p[1] - p[2] + p[3]).max(), np.abs(p[0] - p[1]).max()

    assert mixed("home", "zone")[0] > 1
    assert mixed("a", "b")[0] < 1e-4 < 1 < mixed("a", "b")[1]


@pytest.mark.parametrize(
    ("classes", "library", "options", "reason"),
    [
        (0, "forest", {}, "no library 'forest'"),
        (0, "catboost", {"max_depth": 17}, "from 1 to 16"),
        (0, "catboost", {"max_depth": 16, "n_estimators": 31}, "limit of 2,000,000 leaves"),
        (0, "xgboost", {"n_estimators": 0}, "number of trees"),
        (0, "xgboost", {"num_parallel_tree": 10**6}, "Lower num_parallel_tree"),
        (0, "xgboost", {"learning_rate": float("nan")}, "learning rate"),
        (0, "lightgbm", {"monotone": {"home": 1}}, "'home' has levels"),
        (0, "lightgbm", {"monotone": {"nothing": 1}}, "no feature named 'nothing'"),
        (0, "lightgbm", {"monotone": {"a": "up"}}, r"1 \(rising\)"),
        (0, "lightgbm", {"monotone_constraints": [0, 1]}, "each of the 5 features"),
        (0, "catboost", {"n_estimators": 5, "iterations": 9}, "a second time"),
        (0, "lightgbm", {"max_depth": -1}, "from 1 to 30"),
        (2, "lightgbm", {"class_weight": {"lo": 2}}, "'low' and 'mid'"),
        (0, "xgboost", {"class_weight": "balanced"}, "no classes to weight"),
        (3, "xgboost", {"monotone": {"a": 1}}, "three or more classes"),
        (0, "xgboost", {"monotone": {"a": 1}, "objective": "reg:absoluteerror"}, "does not keep"),
        (0, "lightgbm", {"monotone": {"a": 1}, "zero_as_missing": True}, "zero_as_missing"),
        (0, "catboost", {"monotone": {"a": 1}, "max_ctr_complexity": 2}, "max_ctr_complexity"),
        (0, "catboost", {"interactions": [["a", "b"]]}, "cannot limit"),
        (0, "xgboost", {"interactions": ["a", "b"]}, "groups of features"),
        (0, "catboost", {"objective": "gamma"}, "no gamma objective"),
        (2, "xgboost", {"objective": "poisson"}, "for amounts"),
        (2, "lightgbm", {"objective": "huber", "n_estimators": 2}, "does not suit"),
        (0, "lightgbm", {"linear_tree": True, "n_estimators": 2}, "linear trees"),
        (0, "xgboost", {"subsample": 7}, "XGBoost could not train.*subsample"),
        *((0, name, {"n_estimators": 2, "subsampel": 0.5}, "subsampel") for name in LIBRARIES),
    ],
)
def test_refusals(classes, library, options, reason):
    with pytest.raises(InputError, match=reason):
        train(prepared(classes), library, **options)


def test_a_log_link_needs_amounts_that_are_not_negative():
    with pytest.raises(InputError, match=r"'y' goes down to -.* after standardize"):
        train(prepared(scale={"y": "standardize"}), "xgboost", objective="poisson")


def test_no_boosting_library_is_imported_before_it_is_needed():
    script = (
        "import sys, explain_core.models.training, explain_core.models.adoption\n"
        "import explain_core.models.accuracy\n"
        "assert not {'xgboost', 'lightgbm', 'catboost', 'sklearn'} & set(sys.modules)"
    )
    subprocess.run([sys.executable, "-c", script], check=True)


@pytest.mark.parametrize(
    ("file", "setup", "measure", "ebm"),
    [
        ("taiwan_credit.csv", {}, "AUC", 0.783),
        (
            "bike_sharing_hour.csv",
            {"inactive": ["dteday", "casual", "registered"], "scale": {"cnt": "log1p"}},
            "R2",
            0.954,
        ),
    ],
)
@each_library
def test_default_training_is_as_accurate_as_an_ebm(data_dir, library, file, setup, measure, ebm):
    frame = pd.read_csv(data_dir / file)
    data = prepare(frame, frame.columns[-1], **setup)
    assert accuracy(train(data, library), data).table.loc["test", measure] > ebm - 0.005

"""An imported model is held against its own predictions, its cuts and the outcomes."""

import json

import catboost
import lightgbm
import numpy as np
import pandas as pd
import pytest
import xgboost
from model_checks import XGBOOST
from scipy import sparse
from sklearn import compose, ensemble, impute, model_selection, pipeline, preprocessing

import explain_core as ec
from explain_core.errors import InputError
from explain_core.models.libraries.lightgbm import LightGBM

SMALL = {"n_estimators": 30, "max_depth": 2}
QUIET = {"iterations": 30, "depth": 2, "silent": True, "allow_writing_files": False}


@pytest.fixture(scope="module")
def cars():
    random = np.random.default_rng(5)
    frame = pd.DataFrame(
        {
            "power": random.integers(40, 200, 1500) * 1.0,
            "young": (random.random(1500) < 0.3) * 1.0,
            "band": random.integers(1, 4, 1500),
            "years": random.uniform(0.05, 0.4, 1500),
        }
    )
    rate = 0.1 * frame["band"] ** 1.5 * (1 + frame["young"]) * frame["power"] / 100
    return frame.assign(claims=random.poisson(rate * frame["years"]), cost=100 * rate)


@pytest.mark.parametrize("method", ["hist", "exact"])
def test_a_sparse_matrix_is_known_by_its_splits(cars, method):
    rows = cars[["power", "young"]]
    for table, is_sparse in ((sparse.csr_matrix(rows), True), (rows.to_numpy(), False)):
        fitted = xgboost.XGBRegressor(**SMALL, tree_method=method).fit(table, cars["cost"])
        model = ec.adopt(fitted, rows)
        assert model.predict(rows) == pytest.approx(fitted.predict(table))
        assert ("sparse matrix" in " ".join(model.notes)) == is_sparse


def test_predictions_show_a_sparse_matrix_that_the_splits_do_not(cars):
    rows = cars[["power"]].assign(band=2.5 * (cars["band"] % 3))
    fitted = xgboost.XGBRegressor(**SMALL).fit(sparse.csr_matrix(rows), cars["cost"])
    own = fitted.predict(sparse.csr_matrix(rows))
    assert np.abs(own - fitted.predict(rows.to_numpy())).max() > 1
    model = ec.adopt(fitted, rows.assign(own=own.round(2)), predictions="own")
    assert model.predict(rows) == pytest.approx(own)


@pytest.mark.parametrize("form", ["chance", "other class", "raw", "class"])
def test_predictions_choose_the_round(cars, form):
    rows, labels = cars[["power", "band"]], cars["claims"] > 0
    first, rest = (xgboost.DMatrix(rows[part], labels[part]) for part in np.s_[:150, 150:])
    parameters = {"objective": "binary:logistic", "eta": 1, "min_child_weight": 0}
    booster = xgboost.train(
        parameters, first, 40, evals=[(rest, "")], early_stopping_rounds=20, verbose_eval=False
    )
    best = booster.inplace_predict(rows, iteration_range=(0, booster.best_iteration + 1))
    forms = {"chance": best, "other class": 1 - best, "raw": np.log(best / (1 - best))}
    given = rows.assign(own=forms.get(form, best > 0.5))
    assert ec.adopt(booster, given, predictions="own").predict(rows) == pytest.approx(best, 1e-5)
    assert "all its rounds" in ec.adopt(booster, given).notes[0]


def test_predictions_that_no_reading_gives_are_refused(cars):
    rows = cars[["power", "band"]]
    fitted = lightgbm.LGBMRegressor(**SMALL, verbose=-1).fit(rows, cars["cost"])
    given = rows.assign(own=fitted.predict(rows), power=rows["power"] * 0.9)
    with pytest.raises(InputError, match=r"'own' holds in \d+% of the rows"):
        ec.adopt(fitted, given, predictions="own")
    with pytest.raises(InputError, match="by a column's name"):
        ec.adopt(fitted, rows, predictions=given["own"])


def test_levels_whose_names_are_lost(cars, tmp_path):
    rows = cars[["power", "band"]]
    typed = rows.astype({"band": "category"})
    fitted = xgboost.XGBRegressor(**SMALL, enable_categorical=True).fit(typed, cars["cost"])
    document = json.loads(fitted.get_booster().save_raw("json"))
    names = document["learner"]["gradient_booster"]["model"].get("cats", {})
    names.update(enc=[], feature_segments=[], sorted_idx=[])
    (path := tmp_path / "model.json").write_text(json.dumps(document))
    own = fitted.predict(typed)
    assert ec.import_model(path, rows).predict(rows) == pytest.approx(own)

    worded = rows.assign(band=np.take(["", "a", "b", "c"], rows["band"]), own=own)
    assert ec.import_model(path, worded, predictions="own").predict(worded) == pytest.approx(own)
    for unclear in (worded, rows[rows["band"] < 3]):
        with pytest.raises(InputError, match="predictions="):
            ec.import_model(path, unclear)


def test_lightgbm_s_codes_from_zero_for_levels_from_one(cars):
    rows = cars[["power", "band"]]
    for shift in (0, 1):
        codes = rows.assign(band=rows["band"] - shift)
        fitted = lightgbm.LGBMRegressor(**SMALL, verbose=-1)
        fitted.fit(codes, cars["cost"], categorical_feature=["band"])
        assert ec.adopt(fitted, rows).predict(rows) == pytest.approx(fitted.predict(codes))


def test_a_column_at_another_scale_than_in_training(cars):
    rows = cars[["power", "band"]]
    logged = rows.assign(power=np.log(rows["power"]))
    centred = rows.assign(power=(rows["power"] - 120) / 46)
    fitted = xgboost.XGBRegressor(**SMALL)
    for trained, given in ((logged, rows), (centred, rows), (rows, centred)):
        with pytest.raises(InputError, match=r"cuts 'power' between .* scaled"):
            ec.adopt(fitted.fit(trained, cars["cost"]), given)
    # Later rows of a rising number lie beyond every cut too, and are no fault.
    dated = rows.assign(power=rows["power"] + 45_000)
    later = dated.assign(power=dated["power"] + 900)
    model = ec.adopt(fitted.fit(dated, cars["cost"]), later)
    assert model.predict(later) == pytest.approx(fitted.predict(later))


@pytest.mark.parametrize("how", ["xgboost offset", "xgboost rate", "lightgbm offset", "catboost"])
def test_an_exposure_gives_rates_that_add_up_to_the_claims(cars, how, tmp_path):
    rows, years, claims = cars[["power", "young", "band"]], cars["years"], cars["claims"]
    fitted = xgboost.XGBRegressor(n_estimators=80, max_depth=1, objective="count:poisson")
    if how == "xgboost offset":
        rates = fitted.fit(rows, claims, base_margin=np.log(years)).predict(
            rows, base_margin=0 * years
        )
    elif how == "xgboost rate":
        rates = fitted.fit(rows, claims / years, sample_weight=years).predict(rows)
    elif how == "catboost":
        fitted = catboost.CatBoostRegressor(loss_function="Poisson", learning_rate=0.5, **QUIET)
        rates = fitted.fit(rows, claims, baseline=np.log(years)).predict(rows)
    else:
        fitted = lightgbm.LGBMRegressor(
            n_estimators=99, max_depth=1, objective="poisson", verbose=-1
        )
        rates = fitted.fit(rows, claims, init_score=np.log(years)).predict(rows)

    ec.adopt(fitted, cars, "claims", exposure="years").save(tmp_path / "model")
    model = ec.load_model(tmp_path / "model")
    assert model.predict(cars) == pytest.approx(rates, rel=1e-5)
    assert model.predict(cars) @ years == pytest.approx(claims.sum(), rel=0.1)
    by_counts = ec.adopt(fitted, cars.assign(own=rates * years), None, "years", predictions="own")
    assert by_counts.predict(cars) == pytest.approx(rates, rel=1e-5)
    plain = ec.adopt(fitted, cars.assign(own=fitted.predict(rows)), "claims", "years", None, "own")
    assert plain.predict(cars) == pytest.approx(rates, rel=1e-5)
    if how != "xgboost offset":
        with pytest.raises(InputError, match=r"times too high.*exposure="):
            ec.adopt(fitted, cars, "claims")


def test_a_weight_counts_as_repeated_rows(cars):
    rows = cars[["power", "young", "cost"]].assign(count=cars["band"])
    fitted = ensemble.RandomForestRegressor(5, max_depth=3).fit(
        rows[["power", "young"]].values, rows["cost"]
    )
    repeated = rows.loc[rows.index.repeat(rows["count"])].drop(columns="count")
    weighed, plain = (
        ec.adopt(fitted, rows, "cost", weight="count"),
        ec.adopt(fitted, repeated, "cost"),
    )
    assert ec.accuracy(weighed, rows).table["R2"].item() == pytest.approx(
        ec.accuracy(plain, repeated).table["R2"].item()
    )
    for wrong, reason in ((0, "0 in every row"), (-1, "negative")):
        with pytest.raises(InputError, match=reason):
            ec.adopt(fitted, rows.assign(count=wrong), "cost", weight="count")


@pytest.mark.parametrize(
    ("estimator", "label"),
    [
        (
            xgboost.XGBRegressor(objective="reg:quantileerror", quantile_alpha=0.9),
            "90th percentile",
        ),
        (xgboost.XGBRegressor(objective="survival:cox"), "relative hazard"),
        (lightgbm.LGBMRegressor(objective="quantile", alpha=0.5, verbose=-1), "median"),
        (catboost.CatBoostRegressor(loss_function="Expectile:alpha=0.8", **QUIET), "80% expectile"),
        (ensemble.GradientBoostingRegressor(loss="quantile", alpha=0.2), "20th percentile"),
        (
            ensemble.HistGradientBoostingRegressor(loss="quantile", quantile=0.01, max_iter=3),
            "1st percentile",
        ),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_an_objective_is_named_for_what_it_predicts(cars, estimator, label):
    fitted = estimator.fit(cars[["band"]], cars["cost"])
    assert ec.adopt(fitted, cars, "cost").schema.target.predicted_label == f"{label} of cost"


def test_a_ranker_gives_a_ranking_score(cars):
    rows, groups = cars[["power"]], np.arange(len(cars)) // 10
    rankers = (
        catboost.CatBoostRanker(**QUIET).fit(rows, cars["band"], group_id=groups),
        lightgbm.LGBMRanker(**SMALL, verbose=-1).fit(rows, cars["band"], group=np.bincount(groups)),
        xgboost.XGBRanker(**SMALL).fit(rows, cars["band"], qid=groups),
    )
    for fitted in rankers:
        model = ec.adopt(fitted, cars, "band")
        assert model.schema.target.estimate == "rank"
        assert model.predict(rows) == pytest.approx(fitted.predict(rows), abs=1e-6)


def test_a_stand_in_for_gaps_counts_as_missing(cars):
    rows = cars[["power"]].mask(cars[["band"]].values == 1, -999)
    fitted = xgboost.XGBRegressor(**SMALL, missing=-999).fit(rows, cars["cost"])
    curve = ec.Explainer(fitted, rows).partial_dependence("power").table
    assert curve.loc[curve["value"].isna(), "count"].item() == (cars["band"] == 1).sum()


@pytest.mark.parametrize("library", ["lightgbm", "xgboost", "catboost", "pipeline"])
def test_a_model_gets_the_cells_as_its_file_has_them(library, tmp_path):
    if library == "xgboost" and XGBOOST < (3, 1):
        pytest.skip("XGBoost stores level names from 3.1")
    which = np.arange(600) % 5
    frame = pd.DataFrame(
        {
            "tier": np.take(["Top", "top", " top", "NA", "Low"], which),
            "shelf": np.take(["007", "020", "100"], np.arange(600) % 3),
        }
    )
    frame.assign(y=which * 3 + np.arange(600) % 3).to_csv(path := tmp_path / "a.csv", index=False)
    read = pd.read_csv(path, keep_default_na=False).astype({"tier": "category"})
    encoder = compose.make_column_transformer(
        (preprocessing.OrdinalEncoder(), ["tier"]), (impute.SimpleImputer(), ["shelf"])
    )
    fitted = {
        "lightgbm": lightgbm.LGBMRegressor(**SMALL, verbose=-1),
        "xgboost": xgboost.XGBRegressor(**SMALL, enable_categorical=True),
        "catboost": catboost.CatBoostRegressor(**QUIET, cat_features=["tier"], one_hot_max_size=9),
        "pipeline": pipeline.make_pipeline(encoder, xgboost.XGBRegressor(**SMALL)),
    }[library].fit(read[["tier", "shelf"]], read["y"])
    own = fitted.predict(read[["tier", "shelf"]])

    model = ec.adopt(fitted, ec.read_table(path), "y")
    ec.score_file(model, path, tmp_path / "scored.csv")

    assert not model.schema.features[1].categorical
    for rows in (read, ec.read_table(path)):
        assert model.predict(rows) == pytest.approx(own, abs=1e-4)
    assert pd.read_csv(tmp_path / "scored.csv")["prediction"].values == pytest.approx(own, abs=1e-4)
    with pytest.raises(InputError, match=r"not its `frame`|gaps|unknown categories"):
        ec.adopt(fitted, ec.read_table(path).frame, "y")


@pytest.mark.parametrize("scale", [1, 100])
def test_percentages_are_what_the_cuts_say(cars, scale, tmp_path):
    shares = cars["power"] / 4
    written = pd.DataFrame({"used": shares.map("{}%".format), "cost": cars["cost"]})
    written.to_csv(path := tmp_path / "a.csv", index=False)
    rows = pd.DataFrame({"used": shares / scale})
    fitted = lightgbm.LGBMRegressor(**SMALL, verbose=-1).fit(rows, cars["cost"])
    model = ec.adopt(fitted, ec.read_table(path), "cost")
    assert model.predict(ec.read_table(path)) == pytest.approx(fitted.predict(rows))
    ec.score_file(model, path, tmp_path / "scored.csv")
    scored = pd.read_csv(tmp_path / "scored.csv")
    assert scored["prediction"].values == pytest.approx(fitted.predict(rows))


def test_a_missing_openmp_is_named_with_its_remedy():
    error = OSError("dlopen(lib_lightgbm.dylib, 0x0006): Library not loaded: @rpath/libomp.dylib")
    with pytest.raises(InputError, match="brew install libomp"), LightGBM.refusing("train"):
        raise error


def test_sparse_columns_can_be_shared(cars, tmp_path):
    rows = cars[["power", "young", "cost"]].astype({"young": pd.SparseDtype(float, 0)})
    fitted = xgboost.XGBRegressor(**SMALL).fit(cars[["power", "young"]], cars["cost"])
    info = ec.add_to_workspace(fitted, rows, name="Cars", target="cost", workspace=tmp_path)
    assert info.scores["R2"] == pytest.approx(fitted.score(cars[["power", "young"]], cars["cost"]))


def test_a_space_after_each_comma_is_no_part_of_a_level(tmp_path):
    frame = pd.DataFrame({"x": np.arange(90) % 7, "plan": ["Gold", "gold", "basic"] * 30})
    steps = compose.make_column_transformer(
        (preprocessing.OneHotEncoder(handle_unknown="ignore"), ["plan"]), remainder="passthrough"
    )
    fitted = pipeline.make_pipeline(steps, ensemble.GradientBoostingRegressor(n_estimators=5))
    model = ec.adopt(fitted.fit(frame, np.arange(90) % 3), frame)
    (path := tmp_path / "new.csv").write_text(frame.to_csv(index=False).replace(",", ", "))
    scored = pd.read_csv(ec.score_file(model, path).path)
    assert scored["prediction"].to_numpy() == pytest.approx(fitted.predict(frame))
    assert model.predict(ec.read_table(path)) == pytest.approx(fitted.predict(frame))
    shouted = frame.assign(plan="BASIC")
    assert model.predict(shouted) == pytest.approx(fitted.predict(shouted))
    shouted.to_csv(path, index=False)
    notes = ec.score_file(model, path, tmp_path / "shouted.csv").notes
    assert "does not take 'BASIC' for 'basic'" in " ".join(notes)


def test_a_threshold_that_is_left_behind_is_named():
    frame = pd.DataFrame({"x": np.arange(60.0)})
    inner = ensemble.GradientBoostingClassifier(n_estimators=2)
    for own in (inner, pipeline.make_pipeline(preprocessing.StandardScaler(), inner)):
        fitted = model_selection.FixedThresholdClassifier(own, threshold=0.2)
        model = ec.adopt(fitted.fit(frame, frame["x"] > 40), frame)
        assert "threshold of 0.2, which is not kept" in model.notes[-1]

"""What is wrapped around a tree model is folded into it, or refused by name."""

import catboost
import lightgbm
import numpy as np
import pandas as pd
import pytest
import xgboost
from sklearn import calibration, compose, decomposition, ensemble, impute
from sklearn import preprocessing as prep
from sklearn.pipeline import make_pipeline, make_union

import explain_core as ec
from explain_core.errors import InputError

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")


@pytest.fixture(scope="module")
def shops():
    random = np.random.default_rng(3)
    frame = pd.DataFrame(
        {
            "floor": random.gamma(4, 30, 400).round(),
            "staff": random.integers(1, 12, 400),
            "town": random.choice(["Lyon", "Metz", "Nice", "Pau"], 400),
        }
    )
    sales = frame["floor"] / 30 + frame["staff"] % 3 + 4 * (frame["town"] == "Metz")
    return frame, sales + random.random(400)


def trees(kind=lightgbm.LGBMRegressor, **options):
    return kind(n_estimators=15, max_depth=2, verbosity=0 if "XGB" in str(kind) else -1, **options)


def encoding(encoder=None, numbers="passthrough"):
    encoder = encoder or prep.OneHotEncoder(handle_unknown="ignore")
    return compose.make_column_transformer((encoder, ["town"]), remainder=numbers)


def test_a_level_s_columns_count_as_one_feature(shops):
    frame = shops[0].assign(floor=1.0, staff=1)
    sales = frame["town"].map({"Lyon": 1, "Metz": 5, "Nice": 2, "Pau": 9})
    model = ec.adopt(make_pipeline(encoding(), trees()).fit(frame, sales), frame)
    assert (model.features, model.ensemble.order) == (["floor", "staff", "town"], 1)


def test_new_levels_and_gaps_fare_as_in_the_pipeline(shops):
    frame, sales = shops
    odd = frame[:3].assign(town=["Oslo", "METZ", None])
    lenient = make_pipeline(encoding(), trees()).fit(frame, sales)
    assert ec.adopt(lenient, frame).predict(odd) == pytest.approx(lenient.predict(odd))

    bins = prep.KBinsDiscretizer(strategy="uniform")
    strict = make_pipeline(encoding(prep.OneHotEncoder(), bins), trees()).fit(frame, sales)
    model = ec.adopt(strict, frame)
    with pytest.raises(InputError, match="level 'Oslo' of 'town'"):
        model.predict(odd[:1])
    with pytest.raises(InputError, match="'floor' has gaps"):
        model.predict(frame.assign(floor=np.nan))


def test_a_step_that_tidies_text_takes_no_spelling_on_trust(shops):
    frame, sales = shops
    tidy = prep.FunctionTransformer(lambda rows: rows.assign(town=rows["town"].str.title()))
    fitted = make_pipeline(tidy, encoding(), trees()).fit(frame, sales)
    shouted = frame.assign(town=frame["town"].str.upper())
    both = pd.concat([frame, shouted])
    assert ec.adopt(fitted, both).predict(shouted) == pytest.approx(fitted.predict(shouted))
    with pytest.raises(InputError, match="does not know the level"):
        ec.adopt(fitted, frame).predict(shouted)


def test_a_code_for_a_gap_that_the_rows_lack(shops):
    frame, sales = shops
    coded = frame[["floor", "staff"]].mask(np.c_[sales > 9, sales < 0], -999)
    gaps = make_union(
        impute.SimpleImputer(missing_values=-999), impute.MissingIndicator(missing_values=-999)
    )
    fitted = make_pipeline(gaps, trees()).fit(coded, sales)
    model = ec.adopt(fitted, coded[sales <= 9])
    assert model.predict(coded) == pytest.approx(fitted.predict(coded))


@pytest.mark.parametrize("library", ["lightgbm", "catboost", "sklearn", "xgboost"])
def test_levels_that_pass_through_to_the_trees(shops, library):
    frame, sales = shops
    frame = frame.astype({"town": "category"})
    quiet = {"silent": True, "allow_writing_files": False}
    estimator = {
        "lightgbm": trees(),
        "catboost": catboost.CatBoostRegressor(15, depth=2, cat_features=["town"], **quiet),
        "sklearn": ensemble.HistGradientBoostingRegressor(
            max_iter=9, categorical_features="from_dtype"
        ),
        "xgboost": trees(xgboost.XGBRegressor, enable_categorical=True),
    }[library]
    scaling = compose.make_column_transformer(
        (prep.StandardScaler(), ["floor"]), remainder="passthrough", verbose_feature_names_out=False
    )
    fitted = make_pipeline(scaling.set_output(transform="pandas"), estimator).fit(frame, sales)
    model = ec.adopt(fitted, frame[frame["town"] == "Pau"])
    assert model.predict(frame) == pytest.approx(fitted.predict(frame), rel=1e-5)


def test_columns_that_are_dropped_need_not_be_there(shops):
    frame, sales = shops
    whole = frame.assign(sales=sales, day=pd.Timestamp("2024-01-01"))
    fitted = make_pipeline(encoding(numbers="drop"), trees()).fit(whole, sales)
    for given, target in ((whole, "sales"), (frame[["town"]], None)):
        model = ec.adopt(fitted, given, target)
        assert model.predict(frame[["town"]]) == pytest.approx(fitted.predict(whole))


def test_a_date_that_the_rows_do_not_vary_is_not_overlooked(shops):
    frame, sales = shops
    dated = frame.assign(day=pd.date_range("2024-01-01", periods=len(frame)))
    months = prep.FunctionTransformer(lambda rows: rows.assign(day=rows["day"].dt.month))
    fitted = make_pipeline(months, encoding(), trees()).fit(dated, sales)
    with pytest.raises(InputError, match="dates or durations in 'day'"):
        ec.adopt(fitted, dated[:5])


def test_a_sine_makes_levels_of_a_few_values(shops):
    frame, sales = shops[0][["staff"]], shops[1]
    fitted = make_pipeline(prep.FunctionTransformer(np.sin), trees()).fit(frame, sales)
    model = ec.adopt(fitted, frame)
    assert model.schema.features[0].levels == tuple(range(1, 12))
    assert model.predict(frame) == pytest.approx(fitted.predict(frame))
    with pytest.raises(InputError, match="rise and fall without end"):
        ec.adopt(fitted, frame.assign(staff=sales))


def test_a_step_that_works_in_place_leaves_the_rows_alone(shops):
    frame, sales = shops[0][["floor"]].copy(), shops[1]
    fitted = make_pipeline(prep.StandardScaler(copy=False), trees()).fit(frame.copy(), sales)
    model = ec.adopt(fitted, frame)
    assert frame["floor"].equals(shops[0]["floor"])
    assert model.predict(frame) == pytest.approx(fitted.predict(frame.copy()))


def test_a_calibrated_model_takes_its_levels_as_text(shops):
    frame, sales = shops[0].assign(large=shops[0]["floor"] > 150), shops[1]
    typed = frame.astype({"town": "category"})
    fitted = calibration.CalibratedClassifierCV(trees(lightgbm.LGBMClassifier), ensemble=False)
    model = ec.adopt(fitted.fit(typed, sales > 6), frame)
    assert model.predict(frame) == pytest.approx(fitted.predict_proba(typed)[:, 1])


def test_a_pipeline_that_was_fitted_on_an_array(shops):
    frame, sales = shops
    rows = frame[["floor", "staff"]].to_numpy()
    fitted = make_pipeline(prep.MinMaxScaler(), trees()).fit(rows, sales)
    assert ec.adopt(fitted, rows).predict(rows) == pytest.approx(fitted.predict(rows))


@pytest.mark.parametrize(
    ("step", "reason"),
    [
        (decomposition.PCA(), "step PCA mixes"),
        (make_pipeline(prep.StandardScaler(), prep.PolynomialFeatures()), "PolynomialFeatures mix"),
        (prep.Normalizer(), "step Normalizer mixes"),
        (impute.KNNImputer(), "step KNNImputer mixes"),
        (prep.FunctionTransformer(lambda rows: rows.rank()), "other rows"),
        (prep.FunctionTransformer(lambda rows: rows - rows.mean()), "other rows"),
    ],
)
def test_what_cannot_be_folded_is_named(shops, step, reason):
    frame, sales = shops
    fitted = make_pipeline(encoding(numbers=step), trees()).fit(frame, sales)
    with pytest.raises(InputError, match=reason):
        ec.adopt(fitted, frame)


@pytest.mark.parametrize(
    ("forward", "back", "link", "scaling"),
    [
        (np.log10, lambda x: 10**x, "exp", "none"),
        (np.log1p, np.expm1, "identity", "log1p"),
        (lambda y: y / 1000 + 7, lambda x: (x - 7) * 1000, "identity", "none"),
        (lambda y: np.log(y + 5), lambda x: np.exp(x) - 5, "chain", "none"),
        (np.sqrt, np.square, "chain", "none"),
    ],
)
def test_a_target_transform_becomes_the_plainest_link(shops, forward, back, link, scaling):
    frame, sales = shops[0].drop(columns="town"), shops[1]
    fitted = compose.TransformedTargetRegressor(trees(), func=forward, inverse_func=back)
    model = ec.adopt(fitted.fit(frame, sales), frame)
    assert (model.link.name, model.schema.target.scaler.method) == (link, scaling)
    assert model.predict(frame) == pytest.approx(fitted.predict(frame))


def test_wrappers_that_no_link_gives_are_refused(shops):
    frame, sales = shops[0].drop(columns="town"), shops[1]
    odd = compose.TransformedTargetRegressor(trees(), func=np.arcsinh, inverse_func=np.sinh)
    with pytest.raises(InputError, match="sinh is not one"):
        ec.adopt(odd.fit(frame, sales), frame)
    averaged = calibration.CalibratedClassifierCV(trees(lightgbm.LGBMClassifier), cv=2)
    with pytest.raises(InputError, match=r"2 models.*ensemble=False"):
        ec.adopt(averaged.fit(frame, sales > 6), frame)
    with pytest.raises(InputError, match=r"(?i)fit"):
        ec.adopt(make_pipeline(encoding(), trees()), frame)


@pytest.mark.parametrize("method", ["sigmoid", "isotonic"])
@pytest.mark.parametrize(
    "inner",
    [
        trees(lightgbm.LGBMClassifier),
        trees(xgboost.XGBClassifier),
        ensemble.HistGradientBoostingClassifier(max_iter=15),
        ensemble.RandomForestClassifier(8, max_depth=5, random_state=0),
    ],
    ids=lambda inner: type(inner).__name__,
)
def test_a_calibrator_is_given_what_scikit_learn_gives_it(shops, inner, method):
    frame, labels = shops[0].drop(columns="town"), shops[1] > 6
    fitted = calibration.CalibratedClassifierCV(inner, method=method, cv=2, ensemble=False)
    model = ec.adopt(fitted.fit(frame, labels), frame)
    assert model.predict(frame) == pytest.approx(fitted.predict_proba(frame)[:, 1], abs=1e-5)


@pytest.mark.skipif(not hasattr(calibration, "_TemperatureScaling"), reason="from sklearn 1.8")
@pytest.mark.parametrize("kind", [lightgbm.LGBMClassifier, xgboost.XGBClassifier])
@pytest.mark.parametrize("classes", [2, 3])
def test_a_temperature_scales_the_leaves(shops, kind, classes):
    frame, labels = shops[0].drop(columns="town"), pd.qcut(shops[1], classes, labels=False)
    fitted = calibration.CalibratedClassifierCV(
        trees(kind), method="temperature", cv=2, ensemble=False
    )
    model = ec.adopt(fitted.fit(frame, labels), frame)
    chances = fitted.predict_proba(frame)
    assert model.link.name == ("softmax" if classes > 2 else "logistic")
    assert model.predict(frame) == pytest.approx(chances if classes > 2 else chances[:, 1], 1e-5)


@pytest.mark.parametrize("options", [{}, {"drop_first": True}, {"dummy_na": True, "dtype": int}])
def test_dummy_columns_are_one_feature(shops, options, tmp_path):
    frame, sales = shops
    frame = frame.assign(town=frame["town"].mask(sales > 11))
    flags = pd.get_dummies(frame, **options)
    fitted = trees().fit(flags, sales)
    ec.adopt(fitted, flags).save(tmp_path / "model")
    # From the dummies, and from the column that they were made of.
    for model, rows in (
        (ec.load_model(tmp_path / "model"), flags),
        (ec.adopt(fitted, frame), frame),
    ):
        assert model.features == ["floor", "staff", "town"]
        assert model.predict(rows) == pytest.approx(fitted.predict(flags))
    assert ec.adopt(fitted, flags, dummies=False).features == list(flags)


def test_flags_that_only_start_alike_stay_apart(shops):
    frame, sales = shops
    rare = np.arange(len(frame))
    flags = pd.DataFrame(
        {"shop_big": frame["floor"] > 100, "shop_busy": frame["staff"] > 5}
        | {"lot_a": rare < 3, "lot_b": rare > 396}
    )
    assert ec.adopt(trees().fit(flags, sales), flags).features == list(flags)
    logged = frame[["staff"]].assign(floor_log=np.log(frame["floor"]))
    with pytest.raises(InputError, match="lacks: 'floor_log'"):
        ec.adopt(trees().fit(logged, sales), frame)

"""Random pipelines of the supported steps: predictions and curves equal the pipeline's own."""

import catboost
import lightgbm
import numpy as np
import pandas as pd
import pytest
import xgboost
from model_checks import response_of
from sklearn import calibration, compose, ensemble, feature_selection, impute, pipeline
from sklearn import preprocessing as prep
from sklearn.model_selection import GridSearchCV

import explain_core as ec
from explain_core.engine.validation import check_ensemble

pytestmark = pytest.mark.filterwarnings("ignore")
ROWS = 240


class Draw:
    def __init__(self, seed):
        self.random = np.random.default_rng(seed)

    def one_of(self, *options):
        return options[self.random.integers(len(options))]

    def table(self):
        random = self.random
        frame = pd.DataFrame(
            {
                "income": random.lognormal(8, 1, ROWS).round(1).astype(self.one_of(float, "f4")),
                "plan": random.choice(["Gold", "gold", "basic", "NA", "rare"], ROWS),
                "visits": random.poisson(1.5, ROWS),
                "note": [f"row {n}" for n in range(ROWS)],
                "change": random.normal(size=ROWS).round(2),
                "zone": random.choice([30, 10, 20, 45], ROWS),
            }
        )
        signal = np.log(frame["income"]) + (frame["plan"] == "gold") * (1 + frame["change"])
        signal += np.sin(frame["visits"]) + (frame["zone"] == 20) + random.normal(size=ROWS) / 3
        for name in ("plan", "change"):
            gaps = random.random(ROWS) < self.one_of(0, 0.15)
            frame[name], signal = frame[name].mask(gaps), signal + gaps
        return frame.astype({"plan": self.one_of(object, "category")}), signal

    def for_numbers(self, positive):
        shaping = [
            prep.StandardScaler(),
            prep.MinMaxScaler(clip=self.one_of(True, False)),
            prep.RobustScaler(),
            prep.MaxAbsScaler(),
            prep.PowerTransformer(),
            prep.QuantileTransformer(n_quantiles=30, output_distribution="normal"),
            prep.FunctionTransformer(np.abs),
            prep.Binarizer(threshold=1),
            prep.KBinsDiscretizer(5, encode=self.one_of("onehot", "ordinal"), strategy="uniform"),
            prep.KBinsDiscretizer(4, encode="onehot-dense"),
        ]
        logs = [prep.FunctionTransformer(np.log1p), prep.PowerTransformer("box-cox")]
        steps = [
            impute.SimpleImputer(strategy="median", add_indicator=self.one_of(True, False)),
            self.one_of("passthrough", *(logs if positive else [prep.StandardScaler()])),
            self.one_of(*shaping),
        ]
        return pipeline.make_pipeline(*steps)

    def for_levels(self):
        return self.one_of(
            prep.OneHotEncoder(),
            prep.OneHotEncoder(handle_unknown="ignore", drop="first", sparse_output=False),
            prep.OneHotEncoder(handle_unknown="infrequent_if_exist", max_categories=3),
            prep.OrdinalEncoder(
                handle_unknown="use_encoded_value", unknown_value=-1, encoded_missing_value=-2
            ),
            prep.TargetEncoder(),
            pipeline.make_pipeline(
                impute.SimpleImputer(strategy="most_frequent"),
                prep.OneHotEncoder(handle_unknown="ignore"),
            ),
        )

    def trees(self, kind):
        few = {"n_estimators": 12, "max_depth": self.one_of(1, 2, 4)}
        quiet = {"silent": True, "allow_writing_files": False, "thread_count": 1}
        return self.one_of(
            getattr(xgboost, f"XGB{kind}")(**few, n_jobs=1),
            getattr(xgboost, f"XGB{kind}")(**few, n_jobs=1, tree_method="exact"),
            getattr(lightgbm, f"LGBM{kind}")(**few, min_child_samples=3, verbose=-1, n_jobs=1),
            getattr(catboost, f"CatBoost{kind}")(**few, **quiet),
            getattr(ensemble, f"RandomForest{kind}")(**few, random_state=0),
            getattr(ensemble, f"GradientBoosting{kind}")(**few, random_state=0),
        )

    def model(self, classes):
        columns = compose.make_column_transformer(
            (self.for_numbers(positive=True), ["income"]),
            (self.for_levels(), ["plan"]),
            (self.for_numbers(positive=False), ["change", "visits"]),
            (self.one_of("passthrough", self.for_levels()), ["zone"]),
            sparse_threshold=self.one_of(0, 1),
        )
        select = self.one_of("passthrough", feature_selection.SelectPercentile(percentile=70))
        trees = self.trees("Classifier" if classes else "Regressor")
        if self.one_of(True, False):
            return pipeline.make_pipeline(columns, select, self.finished(trees, classes))
        return self.finished(pipeline.make_pipeline(columns, select, trees), classes)

    def finished(self, model, classes):
        if classes > 2 or self.one_of(True, False, False):
            return self.one_of(model, GridSearchCV(model, {}, cv=2))
        if classes:
            method = self.one_of("sigmoid", "isotonic")
            return calibration.CalibratedClassifierCV(model, method=method, cv=2, ensemble=False)
        transformer = self.one_of(
            prep.FunctionTransformer(np.log, np.exp),
            prep.FunctionTransformer(np.log1p, np.expm1),
            prep.StandardScaler(),
            prep.PowerTransformer(self.one_of("box-cox", "yeo-johnson")),
            prep.QuantileTransformer(
                n_quantiles=20, output_distribution=self.one_of("normal", "uniform")
            ),
        )
        return compose.TransformedTargetRegressor(model, transformer=transformer)


def own_prediction(fitted, rows):
    predicted = response_of(fitted, rows)
    return predicted[:, 1] if predicted.shape[1:] == (2,) else predicted


@pytest.mark.parametrize("seed", range(12))
def test_predictions_and_curves_equal_the_pipeline_s_own(seed, tmp_path):
    draw, classes = Draw(seed), [0, 2, 0, 2, 3][seed % 5]
    frame, signal = draw.table()
    outcomes = pd.qcut(signal, classes, labels=False) if classes else signal
    fitted = draw.model(classes).fit(frame, outcomes)

    # It is adopted on a few rows, and must be right on all the others.
    ec.adopt(fitted, frame[: draw.one_of(3, 60)]).save(tmp_path / "model")
    model = ec.load_model(tmp_path / "model")

    check_ensemble(model.ensemble, model.schema)
    assert model.features == ["income", "plan", "visits", "change", "zone"]
    close = {"rtol": 1e-4, "atol": 1e-5}
    rows = frame.apply(draw.random.permutation).astype(frame.dtypes)
    np.testing.assert_allclose(model.predict(rows), own_prediction(fitted, rows), **close)

    rows = rows[:20]
    explainer = ec.Explainer(model, rows)
    for name in model.features:
        curve = explainer.partial_dependence(name).table.query("count > 0")
        values = pd.Series(curve["value"].tolist(), dtype=object).fillna(np.nan)
        if not model.schema.features[model.schema.position(name)].categorical:
            values = values.astype("f4" if rows[name].dtype == "f4" else float)
        every = rows.loc[np.tile(rows.index, len(values))].reset_index(drop=True)
        every[name] = values.infer_objects().repeat(len(rows)).to_numpy()
        brute = own_prediction(fitted, every).reshape(len(values), len(rows), -1)[..., 0]
        np.testing.assert_allclose(curve["average"], brute.mean(axis=1), **close)

"""Random small models on random small tables are read exactly."""

import catboost
import lightgbm
import model_checks
import numpy as np
import pandas as pd
import pytest
import xgboost
from sklearn import ensemble

from explain_core.models.adoption import adopt


def random_table(random, library):
    rows = int(random.integers(40, 200))
    frame, signal = pd.DataFrame(), random.normal(size=rows)
    for name in "abcde"[: random.integers(1, 6)]:
        codes = random.integers(random.choice([2, 5, 30]), size=rows)
        gaps = random.random(rows) < random.choice([0, 0.2])
        signal += random.normal(size=30)[codes] * random.normal(1, 0.5, size=rows) + gaps
        if random.random() < 0.4:
            names = [f"{name}{n}" for n in random.permutation(30)]
            codes = codes if library == "catboost" else np.where(gaps, -1, codes)
            frame[name] = pd.Categorical.from_codes(codes, names).remove_unused_categories()
        else:
            step = random.choice([1e-36, 1e-9, 0.1, 1, 1e12])
            frame[name] = np.where(gaps, np.nan, (codes - random.choice([0, 1, -(2**23)])) * step)
    return frame.assign(z=random.normal(size=rows)), pd.Series(signal)


def random_model(random, library, kind, frame):
    def one_of(*options):
        return options[random.integers(len(options))]

    depth, trees = int(random.integers(1, 6)), int(random.integers(1, 12))
    if library == "xgboost":
        return getattr(xgboost, f"XGB{kind}")(
            n_estimators=trees,
            max_depth=depth,
            enable_categorical=True,
            max_cat_to_onehot=one_of(1, 50),
            tree_method=one_of("hist", "approx"),
            num_parallel_tree=one_of(1, 2),
        )
    if library == "lightgbm":
        return getattr(lightgbm, f"LGBM{kind}")(
            n_estimators=trees,
            max_depth=depth,
            min_child_samples=2,
            min_data_per_group=2,
            cat_smooth=1,
            verbose=-1,
            **one_of({}, {"zero_as_missing": True}, {"use_missing": False}),
        )
    if library == "catboost":
        return getattr(catboost, f"CatBoost{kind}")(
            iterations=trees,
            depth=min(depth, 4),
            cat_features=list(frame.select_dtypes("category")),
            nan_mode=one_of("Min", "Max"),
            one_hot_max_size=one_of(2, 50),
            max_ctr_complexity=one_of(1, 3),
            grow_policy=one_of("SymmetricTree", "SymmetricTree", "Depthwise"),
            silent=True,
            allow_writing_files=False,
            thread_count=1,
        )
    boosting = getattr(ensemble, f"HistGradientBoosting{kind}")
    return boosting(
        max_iter=trees, max_depth=depth, min_samples_leaf=2, categorical_features="from_dtype"
    )


@pytest.mark.parametrize("seed", range(15))
@pytest.mark.parametrize("library", ["xgboost", "lightgbm", "catboost", "sklearn"])
def test_the_ensemble_equals_the_library(library, seed):
    random = np.random.default_rng(seed)
    frame, signal = random_table(random, library)
    classes = [0, 2, 3][seed % 3]
    fitted = random_model(random, library, "Classifier" if classes else "Regressor", frame)
    fitted.fit(frame, model_checks.classes_of(signal, classes) if classes else signal)
    model = adopt(fitted, frame)
    rows = model_checks.edge_rows(model, frame)
    raw = getattr(model_checks, f"{library}_raw")(fitted, rows)
    model_checks.assert_agrees(model, rows, raw, model_checks.response_of(fitted, rows))

"""Accuracy against scikit-learn's measures, and against published figures."""

import numpy as np
import pandas as pd
import pytest
from model_checks import classes_of, with_levels
from pydantic import TypeAdapter
from scipy.stats import ks_2samp
from sklearn import metrics

from explain_core.data.preparation import prepare
from explain_core.models.accuracy import Accuracy, accuracy
from explain_core.models.training import train
from explain_core.plots import accuracy_sentence


def measured(classes=0, **options):
    frame, amount = with_levels(rows=900)
    data = prepare(
        frame.assign(y=classes_of(amount, classes) if classes else amount), "y", **options
    )
    model = train(data, "lightgbm", n_estimators=12)
    result = accuracy(model, data)
    adapter = TypeAdapter(Accuracy)
    assert adapter.validate_json(adapter.dump_json(result)) == result
    return result, data.test["y"].to_numpy(), model.predict(data.test), model, data


@pytest.mark.parametrize("classes", [0, 2, 3])
def test_the_range_of_a_percentage_is_in_percent(classes):
    result, *_ = measured(classes)
    low, high = result.score_range
    assert f"{low:.0%} to {high:.0%}" in accuracy_sentence(result)


def test_two_classes():
    result, actual, chance, *_ = measured(2, positive=1)
    auc = metrics.roc_auc_score(actual, chance)
    assert result.table.loc["test"].to_dict() == pytest.approx(
        {
            "AUC": auc,
            "ACC": metrics.accuracy_score(actual, chance > 0.5),
            "F1": metrics.f1_score(actual, chance > 0.5),
            "LogLoss": metrics.log_loss(actual, chance),
            "Brier": metrics.brier_score_loss(actual, chance),
            "Gini": 2 * auc - 1,
            "KS": ks_2samp(chance[actual == 0], chance[actual == 1]).statistic,
        }
    )
    assert result.table.loc["gap", "AUC"] == pytest.approx(auc - result.table.loc["train", "AUC"])
    assert result.headline == f"Test AUC {auc:.3f}"
    assert result.confusion.counts == metrics.confusion_matrix(actual, chance > 0.5).tolist()
    [roc], [tenths] = result.roc, result.calibration
    assert metrics.auc(roc.false_positive_rate, roc.true_positive_rate) == pytest.approx(
        auc, abs=1e-3
    )
    assert np.dot(tenths.count, tenths.observed) == pytest.approx(actual.sum())
    assert np.dot(tenths.count, tenths.predicted) == pytest.approx(chance.sum())


def test_three_classes():
    result, actual, chances, *_ = measured(3, task="multiclass")
    assert result.table.loc["test"].to_dict() == pytest.approx(
        {
            "AUC": metrics.roc_auc_score(actual, chances, multi_class="ovr"),
            "ACC": metrics.accuracy_score(actual, chances.argmax(axis=1)),
            "F1": metrics.f1_score(actual, chances.argmax(axis=1), average="macro"),
            "LogLoss": metrics.log_loss(actual, chances),
            "Brier": sum(metrics.brier_score_loss(actual == at, chances[:, at]) for at in range(3)),
        }
    )
    assert [curve.label for curve in result.roc] == ["0", "1", "2"]


def test_amounts_on_both_scales():
    result, actual, predicted, model, data = measured(scale={"y": "log1p"})
    trained = np.log1p(actual), model.predict(data.test, "raw")
    for table, pair in ((result.table, trained), (result.original_table, (actual, predicted))):
        assert table.loc["test"].to_dict() == pytest.approx(
            {
                "MSE": metrics.mean_squared_error(*pair),
                "MAE": metrics.mean_absolute_error(*pair),
                "R2": metrics.r2_score(*pair),
                "RMSE": metrics.root_mean_squared_error(*pair),
            }
        )
    assert sorted(result.scatter.predicted) == pytest.approx(sorted(predicted))
    assert sum(result.residuals.counts) == len(actual)
    assert "In original units" in repr(result)
    assert result.headline == f"Test R² {metrics.r2_score(actual, predicted):.3f}"


def test_a_plain_frame_with_one_class_and_gaps():
    *_, model, data = measured(2, positive=1)
    result = accuracy(model, data.test.assign(y=data.test["y"].where(data.test["y"] == 1)))
    assert result.row_counts == {"all": data.test["y"].sum()}
    assert np.isnan(result.table.loc["all", "AUC"])
    assert result.headline.startswith("Accuracy 0.")


def test_the_published_bike_sharing_figures(data_dir):
    frame = pd.read_csv(data_dir / "bike_sharing_hour.csv")
    frame = frame.drop(columns=["instant", "dteday", "casual", "registered"])
    data = prepare(frame, "cnt", numeric=frame.columns[:-1], scale={"cnt": "log1p"})
    model = train(data, "lightgbm", max_depth=2, n_estimators=100, learning_rate=0.1)
    table = accuracy(model, data).table.loc[["train", "test"], ["MSE", "MAE", "R2"]]
    assert table.round(4).to_numpy().tolist() == [
        [0.2786, 0.4043, 0.8612],
        [0.2870, 0.4100, 0.8582],
    ]

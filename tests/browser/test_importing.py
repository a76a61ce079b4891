"""Importing a model on the Train page."""

import numpy as np
import pandas as pd
import pytest
import xgboost


def test_an_offset_model_is_refused_until_its_exposure_is_named(visit, empty_workspace, tmp_path):
    random = np.random.default_rng(0)
    frame = pd.DataFrame(
        {
            "cover": random.choice(["Full", "full", "NA"], 900),
            "power": random.integers(40, 200, 900),
            "years": random.uniform(0.05, 0.4, 900).round(3),
        }
    )
    rate = frame["cover"].map({"Full": 0.2, "full": 0.6, "NA": 1.2})
    frame["claims"] = random.poisson(rate * frame["years"])
    inputs = pd.get_dummies(frame[["cover", "power"]])
    fitted = xgboost.XGBRegressor(n_estimators=40, max_depth=1, objective="count:poisson")
    fitted.fit(inputs, frame["claims"], base_margin=np.log(frame["years"]))
    fitted.save_model(tmp_path / "frequency.json")
    rates = fitted.predict(inputs, base_margin=np.zeros(len(frame)))
    frame.assign(expected=rates * frame["years"]).to_csv(tmp_path / "cars.csv", index=False)

    user = visit(empty_workspace, "/data")
    user.upload(tmp_path / "cars.csv")
    user.sees("900 rows")
    user.open("/train")
    user.choose("outcome", "claims")
    user.press("Check it against its own predictions, or name an exposure or weight")
    user.choose("own-predictions", "expected")
    user.upload(tmp_path / "frequency.json")
    user.sees("does not predict what the column 'expected' holds")

    user.choose("own-exposure", "years")
    user.upload(tmp_path / "frequency.json")
    user.sees("See what it learned")
    assert "Its predictions match" in user.find("main").get_attribute("textContent")

    [info] = empty_workspace.models.list()
    opened = empty_workspace.open(info.id)
    assert (info.features, opened.model.schema.exposure) == (("power", "cover"), "years")
    assert opened.model.predict(opened.frame) == pytest.approx(rates, rel=1e-5)

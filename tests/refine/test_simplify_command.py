"""`glassboost simplify` gives what Python does, and says when its test is not a fair one."""

import numpy as np
from click.testing import CliRunner
from refine.simulated import prepared, trained

import explain_core as ec
from explain_core.cli.simplify import simplify


def test_the_command_finds_the_split_of_training_again(tmp_path):
    model, data = trained("claims")
    model.save(tmp_path / "model.glassboost")
    data.frame.to_csv(tmp_path / "rows.csv", index=False)
    files = [str(tmp_path / name) for name in ("model.glassboost", "rows.csv", "simple.glassboost")]
    arguments = [*files[:2], "--out", files[2], "--effects", "5", "--keep", "age*income"]

    ran = CliRunner().invoke(simplify, [*arguments, "--bands", "6"], catch_exceptions=False)
    wanted = ec.simplify(model, data, 5, bands=6, keep=[("age", "income")])
    np.testing.assert_allclose(
        ec.load_model(files[2]).predict(data.test), wanted.predict(data.test)
    )
    assert ec.accuracy(wanted, data).headline in ran.output
    assert "may have seen" not in ran.output

    ran = CliRunner().invoke(simplify, [*arguments, "--seed", "1"], catch_exceptions=False)
    assert "may have seen the test rows" in ran.output


def test_the_command_finds_the_share_that_training_held_back(tmp_path):
    data = prepared("cost", test_size=0.35)
    files = [str(tmp_path / name) for name in ("model.glassboost", "rows.csv", "simple.glassboost")]
    ec.train(data, n_estimators=10).save(files[0])
    data.frame.to_csv(files[1], index=False)
    ran = CliRunner().invoke(simplify, [*files[:2], "--out", files[2]], catch_exceptions=False)
    assert ec.accuracy(ec.load_model(files[2]), data).headline in ran.output
    assert "may have seen" not in ran.output

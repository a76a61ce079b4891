"""`glassboost simplify` gives what Python does, and says when its test is not a fair one."""

import numpy as np
from click.testing import CliRunner
from refine.simulated import trained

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

"""The roles, rows and codes that `glassboost train` takes."""

import pytest

from explain_core.cli import main
from explain_core.data.examples.motor import simulate_motor
from explain_core.models.saving import load_model


@pytest.fixture
def trained(tmp_path, capsys):
    simulate_motor(3000).to_csv(tmp_path / "motor.csv", index=False)

    def run(*options):
        files = str(tmp_path / "motor.csv"), "--out", str(tmp_path / "model")
        main(["train", *files, "--trees", "20", *options])
        return load_model(tmp_path / "model"), capsys.readouterr()

    return run


def test_with_only_a_target_it_fits_a_rate_and_tests_on_later_rows(trained):
    model, printed = trained("--target", "Claims")
    assert (model.schema.exposure, model.link.name) == ("Exposure", "exp")
    lines = [line.split() for line in printed.out.splitlines()]
    assert [line[0] for line in lines[1:]] == ["train", "test", "gap", "later"]
    assert {"Deviance", "Gini"} <= set(lines[0])
    assert "log link" in printed.err and "Trained on the earlier rows" in printed.err


def test_every_role_reaches_the_model(trained):
    model, printed = trained(
        *("--target", "Claim cost", "--exposure", "Claims", "--weight", "Exposure"),
        *("--time", "Start", "--group", "Policy", "--protected", "Sex"),
        *("--keep", "Car value", "1,000", "-", "--keep-level", "Area", "City"),
        *("--keep-level", "Area", "Town", "--special", "Months since a claim", "none"),
        *("--special", "Car age", "-1"),
    )
    schema = model.schema
    assert (schema.exposure, schema.weight, schema.group) == ("Claims", "Exposure", "Policy")
    assert (schema.split_by_time, schema.protected) == (True, ("Sex",))
    assert {one.name: one.special for one in schema.features if one.special} == {"Car age": (-1,)}
    assert "Car value is at least 1,000 and Area is City or Town" in printed.err

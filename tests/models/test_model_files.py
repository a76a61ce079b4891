"""Saving, loading and importing."""

import io
import json
import os
import pickle
import zipfile
from dataclasses import replace
from pathlib import Path

import catboost
import joblib
import lightgbm
import numpy as np
import pandas as pd
import pytest
import xgboost
from model_checks import by_ensemble, classes_of, numbers, with_levels
from sklearn.tree import DecisionTreeRegressor

import explain_core as ec
from explain_core.data.preparation import prepare
from explain_core.errors import InputError
from explain_core.models.accuracy import accuracy
from explain_core.models.adoption import adopt, import_model
from explain_core.models.libraries import ADAPTERS, LIBRARIES
from explain_core.models.link import Link
from explain_core.models.model_file import checksum_of
from explain_core.models.saving import load_model
from explain_core.models.training import train

FIXTURES = Path(__file__).parents[1] / "fixtures" / "models"


@pytest.fixture(scope="module")
def data():
    frame, amount = with_levels()
    return prepare(frame.assign(y=amount), "y", scale={"a": "quantile", "y": "log1p"})


@pytest.fixture
def saved(data, tmp_path):
    train(data, "lightgbm", n_estimators=5).save(tmp_path / "model.glassboost")
    return tmp_path / "model.glassboost"


def rewrite(path, name, change):
    with zipfile.ZipFile(path) as archive:
        members = {member: archive.read(member) for member in archive.namelist()}
    with zipfile.ZipFile(path, "w") as archive:
        for member, content in members.items():
            archive.writestr(member, change(content) if member == name else content)


def library_file(library, frame, labels, path):
    if library == "xgboost":
        xgboost.XGBClassifier(n_estimators=9).fit(frame, labels).save_model(
            path.with_suffix(".ubj")
        )
        path.with_suffix(".ubj").rename(path)
    elif library == "lightgbm":
        lightgbm.LGBMClassifier(n_estimators=9, verbose=-1).fit(frame, labels).booster_.save_model(
            path
        )
    else:
        options = {"iterations": 9, "silent": True, "allow_writing_files": False}
        catboost.CatBoostClassifier(**options).fit(frame, labels).save_model(str(path))
    return path


@pytest.mark.parametrize("library", LIBRARIES)
def test_a_model_comes_back_the_same(data, tmp_path, library):
    model = train(data, library, n_estimators=9, monotone={"c": 1}, subsample=0.8)
    model.save(str(tmp_path / "model"))
    lazy = load_model(tmp_path / "model", model.ensemble)
    sent = pickle.loads(pickle.dumps(model))  # as Dask sends it to a worker
    assert "adapter" not in vars(lazy) | vars(sent)
    for other in (load_model(tmp_path / "model"), lazy, sent):
        assert other.description == model.description
        assert np.array_equal(other.predict(data.test), model.predict(data.test))
    assert model.predict(data.test[:0]).shape == (0,)


@pytest.mark.parametrize("library", ADAPTERS)
def test_files_of_the_first_release_still_open(library):
    rows = pd.read_csv(FIXTURES / "predictions.csv")
    model = load_model(FIXTURES / f"{library}.glassboost")
    assert model.predict(rows) == pytest.approx(rows[library].to_numpy(), rel=1e-5)


def test_a_full_disk_leaves_the_older_file_whole(data, saved, monkeypatch):
    def full(_):
        raise OSError(28, "No space left on device")

    before = saved.read_bytes()
    monkeypatch.setattr(os, "fsync", full)
    with pytest.raises(OSError, match="No space"):
        train(data, "xgboost", n_estimators=2).save(saved)
    assert [path.read_bytes() for path in saved.parent.iterdir()] == [before]


def test_the_file_does_not_grow_with_the_rows(tmp_path):
    frame, amount = numbers(rows=20_000)
    fitted = lightgbm.LGBMClassifier(n_estimators=3, verbose=-1).fit(frame, amount > 6)
    sizes = []
    for rows in (1_000, 20_000):
        model = adopt(fitted, frame[:rows])
        model.save(tmp_path / "model")
        assert load_model(tmp_path / "model").reference == model.reference
        sizes.append((tmp_path / "model").stat().st_size)
    assert sizes[1] < 1.1 * sizes[0]


def test_a_missing_folder_or_file_is_named(saved):
    with pytest.raises(InputError, match=r"nowhere.* cannot be written"):
        load_model(saved).save(saved.parent / "nowhere" / "model")
    with pytest.raises(InputError, match="nothing' cannot be opened"):
        load_model(saved.parent / "nothing")


def test_a_newer_format_is_refused(saved):
    rewrite(saved, "glassboost.json", lambda text: json.dumps({"format": 3}))
    with pytest.raises(InputError, match="newer Glassboost"):
        load_model(saved)


def test_damage_anywhere_is_refused_or_harmless(data, saved):
    whole, expected = saved.read_bytes(), load_model(saved).predict(data.test)
    for place in range(0, len(whole), 71):
        saved.write_bytes(whole[:place])
        with pytest.raises(InputError):
            load_model(saved)
        saved.write_bytes(whole[:place] + bytes([whole[place] ^ 255]) + whole[place + 1 :])
        try:
            assert np.array_equal(load_model(saved).predict(data.test), expected)
        except InputError as refusal:
            assert saved.name in str(refusal)


def test_stored_trees_that_point_nowhere_are_refused(tmp_path):
    def astray(content):
        arrays, changed = dict(np.load(io.BytesIO(content))), io.BytesIO()
        np.savez(changed, **arrays | {"right": arrays["right"] * 0})
        return changed.getvalue()

    frame, amount = numbers()
    adopt(DecisionTreeRegressor().fit(frame, amount), frame).save(tmp_path / "model")
    rewrite(tmp_path / "model", "trees", astray)
    with pytest.raises(InputError, match="damaged"):
        load_model(tmp_path / "model")


@pytest.mark.parametrize("compress", [0, 3, "gzip"])
def test_a_pickle_is_refused_with_the_line_that_exports_properly(data, tmp_path, compress):
    joblib.dump({"a": "model"}, tmp_path / "model.bin", compress=compress)
    for opening in (load_model, lambda path: import_model(path, data.frame)):
        with pytest.raises(InputError, match=r'pickle.*model.save_model\("model.json"\)'):
            opening(tmp_path / "model.bin")


@pytest.mark.parametrize("library", LIBRARIES)
@pytest.mark.parametrize("labels", [["good", "bad"], ["mid", "top", "low"]])
def test_class_numbers_get_the_names_that_they_were_trained_on(tmp_path, library, labels):
    frame, amount = numbers()
    numbered = classes_of(amount, len(labels))
    path = library_file(library, frame, numbered, tmp_path / "upload")
    rows = frame.assign(outcome=np.array(labels)[numbered], extra="x").iloc[:, ::-1]
    model = import_model(path, rows, "outcome")
    assert (model.features, model.schema.target.classes) == (["a", "b", "c"], tuple(labels))
    assert accuracy(model, rows).table.loc["all", "AUC"] > 0.9
    with pytest.raises(InputError, match="without a target"):
        accuracy(import_model(path, rows), rows)
    with pytest.raises(InputError, match="do not match the 1 value"):
        import_model(path, rows, "extra")


@pytest.mark.parametrize("library", LIBRARIES)
def test_columns_that_do_not_fit_are_named(tmp_path, library):
    frame, amount = numbers()
    path = library_file(library, frame, amount > 7, tmp_path / "upload")
    with pytest.raises(InputError, match="lacks: 'a', 'c'"):
        import_model(path, frame[["b"]])
    with pytest.raises(InputError, match="takes 'b' as a number"):
        import_model(path, frame.assign(b="text"))


@pytest.mark.parametrize("library", LIBRARIES)
def test_a_model_without_names_takes_columns_in_order(tmp_path, library):
    frame, amount = numbers()
    path = library_file(library, frame.to_numpy(), amount > 7, tmp_path / "upload")
    model = import_model(path, frame.assign(y=amount > 7), "y")
    bare = pd.DataFrame(frame.to_numpy())
    assert by_ensemble(model, frame) == pytest.approx(
        import_model(path, bare).predict(bare, "raw"), abs=1e-5
    )
    with pytest.raises(InputError, match="3 columns without names"):
        import_model(path, frame.assign(extra=1))


@pytest.mark.parametrize("library", LIBRARIES)
def test_a_library_s_file_cut_short_is_refused(tmp_path, library):
    frame, amount = numbers()
    path = library_file(library, frame, amount > 7, tmp_path / "upload")
    path.write_bytes(path.read_bytes()[: path.stat().st_size // 2])
    with pytest.raises(InputError, match=r"incomplete|damaged"):
        import_model(path, frame)


def test_our_own_file_can_be_imported(data, saved):
    model = import_model(saved, data.test.rename(columns={"y": "amount"}), "amount")
    assert model.schema.target.name == "amount"
    assert np.array_equal(model.predict(data.test), load_model(saved).predict(data.test))
    assert import_model(saved, data.test.drop(columns="y")).schema.target.name == "y"


def test_a_path_in_place_of_a_model_is_refused(data, saved):
    for call in (ec.accuracy, ec.score, lambda model, _: ec.scorecard_sql(model)):
        with pytest.raises(InputError, match=r"load_model\(path\)"):
            call(saved, data.test)


def test_what_is_no_model_is_refused(data, tmp_path):
    (tmp_path / "table.csv").write_text("a,b\n1,2\n")
    with pytest.raises(InputError, match="not a model file"):
        import_model(tmp_path / "table.csv", data.frame)
    unfitted = (
        xgboost.XGBRegressor,
        lightgbm.LGBMRegressor,
        catboost.CatBoost,
        DecisionTreeRegressor,
    )
    for kind in (*unfitted, dict):
        with pytest.raises(InputError, match=r"(?i)fit"):
            adopt(kind(), data.frame)


@pytest.mark.parametrize("library", ADAPTERS)
def test_a_checksum_follows_the_predictions_alone(library, tmp_path):
    first = FIXTURES / f"{library}.glassboost"
    model = load_model(first)
    model.with_description(notes=("A remark.",)).save(tmp_path / "again")
    assert checksum_of(first) == model.checksum == checksum_of(tmp_path / "again")

    alone = model.with_ensemble(model.ensemble, model.origin)
    alone.save(tmp_path / "alone")
    moved = replace(model.ensemble, intercepts=model.ensemble.intercepts + 1e-9)
    assert checksum_of(tmp_path / "alone") == alone.checksum
    assert model.with_ensemble(moved, model.origin).checksum != alone.checksum
    assert model.with_description(link=Link("softplus")).checksum != model.checksum

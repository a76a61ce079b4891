from dataclasses import replace
from itertools import product

import numpy as np
import pandas as pd
import pytest
from random_trees import LEVELS, random_forest, random_table, schema_of, to_float32, walk

from explain_core import limits
from explain_core.data.scaling import SCALINGS, Scaler
from explain_core.data.schema import Feature, Schema, Target
from explain_core.engine import build
from explain_core.engine.bitsets import count_rows
from explain_core.engine.blocks import kernel
from explain_core.engine.build import build_ensemble
from explain_core.engine.cells import Cells
from explain_core.engine.cuts import original_cuts
from explain_core.engine.ensemble import Ensemble
from explain_core.engine.monotone import broken_directions
from explain_core.engine.ragged import Ragged
from explain_core.errors import InputError


@pytest.mark.parametrize("seed", range(24))
def test_the_ensemble_equals_a_walk_down_the_trees_on_and_beside_cuts(seed):
    random = np.random.default_rng(seed)
    frame, outputs = random_table(random, 5000 if seed == 0 else 300), 1 + 2 * (seed % 2)
    schema = schema_of(frame, outputs)
    forest = random_forest(random, schema, trees=6, depth=seed % 7, outputs=outputs)
    ensemble = Ensemble.from_arrays(build_ensemble(forest, schema).to_arrays())
    for name, cuts in zip(frame.columns[:-1], ensemble.cells.cuts, strict=False):
        hard = [*cuts, *np.nextafter(cuts, np.inf), 0.0, -0.0, np.inf, -np.inf]
        frame.loc[:149, name] = random.choice(hard, 150)

    raw = ensemble.predict(ensemble.cells.code(schema.columns(frame)))

    np.testing.assert_allclose(raw, walk(forest, schema, frame), atol=1e-12)
    assert np.abs(raw).max() <= ensemble.magnitude + 1e-12


@pytest.mark.parametrize("method", SCALINGS)
def test_a_cut_is_the_last_float_that_goes_left(method):
    values = np.random.default_rng(0).lognormal(3, 2, 500)
    scaler = Scaler.fit(method, values)
    thresholds = to_float32(scaler.apply(np.sort(values)[5:-5]))

    cuts = original_cuts(thresholds, scaler, to_float32)

    assert (to_float32(scaler.apply(cuts)) <= thresholds).all()
    assert (to_float32(scaler.apply(np.nextafter(cuts, np.inf))) > thresholds).all()


def test_equal_boxes_merge():
    random = np.random.default_rng(1)
    schema = schema_of(random_table(random, 5))
    once = random_forest(random, schema, trees=5, depth=3)
    twice = replace(once, roots=np.tile(once.roots, 2), outputs=np.tile(once.outputs, 2))

    (single,), (double,) = build_ensemble(once, schema).leaves, build_ensemble(twice, schema).leaves

    np.testing.assert_allclose(double.values, 2 * single.values)


def test_too_many_leaves_are_refused(monkeypatch):
    random = np.random.default_rng(1)
    schema = schema_of(random_table(random, 5))
    monkeypatch.setattr(build, "MAX_LEAVES", 10)
    monkeypatch.setattr(limits, "MAX_LEAVES", 10)
    with pytest.raises(InputError, match="more than 10 leaves"):
        build_ensemble(random_forest(random, schema, trees=20, depth=3), schema)


def test_more_cells_than_two_bytes_can_number():
    cuts = np.arange(70_000.0)
    codes = Cells([cuts], np.array([-1])).code([np.array([0, 69_000.5, np.nan], np.float32)])
    assert codes.tolist() == [[0, 69_001, 70_001]]


def test_directions_agree_with_trying_every_cell():
    schema = Schema(
        (Feature("x"), Feature("z"), Feature("kind", LEVELS)), Target("y", "regression")
    )
    points = [-np.inf, -2, -1.2, -0.7, -0.2, 0, 0.05, 0.3, 0.7, 1.5, 3]
    others = product([*points, np.nan], [*LEVELS, "new", None])
    grid = pd.DataFrame([(x, *rest) for rest in others for x in points], columns=schema.names)
    verdicts = set()
    for seed, sign in product(range(60), (1, -1)):
        forest = random_forest(np.random.default_rng(seed), schema, trees=1, depth=3)
        steps = np.diff(walk(forest, schema, grid).reshape(-1, len(points)))
        broken = bool((sign * steps < 0).any())
        assert broken_directions(forest, schema, {0: sign}) == ([0] if broken else [])
        verdicts.add(broken)
    assert verdicts == {True, False}


@pytest.mark.parametrize("seed", range(8))
def test_coding_and_counting_equal_numpy_on_awkward_cuts(seed):
    random = np.random.default_rng(seed)
    size = 70_000 if seed == 0 else 3**seed
    extremes = random.choice([-np.inf, -1.7e308, 0, 5e-324, 1.7e308], seed % 3)
    cuts = np.unique([*random.lognormal(0, seed + 1, size), *extremes])
    values = np.concatenate([cuts, np.nextafter(cuts, np.inf), [np.inf, -np.inf, np.nan]])
    values = random.choice(values, 3001)
    cells = Cells([cuts], np.array([-1]))

    codes = cells.code([values])

    expected = np.where(np.isnan(values), len(cuts) + 1, np.searchsorted(cuts, values))
    assert (codes[0] == expected).all()
    nothing = Ragged.of(np.zeros(0, int), np.zeros(0, int))
    counts, _, _ = count_rows(codes, cells.offsets, nothing, nothing)
    assert (counts == np.bincount(expected, minlength=len(counts))).all()


def test_a_kernel_runs_where_no_folder_can_keep_it(monkeypatch):
    from numba.core import caching

    monkeypatch.setattr(caching.CacheImpl, "_locator_classes", [])
    assert kernel(lambda number: number + 1)(1) == 2

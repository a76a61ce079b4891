"""Runs a pipeline on made-up rows, to see what its steps do to each input."""

from collections.abc import Callable, Collection, Mapping, Sequence
from contextlib import AbstractContextManager
from typing import Any

import numpy as np
import pandas as pd

from explain_core.engine.cells import Cells
from explain_core.engine.cuts import changes
from explain_core.errors import InputError
from explain_core.limits import MAX_TABLE_CELLS
from explain_core.models.imported.evidence import some_rows
from explain_core.models.imported.inputs import Input
from explain_core.models.imported.steps import Feed, as_frame, differing, run, sources_of
from explain_core.models.imported.wrappers import Wrapped

_SAMPLE_ROWS = 200
_CELLS_AT_ONCE = 4_000_000
_CHANGES_PER_CUT, _SPARE_CHANGES = 16, 256


class Probe:
    """A wrapped model, and its `inputs` as far as they are known.

    Args:
        wrapped: The model.
        frame: Real rows, with just the columns that it takes, in its order.
        idle: Those of them that it drops unread.
        named: Whether it takes a table, rather than an array.
    """

    def __init__(
        self, wrapped: Wrapped, frame: pd.DataFrame, idle: Collection[str], named: bool
    ) -> None:
        self.wrapped, self._named = wrapped, named
        self.real = some_rows(frame, _SAMPLE_ROWS)
        self._width = as_frame(self.transform(self.given(self.real))).shape[1]
        dates = [name for name in frame if name not in idle and frame[name].dtype.kind in "mM"]
        for name in dates:
            self._check_unread(name)
        self.inputs = [Input.of(frame[name]) for name in frame if name not in (*idle, *dates)]

    def _check_unread(self, name: str) -> None:
        days = np.random.default_rng(0).uniform(-1_000, 1_000, _SAMPLE_ROWS)
        rows = self.real.take(np.arange(len(days)) % len(self.real))
        moved = rows.assign(**{name: rows[name] + pd.to_timedelta(days, "D").round("s").to_numpy()})
        if differing(self.output(rows), self.output(moved)).any():
            raise InputError(
                f"The pipeline makes columns of the dates or durations in '{name}', which cannot "
                "be folded into its trees. Make those columns beforehand, and fit it on them."
            )

    def table(self, columns: Sequence[np.ndarray]) -> pd.DataFrame:
        """Rows, from one column of values for each input."""
        pairs = zip(self.inputs, columns, strict=True)
        return pd.DataFrame({one.name: one.cells(values) for one, values in pairs})

    def given(self, table: pd.DataFrame) -> Any:
        """Rows as the pipeline takes them, with a real cell in each column that they lack."""
        if lacking := [name for name in self.real if name not in table]:
            real = self.real[lacking].take(np.zeros(len(table), int))
            table = pd.concat([table, real.set_axis(table.index)], axis="columns")
        table = table[self.real.columns]
        # A copy, since a step may work in place.
        return table.copy() if self._named else table.to_numpy(copy=True)

    def transform(self, rows: Any) -> Any:
        """The `Feed` of the tree model."""
        return run(self.wrapped.steps, rows)

    def output(self, table: pd.DataFrame) -> pd.DataFrame:
        """What the tree model receives for these rows, as it understands that."""
        absent = np.nan if self.wrapped.library.sparse_is_missing else 0.0
        output = as_frame(self.transform(self.given(table)), absent)
        if output.shape != (len(table), self._width):
            raise InputError(
                "A step of the pipeline drops rows, or makes columns that depend on the other "
                "rows, as get_dummies does. Do that step beforehand, or use a OneHotEncoder."
            )
        return output

    def predict(self, table: pd.DataFrame) -> np.ndarray:
        """The user's own object's prediction, as outputs × rows."""
        return self.wrapped.predict(self.given(table))

    def shuffled(self, varying: bool = False) -> pd.DataFrame:
        """Rows that hold every value worth trying. With `varying`, no column is constant."""
        longest = max(self.inputs, key=lambda one: len(one.values))
        rows = max(_SAMPLE_ROWS, len(longest.values))
        if rows * self._width > MAX_TABLE_CELLS:
            raise InputError(
                f"The column '{longest.name}' has {rows:,} levels, too many to follow through a "
                f"pipeline that makes {self._width:,} columns. Pool its rare levels beforehand, "
                "or leave it out."
            )
        random = np.random.default_rng(0)
        values = (one.varying if varying else one.values for one in self.inputs)
        return self.table([np.resize(random.permutation(own), rows) for own in values])

    def sources(self, feed: Feed, varying: bool = False) -> np.ndarray:
        """For each column that `feed` gives, the input that it follows, as in `sources_of`."""
        return sources_of(lambda table: feed(self.given(table)), self.shuffled(varying))

    def accepted(
        self, trials: Mapping[int, Any], attempt: Callable[[pd.DataFrame], object]
    ) -> set[int]:
        """The inputs, by position, whose trial values pass while the others are as usual."""

        def passing(tried: list[int]) -> set[int]:
            # A last row of usual values gives each column the type that it has among real rows.
            owners = np.append(np.repeat(tried, [np.size(trials[j]) for j in tried]), -1)
            values = np.hstack([*(trials[j] for j in tried), 0.0])
            columns = [np.where(owners == j, values, value) for j, value in enumerate(usual)]
            try:
                attempt(self.table(columns))
            except Exception:  # The user's own steps may refuse in any way.
                half = len(tried) // 2
                return passing(tried[:half]) | passing(tried[half:]) if half else set()
            return set(tried)

        usual = [one.usual for one in self.inputs]
        return passing(list(trials)) if trials else set()

    def cuts(
        self,
        columns_of: Callable[[pd.DataFrame], list[np.ndarray]],
        sources: np.ndarray,
        cells: Cells,
    ) -> list[np.ndarray]:
        """For each input, the numbers after which a column that follows it enters another cell.

        `columns_of` makes those columns of some rows. `sources` and `cells` are theirs. An input
        with no end of such numbers, as an hour under a sine, becomes categorical if it can.
        """
        numeric = [j for j, one in enumerate(self.inputs) if one.levels is None and j in sources]
        following, usual = [sources == j for j in numeric], [one.usual for one in self.inputs]
        # Cells in several columns become one number, which another mix gives only by rare chance.
        tokens = np.random.default_rng(0).integers(2**64, size=(len(sources), 1), dtype=np.uint64)

        def label(columns: list[np.ndarray]) -> np.ndarray:
            tried, rows = dict(zip(numeric, columns, strict=True)), len(columns[0])
            whole = [tried.get(j, np.broadcast_to(value, rows)) for j, value in enumerate(usual)]
            step, labels = max(_SAMPLE_ROWS, _CELLS_AT_ONCE // self._width), []
            for start in range(0, rows, step):
                table = self.table([own[start : start + step] for own in whole])
                codes = cells.code(columns_of(table))
                labels.append([(codes[own] * tokens[own]).sum(axis=0) for own in following])
            return np.hstack(labels)

        most = np.array([cells.sizes[own].sum() for own in following]) * _CHANGES_PER_CUT
        grids = [self.inputs[j].points for j in numeric]
        cuts = [np.empty(0) for _ in self.inputs]
        for j, found in zip(numeric, changes(label, grids, most + _SPARE_CHANGES), strict=True):
            if found is not None:
                cuts[j] = found
            elif not self.inputs[j].take_as_levels():
                raise InputError(
                    f"The pipeline makes columns of '{self.inputs[j].name}' that rise and fall "
                    "without end, as a sine does, or that depend on the other rows. Make those "
                    "columns beforehand, and fit it on them."
                )
        return cuts


def infinity_allowed() -> AbstractContextManager:
    """Lets a search pass single numbers at which a step would refuse, as after a logarithm of 0."""
    from sklearn import config_context

    return config_context(assume_finite=True)

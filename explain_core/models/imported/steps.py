"""A pipeline's steps as functions of its input, and which input each of their columns follows.

Steps are run, never imitated, so a pipeline may hold any class that keeps columns apart.
"""

from collections.abc import Callable, Iterator, Sequence
from functools import partial
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from explain_core.data.columns import with_text_names
from explain_core.models.imported.wrappers import is_a, transforms

# From a pipeline's input, as it takes it, to what some step of it receives or gives.
Feed = Callable[[Any], Any]
CONSTANT, MIXED = -1, -2


class PipelineStep(NamedTuple):
    """A step that holds no others."""

    transformer: Any
    feed: Feed  # gives the step's input

    @property
    def name(self) -> str:
        """Its class, and its function if it has one."""
        function = getattr(getattr(self.transformer, "func", None), "__name__", None)
        return type(self.transformer).__name__ + (f"({function})" if function else "")

    @property
    def levels(self) -> list[list[Any]]:
        """For each column of an encoder, the levels that it knows. Other steps have none."""
        return [levels.tolist() for levels in getattr(self.transformer, "categories_", ())]

    @property
    def turns(self) -> Sequence[Sequence[float]]:
        """The numbers at which its output may turn: a list for each column, or one for all."""
        if hasattr(self.transformer, "bin_edges_"):
            return [edges[1:-1] for edges in self.transformer.bin_edges_]
        gap = getattr(self.transformer, "missing_values", None)
        if isinstance(gap, int | float) and not np.isnan(gap):
            return [[float(gap)]]
        return [[0.0]] if getattr(self.transformer, "func", None) else []  # as a square does

    def output(self, rows: Any) -> Any:
        """What the step makes of the pipeline's input."""
        return self.transformer.transform(self.feed(rows))


def run(steps: Sequence[Any], rows: Any) -> Any:
    """The rows after these steps, one after the other."""
    for step in steps:
        rows = step.transform(rows)
    return rows


def steps_in(steps: Sequence[Any], feed: Feed = lambda rows: rows) -> Iterator[PipelineStep]:
    """The steps inside these, each after all that feed it."""
    for done, step in enumerate(steps):
        own = partial(_after, feed, steps[:done])
        if is_a(step, "Pipeline"):
            yield from steps_in([part for _, part in step.steps if transforms(part)], own)
        elif is_a(step, "FeatureUnion"):
            for _, branch in step.transformer_list:
                yield from steps_in([branch] if transforms(branch) else [], own)
        elif is_a(step, "ColumnTransformer"):
            for name, branch, columns in getattr(step, "transformers_", ()):
                place = step.output_indices_[name]
                if transforms(branch) and place.stop > place.start:
                    yield from steps_in([branch], partial(_chosen, own, columns))
        else:
            yield PipelineStep(step, own)


def encoded_levels(steps: Sequence[Any]) -> list[Any]:
    """The levels of all columns that the encoders among these steps know."""
    return [level for step in steps_in(steps) for levels in step.levels for level in levels]


def _after(feed: Feed, steps: Sequence[Any], rows: Any) -> Any:
    return run(steps, feed(rows))


def _chosen(feed: Feed, columns: Any, rows: Any) -> Any:
    from sklearn.utils import _safe_indexing  # public, despite its name

    return _safe_indexing(feed(rows), columns, axis=1)


def dropped_columns(steps: Sequence[Any], empty: Any) -> set[str]:
    """The columns that a ColumnTransformer at the head of a pipeline leaves out."""
    first: Any = next(iter(steps), None)
    if is_a(first, "Pipeline"):
        return dropped_columns([part for _, part in first.steps], empty)
    if not is_a(first, "ColumnTransformer"):
        return set()
    used = [
        pd.DataFrame(_chosen(lambda rows: rows, columns, empty)).columns
        for _, branch, columns in first.transformers_
        if not isinstance(branch, str) or branch != "drop"
    ]
    return set(empty.columns).difference(*used)


def as_frame(output: Any, absent: float = 0.0) -> pd.DataFrame:
    """A step's output as a table. What a sparse matrix leaves out becomes `absent`."""
    if hasattr(output, "tocoo"):
        stored, output = output.tocoo(), np.full(output.shape, absent)
        output[stored.row, stored.col] = stored.data
    if np.ndim(output) == 1:
        output = pd.DataFrame(output)
    return with_text_names(output)


def sources_of(feed: Feed, rows: pd.DataFrame) -> np.ndarray:
    """For each column that `feed` gives, the position of the column of `rows` that it follows.

    That is `CONSTANT` if it follows none, and `MIXED` if several. For each bit of the positions,
    first the columns that have it are moved by a row, and then those that lack it. So
    2 log2(columns) runs tell them all apart.
    """
    base, moved = as_frame(feed(rows)), rows.take(np.roll(np.arange(len(rows)), 1))
    moved = moved.set_axis(rows.index)

    def changed(chosen: np.ndarray) -> np.ndarray:
        mix = {n: (moved if move else rows)[n] for n, move in zip(rows, chosen, strict=True)}
        return differing(base, as_frame(feed(pd.DataFrame(mix))))

    sources = np.zeros(base.shape[1], int)
    moves, mixed = np.zeros((2, len(sources)), bool)
    for bit in range(max(1, (rows.shape[1] - 1).bit_length())):
        has_bit = np.arange(rows.shape[1]) >> bit & 1 == 1
        with_bit, without = changed(has_bit), changed(~has_bit)
        sources |= with_bit << bit
        moves, mixed = moves | with_bit | without, mixed | (with_bit & without)
    mixed |= sources >= rows.shape[1]
    return np.where(mixed, MIXED, np.where(moves, sources, CONSTANT))


def differing(one: pd.DataFrame, other: pd.DataFrame) -> np.ndarray:
    """For each column of a table, whether another differs in it. Gaps are equal."""
    if one.shape != other.shape:
        return np.ones(one.shape[1], bool)
    first, second = one.to_numpy(), other.to_numpy()
    gaps, other_gaps = pd.isna(first), pd.isna(second)
    unequal = np.where(gaps, 0, first) != np.where(other_gaps, 0, second)
    return np.any(unequal | (gaps != other_gaps), axis=0)

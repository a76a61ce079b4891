"""A decomposition's terms over rows: each row's own on both scales, and their moments."""

from collections.abc import Callable, Hashable
from dataclasses import dataclass
from functools import partial
from typing import NamedTuple

import numpy as np
import pandas as pd

from explain_core.engine.blocks import block_rows
from explain_core.engine.slopes import adding_up
from explain_core.explain.decomposition import ClosedForm, Decomposition
from explain_core.explain.effects import purification
from explain_core.explain.grid import Grid, points_on
from explain_core.explain.results import By, Weighting
from explain_core.explain.rows import Rows, RowSet, Sums
from explain_core.models.baselines import GROUPED_SAMPLE, Baselines, Condenser, Groups
from explain_core.models.model import Model
from explain_core.models.response import Response

# Where baselines cannot be condensed without loss, a reference of so many rows is used whole.
# So is a larger one, for rows that make no more pairs with it than the square of this.
EXACT_ROWS = 10_000
_QUICK_SLOPES = 150_000_000
_SHIFTED_RESPONSES = 20_000_000  # the most for one effect on the response scale
RawOf = Callable[[Rows, slice], np.ndarray]  # a block's raw predictions: coupled outputs × rows


class Moments(NamedTuple):
    """Each term's weighted mean and variance over some rows."""

    means: np.ndarray
    variances: np.ndarray


def moments(decomposition: Decomposition, by: By, rows: RowSet) -> Moments:
    """One pass over the rows, made once."""

    def compute() -> Moments:
        size = decomposition.block_rows(by)
        sums, squares = rows.total(partial(_moment_sums, decomposition, by, size))
        means, mean_squares = sums / rows.mass, squares / rows.mass
        variances = mean_squares - means**2
        # A term that is constant on these rows must not get a share from rounding alone.
        return Moments(means, np.where(variances > 1e-12 * mean_squares, variances, 0))

    return rows.remember((decomposition, by), compute)


def raw_table(
    decomposition: Decomposition, by: By, names: list[str], rows: RowSet, centre: RowSet | None
) -> tuple[pd.DataFrame, float]:
    """Rows × terms, each less its mean over `centre` if that is given, and their baseline."""
    if rows is centre and isinstance(rows, Rows):
        # The rows give their own means, which saves a pass.
        values = _raw_values(decomposition, by, None, rows)
        means = rows.mean(values)
        values -= means[:, None]
        return rows.table(lambda _: values, names), decomposition.intercept + float(means.sum())
    means = np.zeros(len(names)) if centre is None else moments(decomposition, by, centre).means
    table = rows.table(partial(_raw_values, decomposition, by, means), names)
    return table, decomposition.intercept + float(means.sum())


def variance_by_cell(decomposition: Decomposition, feature: int, rows: RowSet) -> np.ndarray:
    """Per cell of a feature, the part of its contribution's variance that the rows there make."""
    masses = rows.masses[rows.model.ensemble.cells.slots(feature)]
    sums, squares = rows.total(partial(_sums_by_cell, decomposition.for_feature(feature), feature))
    mean = sums.sum() / rows.mass
    return np.maximum(squares - 2 * mean * sums + masses * mean**2, 0) / rows.mass


class RawTerms:
    """The raw terms of the outputs that decide one response. A term that one lacks is zero."""

    def __init__(self, decompositions: dict[int, Decomposition], by: By) -> None:
        self.outputs, self._by = list(decompositions), by
        self._decompositions = list(decompositions.values())
        self.key: Hashable = "baselines", by, *self._decompositions
        each = [decomposition.terms(by) for decomposition in self._decompositions]
        self.terms = sorted(set().union(*each), key=lambda term: (not term, len(term), term))
        place = {term: at for at, term in enumerate(self.terms)}
        self._places = [[place[term] for term in own] for own in each]
        most = min(decomposition.block_rows(by) for decomposition in self._decompositions)
        self.block_rows = block_rows(8 * len(each) * len(self.terms), most, 2**24)

    @classmethod
    def of(cls, reference: RowSet, weighting: Weighting, by: By, output: int) -> "RawTerms":
        """The purified terms behind one output's response."""
        outputs = reference.link.coupled(output, reference.model.outputs)
        return cls({own: purification(reference, weighting, own) for own in outputs}, by)

    def values(self, codes: np.ndarray) -> np.ndarray:
        """For a block of coded rows: outputs × terms × rows."""
        if len(self.outputs) == 1:
            return self._decompositions[0].values(codes, self._by)[None]
        values = np.zeros((len(self.outputs), len(self.terms), codes.shape[1]))
        for own, decomposition, places in zip(
            values, self._decompositions, self._places, strict=True
        ):
            own[places] = decomposition.values(codes, self._by)
        return values

    def raw(self, rows: Rows, block: slice) -> np.ndarray:
        """A block's raw predictions of these outputs."""
        return rows.raw[self.outputs, block]


@dataclass(frozen=True, eq=False)
class Attribution:
    """Gives rows' contributions to one output on the response scale. See `models.baselines`.

    It holds no rows, so it can travel to a cluster's workers.
    """

    response: Response
    terms: RawTerms
    output: int
    baselines: Baselines

    @classmethod
    def of(cls, reference: RowSet, terms: RawTerms, output: int) -> "Attribution":
        """Against some reference rows."""
        baselines = reference_baselines(reference, terms, EXACT_ROWS)
        return cls(reference.link, terms, output, baselines)

    @classmethod
    def from_file(cls, model: Model, output: int) -> "Attribution":
        """By feature, against the training rows as the model's own file sums them up."""
        ensemble, response = model.ensemble, Response(model.link, model.schema.target.scaler)
        baselines = model.reference.baselines_of(ensemble, response, output)
        shares = model.reference.shares(ensemble.cells)
        outputs = response.coupled(output, model.outputs)
        terms = RawTerms({own: ClosedForm(ensemble, own, shares) for own in outputs}, "feature")
        return cls(response, terms, output, baselines)

    @staticmethod
    def in_file(model: Model) -> bool:
        """Whether the model's file holds enough for `from_file`. Those of 0.1 mostly do not."""
        if (reference := model.known_reference()) is None:
            return False
        shape = Response(model.link, model.schema.target.scaler).shape
        return reference.baselines is not None or shape == "linear"

    @property
    def average(self) -> float:
        """The reference's mean prediction, from which contributions add up."""
        return float(self.baselines.average[self.terms.outputs.index(self.output)])

    @property
    def exact(self) -> bool:
        """False if groups of reference rows stand for the rows themselves."""
        return self.baselines.exact

    @property
    def block_rows(self) -> int:
        """The size of block for `values`."""
        return block_rows(len(self.baselines.masses), self.terms.block_rows, 2**22)

    def values(self, codes: np.ndarray, raw: np.ndarray) -> np.ndarray:
        """Terms × rows, from a block's codes (features × rows) and raw (all outputs × rows)."""
        return self.of_terms(self.terms.values(codes), raw)

    def of_terms(self, terms: np.ndarray, raw: np.ndarray) -> np.ndarray:
        """The same from the block's `RawTerms.values`."""
        outputs = self.terms.outputs
        own = outputs.index(self.output)
        return self.baselines.contributions(self.response, own, raw[outputs], terms)


@dataclass(frozen=True, eq=False)
class RowByRow:
    """An exact `Attribution` for a few rows, which passes over the whole reference for them."""

    reference: RowSet
    terms: RawTerms
    output: int
    exact = True
    block_rows = EXACT_ROWS

    @property
    def average(self) -> float:
        """As for `Attribution`."""
        return float(self.reference.mean_response[self.output])

    def values(self, codes: np.ndarray, raw: np.ndarray) -> np.ndarray:
        """As for `Attribution`."""
        raw, own = raw[self.terms.outputs], self.terms.outputs.index(self.output)
        against = partial(_sums_against, self.terms, own, raw, self.terms.values(codes))
        (sums,) = self.reference.total(against)
        return adding_up(sums, self.reference.mass, self.reference.link(raw)[own] - self.average)


def attribution_for(
    rows: RowSet, reference: RowSet, terms: RawTerms, output: int, quick: bool = False
) -> Attribution | RowByRow:
    """The quickest exact way to these rows' contributions, or else that by a grouped reference.

    With `quick`, groups also take the place of an exact way that needs over about a second.
    """
    pairs = len(rows) * len(reference)
    if len(rows) > 1 and quick and pairs * len(terms.outputs) > _QUICK_SLOPES:
        return Attribution(reference.link, terms, output, reference_baselines(reference, terms))
    few = isinstance(rows, Rows) and (len(rows) == 1 or pairs <= EXACT_ROWS**2)
    if few and len(reference) > EXACT_ROWS and _lossless(reference, terms) is None:
        return RowByRow(reference, terms, output)
    return Attribution.of(reference, terms, output)


def response_table(
    attribution: Attribution | RowByRow, names: list[str], rows: RowSet
) -> pd.DataFrame:
    """Rows × terms on the response scale."""
    return rows.table(partial(_response_values, attribution), names)


def mean_sizes(attribution: Attribution | RowByRow, rows: RowSet) -> np.ndarray:
    """Each term's mean absolute contribution on the response scale."""
    return rows.total(partial(_size_sums, attribution))[0] / rows.mass


def change_in_response(
    grids: list[Grid], effect: np.ndarray, reference: RowSet, output: int
) -> Callable[[np.ndarray], np.ndarray]:
    """From an effect's raw values to the change that each makes in the mean response.

    `effect` is coupled outputs × the grids' product, and so is the function's argument. Each
    reference row has its own value of the effect taken out, and another put in. The change is
    from the average prediction.
    """
    link, outputs = reference.link, reference.link.coupled(output, reference.model.outputs)
    by_point = np.pad(effect, [(0, 0)] + [(0, 1)] * len(grids)).reshape(len(outputs), -1)
    reach = np.ptp(by_point) * np.array([-1, 1])
    lossless = Condenser.exact(link, lambda: reference.raw_range[output] + reach)
    most_rows = min(EXACT_ROWS, _SHIFTED_RESPONSES // effect.size)
    without = partial(_raw_without, grids, by_point, outputs)
    baselines, own = (
        baselines_of(reference, lossless, without, None, most_rows),
        outputs.index(output),
    )

    def changes(values: np.ndarray) -> np.ndarray:
        means = baselines.shifted(link, own, values.reshape(len(outputs), -1))
        return means.reshape(values.shape[1:]) - reference.mean_response[output]

    return changes


def _raw_without(
    grids: list[Grid], by_point: np.ndarray, outputs: list[int], rows: Rows, block: slice
) -> np.ndarray:
    return rows.raw[outputs, block] - by_point.take(points_on(grids, rows, block)[0], axis=1)


def reference_baselines(reference: RowSet, terms: RawTerms, most_rows: int = 0) -> Baselines:
    """The reference rows as baselines with these terms, made once. See `baselines_of`."""
    lossless = _lossless(reference, terms)
    is_whole = lossless is None and len(reference) <= most_rows
    return reference.remember(
        (terms.key, "whole") if is_whole else terms.key,
        lambda: baselines_of(reference, lossless, terms.raw, terms, most_rows),
    )


def baselines_of(
    rows: RowSet,
    lossless: Condenser | None,
    raw_of: RawOf,
    terms: RawTerms | None,
    most_rows: int,
) -> Baselines:
    """Rows as baselines: without loss if possible, as they are up to so many, or in groups."""
    condenser = lossless
    if condenser is None:
        sample = rows.sample(max(most_rows, GROUPED_SAMPLE))
        raw = raw_of(sample, slice(None))
        if len(rows) <= most_rows:
            values = _terms_of(terms, sample, slice(None), len(raw))
            return Baselines.of_rows(rows.link, raw, values, sample.weights)
        condenser = Condenser(rows.link, Groups.of(raw))
    return condenser.finish(*rows.total(partial(_condensed_sums, condenser, raw_of, terms)))


def _lossless(reference: RowSet, terms: RawTerms) -> Condenser | None:
    output = terms.outputs[0]
    return reference.remember(
        ("nodes", output),
        lambda: Condenser.exact(reference.link, lambda: reference.raw_range[output]),
    )


def _terms_of(terms: RawTerms | None, rows: Rows, block: slice, outputs: int) -> np.ndarray:
    if terms is None:
        return np.zeros((outputs, 0, len(rows.weights[block])))
    return terms.values(rows.codes(block))


def _condensed_sums(
    condenser: Condenser, raw_of: RawOf, terms: RawTerms | None, rows: Rows
) -> Sums:
    rows.raw  # noqa: B018 (computed on all cores now, rather than by each block at once)

    def sum_block(block: slice) -> Sums:
        raw = raw_of(rows, block)
        return condenser.sums(raw, _terms_of(terms, rows, block, len(raw)), rows.weights[block])

    # Finding the nearest group takes a number for each row and group.
    size = 2**13 if isinstance(condenser.points, Groups) else 2**16
    return rows.sum_blocks(sum_block, terms.block_rows if terms else size)


def _sums_against(
    terms: RawTerms, output: int, raw: np.ndarray, values: np.ndarray, reference: Rows
) -> Sums:
    link, theirs, weights = reference.link, terms.raw(reference, slice(None)), reference.weights

    def sum_block(block: slice) -> Sums:
        own = terms.values(reference.codes(block))
        baselines = Baselines.of_rows(link, theirs[:, block], own, weights[block])
        return (baselines.sums(link, output, raw, values),)

    return reference.sum_blocks(sum_block, terms.block_rows)


def _raw_values(
    decomposition: Decomposition, by: By, means: np.ndarray | None, rows: Rows
) -> np.ndarray:
    """Terms × rows, each less its mean."""

    def of_block(block: slice) -> np.ndarray:
        values = decomposition.values(rows.codes(block), by)
        return values if means is None else np.subtract(values, means[:, None], out=values)

    return rows.in_blocks(of_block, len(decomposition.terms(by)), decomposition.block_rows(by))


def _response_values(attribution: Attribution | RowByRow, rows: Rows) -> np.ndarray:
    raw, terms = rows.raw, len(attribution.terms.terms)
    return rows.in_blocks(
        lambda at: attribution.values(rows.codes(at), raw[:, at]), terms, attribution.block_rows
    )


def _size_sums(attribution: Attribution | RowByRow, rows: Rows) -> Sums:
    raw = rows.raw

    def sum_block(block: slice) -> Sums:
        return (rows.sum(np.abs(attribution.values(rows.codes(block), raw[:, block])), block),)

    return rows.sum_blocks(sum_block, attribution.block_rows)


def _moment_sums(decomposition: Decomposition, by: By, size: int, rows: Rows) -> Sums:
    def sum_block(block: slice) -> Sums:
        values = decomposition.values(rows.codes(block), by)
        return rows.sum(values, block), rows.sum(np.square(values, out=values), block)

    return rows.sum_blocks(sum_block, size)


def _sums_by_cell(decomposition: Decomposition, feature: int, rows: Rows) -> Sums:
    cells = rows.model.ensemble.cells.sizes[feature]

    def sum_block(block: slice) -> Sums:
        codes = rows.codes(block)
        values = decomposition.values(codes, "feature")[feature]
        return tuple(rows.sum_by(codes[feature], cells, own, block) for own in (values, values**2))

    return rows.sum_blocks(sum_block, decomposition.block_rows("feature"))

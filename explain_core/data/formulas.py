"""Finding a few columns of which the target is a sum or a product."""

from dataclasses import dataclass

import numpy as np

_MOST_TERMS = 12
_MOST_UNEXPLAINED = 1e-4
_ROWS_PER_TERM = 5
_FEWEST_ROWS = 25


@dataclass(frozen=True)
class Formula:
    """Columns that fit the target, and the share of its variance that they leave unexplained.

    `in_words` is "'a' + 'b'" or "'a' × 'b'" if the formula is that plain, and otherwise empty.
    """

    columns: tuple[str, ...]
    unexplained: float
    in_words: str


# The log of zero, or a number too large to square, just makes a fit that fails.
@np.errstate(all="ignore")
def find_formula(columns: dict[str, np.ndarray], target: np.ndarray) -> Formula | None:
    """A weighted sum or a product of at least two columns that all but equals the target."""
    # One huge row would let anything that is huge in that row explain all the variance.
    low, high = np.quantile(target, [0.01, 0.99])
    usual = (low <= target) & (target <= high)
    if formula := _find_sum(columns, target, usual, ("+", "−")):
        return formula
    if low < 0:
        return None
    logs = {name: np.log(values) for name, values in columns.items() if not (values < 0).any()}
    return _find_sum(logs, np.log(target), usual & (target > 0), ("×", "÷"))


def _find_sum(
    columns: dict[str, np.ndarray], target: np.ndarray, rows: np.ndarray, signs: tuple[str, str]
) -> Formula | None:
    target = target[rows]
    if len(columns) < 2 or len(target) < _FEWEST_ROWS or np.ptp(target) == 0:
        return None
    table = np.array(list(columns.values()))[:, rows].T
    terms = _likeliest_terms(table, target)

    def fits(terms: list[int]) -> bool:
        return _fit(table[:, terms], target)[0] < _MOST_UNEXPLAINED

    # Without gaps, no fewer columns fit better than all of them.
    unexplained, weights = _fit(table[:, terms], target)
    if weights.size and unexplained >= _MOST_UNEXPLAINED and np.isfinite(table[:, terms]).all():
        return None
    # The shortest list is tried first, since each further column may bring gaps.
    chosen = next((terms[:n] for n in range(1, len(terms) + 1) if fits(terms[:n])), None)
    if chosen is None:
        return None
    # A small term can be all that separates a close fit from an exact one.
    for term in terms[len(chosen) :]:
        if _matters(table, target, [*chosen, term], term):
            chosen.append(term)
    for term in chosen[::-1]:
        if not _matters(table, target, chosen, term):
            chosen.remove(term)
    if len(chosen) < 2:
        return None

    chosen.sort()
    unexplained, weights = _fit(table[:, chosen], target)
    names = tuple(np.array(list(columns), dtype=object)[chosen])
    return Formula(names, unexplained, _in_words(names, weights, signs))


def _matters(table: np.ndarray, target: np.ndarray, terms: list[int], term: int) -> bool:
    others = [other for other in terms if other != term]
    without, within = _fit(table[:, others], target)[0], _fit(table[:, terms], target)[0]
    return without >= _MOST_UNEXPLAINED or without > 100 * within + 1e-16


def _likeliest_terms(table: np.ndarray, target: np.ndarray) -> list[int]:
    """The columns with the most weight in one fit of them all.

    Taking them one by one would miss profit = revenue − cost, where neither says much alone.
    """
    filled = np.isfinite(table)
    scaled = np.where(filled, table, 0)
    scaled /= np.maximum(np.abs(scaled).max(axis=0), 1e-300)
    scaled = (scaled - scaled.sum(axis=0) / np.maximum(filled.sum(axis=0), 1)) * filled
    scaled /= np.maximum(np.linalg.norm(scaled, axis=0), 1e-12)
    overlaps = scaled.T @ (target - target.mean())
    kept = np.argsort(-np.abs(overlaps))[: len(target) // _ROWS_PER_TERM]
    scaled = scaled[:, kept]
    weights = np.linalg.solve(scaled.T @ scaled + 1e-9 * np.eye(len(kept)), overlaps[kept])
    return kept[np.argsort(-np.abs(weights))[:_MOST_TERMS]].tolist()


def _fit(table: np.ndarray, target: np.ndarray) -> tuple[float, np.ndarray]:
    """Least squares on the rows without gaps: the unexplained share, and the weights.

    The last weight is the constant, as a share of the target's spread.
    """
    filled = np.isfinite(table).all(axis=1)
    table, target = table[filled], target[filled]
    varied = len(target) - np.unique(target, return_counts=True)[1].max(initial=0)
    if len(target) < max(_FEWEST_ROWS, len(filled) / 4) or varied < 2 * table.shape[1] + 5:
        return 1.0, np.empty(0)
    sizes = np.maximum(np.abs(table).max(axis=0), 1e-300)
    table, spread = table / sizes, target.std()
    centred, goal = table - table.mean(axis=0), target - target.mean()
    weights = np.linalg.lstsq(centred, goal, rcond=None)[0]
    constant = target.mean() - table.mean(axis=0) @ weights
    unexplained = np.mean(((goal - centred @ weights) / spread) ** 2)
    return float(unexplained), np.append(weights / sizes, constant / spread)


def _in_words(names: tuple[str, ...], weights: np.ndarray, signs: tuple[str, str]) -> str:
    *weights_of_terms, constant = weights
    is_plain = np.allclose(np.abs(weights_of_terms), 1, atol=1e-4) and abs(constant) < 1e-4
    if not is_plain or max(weights_of_terms) < 0:
        return ""
    terms = sorted(zip(weights_of_terms, names, strict=True), key=lambda term: term[0] < 0)
    words = " ".join(f"{signs[int(weight < 0)]} '{name}'" for weight, name in terms)
    return words.removeprefix(f"{signs[0]} ")

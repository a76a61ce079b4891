"""The way from the raw scale to a prediction, in SQL."""

from collections.abc import Sequence
from itertools import pairwise

import numpy as np

from explain_core.data.scaling import Scaler
from explain_core.errors import InputError
from explain_core.export.scorecard.sql.dialects import Dialect
from explain_core.export.scorecard.sql.syntax import Lines, amount, case, when
from explain_core.models.link import LEAST_CHANCE, Link

_SOFTPLUS_IS_LINEAR_FROM = 40
_LARGEST_EXPONENT = 700  # some databases stop where exp() overflows or underflows


def linked(link: Link, raw: str, sql: Dialect) -> Lines:
    """`Link.apply` of a column, for the links that take one output at a time."""
    if link.name == "interpolated":
        return _interpolated(raw, link.knots, link.values)
    if link.name == "yeo_johnson":
        above, below = _box_cox(raw, link.factor), _box_cox(f"(0 - {raw})", 2 - link.factor)
        return [when(f"{raw} >= 0", f"{above} - 1", f"1 - {below}")]
    if link.name == "logit":
        ends = np.array([LEAST_CHANCE, 1 - LEAST_CHANCE])
        (low, high), (least, most) = map(amount, ends), map(amount, link.apply(ends))
        beyond = [(f"{raw} < {low}", least), (f"{raw} > {high}", most)]
        return case(beyond, f"{sql.logarithm}({raw} / (1 - {raw}))")
    softplus = f"{sql.logarithm}(1 + {exp(raw)})"
    formulas = {
        "identity": raw,
        "linear": f"{raw} * {amount(link.factor)} + {amount(link.shift)}",
        "logistic": f"1 / (1 + {exp(f'{amount(-link.factor)} * {raw}')})",
        "exp": f"EXP({raw})",
        "softplus": when(f"{raw} > {_SOFTPLUS_IS_LINEAR_FROM}", raw, softplus),
        "square": f"{raw} * {raw}",
        "signed_square": f"{raw} * ABS({raw})",
        "power": when(f"{raw} < 0", "0", f"POWER({raw}, {amount(link.factor)})"),
    }
    if link.name not in formulas:
        raise InputError(
            f"This model's predictions pass through the {link.name} distribution, which databases "
            "have no common function for. Score rows with the model instead."
        )
    return [formulas[link.name]]


def unscaled(scaler: Scaler, scaled: str) -> Lines:
    """`Scaler.invert` of a column."""
    if scaler.method == "none":
        return [scaled]
    if scaler.method == "log1p":
        return [f"{amount(scaler.smearing)} * (EXP({scaled}) - 1)"]
    if scaler.method == "quantile":
        return _interpolated(scaled, scaler.ranks, scaler.knots)
    origin, width = scaler.knots
    return [f"{scaled} * {amount(width)} + {amount(origin)}"]


def exp(power: str) -> str:
    """The exponential, of a power that is held within what every database can raise to."""
    most = _LARGEST_EXPONENT
    return f"EXP({when(f'ABS({power}) > {most}', f'SIGN({power}) * {most}e0', power)})"


def _box_cox(value: str, power: float) -> str:
    if power == 0:
        return f"EXP({value})"
    return f"POWER({amount(power)} * {value} + 1, {amount(1 / power)})"


def _interpolated(value: str, places: Sequence[float], heights: Sequence[float]) -> Lines:
    """`np.interp`: straight between the points, and level beyond the ends."""
    branches = [
        (f"{value} IS NULL", "NULL"),
        (f"{value} <= {amount(places[0])}", amount(heights[0])),
    ]
    for (start, low), (end, high) in pairwise(zip(places, heights, strict=True)):
        if end > start:
            slope = (high - low) / (end - start)
            between = f"{amount(low)} + {amount(slope)} * ({value} - ({amount(start)}))"
            branches.append((f"{value} <= {amount(end)}", between))
    return case(branches, amount(heights[-1]))

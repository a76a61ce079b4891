"""The axis along which predictions and effects are read."""

import math

import numpy as np

from explain_core.explain.wording import Reading
from explain_core.plots.style import NEUTRAL, Spec, wrapped
from explain_core.text.numbers import number

# Round multipliers for each power of ten, by the widest span (in logs) that they suit.
_LADDERS = ((2.8, (1, 1.5, 2, 3, 5, 7)), (5.0, (1, 2, 3, 5)), (7.0, (1, 2, 5)), (math.inf, (1,)))
_NEARLY_LINEAR = 1.1
_FEW_TICKS = 3  # which are asked for where there is little room, so thousands are shortened
_LOG_LIMIT = 200.0


def padded(*values: np.ndarray | float, margin: float = 0.08) -> tuple[float, float]:
    """A range that holds all the finite values, with some air around them."""
    numbers = np.concatenate([np.ravel(part) for part in values])
    numbers = numbers[np.isfinite(numbers)]
    low, high = (float(numbers.min()), float(numbers.max())) if numbers.size else (0.0, 0.0)
    air = margin * ((high - low) or abs(high) or 1.0)
    return low - air, high + air


def round_values(low: float, high: float, count: int = 6) -> np.ndarray:
    """At most about `count` evenly spaced round numbers in a range."""
    rough = (high - low) / count
    unit = 10 ** math.floor(math.log10(rough))
    step = next(size * unit for size in (1, 2, 5, 10) if size * unit >= rough)
    return np.arange(math.ceil(low / step), math.floor(high / step) + 1) * step


def _round_multipliers(low: float, high: float, count: int) -> np.ndarray:
    low, high = np.clip([low, high], -_LOG_LIMIT, _LOG_LIMIT)
    if high - low <= _NEARLY_LINEAR:
        return 1 + round_values(math.expm1(low), math.expm1(high) + 1e-12, count + 1)
    ladder = next(rungs for span, rungs in _LADDERS if (high - low) * 6 / count <= span)
    stride = math.ceil((high - low) / math.log(10) / 8)
    powers = [power for power in range(-90, 90) if power % stride == 0]
    rungs = np.outer(10.0 ** np.array(powers), ladder).ravel()
    return rungs[(rungs >= math.exp(low)) & (rungs <= math.exp(high))]


def ticks(reading: Reading, low: float, high: float, count: int = 6) -> Spec:
    """Ticks in the reader's terms: multipliers on a log scale, percentages for a chance."""
    kind = reading.measure.kind
    if reading.multiplies:
        factors = _round_multipliers(low, high, count)
        values = np.log(factors)
        if kind == "log-odds":
            texts = [f"× {number(factor, 6)}" for factor in factors]
        else:
            texts = [f"{number(100 * (factor - 1), 6, signed=True)}%" for factor in factors]
    else:
        values = round_values(low, high, count + 1)
        if len(values) < 2:  # a lone zero gives no scale
            values = round_values(low, high, 2 * count)
        if kind == "probability" and not reading.change:
            values = values[(values >= 0) & (values <= 1 + 1e-9)]
            texts = [f"{number(100 * value, 8)}%" for value in values]
        else:
            size = 100.0 if kind == "probability" else 1
            suffix, top = "", max(abs(low), abs(high))
            if count <= _FEW_TICKS and top >= 1e4:
                size, suffix = (1e-6, "M") if top >= 1e6 else (1e-3, "k")
            texts = [
                number(size * value, 10, signed=reading.change) + suffix * bool(value)
                for value in values
            ]
    return {"tickvals": values.tolist(), "ticktext": texts}


def value_axis(reading: Reading, span: tuple[float, float], count: int = 6) -> Spec:
    """A titled axis over `span`."""
    title = {"text": wrapped(reading.title)}
    return {"title": title, "range": list(span), "fixedrange": True} | ticks(reading, *span, count)


def rule(at: float, axis: str = "y", across: str = "paper", *, dotted: bool = False) -> Spec:
    """A thin line across the chart, where `axis` has the value `at`."""
    own, other = ("y", "x") if axis.startswith("y") else ("x", "y")
    return {
        "type": "line",
        "line": {"color": NEUTRAL, "width": 1.2, "dash": "dot" if dotted else "solid"},
        f"{own}ref": axis,
        f"{own}0": at,
        f"{own}1": at,
        f"{other}ref": across,
        f"{other}0": 0,
        f"{other}1": 1,
    }

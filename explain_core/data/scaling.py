"""Monotone rescaling of a numeric column, fitted on training rows."""

from dataclasses import dataclass, field
from typing import Literal, get_args

import numpy as np

Scaling = Literal["none", "standardize", "minmax", "quantile", "log1p", "center"]
SCALINGS: tuple[Scaling, ...] = get_args(Scaling)
_QUANTILES = 1_000
_LARGE_OFFSET = 2**10  # times the spread, which leaves float32 14 of its 24 bits


@dataclass(frozen=True)
class Scaler:
    """A map that never decreases, so a cut on the scaled value is a cut on the original one.

    `knots` holds what was fitted: an origin and a width for the linear methods, and the distinct
    quantiles for quantile, whose shares are in `ranks`. Training sets `smearing` for a log1p
    target: a mean of logarithms stands for too small an amount, which `invert` multiplies by it.
    """

    method: Scaling = "none"
    knots: tuple[float, ...] = ()
    ranks: tuple[float, ...] = ()
    # Models that differ only in this were still trained on the same scale.
    smearing: float = field(default=1.0, compare=False)

    @classmethod
    def fit(cls, method: Scaling, values: np.ndarray) -> "Scaler":
        """Fit on the finite values."""
        finite = values[np.isfinite(values)]
        if method in ("none", "log1p"):
            return cls(method)
        if finite.size == 0:
            return cls()
        if method == "center":
            return cls(method, (float(np.quantile(finite, 0.5, method="nearest")), 1.0))
        if method in ("standardize", "minmax"):
            with np.errstate(over="ignore", invalid="ignore"):
                origin, width = finite.min(), np.ptp(finite)
                if method == "standardize" and width > 0:
                    origin, width = finite.mean(), finite.std()
            # Numbers near the largest float overflow, and are better left as they are.
            fitted = (float(origin), float(width) or 1.0)
            return cls(method, fitted) if np.isfinite(fitted).all() else cls()
        shares = np.linspace(0, 1, min(_QUANTILES, finite.size))
        knots, tie = np.unique(np.quantile(np.sort(finite), shares), return_inverse=True)
        ranks = np.bincount(tie, shares) / np.bincount(tie)
        return cls(method, tuple(knots.tolist()), tuple(ranks.tolist()))

    def apply(self, values: np.ndarray) -> np.ndarray:
        """From original units to the model's."""
        if self.method == "none":
            return values
        if self.method == "log1p":
            return np.log1p(np.maximum(values, 0))
        if self.method == "quantile":
            return np.where(np.isnan(values), np.nan, np.interp(values, self.knots, self.ranks))
        origin, width = self.knots
        with np.errstate(over="ignore"):
            return (values - origin) / width

    def invert(self, values: np.ndarray) -> np.ndarray:
        """From the model's units back to the original ones."""
        if self.method == "none":
            return values
        if self.method == "log1p":
            return self.smearing * np.expm1(values)
        if self.method == "quantile":
            return np.interp(values, self.ranks, self.knots)
        origin, width = self.knots
        return values * width + origin


def has_large_offset(values: np.ndarray) -> bool:
    """Whether numbers lie so far from zero that a library's float32 would blur them."""
    finite = values[np.isfinite(values)]
    if finite.size == 0:
        return False
    low, middle, high = np.quantile(finite, [0.05, 0.5, 0.95], method="nearest").tolist()
    return 0 < _LARGE_OFFSET * (high - low) < abs(middle)

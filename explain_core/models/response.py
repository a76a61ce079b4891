"""The whole way from a raw prediction to the target's units, and the shape that it has."""

from dataclasses import dataclass
from functools import cached_property
from typing import Literal

import numpy as np

from explain_core.data.scaling import Scaler
from explain_core.models.link import Link

Shape = Literal["linear", "exponential", "logistic", "softmax", "other"]


@dataclass(frozen=True)
class Response:
    """The inverse link and then the target's inverse scaling: `g` in the docs."""

    link: Link
    scaler: Scaler

    def __call__(self, raw: np.ndarray) -> np.ndarray:
        """The response of raw predictions whose first axis runs over the outputs."""
        return self.scaler.invert(self.link.apply(raw))

    @cached_property
    def shape(self) -> Shape:
        """What sums can rely on. The first two are `a + b·raw` and `a + b·exp(raw)`."""
        linear = self.scaler.method not in ("log1p", "quantile")
        shapes: dict[tuple[str, str], Shape] = {
            ("identity", "linear"): "linear",
            ("identity", "log1p"): "exponential",
            ("exp", "linear"): "exponential",
            ("logistic", "linear"): "logistic",
            ("softmax", "linear"): "softmax",
        }
        return shapes.get((self.link.name, "linear" if linear else self.scaler.method), "other")

    def coupled(self, output: int, outputs: int) -> list[int]:
        """The outputs whose raw predictions decide one output's response: all, or itself."""
        return list(range(outputs)) if self.shape == "softmax" else [output]

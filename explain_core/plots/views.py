"""The loss while a model trains, as a result."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property

import pandas as pd

from explain_core.explain.results import Result


@dataclass(frozen=True, repr=False, eq=False)
class LossCurve(Result):
    """The loss after each of `rounds`, by part of the data: {"Training": [...], ...}."""

    rounds: Sequence[int]
    losses: Mapping[str, Sequence[float]]
    metric: str = "loss"

    @property
    def title(self) -> str:
        return f"{self.metric} while training"

    @cached_property
    def table(self) -> pd.DataFrame:
        losses = {name: pd.Series(values, dtype=float) for name, values in self.losses.items()}
        return pd.DataFrame({"trees": pd.Series(self.rounds)} | losses)

"""What Glassboost needs from a library.

An adapter sees rows as a *matrix*: float64, rows × features, holding scaled numbers or level
positions (`len(levels)` for an unseen level), with NaN for gaps.
"""

import re
from abc import ABC, abstractmethod
from collections.abc import Collection, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any, ClassVar, Literal, NamedTuple, Self

import numpy as np
import pandas as pd

from explain_core.data.levels import Level
from explain_core.data.schema import Estimate, Feature
from explain_core.engine.forest import Forest
from explain_core.errors import InputError
from explain_core.models.libraries.plan_training import Examples, TrainingPlan, Watcher
from explain_core.models.link import Link

# What a model may leave open: whether it stops at its best round, whether zeros are gaps to it,
# and whether it knows levels by their values or by their places among the sorted values.
Doubt = Literal["rounds", "zeros", "codes"]


@dataclass(frozen=True)
class InputRules:
    """What a library's own file does not record about the way its model is fed."""

    by_value: tuple[int, ...] = ()  # features whose levels go in as themselves, not as positions
    open_ended: tuple[int, ...] = ()  # features of which the model may know more levels
    gapless: tuple[int, ...] = ()  # features in which the model takes no gap
    closed: tuple[int, ...] = ()  # features in which it takes no level but those listed
    missing: float | None = None  # a number that stands for a gap, such as -999
    bound: float | None = None  # numbers are clipped to ± this


class Outcome(NamedTuple):
    """What a fitted model predicts. `classes` is empty where it does not know their names."""

    link: Link
    outputs: int
    classifies: bool
    classes: tuple[Level, ...] = ()


class Objective(NamedTuple):
    """What a model's loss makes it estimate of the target."""

    estimate: Estimate = "mean"
    alpha: float | None = None  # the level of a quantile or an expectile
    power: float | None = None  # of a Tweedie loss: 1 is Poisson, and 2 is gamma


class Adapter(ABC):
    """A library's fitted model, with all that is peculiar to the library kept inside."""

    name: ClassVar[str]
    title: ClassVar[str]
    package: ClassVar[str]  # the top-level module that its models' classes come from
    precision: ClassVar[float] = 1e-12  # the relative rounding error of adding one tree
    doubts: ClassVar[tuple[Doubt, ...]] = ()
    sparse_is_missing: ClassVar[bool] = False  # what a sparse matrix leaves out is a gap, and not 0

    def __init__(self, fitted: Any) -> None:
        self.fitted = fitted
        self.features: tuple[Feature, ...] = ()
        self.input_rules = InputRules()
        self.notes: list[str] = []  # what `adopt` assumed

    def bind(self, features: tuple[Feature, ...], input_rules: InputRules) -> Self:
        """Say what the model's inputs are. This comes before `raw` and `forest`."""
        self.features, self.input_rules = features, input_rules
        return self

    @classmethod
    @abstractmethod
    def inputs_of(cls, fitted: Any) -> Sequence[str] | int:
        """The names of the columns that a fitted model takes, or their number if it has none."""

    @staticmethod
    def stored_name(name: str) -> str:
        """A column's name as the library would record it."""
        return name

    @classmethod
    @abstractmethod
    def adopt(
        cls, fitted: Any, inputs: list[pd.Series], otherwise: Collection[Doubt] = ()
    ) -> "Adapter":
        """Take a model trained elsewhere, and bind it to its columns.

        Each of its `doubts` is settled by the evidence at hand, and those in `otherwise` the
        other way.
        """

    @classmethod
    @abstractmethod
    def load(cls, content: bytes) -> "Adapter":
        """Open what `dump` gave."""

    @abstractmethod
    def dump(self) -> bytes:
        """The model in the library's own format."""

    @cached_property
    def content(self) -> bytes:
        """What `dump` gave, or the very bytes that were loaded, so that a checksum stays."""
        return self.dump()

    @abstractmethod
    def outcome(self) -> Outcome:
        """What the model predicts."""

    @abstractmethod
    def objective(self) -> Objective:
        """What it was trained to estimate."""

    @abstractmethod
    def forest(self) -> Forest:
        """The trees, under the common routing rule."""

    @abstractmethod
    def raw(self, matrix: np.ndarray) -> np.ndarray:
        """The library's own raw prediction, as float64 outputs × rows."""

    def replaced_by_offset(self) -> np.ndarray:
        """The part of the intercepts that the library leaves out when it is given an offset."""
        return np.zeros(1)

    def check_unseen(self, position: int, values: pd.Series) -> None:
        """Refuse new values of a feature in `InputRules.open_ended` that the library does know."""
        raise NotImplementedError

    @classmethod
    @contextmanager
    def refusing(cls, action: str) -> Iterator[None]:
        """Turn an error that the library raises into a refusal that quotes it."""
        try:
            yield
        except InputError:
            raise
        except Exception as error:
            if re.search(r"\b(libg?omp\.|vcomp140)", str(error)):
                raise InputError(
                    f"{cls.title} needs the OpenMP library, which this computer lacks. On macOS "
                    "run 'brew install libomp', on Debian or Ubuntu 'apt install libgomp1', and "
                    "on Windows install the Visual C++ Redistributable. Then start again."
                ) from error
            if type(error).__module__.lstrip("_").partition(".")[0] not in (cls.package, "sklearn"):
                raise
            # Without the time, the place in the library's source, and the stack.
            reason = re.sub(r"^.*\.(cc|cpp|h):\d+: *", "", str(error).strip().partition("\n")[0])
            raise InputError(f"{cls.title} could not {action}. It says: {reason[:300]}") from error


class Trainer(Adapter):
    """An adapter for a library that Glassboost also trains with, and whose files it imports."""

    # The library's name for the objective of each task, and for each one on offer besides.
    task_objectives: ClassVar[Mapping[str, str]]
    objectives: ClassVar[Mapping[str, str]]
    limits_interactions: ClassVar[bool] = True
    deepest: ClassVar[int] = 30
    initial_rate: ClassVar[float] = 0.4  # the learning rate that early stopping tries first

    @classmethod
    def leaves_per_tree(cls, depth: int, rows: int) -> int:
        """About how many leaves a tree gets at most. Deep trees run out of rows to split."""
        return min(2**depth, max(4, rows // 10))

    @classmethod
    @abstractmethod
    def recognises(cls, head: bytes) -> bool:
        """Whether a file that starts with these bytes is this library's."""

    @classmethod
    @abstractmethod
    def read_file(cls, path: Path) -> Any:
        """The library's own object for one of its files."""

    @classmethod
    @abstractmethod
    def breaks_directions(cls, objective: str, native: Mapping[str, Any]) -> str | None:
        """The setting, if any, under which the library does not keep monotone constraints."""

    @classmethod
    @abstractmethod
    def fit(
        cls, plan: TrainingPlan, rows: Examples, held_out: Examples | None, watch: Watcher
    ) -> Self:
        """Train until the planned rounds are done or `watch` says stop."""

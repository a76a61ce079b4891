"""A model with its rows and their split: what is explained, checked, compared and reported on."""

from collections.abc import Sequence
from contextlib import suppress
from typing import Any, Literal, get_args

import numpy as np
import pandas as pd

from explain_core.data.columns import with_text_names
from explain_core.data.levels import Level
from explain_core.data.preparation import Dataset
from explain_core.data.setup import TEST_SIZE, Setup
from explain_core.data.splitting import Split
from explain_core.data.subgroups import Subgroup
from explain_core.errors import InputError
from explain_core.explain.choices import model_of
from explain_core.explain.explainer import Explainer
from explain_core.explain.results import Weighting
from explain_core.explain.rows import Rows
from explain_core.models.accuracy import Accuracy, ScoredRows, accuracy_of
from explain_core.models.model import Model
from explain_core.models.origins import training_settings
from explain_core.threads import cached_property

Part = Literal["all", "train", "test"]


class Study:
    """`frame` has every row and column. The training rows are the reference of all explanations.

    `split` is None if nobody knows which rows the model was trained on; then all are the reference.
    `setup` and `notes` say how the rows were prepared, if Glassboost prepared them.
    """

    def __init__(
        self,
        model: Model,
        frame: pd.DataFrame,
        split: Split | None = None,
        setup: Setup | None = None,
        notes: Sequence[str] = (),
    ) -> None:
        self.model, self.frame, self.split = model, frame, split
        self.setup, self.notes = setup, notes

    @staticmethod
    def of(model: Any, data: Dataset | pd.DataFrame) -> "Study":
        """The study of any model that `Explainer` takes, on prepared data or on plain rows."""
        if isinstance(data, Dataset):
            model = model_of(model, data.frame)
            return Study(model, data.frame, data.split, data.setup, data.notes)
        model = model_of(model, with_text_names(data))
        return Study(model, model.schema.read(data))

    def drawn(self, share: float | None = None, seed: int | None = None) -> "Study":
        """The rows that have an outcome, split by the model's rules and by default its seed."""
        schema = self.model.schema
        if seed is None:
            seed = settings.seed if (settings := training_settings(self.model.origin)) else 0
        known = self.frame[np.isfinite(self.rows.outcomes)]
        rules = Split.of(np.zeros(len(known), bool), known, schema)
        share = TEST_SIZE if share is None else share
        split = Split.draw(known, schema.target, share, seed, rules.time, rules.group)
        return Study(self.model, split.frame, split)

    def as_trained(self, share: float | None = None, seed: int | None = None) -> "Study | None":
        """The same under training's own split, or None if that cannot be found in these rows.

        A model's file holds no rows, but the count in each cell, which a split has to match.
        """
        if not (self.has_outcomes and (reference := self.model.known_reference())):
            return None
        counts = [count for own in reference.counts for count in (*own, 0)]
        left = 1 - reference.rows / int(np.isfinite(self.rows.outcomes).sum())
        # Training was given a round share, or for a split by time perhaps a date.
        shares = (TEST_SIZE, round(left, 2), left) if share is None else (share,)
        for guess in dict.fromkeys(shares if left > 0 else ()):
            with suppress(InputError):
                if (study := self.drawn(guess, seed)).reference.counts.tolist() == counts:
                    return study
        return None

    @property
    def is_test(self) -> np.ndarray:
        """Whether each row is known to have been held back from training."""
        return np.zeros(len(self.frame), bool) if self.split is None else self.split.is_test

    @cached_property
    def data(self) -> Dataset:
        """The rows as `prepare` gives them, under the model's schema, for training on again."""
        schema = self.model.schema
        split = self.split or Split.of(self.is_test, self.frame, schema)
        setup = self.setup or Setup(schema.target.name, schema.target.task)
        return Dataset(self.frame, split, schema, setup, list(self.notes))

    @cached_property
    def rows(self) -> Rows:
        """All the rows, coded."""
        return Rows.of(self.model, self.frame)

    @cached_property
    def reference(self) -> Rows:
        """The training rows, coded."""
        return self.rows.where(~self.is_test) if self.is_test.any() else self.rows

    @cached_property
    def has_outcomes(self) -> bool:
        """Whether any row says what really happened."""
        name = self.model.schema.target.name
        return bool(name and name in self.frame and np.isfinite(self.rows.outcomes).any())

    @cached_property
    def accuracy(self) -> Accuracy | None:
        """On the training and the test rows, or on all. None without outcomes."""
        return self.accuracy_of()

    def accuracy_of(self, part: Part = "all", subgroup: Subgroup | None = None) -> Accuracy | None:
        """The same on some of the rows. For "all", the training and the test rows stay apart."""
        if not self.has_outcomes:
            return None
        names: tuple[Part, ...] = (
            ("train", "test") if part == "all" and self.is_test.any() else (part,)
        )
        parts = {name: self.select(name, subgroup) for name in names}
        observed: dict[str, ScoredRows] = {
            name: ScoredRows(rows.outcomes, rows.raw, rows.weights)
            for name, rows in parts.items()
            if (np.isfinite(rows.outcomes) & (rows.weights > 0)).any()
        }
        return accuracy_of(self.model, observed) if observed else None

    @property
    def outputs(self) -> tuple[Level | None, ...]:
        """Every value for `output=`: the classes if there are many, and otherwise only None."""
        return self.model.schema.target.classes if self.model.outputs > 1 else (None,)

    def explainer(self, weighting: Weighting = "marginal") -> Explainer:
        """The explainer under a weighting."""
        return Explainer(self.model, self.reference, weighting)

    def mask(self, part: Part = "all", subgroup: Subgroup | None = None) -> np.ndarray:
        """Which rows of `frame` are in both the part and the subgroup."""
        if part not in get_args(Part):
            raise InputError(f"'{part}' is no choice of rows. Choose all, train or test.")
        chosen = np.ones_like(self.is_test) if part == "all" else self.is_test == (part == "test")
        return chosen & subgroup.mask(self.frame) if subgroup else chosen

    def select(self, part: Part = "all", subgroup: Subgroup | None = None) -> Rows:
        """Those rows, coded, for any explainer's `rows=`."""
        if not subgroup and part in ("all", "train"):
            return self.rows if part == "all" else self.reference
        return self._subset(part, subgroup or None)

    def _subset(self, part: Part, subgroup: Subgroup | None) -> Rows:
        return self.rows.where(self.mask(part, subgroup))

"""A data set's training rows in a library's terms, and the runs that make models of them."""

from dataclasses import replace
from functools import partial

import numpy as np

from explain_core.data.preparation import Dataset
from explain_core.engine.monotone import broken_directions
from explain_core.errors import InputError
from explain_core.models.early_stopping import VAST_ROWS, Search, hold_outs, stop_early
from explain_core.models.libraries import LIBRARIES
from explain_core.models.libraries.adapter import Trainer
from explain_core.models.libraries.plan_training import Examples, TrainingPlan, Watcher
from explain_core.models.matrix import (
    library_schema,
    matrix_of,
    with_code_columns,
    with_stand_ins,
)
from explain_core.models.model import Model
from explain_core.models.objectives import smeared
from explain_core.models.origins import Trained
from explain_core.models.progress import Monitor
from explain_core.models.self_check import read_model
from explain_core.models.settings import (
    TrainingSettings,
    class_weights,
    most_trees,
    native_objective,
    outputs_for,
    tweedie_power,
)

_LEARNING_RATE = 0.1
_MOST_ROUNDS = 3_000
_HEAD_START_SHARE = 0.16


class Learner:
    """Fits plans on a data set's training rows, which are converted once.

    Each mask runs over the training rows, as the inner draws of a `Split` do.
    """

    def __init__(
        self, data: Dataset, settings: TrainingSettings, monitor: Monitor | None = None
    ) -> None:
        self.data, self.settings, self.monitor = data, settings, monitor or Monitor(None)
        self.library = LIBRARIES[settings.library]
        schema = data.schema
        self.outcomes, self.weights = schema.outcomes(data.train), schema.weights(data.train)
        columns = schema.columns(data.train)
        self._schema = with_stand_ins(schema, columns, self.weights)
        self.matrix = matrix_of(self._schema, columns)

    def plan(self) -> TrainingPlan:
        """The settings as they stand. Early stopping may then lower the rounds and the rate."""
        settings, schema = self.settings, self.data.schema
        groups = [tuple(map(schema.position, one)) for one in settings.interactions or () if one]
        if settings.interactions is not None:
            # LightGBM would never use a feature that no group lists.
            groups += [(j,) for j in sorted(set(range(len(schema.features))).difference(*groups))]
        features = library_schema(schema).features
        directions = [int(settings.monotone.get(name, 0)) for name in schema.names]
        return TrainingPlan(
            features=features,
            objective=native_objective(settings, schema.target.task),
            power=tweedie_power(settings),
            outputs=outputs_for(schema.target),
            depth=settings.max_depth,
            rounds=settings.n_estimators or min(_MOST_ROUNDS, most_trees(settings, self.data)),
            learning_rate=settings.learning_rate or _LEARNING_RATE,
            directions=(*directions, *[0] * (len(features) - len(directions))),
            groups=tuple(with_code_columns(schema, group) for group in groups),
            seed=settings.seed,
            native=settings.for_library,
            measures_training_loss=self.monitor.is_watched,
            randomized=settings.n_estimators is None,
        )

    def search(self, *, one_hold_out: bool = False) -> tuple[TrainingPlan, Trainer | None]:
        """The plan that early stopping chooses, and the library's model of its last run."""
        settings, plan, fitted = self.settings, self.plan(), None
        if not settings.stops_early:
            return plan, None

        def run(search: Search, held: np.ndarray) -> Search:
            nonlocal fitted
            at_rate = replace(plan, learning_rate=search.learning_rate)
            if is_vast:
                at_rate = self._with_head_start(at_rate, search, held)
            fitted = self.fit(at_rate, ~held, held, partial(self.monitor.searching, search))
            return search

        # A library's own keyword for early stopping means one run, as it does in the library.
        only_one = one_hold_out or bool(settings.patience)
        held_out = hold_outs(self.data.split, settings.seed, only_one=only_one)
        held_out = list(filter(self._can_judge, held_out))
        rate_is_free = settings.learning_rate is None and settings.n_estimators is None
        rate = self.library.initial_rate if rate_is_free else None
        # A library's own parameters may not allow going on from a model.
        is_vast = one_hold_out and rate_is_free and not settings.native
        is_vast &= len(self.outcomes) >= VAST_ROWS
        chosen, found = stop_early(plan, run, held_out, rate, settings.patience)
        if found is not None:
            self.monitor.show(found)
        return chosen, fitted

    def fit(
        self,
        plan: TrainingPlan,
        mask: np.ndarray | None = None,
        held: np.ndarray | None = None,
        watch: Watcher = lambda *losses: False,
    ) -> Trainer:
        """The library's model of the rows in `mask`, or of all. It reports its loss on `held`."""
        everyone = self._examples(plan)
        rows, held_out = everyone.where(mask), None if held is None else everyone.where(held)
        with self.library.refusing("train this model"):
            fitted = self.library.fit(plan, rows, held_out, watch)
        self.monitor.raise_if_interrupted()
        return fitted

    def model(self, fitted: Trainer, plan: TrainingPlan, mask: np.ndarray | None = None) -> Model:
        """The checked model of what `fit` gave for these rows."""
        schema, chosen = self._schema, slice(None) if mask is None else mask
        frame = self.data.train if mask is None else self.data.train[mask]
        self._check_outcome(fitted, plan)
        if schema.target.scaler.method == "log1p" and self.settings.is_least_squares:
            weights = None if self.weights is None else self.weights[chosen]
            raw = fitted.raw(self.matrix[chosen])
            schema = smeared(schema, raw, self.outcomes[chosen], weights)
        rate = plan.learning_rate if plan.randomized else None
        model = read_model(fitted, schema, frame, Trained(replace(self.settings, chosen_rate=rate)))
        self._check_directions(fitted, plan)
        return model

    def _with_head_start(
        self, plan: TrainingPlan, search: Search, held: np.ndarray
    ) -> TrainingPlan:
        """The plan that goes on from a sample's trees. The first trees need few rows to be sure."""
        sample = ~held & (np.random.default_rng(plan.seed).random(len(held)) < _HEAD_START_SHARE)
        if not self._can_judge(~sample):
            return plan

        def watch(train_loss: float | None, loss: float | None) -> bool:
            return self.monitor.searching(search, train_loss, loss) or search.fits_noise

        first = replace(plan, rounds=-(-plan.rounds // 2), measures_training_loss=True)
        start = self.fit(first, sample, held, watch)
        search.take_all_rows()
        if not plan.measures_training_loss:
            search.train_losses.clear()
        return replace(plan, start=start, rounds=plan.rounds - len(search.losses))

    def _can_judge(self, held: np.ndarray) -> bool:
        """Whether some rows that count are held out, and the others have something to learn."""
        counts = np.ones(len(held), bool) if self.weights is None else self.weights > 0
        learned = self.outcomes[counts & ~held]
        return bool((counts & held).any() and len(learned) and np.ptp(learned) > 0)

    def _examples(self, plan: TrainingPlan) -> Examples:
        schema, weights = self.data.schema, self.weights
        # A library's penalties assume that a row weighs about 1. Whole numbers are repeated rows,
        # and under Poisson an exposure times its rate is a count in any unit of exposure.
        is_count = schema.exposure and not schema.weight and plan.power == 1
        if weights is not None and not is_count and (weights % 1).any():
            weights = weights / weights[weights > 0].mean()
        if (by_class := class_weights(self.settings, self.data)) is not None:
            weights = by_class[self.outcomes.astype(int)] * (1 if weights is None else weights)
        return Examples(self.matrix, schema.target.scaler.apply(self.outcomes), weights)

    def _check_outcome(self, fitted: Trainer, plan: TrainingPlan) -> None:
        """A library's own objective may predict something that the target is not."""
        target, outcome = self.data.schema.target, fitted.outcome()
        gives_probability = outcome.link.name in ("logistic", "softmax")
        suits = gives_probability if target.classes else not outcome.classifies
        if outcome.outputs != plan.outputs or not suits:
            raise InputError(
                f"The objective '{plan.objective}' does not suit '{target.label}'. "
                "Leave the objective out, or choose another."
            )

    def _check_directions(self, fitted: Trainer, plan: TrainingPlan) -> None:
        """Libraries break their constraints without a word, so the trees themselves are checked."""
        schema = library_schema(self.data.schema)
        directions = {position: way for position, way in enumerate(plan.directions) if way}
        if directions and (broken := broken_directions(fitted.forest(), schema, directions)):
            raise InputError(
                f"{fitted.title} did not keep '{schema.features[broken[0]].label}' "
                f"{'rising' if directions[broken[0]] > 0 else 'falling'} with these settings. "
                "Remove the library's own parameters, or train with another library."
            )

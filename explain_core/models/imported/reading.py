"""One reading of a fitted object as a `Model`, proved against the object's own predictions."""

import warnings
from collections.abc import Collection, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace

import numpy as np
import pandas as pd

from explain_core.data.schema import Schema, Target, Task
from explain_core.errors import InputError
from explain_core.limits import check_classes, check_columns
from explain_core.models.imported import dummies
from explain_core.models.imported.evidence import some_rows
from explain_core.models.imported.matching import absent_columns, match_columns
from explain_core.models.imported.pipelines import edge_cases, folded_pipeline
from explain_core.models.imported.probing import Probe
from explain_core.models.imported.steps import dropped_columns
from explain_core.models.imported.wrappers import Wrapped
from explain_core.models.libraries.adapter import Adapter, Doubt
from explain_core.models.libraries.columns import levels_in
from explain_core.models.model import Model
from explain_core.models.origins import Adopted
from explain_core.models.self_check import read_model, rounding_error

_REAL_ROWS = 2_000


class Reader:
    """Reads a wrapped model on the columns of `frame`. `roles` names the target and its like.

    `start` is then what the library adds to its trees' sum where it is given no offset.
    """

    def __init__(self, wrapped: Wrapped, frame: pd.DataFrame, roles: Collection[str]) -> None:
        self._wrapped, self._frame, self._roles = wrapped, frame, roles
        self._library = wrapped.library
        self.start = np.zeros(1)

    def read(self, otherwise: Collection[Doubt] = ()) -> Model:
        """The model, as yet without its target, with the doubts in `otherwise` overruled."""
        wrapped = self._wrapped
        with self._library.refusing("read this model"):
            inputs = self._library.inputs_of(wrapped.estimator)
            if not (wrapped.steps or wrapped.finishers):
                return self._plain_model(inputs, otherwise)
            with _running_steps():
                return self._wrapped_model(inputs)

    def _plain_model(self, inputs: Sequence[str] | int, otherwise: Collection[Doubt]) -> Model:
        """A tree model by itself. Dummies that it takes are made from their column, if need be."""
        stored, frame = self._library.stored_name, self._frame
        groups = dummies.groups_to_make(frame, absent_columns(frame, inputs, stored), stored)
        for group in groups:
            positions = group.feature.values(frame)
            frame = frame.assign(**{name: group.encoded(name, positions) for name in group.columns})
        names = match_columns(frame, inputs, self._roles, stored)
        check_columns(len(names), "The model")
        adapter = self._library.adopt(self._wrapped.estimator, [frame[n] for n in names], otherwise)
        return dummies.with_groups(self._trees(adapter, frame), groups)

    def _trees(self, adapter: Adapter, frame: pd.DataFrame) -> Model:
        """The tree model alone, on the columns that it receives."""
        self.start = adapter.replaced_by_offset()
        model = read_model(adapter, Schema(adapter.features, _target(adapter)), frame, Adopted())
        return model.with_description(notes=(*adapter.notes, *self._wrapped.notes))

    def _wrapped_model(self, inputs: Sequence[str] | int) -> Model:
        wrapped = self._wrapped
        frame, probe = self._pipeline_probe() if wrapped.steps else self._bare_probe(inputs)
        trees = folded_pipeline(probe, self._trees, self._roles)
        model = wrapped.finished(trees)
        rows = some_rows(frame, _REAL_ROWS)
        self._check_agrees(model, trees, rows, probe.predict(rows))
        self._check_agrees(model, trees, *edge_cases(probe, model))
        return model.with_description(notes=wrapped.notes)

    def _pipeline_probe(self) -> tuple[pd.DataFrame, Probe]:
        """The first step says which columns a pipeline takes, unless it is the user's own."""
        steps, frame = self._wrapped.steps, self._frame
        names = list(getattr(steps[0], "feature_names_in_", ()))
        count = getattr(steps[0], "n_features_in_", 0)
        idle = dropped_columns(steps, pd.DataFrame(columns=names)) if names else set()
        frame = frame.assign(**dict.fromkeys(idle.difference(frame.columns), np.nan))
        found = [name for name in frame if name not in self._roles]
        if names or count:
            found = match_columns(frame, names or count, self._roles)
        check_columns(len(found), "The pipeline")
        return frame, Probe(self._wrapped, frame[found], idle, named=bool(names or not count))

    def _bare_probe(self, inputs: Sequence[str] | int) -> tuple[pd.DataFrame, Probe]:
        """With no steps before it, a tree model needs the levels that it names as categories."""
        found = match_columns(self._frame, inputs, self._roles, self._library.stored_name)
        check_columns(len(found), "The model")
        frame = self._frame[found].copy()
        adapter = self._library.adopt(self._wrapped.estimator, [frame[name] for name in found])
        for position, (name, feature) in enumerate(zip(found, adapter.features, strict=True)):
            by_name = position not in adapter.input_rules.by_value
            if feature.levels and by_name and frame[name].dtype != "category":
                levels = dict.fromkeys([*feature.levels, *levels_in(frame[name])])
                frame[name] = pd.Categorical(frame[name], list(levels))
        return frame, Probe(self._wrapped, frame, (), named=not isinstance(inputs, int))

    def _check_agrees(
        self, model: Model, trees: Model, rows: pd.DataFrame, expected: np.ndarray
    ) -> None:
        """A calibrator may be steep, so the library's rounding is allowed for before the link."""
        raw, plain = model.raw(rows), trees.raw(rows)
        error = rounding_error(self._library, model.trees, plain, trees.ensemble.intercepts)
        error *= np.ptp(raw) / np.ptp(plain) if np.ptp(plain) else 1
        # With several outputs, each is pushed one way and the others the other.
        pushes = 2 * np.eye(len(raw))[:, :, None] - 1
        ends = np.array(
            [model.respond(raw + way * error * p) for p in pushes for way in (-1, 0, 1)]
        )
        slack = 1e-6 * np.abs(expected) + 1e-6 * np.nanstd(expected[np.isfinite(expected)])
        wrong = (expected < ends.min(axis=0) - slack) | (expected > ends.max(axis=0) + slack)
        if wrong.any():
            gap = np.abs(model.respond(raw) - expected)[wrong].max()
            raise InputError(
                f"This {type(self._wrapped.outer).__name__} cannot be explained exactly: with its "
                f"steps folded into the trees, it differs from its own prediction by up to "
                f"{gap:.3g}. A step may mix columns or depend on other rows. Do that "
                "step beforehand, and fit the rest on its columns."
            )


@contextmanager
def _running_steps() -> Iterator[None]:
    """Keep quiet about made-up rows, and quote whatever error the user's own steps raise."""
    try:
        with warnings.catch_warnings(action="ignore"), np.errstate(all="ignore"):
            yield
    except InputError:
        raise
    except Exception as error:
        reason = str(error).strip().partition("\n")[0][:300]
        raise InputError(
            f"The model could not be run on these rows. It says: {reason.rstrip('.')}. Fit it "
            "first, and give the columns in the types that it was fitted on."
        ) from error


def _target(adapter: Adapter) -> Target:
    _, outputs, classifies, classes = adapter.outcome()
    if outputs > 1 and not classifies:
        raise InputError("This model predicts several things at once. Train one model for each.")
    check_classes(outputs, "The model's target")
    target = Target("", "regression", display_name="prediction")
    if not classifies:
        return target
    task: Task = "multiclass" if outputs > 1 else "binary"
    return replace(target, task=task, classes=classes or tuple(range(max(outputs, 2))))

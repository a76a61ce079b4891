"""The way in to a comparison."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd

from explain_core.data.levels import Level
from explain_core.data.preparation import Dataset
from explain_core.diagnose.comparison.disagreement import Disagreement, widest_gaps
from explain_core.diagnose.comparison.scoreboard import Scoreboard
from explain_core.diagnose.fit import DoubleLift, double_lift
from explain_core.diagnose.matching import check_comparable, class_order, usable_rows
from explain_core.errors import InputError
from explain_core.explain.choices import output_position
from explain_core.explain.measure import Measure
from explain_core.explain.results import Importance, PartialDependence
from explain_core.explain.study import Study
from explain_core.models.predictions import Predictions
from explain_core.text.numbers import percent
from explain_core.text.words import counted, quoted

_FEWEST_FAIR_ROWS = 20
_ALIKE = 0.005  # shares of the importance that differ by less


class Comparison:
    """Models of one target on the same rows. The first is the one that the others are held against.

    `rows` is a boolean mask over the rows of the model named by `rows_of`, by default the first.
    In a multiclass comparison, `output` is the class to look at, by default the first.
    """

    def __init__(
        self, studies: Mapping[str, Study], rows: Any = None, rows_of: str | None = None
    ) -> None:
        check_comparable(studies)
        self.studies = dict(studies)
        self._first = next(iter(studies.values()))
        usable = {each: usable_rows(each) for each in studies.values()}
        chosen: Any = slice(None)
        if rows is not None:
            owner = studies[rows_of] if rows_of else self._first
            positions = owner.rows.where(rows).positions
            chosen = np.isin(owner.rows.positions[usable[owner]], positions, kind="table")
        self._positions = {name: usable[each][chosen] for name, each in studies.items()}
        self._rows = {
            name: each.rows if len(own) == len(each.rows) else each.rows.take(own)
            for (name, each), own in zip(studies.items(), self._positions.values(), strict=True)
        }
        if not len(self):
            raise InputError("There are no rows to compare on. Choose a wider subgroup.")

    def __len__(self) -> int:
        return len(next(iter(self._rows.values())))

    def __repr__(self) -> str:
        return f"Comparison of {', '.join(map(repr, self.studies))} on {counted(len(self))}"

    def accuracy(self) -> Scoreboard:
        """Each model's accuracy on the rows that none of them was trained on.

        Each model's own test score would not do: one split may be easier than another.
        """
        unseen, splits = self._fair_rows()
        # All are judged as the first model would be: by its outcomes, weights and deviance.
        first = next(iter(self._rows.values()))
        actual, weights = first.outcomes[unseen], first.weights[unseen]
        predictions = {
            name: Predictions.of(first.model, actual, self._predict(name, unseen), weights)
            for name in self.studies
        }
        unknown = tuple(name for name, each in self.studies.items() if each.split is None)
        differ = any((split != unseen).any() for split in splits)
        return Scoreboard.of(predictions, unknown, differ)

    def double_lift(self, other: str | None = None, *, output: Level | None = None) -> DoubleLift:
        """The first model against another, by default the second, on the rows of `accuracy`."""
        first, second, *_ = self.studies
        if (other := other or second) not in self.studies or other == first:
            raise InputError(f"Hold '{first}' against one of {quoted(list(self.studies)[1:])}.")
        rows = self._rows[first].where(self._fair_rows()[0])
        one, another = self._first.model, self.studies[other].model
        return double_lift(one, another, rows, names=(first, other), output=self._class(output))

    def importance(self, *, output: Level | None = None) -> dict[str, Importance]:
        """Each model's feature importance. `Overlay` draws them in one chart."""
        return {
            name: each.explainer().feature_importance(self._rows[name], output=self._class(output))
            for name, each in self.studies.items()
        }

    def curves(self, feature: str, *, output: Level | None = None) -> dict[str, PartialDependence]:
        """A feature's partial dependence in each model that has it. `Overlay` draws them."""
        curves = {
            name: each.explainer().partial_dependence(
                feature, rows=self._rows[name], output=self._class(output)
            )
            for name, each in self.studies.items()
            if feature in each.model.features
        }
        if not curves:
            raise InputError(f"None of these models has a feature named '{feature}'.")
        return curves

    def disagreement(self, top: int = 10, *, output: Level | None = None) -> Disagreement:
        """The `top` rows with the widest gap between the highest and the lowest prediction."""
        if top < 1:
            raise InputError("`top` must be at least 1.")
        model = self._first.model
        position = output_position(model, output)
        predictions = np.array([self._predict(name)[position] for name in self.studies])
        measure = Measure.for_model(model, "response", position)
        return widest_gaps(
            self.studies, self._positions, predictions, measure, self._class(output), top
        )

    def _fair_rows(self) -> tuple[np.ndarray, list[np.ndarray]]:
        """The rows that no model is known to have been trained on, and each known test mask."""
        if not self._first.has_outcomes:
            raise InputError("These models have no target, so their accuracy cannot be measured.")
        splits = [
            each.is_test[self._positions[name]]
            for name, each in self.studies.items()
            if each.split is not None
        ]
        unseen = np.all([np.ones(len(self), bool), *splits], axis=0)
        if unseen.sum() < _FEWEST_FAIR_ROWS:
            raise InputError(
                f"A fair comparison of accuracy needs {_FEWEST_FAIR_ROWS} rows that no model was "
                f"trained on, and there {'is' if unseen.sum() == 1 else 'are'} {unseen.sum()}. "
                "Choose more rows, or train the models with the same test share and seed."
            )
        return unseen, splits

    def _class(self, output: Level | None) -> Level | None:
        """The class by name, since models may list theirs in different orders."""
        target = self._first.model.schema.target
        return target.classes[0] if output is None and target.task == "multiclass" else output

    def _predict(self, name: str, chosen: Any = slice(None)) -> np.ndarray:
        """Outputs × rows, with classes in the first model's order."""
        rows, target = self._rows[name], self._first.model.schema.target
        predictions = rows.response()[:, chosen]
        if target.task != "multiclass":
            return predictions
        return predictions[class_order(target.classes, rows.model.schema.target)]


def compare(
    models: Mapping[str, Any],
    data: Dataset | pd.DataFrame | Mapping[str, Dataset | pd.DataFrame],
    rows: Any = None,
) -> Comparison:
    """Compare two to four named models of one target.

    `data` is the prepared data that they were trained on. If their splits differ, give each model's
    own under its name. A plain DataFrame is used whole. `rows` is a boolean mask over the frame.
    """
    if not isinstance(models, Mapping):
        raise InputError("Give the models by name, such as {'free': first, 'constrained': second}.")
    studies = {}
    for name, model in models.items():
        own = data.get(name) if isinstance(data, Mapping) else data
        if not isinstance(own, Dataset | pd.DataFrame):
            raise InputError(f"Give prepared data or a pandas DataFrame for the model '{name}'.")
        studies[str(name)] = Study.of(model, own)
    return Comparison(studies, rows)


def importance_sentence(importances: Mapping[str, Importance]) -> str:
    """The feature whose share of the importance differs most between the models."""
    shares = pd.DataFrame(
        {name: own.table.set_index("name")["importance"] for name, own in importances.items()}
    ).fillna(0.0)
    labels = {term.name: term.label for own in importances.values() for term in own.terms}
    gaps = shares.max(axis=1) - shares.min(axis=1)
    if gaps.max() < _ALIKE:
        return "The models lean on their features alike: no share differs by half a point."
    widest = shares.loc[gaps.idxmax()]
    digits = 2 + (percent(widest.max()) == percent(widest.min()))
    return (
        f"The models differ most in how much they lean on {labels[str(widest.name)]}: "
        f"{percent(widest.max(), digits)} of the importance in “{widest.idxmax()}”, against "
        f"{percent(widest.min(), digits)} in “{widest.idxmin()}”."
    )

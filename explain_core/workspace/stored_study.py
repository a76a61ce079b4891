"""A stored model in memory, ready to explain."""

import math
from collections.abc import Sized
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import Any, TypeVar, get_args

import numpy as np
import pandas as pd

from explain_core.data.levels import Level
from explain_core.data.setup import Setup
from explain_core.data.splitting import Split
from explain_core.data.subgroups import Subgroup
from explain_core.engine.ensemble import Ensemble
from explain_core.errors import InputError
from explain_core.explain.explainer import Explainer
from explain_core.explain.results import By, Drivers, Importance, Weighting
from explain_core.explain.rows import Rows
from explain_core.explain.study import Part, Study
from explain_core.memory import Budget, Cache
from explain_core.models.accuracy import Accuracy
from explain_core.models.bands import Bands
from explain_core.models.model import Model
from explain_core.models.operating import Cutoff
from explain_core.models.saving import load_model
from explain_core.threads import cached_property
from explain_core.workspace.datasets import Datasets
from explain_core.workspace.derived import (
    DerivedFiles,
    load_arrays,
    load_ranking,
    save_ranking,
)
from explain_core.workspace.files import (
    DamagedError,
    Scratch,
    read_record,
    reading,
    write_record,
)
from explain_core.workspace.frames import read_frame, write_frame
from explain_core.workspace.models import (
    ACCURACY_FILE,
    BANDS_FILE,
    CUTOFF_FILE,
    MODEL_FILE,
    ROWS_FILE,
    SPLIT_FILE,
    ModelInfo,
)

Ranking = TypeVar("Ranking", Importance, Drivers)
WEIGHTINGS: tuple[Weighting, ...] = get_args(Weighting)
_ENSEMBLE = "ensemble.npz"
_Cutoff: Any = Cutoff | None  # None withdraws a cut-off that came in the model's own file
_BYTES_PER_LEAF = 1000  # with its share of the tables


class StoredStudy(Study):
    """A study from a model's folder, which also keeps what is costly to compute.

    Opening imports no boosting library, unless the stored ensemble has to be rebuilt.
    """

    def __init__(self, info: ModelInfo, folder: Path, scratch: Scratch, datasets: Datasets) -> None:
        self.info = info
        self.file = folder / MODEL_FILE
        self._folder = folder
        self.derived = DerivedFiles(folder, scratch)
        self._explainers = Cache(Budget(math.inf))  # at most one for each weighting; see `size`
        self._selections = Cache()
        with reading(self._title):
            frame = read_frame(folder / ROWS_FILE)
            stored = load_arrays(folder / SPLIT_FILE)
            is_test, in_data = stored["is_test"], stored.get("in_data")
            # Each row's number in its data set, from 1. Rows that were left out keep theirs.
            self.numbers = 1 + (np.arange(len(frame)) if in_data is None else in_data)
            model = self._load_model()
            if info.is_old:  # its data set may tell how the inputs were written
                with suppress(InputError):
                    schema = datasets.remembering(info.dataset_id, model.schema, frame)
                    model = model.with_description(schema=schema)
            if (folder / BANDS_FILE).exists():
                model = model.with_bands(read_record(folder / BANDS_FILE, Bands, self._title))
            if (folder / CUTOFF_FILE).exists():
                model = model.with_cutoff(read_record(folder / CUTOFF_FILE, _Cutoff, self._title))
            split = Split.of(is_test, frame, model.schema) if info.test_rows else None
            setup = Setup(**info.setup) if info.setup else None
        super().__init__(model, frame, split, setup, info.notes)

    @staticmethod
    def write(
        folder: Path,
        scratch: Scratch,
        model: Model,
        frame: pd.DataFrame,
        is_test: np.ndarray,
        accuracy: Accuracy | None,
        in_data: np.ndarray | None,
    ) -> None:
        """Fill a folder with the files that a `StoredStudy` reads. See `store_model`."""
        model.save(folder / MODEL_FILE)
        write_frame(folder / ROWS_FILE, frame)
        places: dict[str, Any] = {} if in_data is None else {"in_data": in_data}
        np.savez_compressed(folder / SPLIT_FILE, is_test=is_test, **places)
        if accuracy is not None:
            write_record(folder / ACCURACY_FILE, accuracy)
        DerivedFiles(folder, scratch).put(_ENSEMBLE, lambda path: _save_ensemble(path, model))

    @cached_property
    def accuracy(self) -> Accuracy | None:
        """As measured when the model was stored. None if its data has no target."""
        if not self.info.scores:
            return None
        if self.info.is_old:
            return super().accuracy  # version 0.1 measured less
        return read_record(self._folder / ACCURACY_FILE, Accuracy, self._title)

    @property
    def size(self) -> int:
        """Roughly the most memory that this will take, in bytes."""
        codes = 2 * len(self.info.features) * len(self.frame)
        # All the rows and the training rows stay. Other selections count as results.
        rows = int(self.frame.memory_usage().sum()) + codes + 2 * self._selection_size(self.frame)
        return rows + _BYTES_PER_LEAF * self.model.ensemble.leaf_count

    def position_of(self, number: int) -> int:
        """Where the row with one of `numbers` stands in `frame`."""
        position = int(np.searchsorted(self.numbers, number))
        if number not in self.numbers[position : position + 1]:
            raise InputError(f"Row {number:,} is not among this model’s rows. Choose another.")
        return position

    def has_tables(self, weighting: Weighting) -> bool:
        """Whether a weighting's tables are stored. If not, `start_purifying` makes them."""
        return _tables_name(weighting) in self.derived

    def explainer(self, weighting: Weighting = "marginal") -> Explainer:
        """The explainer for a weighting, with its purified tables in place."""
        return self._explainers.get(
            weighting, partial(self._load_explainer, weighting), lambda _: 0
        )

    def importance(
        self,
        by: By,
        part: Part = "all",
        subgroup: Subgroup | None = None,
        weighting: Weighting = "marginal",
        output: Level | None = None,
    ) -> Importance:
        """Feature or effect importance. Without a subgroup it is computed once, and stored."""
        name = "feature_importance" if by == "feature" else "effect_importance"
        return self._ranking(name, Importance, part, subgroup, weighting, output)

    def drivers(
        self,
        part: Part = "all",
        subgroup: Subgroup | None = None,
        weighting: Weighting = "marginal",
        output: Level | None = None,
    ) -> Drivers:
        """How far each feature typically moves a prediction. It is stored as importance is."""
        return self._ranking("drivers", Drivers, part, subgroup, weighting, output)

    def _ranking(
        self,
        method: str,
        kind: type[Ranking],
        part: Part,
        subgroup: Subgroup | None,
        weighting: Weighting,
        output: Level | None,
    ) -> Ranking:
        """What the explainer's method of this name gives for a selection."""

        def compute() -> Ranking:
            rank = getattr(self.explainer(weighting), method)
            return rank(rows=self.select(part, subgroup), output=output)

        if subgroup or part not in self.info.parts or output not in self.outputs:
            return compute()
        return self.derived.get(
            f"{method}-{_checked(weighting)}-{part}-{self.outputs.index(output)}.npz",
            load=lambda path: load_ranking(path, kind, self.model.schema),
            make=compute,
            save=lambda path, result: save_ranking(path, result, self.model.schema),
        )

    @property
    def _title(self) -> str:
        return f"The model '{self.info.name}'"

    def _subset(self, part: Part, subgroup: Subgroup | None) -> Rows:
        select = partial(super()._subset, part, subgroup)
        return self._selections.get((part, subgroup), select, self._selection_size)

    def _selection_size(self, rows: Sized) -> int:
        """Each chosen row has a position, a weight, an outcome and its predictions."""
        return 8 * (3 + self.model.outputs) * len(rows)

    def _load_model(self) -> Model:
        def load(path: Path) -> Model:
            return load_model(self.file, Ensemble.from_arrays(load_arrays(path)))

        try:
            return self.derived.get(_ENSEMBLE, load, lambda: load_model(self.file), _save_ensemble)
        except InputError as error:
            raise DamagedError(f"{self._title} cannot be opened. {error}") from error

    def _load_explainer(self, weighting: Weighting) -> Explainer:
        explainer = super().explainer(weighting)
        # The explainer computes its tables when it is asked to save them.
        self.derived.get(
            _tables_name(weighting),
            load=explainer.load_tables,
            make=lambda: None,
            save=lambda path, _: explainer.save_tables(path),
        )
        return explainer


def _checked(weighting: Weighting) -> Weighting:
    if weighting not in WEIGHTINGS:
        raise InputError(f"'{weighting}' is no weighting. Choose {', '.join(WEIGHTINGS)}.")
    return weighting


def _tables_name(weighting: Weighting) -> str:
    return f"tables-{_checked(weighting)}.npz"


def _save_ensemble(path: Path, model: Model) -> None:
    arrays: dict[str, Any] = model.ensemble.to_arrays()
    np.savez(path, **arrays)

"""Each row's prediction, its top reasons, and what is unfamiliar about it."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa

from explain_core.data.columns import numbers_of, text_names
from explain_core.data.levels import Level
from explain_core.errors import InputError
from explain_core.export.scoring.reasons import Reasons
from explain_core.export.scoring.unfamiliar import Unfamiliar, unfamiliar_rows
from explain_core.models.model import Model, check_is_model
from explain_core.models.operating import Cutoff
from explain_core.text.words import quoted


@dataclass(frozen=True)
class Scores:
    """The columns that scoring adds to some rows, and what was unfamiliar in them."""

    table: pa.Table
    unfamiliar: Unfamiliar


class Scorer:
    """Scores rows from the model alone, so no row's result depends on any other row.

    The arguments are those of `score`.
    """

    def __init__(
        self, model: Model, reasons: int, direction: int | None, cutoff: float | Cutoff | None
    ) -> None:
        check_is_model(model)
        self.model = model
        if cutoff is None or isinstance(cutoff, Cutoff):
            self.cutoff = cutoff or model.cutoff
        else:
            self.cutoff = replace(model.cutoff, value=cutoff) if model.cutoff else Cutoff(cutoff)
        self._selecting = _output_of(model, self.cutoff) if self.cutoff else None
        if direction is None:
            direction = self.cutoff.adverse if self.cutoff else 0
        self.reasons = Reasons(model, reasons, direction)

    def model_names(self, names: Iterable[str]) -> list[str]:
        """The input's column names, with the model's own in the model's letter case."""
        recased = self.model.schema.recased(names)
        return [recased.get(name, name) for name in names]

    def added_names(self, names: Sequence[str]) -> list[str]:
        """The columns that it adds to rows which have these columns."""
        model = self.model
        classes = model.schema.target.classes if model.outputs > 1 else ()
        return [
            "prediction",
            *(f"probability_{label}" for label in classes),
            *["low", "high"] * bool(model.margins),
            *["expected"] * (model.schema.exposure in self.model_names(names)),
            *["selected"] * bool(self.cutoff),
            *self.reasons.names,
            "caution",
        ]

    def kept_names(self, names: Sequence[str]) -> list[str]:
        """The input's column names, with any that scoring needs marked as the input's."""
        added = self.added_names(names)
        marked = [f"{name} (input)" if name in added else name for name in names]
        return text_names([*added, *marked])[len(added) :]

    def scores(self, rows: Any, unread: Mapping[str, np.ndarray], decimal: str = ".") -> Scores:
        """Score rows whose columns match the model's by name.

        `unread` is as in `Batch`, and `decimal` is the mark of numbers that are written as text.
        """
        model, frame = self.model, self.model.schema.read(rows)
        values = model.schema.columns(frame)
        model.check_rows(frame)
        codes = model.ensemble.cells.code(values)
        raw = model.ensemble.predict(codes)
        response, explained = model.respond(raw), raw.argmax(axis=0)
        columns = [pa.array(own) for own in response]
        if model.outputs > 1:
            columns.insert(0, _labels(model.schema.target.classes).take(explained))
        exposures = self._exposures(frame)
        if model.margins:
            ends = model.margins.around(response[0], exposures)
            columns += [pa.array(end, from_pandas=True) for end in ends]
        if exposures is not None:
            columns.append(pa.array(response[0] * exposures, from_pandas=True))
        if self.cutoff:
            columns.append(pa.array(self.cutoff.selects(response[self._selecting])))
            explained = np.full(len(frame), self._selecting)
        columns += self.reasons.columns(frame, values, codes, raw, explained, decimal)
        unread = dict(zip(self.model_names(unread), unread.values(), strict=True))
        cautions, unfamiliar = unfamiliar_rows(model, frame, values, unread)
        names = self.added_names(frame.columns)
        return Scores(pa.table([*columns, cautions], names=names), unfamiliar)

    def _exposures(self, frame: pd.DataFrame) -> np.ndarray | None:
        """Each row's exposure, if the rows say. A gap leaves only `expected` empty."""
        schema = self.model.schema
        if schema.exposure is None or schema.exposure not in frame.columns:
            return None
        exposures = numbers_of(schema.column(frame, schema.exposure))
        if (exposures < 0).any():
            raise InputError(
                f"The exposure '{schema.exposure}' is negative in some rows. Correct those cells, "
                "or leave them empty."
            )
        return exposures


def score(
    model: Model,
    frame: Any,
    *,
    reasons: int = 3,
    direction: int | None = None,
    cutoff: float | Cutoff | None = None,
) -> pd.DataFrame:
    """The rows with `prediction`, their top reasons and a `caution`, as `score_file` writes them.

    Args:
        model: The model, which needs none of its training rows.
        frame: A pandas or polars DataFrame, what `read_table` gave, or an array of the inputs.
        reasons: How many each row gets. They are the features with the largest contributions.
        direction: 1 gives only reasons that raise the prediction, -1 only those that lower it, and
            0 both. By default they are the adverse ones if there is a cut-off, and otherwise both.
        cutoff: The prediction from which a row is `selected`. By default it is the model's own.
    """
    scorer = Scorer(model, reasons, direction, cutoff)
    given = model.schema.named(frame)
    added = scorer.scores(frame, {}).table.to_pandas().set_axis(given.index)
    kept = given.set_axis(scorer.kept_names(list(given.columns)), axis="columns")
    scored = pd.concat([kept, added], axis="columns")
    scored.attrs = given.attrs
    return scored


def _output_of(model: Model, cutoff: Cutoff) -> int:
    """The output whose prediction a cut-off applies to."""
    classes = model.schema.target.classes
    if classes and not 0 <= cutoff.value <= 1:
        raise InputError(f"A cut-off is a chance from 0 to 1, such as 0.25, not {cutoff.value:g}.")
    if model.outputs == 1:
        return 0
    if cutoff.output not in classes:
        raise InputError(
            f"A cut-off among many classes must name one of {quoted(classes)}. "
            "Give it as Cutoff(0.25, output=...)."
        )
    return classes.index(cutoff.output)


def _labels(classes: tuple[Level, ...]) -> pa.Array:
    has_text = any(isinstance(label, str) for label in classes)
    return pa.array([str(label) for label in classes] if has_text else classes)

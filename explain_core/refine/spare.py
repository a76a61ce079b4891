"""A refined model takes only the features that it uses. The rest are spare, and can come back."""

from collections.abc import Collection
from dataclasses import replace

import numpy as np
import pandas as pd

from explain_core.engine.cells import Cells
from explain_core.engine.rewriting import only_features
from explain_core.explain.study import Study
from explain_core.models.model import Model
from explain_core.refine.bins import cuts_around_codes
from explain_core.refine.effects import effects_of


def narrowed(model: Model, train: pd.DataFrame, names: Collection[str]) -> Model:
    """The same function, with those of these features that it does not use made spare."""
    schema, used = model.schema, effects_of(model.ensemble)
    # Rows are counted by their first feature, so even a constant model has one.
    kept = [j for j, name in enumerate(schema.names) if (j,) in used or name not in names] or [0]
    if len(kept) == len(schema.features):
        return model
    unused = (feature for j, feature in enumerate(schema.features) if j not in kept)
    features = tuple(schema.features[j] for j in kept)
    return model.with_ensemble(
        only_features(model.ensemble, kept),
        model.origin,
        train,
        schema=replace(schema, features=features, spare=(*unused, *schema.spare)),
        bands=model.bands and replace(model.bands, margins=[model.bands.margins[j] for j in kept]),
    )


def widened(study: Study, names: Collection[str]) -> Study:
    """The same rows and function, with the spare features among these after the model's own."""
    model, cells = study.model, study.model.ensemble.cells
    if not (back := [feature for feature in model.schema.spare if feature.name in names]):
        return study
    spare = tuple(feature for feature in model.schema.spare if feature not in back)
    levels = [-1 if feature.levels is None else len(feature.levels) for feature in back]
    cells = Cells([*cells.cuts, *map(cuts_around_codes, back)], np.append(cells.levels, levels))
    bands = model.bands
    wide = model.with_ensemble(
        replace(model.ensemble, cells=cells),
        model.origin,
        study.reference.frame,
        schema=replace(model.schema, features=(*model.schema.features, *back), spare=spare),
        bands=bands and replace(bands, margins=[*bands.margins, *[None] * len(back)]),
    )
    return Study(wide, study.frame, study.split, study.setup, study.notes)

"""How differently several models lean on their features."""

from collections.abc import Mapping

import pandas as pd

from explain_core.explain.results import Importance
from explain_core.text.numbers import percent

_ALIKE = 0.005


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

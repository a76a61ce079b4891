"""A scorecard's bands, and its way from points to a prediction, in words."""

import math
from itertools import pairwise

import numpy as np

from explain_core.data.schema import Feature
from explain_core.explain.axis import MISSING
from explain_core.explain.measure import Measure
from explain_core.export.scorecard.tables import Bands
from explain_core.models.model import Model
from explain_core.text.numbers import number_text

ANY_OTHER = "Any other value"
_FLOAT32_STEP = 2.0**-23
_ZERO_WITHIN = 1e-30  # LightGBM cuts just beside zero


def feature_title(feature: Feature) -> str:
    """A feature's label with its unit."""
    return f"{feature.label} ({feature.unit})" if feature.unit else feature.label


def band_labels(model: Model, bands: Bands) -> list[str]:
    """Each band's name: "over 30, up to 45", "from 30, under 45", or its levels."""
    feature = model.schema.features[bands.feature]
    if feature.levels is not None:
        names: list[str | None] = [str(level) for level in feature.levels]
        names += ["(no value)" if MISSING in names else MISSING, ANY_OTHER]
        if feature.pooled:
            names[-3], names[-1] = ANY_OTHER, None
        listed = ([names[cell] for cell in bands.cells(band)] for band in range(len(bands)))
        return ["; ".join(filter(None, levels)) or "Never applies" for levels in listed]
    cuts = bands.cuts(model)
    limits = [_limit(cut) for cut in cuts]
    # Two cuts that round alike are given in full.
    alike = {limit for limit, after in pairwise(limits) if limit == after}
    limits = [(cut, True) if end in alike else end for cut, end in zip(cuts, limits, strict=True)]
    lows = [f"{'over' if within else 'from'} {_text(limit)}" for limit, within in limits]
    highs = [f"{'up to' if within else 'under'} {_text(limit)}" for limit, within in limits]
    ends = zip(["", *lows], [*highs, ""], strict=True)
    return [*(", ".join(filter(None, pair)) or "Any value" for pair in ends), MISSING]


def _limit(cut: float) -> tuple[float, bool]:
    """The short number that a cut stands for, and whether it belongs to the band below.

    A library that compares in float32 has its cut just beside the number that it means.
    """
    if abs(cut) < _ZERO_WITHIN:
        return 0.0, cut >= 0
    for digits in range(17 if math.isfinite(cut) else 0):
        short = float(f"{cut:.{digits}e}")
        is_near = abs(short - cut) <= abs(cut) * _FLOAT32_STEP
        last_whole = np.floor(short) if short <= cut else np.ceil(short) - 1
        if is_near and last_whole == np.floor(cut):
            return short, short <= cut
    return cut, True


def _text(limit: float) -> str:
    forms = (number_text(limit, digits) for digits in (12, 15, 16, 17))
    return next(form for form in forms if float(form.replace(",", "")) == limit)


def last_step(model: Model) -> str:
    """How the total of the points becomes the prediction."""
    target, link = model.schema.target, model.link
    scaled = "total" if link.factor == 1 else f"{link.factor:.15g} × total"
    formula = {
        "identity": "total",
        "logistic": f"1 / (1 + EXP(−{scaled}))",
        "softmax": "EXP(its total) / the sum of EXP(total) over all classes",
        "exp": "EXP(total)",
        "softplus": "LN(1 + EXP(total))",
        "signed_square": "total × ABS(total)",
    }[link.name]
    if model.outputs > 1:
        return f"The class with the highest total is predicted. A class's chance is: {formula}"
    label = Measure.of(target, link, "response", 0).label
    if target.scaler.method == "quantile":
        return (
            f"The case's rank is: {formula}. The sheet Ranks turns that into {label}. Go in a "
            "straight line between two ranks, and stop at the first and the last."
        )
    if target.scaler.method == "log1p":
        formula = f"EXP({formula}) − 1"
    elif target.scaler.method != "none":
        origin, width = target.scaler.knots
        formula = f"{origin:.15g} + {width:.15g} × {formula}"
    return f"The predicted {label} is: {formula}"

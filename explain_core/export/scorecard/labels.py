"""A scorecard's bands, and its way from points to a prediction, in words."""

import math
from collections.abc import Iterable
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from explain_core.data.schema import Feature
from explain_core.explain.axis import MISSING
from explain_core.explain.measure import Measure
from explain_core.export.scorecard.tables import Banding
from explain_core.models.link import LEAST_CHANCE, Link
from explain_core.models.model import Model
from explain_core.text.numbers import number_text

ANY_OTHER = "Any other value"
_FLOAT32_STEP = 2.0**-23
_ZERO_WITHIN = 1e-30  # LightGBM cuts just beside zero


class Limit(NamedTuple):
    """The short number that a cut stands for, and whether it belongs to the band below."""

    number: float
    is_below: bool


def band_labels(model: Model, banding: Banding) -> list[str]:
    """Each band's name: "over 30, up to 45", "from 30, under 45", "Code -999", or its levels."""
    feature = model.schema.features[banding.feature]
    if feature.levels is not None:
        names = level_labels(feature)
        listed = ([names[cell] for cell in banding.cells(band)] for band in range(len(banding)))
        return ["; ".join(filter(None, levels)) or "Never applies" for levels in listed]
    along = stretch_labels(model, banding, [(band, band) for band in range(banding.ordinary)])
    gap = MISSING if feature.missing is None else f"{MISSING}; {_text(feature.missing)}"
    return [*along, *(f"Code {_text(code)}" for code in banding.codes), gap]


def stretch_labels(model: Model, banding: Banding, ends: Iterable[tuple[int, int]]) -> list[str]:
    """The name of each run of a number's bands, given the first and the last."""
    if names := model.schema.features[banding.feature].value_names:
        bands, days = np.searchsorted(banding.cuts(model), list(names)), np.array([*names.values()])
        within = (days[(first <= bands) & (bands <= last)] for first, last in ends)
        return ["; ".join(own) or "Never applies" for own in within]
    among, lows, highs = model.reference.ranges[banding.feature], [""], []
    for end, is_below in band_limits(model, banding):
        text = _text(end, among)
        lows.append(f"{'over' if is_below else 'from'} {text}")
        highs.append(f"{'up to' if is_below else 'under'} {text}")
    highs.append("")
    whole = "Any other number" if banding.codes else "Any number"  # which a gap is not
    return [", ".join(filter(None, (lows[first], highs[last]))) or whole for first, last in ends]


def level_labels(feature: Feature) -> list[str | None]:
    """The name of each of a categorical feature's cells. None for one that no value reaches."""
    names: list[str | None] = [feature.name_of(one) or str(one) for one in feature.levels or ()]
    names += ["(no value)" if MISSING in names else MISSING, ANY_OTHER]
    if feature.pooled:
        names[-3], names[-1] = ANY_OTHER, None
    return names


def band_limits(model: Model, banding: Banding) -> list[Limit]:
    """The limits between a number's bands. Two cuts that round alike are given in full."""
    cuts = banding.cuts(model)
    limits = [_limit(cut) for cut in cuts]
    alike = {limit for limit, after in pairwise(limits) if limit == after}
    return [
        Limit(cut, True) if end in alike else end for cut, end in zip(cuts, limits, strict=True)
    ]


def _limit(cut: float) -> Limit:
    """A library that compares in float32 has its cut just beside the number that it means."""
    if abs(cut) < _ZERO_WITHIN:
        return Limit(0.0, cut >= 0)
    for digits in range(17 if math.isfinite(cut) else 0):
        short = float(f"{cut:.{digits}e}")
        is_near = abs(short - cut) <= abs(cut) * _FLOAT32_STEP
        last_whole = np.floor(short) if short <= cut else np.ceil(short) - 1
        if is_near and last_whole == np.floor(cut):
            return Limit(short, short <= cut)
    return Limit(cut, True)


def _text(limit: float, among: tuple[float, float] | None = None) -> str:
    forms = (number_text(limit, digits, among) for digits in (12, 15, 16, 17))
    return next(form for form in forms if float(form.replace(",", "")) == limit)


def curves_of(model: Model) -> dict[str, Link]:
    """The steps of the link that are look-up curves, by the name that `last_step` gives each."""
    curves = [step for step in model.link.parts if step.name == "interpolated"]
    return {f"CURVE{number}": curve for number, curve in enumerate(curves, 1)}


def last_step(model: Model) -> str:
    """How the total of the points becomes the prediction."""
    scaler, formula, curves = model.schema.target.scaler, "total", iter(curves_of(model))
    for step in model.link.parts:
        inner = formula if formula == "total" else f"({formula})"
        formula = f"{next(curves)}({formula})" if step.knots else _formula(step, inner)
    if model.outputs > 1:
        return f"The class with the highest total is predicted. A class's chance is: {formula}"
    label = Measure.for_model(model, "response", 0).label
    if scaler.method == "quantile":
        return (
            f"The case's rank is: {formula}. The sheet Ranks turns that into {label}. Go in a "
            "straight line between two ranks, and stop at the first and the last."
        )
    inner = formula if model.link.name in ("identity", "exp") else f"({formula})"
    if scaler.method == "log1p":
        formula = f"EXP({formula}) − 1"
        formula = formula if scaler.smearing == 1 else f"{scaler.smearing:.15g} × ({formula})"
    elif scaler.method != "none":
        origin, width = scaler.knots
        formula = f"{origin:.15g} + {width:.15g} × {inner}"
    return f"The predicted {label} is: {formula}"


def _formula(link: Link, x: str) -> str:
    """One step of a link, as a spreadsheet would write it."""

    def undone(value: str, power: float) -> str:
        return f"(1 + {power:.15g} × {value}) ^ (1 / {power:.15g})" if power else f"EXP({value})"

    scaled = x if link.factor == 1 else f"{link.factor:.15g} × {x}"
    chance = f"MIN(MAX({x}, {LEAST_CHANCE:.15g}), 1 − {LEAST_CHANCE:.15g})"
    above, below = undone(f"MAX({x}, 0)", link.factor), undone(f"MAX(−{x}, 0)", 2 - link.factor)
    return {
        "identity": x,
        "logistic": f"1 / (1 + EXP(−{scaled}))",
        "softmax": "EXP(its total) / the sum of EXP(total) over all classes",
        "exp": f"EXP({x})",
        "softplus": f"LN(1 + EXP({x}))",
        "signed_square": f"{x} × ABS({x})",
        "linear": f"{scaled} + {link.shift:.15g}",
        "power": f"MAX({x}, 0) ^ {link.factor:.15g}",
        "yeo_johnson": f"{above} − {below}",
        "normal": f"NORMSDIST({x})",
        "logit": f"LN({chance} / (1 − {chance}))",
    }[link.name]

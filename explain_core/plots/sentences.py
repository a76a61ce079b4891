"""What the charts' sentences share. A sentence describes the model and claims no cause.

It quotes usual values that enough rows really have, and no digit that the data cannot tell.
"""

from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from explain_core.explain.results import Importance
from explain_core.explain.wording import Reading, cell_text, condition
from explain_core.plots.curves import Curve
from explain_core.plots.surfaces import Surface
from explain_core.text.numbers import percent, percents
from explain_core.text.words import counted, listed

NO_VARIATION = "The model predicts the same for all these rows."
RARE_TAIL = 0.05  # of the rows, at each end of a number: a sentence quotes none of them
_SHORT = 48  # letters, up to which two features' names are worth repeating
_MUCH_FURTHER = 1.5


class Point(NamedTuple):
    """One cell that a sentence quotes."""

    cell: int  # as a flat position
    value: float
    where: str  # "age is 30 and income is missing"
    again: str  # the same, once the features have been named: "they are 30 and missing"


@dataclass(frozen=True)
class Contrast:
    """The highest and the lowest of a chart's usual cells."""

    high: Point
    low: Point
    reading: Reading  # which rounds as far as the gap and any band ask
    further: tuple[str, ...] = ()  # "higher" and "lower", at rarer values with enough rows
    could_be_luck: bool = False  # whether the two cells' bands overlap
    outwards: tuple[str, ...] = ()  # as `further`, at usual values that a wide tail left out

    @classmethod
    def of(
        cls, shape: Curve | Surface, filled: np.ndarray, thin: np.ndarray, tail: float = RARE_TAIL
    ) -> "Contrast":
        """Among the cells at the flat positions `filled`. A `thin` one is given with its rows."""
        values, counts = shape.values.ravel(), shape.counts.ravel()
        among = filled[shape.usual(tail).ravel()[filled]]
        for wider in (filled, np.flatnonzero(counts)):
            if not len(among) or (np.ptp(values[among]) == 0 and isinstance(shape, Curve)):
                among = wider
        among = among if len(among) else np.arange(len(values))
        among = among[np.argsort(-counts[among], kind="stable")]  # ties go to the most rows
        cells = [int(among[values[among].argmax()]), int(among[values[among].argmin()])]
        gap = float(np.ptp(values[cells]))
        step, overlap = gap / 100, False
        if isinstance(shape, Curve) and shape.band is not None:
            lows, highs = shape.band[:, cells]
            step, overlap = max(step, float((highs - lows).max()) / 4), bool(lows[0] <= highs[1])
        high, low = (_point(shape, cell, bool(thin.flat[cell])) for cell in cells)
        usual = filled[shape.usual(RARE_TAIL).ravel()[filled]]
        outwards, anywhere = (
            _further(values[own], high.value, low.value) for own in (usual, filled)
        )
        further = tuple(way for way in anywhere if way not in outwards)
        reading = replace(shape.reading, step=step)
        return cls(high, low, reading, further, overlap and gap > 0, outwards)

    @property
    def caveats(self) -> str:
        """What follows the sentence, with a space before it, or nothing."""
        luck = " That difference could be luck." * self.could_be_luck
        beyond = {
            "At smaller or larger values": self.outwards,
            "At less usual values": self.further,
        }
        return luck + "".join(
            f" {where} the prediction goes {' and '.join(ways)}."
            for where, ways in beyond.items()
            if ways
        )


def _further(values: np.ndarray, high: float, low: float) -> tuple[str, ...]:
    """The ways in which some values go well beyond the two that are quoted."""
    if not len(values) or np.ptp(values) <= _MUCH_FURTHER * (high - low):
        return ()
    beyond = {"higher": values.max() - high, "lower": low - values.min()}
    return tuple(way for way, size in beyond.items() if size > max(beyond.values()) / 4)


def _point(shape: Curve | Surface, flat: int, is_thin: bool) -> Point:
    places = map(int, np.unravel_index(flat, shape.values.shape))
    cells = list(zip(shape.axes, places, strict=True))
    where = listed([condition(*each) for each in cells])
    again = listed([cell_text(*each) for each in cells])
    if len(cells) == 1:
        again = f"it is {again}"
    else:
        again = where if len(where) <= _SHORT else f"they are {again}"
    rows = f" ({counted(shape.counts.flat[flat])})" if is_thin else ""
    return Point(flat, float(shape.values.flat[flat]), where + rows, again + rows)


def raises_and_lowers(contrast: Contrast, named: bool) -> str:
    """Such as "raises it by 3 points when…, and lowers it by…". `named`: the feature was."""
    reading = contrast.reading
    # A reference level is itself at zero, which needs no saying.
    first, *second = (point for point in (contrast.high, contrast.low) if point.value != 0)
    rest = "".join(f", and {reading.action(p.value, again=True)} when {p.again}" for p in second)
    return f"{reading.action(first.value)} when {first.again if named else first.where}{rest}"


def leaders(labels: list[str], shares: np.ndarray, whole: str) -> str:
    """Such as "a has the largest share of the importance, 52%, followed by b (12%)"."""
    pairs = zip(labels[1:3], shares[1:3], strict=True)
    rest = [f"{label} ({percent(share)})" for label, share in pairs if share]
    text = f"{labels[0]} has the largest share of {whole}, {percent(shares[0])}"
    return f"{text}, followed by {listed(rest)}." if rest else f"{text}."


def order_sentence(importance: Importance) -> str:
    """How an effect importance divides into main effects, pairs and the rest."""
    if not importance.shares.any():
        return NO_VARIATION
    words = {
        "main effects": "features acting on their own",
        "pairs": "pairs",
        "triples": "triples",
        "higher order": "larger combinations (higher order)",
    }
    shares = importance.shares_by_order
    if list(shares) == ["main effects"]:
        return "Every feature acts on its own: the model has no interactions."
    texts = percents(list(shares.values()))
    parts = [f"{text} in {words[kind]}" for kind, text in zip(shares, texts, strict=True)]
    return f"The effect importance lies {listed(parts)}."

"""A scorecard as one SQL SELECT."""

from collections.abc import Mapping, Sequence
from itertools import pairwise

from explain_core.data.levels import Level
from explain_core.data.scaling import Scaler
from explain_core.errors import InputError
from explain_core.export.scorecard.inputs import Inputs
from explain_core.export.scorecard.syntax import (
    Lines,
    amount,
    case,
    comment,
    exact,
    indented,
    name,
    text,
    total,
)
from explain_core.export.scorecard.tables import Bands, Card, Lookup, cards_of
from explain_core.models.link import Link
from explain_core.models.model import Model
from explain_core.text.words import quoted

Step = Mapping[str, Lines]  # the columns that a nested SELECT gives, by name

# Without it SQLite copies a step's expressions into every place that uses them.
_ONCE = "LIMIT 1000000000000000 OFFSET 0"
_SOFTPLUS_IS_LINEAR_FROM = 40


def scorecard_sql(model: Model, *, keep: Sequence[str] = ()) -> str:
    """One SELECT over the table `data` that gives each row's `raw` and `prediction`.

    With many classes, `prediction` is the likeliest and `raw` is its score. Each class then adds
    `probability_<class>` and `raw_<class>`. Columns named in `keep` are returned first.
    """
    cards, features = cards_of(model), model.schema.features
    keep = list(dict.fromkeys([keep] if isinstance(keep, str) else keep))
    used = sorted({axis.feature for card in cards for each in card.lookups for axis in each.axes})
    _check_distinct(list(dict.fromkeys(features[j].column for j in used)))
    inputs = Inputs()
    for position in used:
        inputs.add(_alias(position), features[position])

    kept = {f"kept{number}": column for number, column in enumerate(keep, 1)}
    carried = {alias: [alias] for alias in kept}
    read = {alias: [f"data.{name(column)}"] for alias, column in kept.items()} | inputs.read
    read["readable"] = case([(condition, "NULL") for condition in inputs.unreadable], "1")
    steps: list[tuple[str, Step]] = [("stored", read)]
    if inputs.dates:
        steps.append(("dates", {alias: [alias] for alias in read} | inputs.dates))
    steps.append(("features", carried | inputs.features | {"readable": ["readable"]}))
    raws = {f"raw{output}": _raw(model, card) for output, card in enumerate(cards)}
    steps.append(("points", carried | raws))
    if model.outputs > 1:
        carried |= {alias: [alias] for alias in raws}
        steps.append(("ranked", carried | {"best": _best(list(raws))}))
        steps.append(("likeliest", carried | {"best": ["best"], "top": _of_best(list(raws))}))
        results = _classes(model, list(raws))
    else:
        linked = {"raw0": ["raw0"], "linked": [_link(model.link, "raw0")]}
        steps.append(("response", carried | linked))
        results = {"raw": ["raw0"], "prediction": _unscaled(model.schema.target.scaler)}
    _check_distinct([*keep, *results])
    results = {column: [alias] for alias, column in kept.items()} | results

    source = ["FROM data"]
    for label, step in steps:
        source = ["FROM (", *indented(["SELECT", *_columns(step), *source, _ONCE]), f") AS {label}"]
    last = _columns({name(column): lines for column, lines in results.items()})
    return "\n".join(["SELECT", *indented(_preface(model, used)), *last, *source]) + "\n"


def _alias(position: int) -> str:
    return f"x{position + 1}"


def _check_distinct(columns: list[str]) -> None:
    folded = [column.encode().lower() for column in columns]
    if same := [name for name, key in zip(columns, folded, strict=True) if folded.count(key) > 1]:
        raise InputError(f"A database cannot tell the columns {quoted(same)} apart. Rename one.")


def _columns(step: Step) -> Lines:
    lines: Lines = []
    for alias, (*first, last) in step.items():
        lines += [*first, f"{alias}," if [*first, last] == [alias] else f"{last} AS {alias},"]
    return indented([*lines[:-1], lines[-1].removesuffix(",")])


def _preface(model: Model, used: list[int]) -> Lines:
    features = model.schema.features
    lines = [
        f"Glassboost scorecard: {model!r}.",
        "Read it from the inside out: stored columns, features, points, and then the prediction.",
        "A row with a number or a date that cannot be read gets NULL.",
        "Each LIMIT only makes the database work its step out once.",
        *(f"{_alias(position)} is {features[position].name}" for position in used),
    ]
    return [comment(line) for line in lines]


def _raw(model: Model, card: Card) -> Lines:
    tables = [_table(model, lookup) for lookup in card.lookups]
    return total([[f"readable * {amount(card.base)}"], *tables])


def _table(model: Model, lookup: Lookup) -> Lines:
    """A CASE over the first feature's bands. In a pair, each result is a CASE over the second's."""
    conditions = [_conditions(model, axis) for axis in lookup.axes]

    def choice(axis: int, results: list[str]) -> Lines:
        whens, otherwise = conditions[axis]
        return case([(condition, results[band]) for band, condition in whens], results[otherwise])

    if len(lookup.axes) == 1:
        results = list(map(amount, lookup.points))
    else:
        inner = (choice(1, list(map(amount, line))) for line in lookup.points)
        results = [" ".join(part.lstrip() for part in lines) for lines in inner]
    first, *rest = choice(0, results)
    return [f"{first} {comment(lookup.title(model))}", *rest] if rest else [first]


def _conditions(model: Model, bands: Bands) -> tuple[list[tuple[int, str]], int]:
    """The bands with their conditions, to be tried in order, and the band that is left."""
    alias, last = _alias(bands.feature), len(bands) - 1
    if model.schema.features[bands.feature].categorical:
        *listed, largest = sorted(range(last + 1), key=lambda band: len(bands.cells(band)))
        cells = {band: ", ".join(map(str, bands.cells(band))) for band in listed}
        return [(band, f"{alias} IN ({cells[band]})") for band in listed], largest
    below = [(band, f"{alias} <= {exact(cut)}") for band, cut in enumerate(bands.cuts(model))]
    return [(last, f"{alias} IS NULL"), *below], last - 1


def _link(link: Link, raw: str) -> str:
    """`Link.apply`, for the links that take one output at a time."""
    return {
        "identity": raw,
        "logistic": f"1 / (1 + EXP({amount(-link.factor)} * {raw}))",
        "exp": f"EXP({raw})",
        "softplus": f"CASE WHEN {raw} > {_SOFTPLUS_IS_LINEAR_FROM} THEN {raw} "
        f"ELSE LN(1 + EXP({raw})) END",
        "signed_square": f"{raw} * ABS({raw})",
    }[link.name]


def _unscaled(scaler: Scaler) -> Lines:
    """`Scaler.invert` of the column `linked`."""
    if scaler.method == "none":
        return ["linked"]
    if scaler.method == "log1p":
        return ["EXP(linked) - 1"]
    if scaler.method != "quantile":
        origin, width = scaler.knots
        return [f"linked * {amount(width)} + {amount(origin)}"]
    branches = [("linked IS NULL", "NULL")]
    branches.append((f"linked <= {amount(scaler.ranks[0])}", amount(scaler.knots[0])))
    for (rank, knot), (next_rank, next_knot) in pairwise(
        zip(scaler.ranks, scaler.knots, strict=True)
    ):
        slope = (next_knot - knot) / (next_rank - rank)
        between = f"{amount(knot)} + {amount(slope)} * (linked - {amount(rank)})"
        branches.append((f"linked <= {amount(next_rank)}", between))
    return case(branches, amount(scaler.knots[-1]))


def _best(raws: list[str]) -> Lines:
    """The position of the highest score. The first of equals wins."""
    beats_the_rest = [
        " AND ".join(f"{raw} >= {other}" for other in raws[position:])
        for position, raw in enumerate(raws)
    ]
    return case([(test, str(position)) for position, test in enumerate(beats_the_rest)], "NULL")


def _of_best(values: list[str]) -> Lines:
    return case([(str(position), value) for position, value in enumerate(values)], "NULL", "best")


def _classes(model: Model, raws: list[str]) -> dict[str, Lines]:
    classes = model.schema.target.classes
    results = {"raw": ["top"], "prediction": _of_best(_labels(classes))}
    everything = " + ".join(f"EXP({raw} - top)" for raw in raws)
    for label, raw in zip(classes, raws, strict=True):
        # A forest's scores are already chances, and one-against-all scores are linked one by one.
        softmax = f"EXP({raw} - top) / ({everything})"
        chance = softmax if model.link.name == "softmax" else _link(model.link, raw)
        results[f"probability_{label}"] = [chance]
    return results | {f"raw_{label}": [raw] for label, raw in zip(classes, raws, strict=True)}


def _labels(classes: tuple[Level, ...]) -> list[str]:
    """The classes as values of one type."""
    if any(isinstance(label, str) for label in classes):
        return [text(str(label)) for label in classes]
    return [exact(label) if isinstance(label, float) else str(label) for label in classes]

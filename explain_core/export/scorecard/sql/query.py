"""A scorecard as one SQL SELECT."""

from collections.abc import Sequence

from explain_core.data.levels import Level
from explain_core.errors import InputError
from explain_core.export.scorecard.sql.dialects import Dialect, dialect_named
from explain_core.export.scorecard.sql.inputs import Inputs
from explain_core.export.scorecard.sql.links import exp, linked, unscaled
from explain_core.export.scorecard.sql.syntax import (
    Lines,
    Step,
    amount,
    carried,
    case,
    comment,
    indented,
    total,
)
from explain_core.export.scorecard.tables import Banding, Card, Lookup, cards_of
from explain_core.models.model import Model
from explain_core.text.words import quoted


def scorecard_sql(model: Model, *, keep: Sequence[str] = (), dialect: str | None = None) -> str:
    """One SELECT over the table `data` that gives each row's `raw` and `prediction`.

    With many classes, `prediction` is the likeliest and `raw` is its score. Each class then adds
    `probability_<class>` and `raw_<class>`. Under an exposure, `prediction` is per unit of it.

    Args:
        model: A model of main effects and pairs.
        keep: Columns to return first, such as an identifier.
        dialect: "duckdb", "sqlite", "postgres", "mysql" (MariaDB too), "tsql", "spark",
            "snowflake" or "bigquery". Without one, the query runs in both DuckDB and SQLite.
    """
    sql, cards, features = dialect_named(dialect), cards_of(model), model.schema.features
    keep = list(dict.fromkeys([keep] if isinstance(keep, str) else keep))
    refusals = _refusals(model)
    in_tables = {axis.feature for card in cards for each in card.lookups for axis in each.axes}
    used = sorted(in_tables | {position for position, _ in refusals})
    _check_distinct(list(dict.fromkeys(name for j in used for name in features[j].columns)))
    inputs = Inputs(sql)
    kept = {f"kept{number}": column for number, column in enumerate(keep, 1)}
    for alias, column in kept.items():
        inputs.keep(alias, column)
    for position in used:
        inputs.add(_alias(position), features[position])

    readable = case([(condition, "NULL") for _, condition in refusals], "readable")
    raws = {f"raw{at}": _raw(model, card, readable, sql) for at, card in enumerate(cards)}
    steps = [*inputs.steps(), carried(kept) | raws]
    so_far = carried([*kept, *raws])
    if model.outputs > 1:
        steps.append(so_far | {"best": _best(list(raws))})
        steps.append(so_far | {"best": ["best"], "highest": _of_best(list(raws))})
        results = _classes(model, list(raws), sql)
    else:
        for number, link in enumerate(model.link.parts):
            steps.append(so_far | {"linked": linked(link, "linked" if number else "raw0", sql)})
        results = {"raw": ["raw0"], "prediction": unscaled(model.schema.target.scaler, "linked")}
    _check_distinct([*keep, *results])
    results = {column: [alias] for alias, column in kept.items()} | results

    source = ["FROM data"]
    for number, step in enumerate(steps, 1):
        inner = ["SELECT", *_columns(step), *source, *filter(None, [sql.fence])]
        source = ["FROM (", *indented(inner), f") AS step{number}"]
    last = _columns({sql.name(column): lines for column, lines in results.items()})
    return "\n".join(["SELECT", *indented(_preface(model, used, sql)), *last, *source]) + "\n"


def _refusals(model: Model) -> list[tuple[int, str]]:
    """By feature, the conditions under which a model trained elsewhere gives no prediction."""
    cells, rules, found = model.ensemble.cells, model.input_rules, []
    for position in rules.gapless:
        is_gap = "IS NULL" if cells.levels[position] < 0 else f"= {cells.missing(position)}"
        found.append((position, f"{_alias(position)} {is_gap}"))
    return found + [(j, f"{_alias(j)} > {cells.missing(j)}") for j in rules.closed]


def _preface(model: Model, used: list[int], sql: Dialect) -> Lines:
    features, exposure = model.schema.features, model.schema.exposure
    lines = [
        f"Glassboost scorecard for {sql.title}: {model!r}.",
        "Read it from the inside out: stored columns, features, points, and then the prediction.",
        "A row with a value that cannot be read gets NULL.",
        exposure and f"The prediction is per unit of {exposure}. Multiply by that for the total.",
        sql.fence and "Each LIMIT only makes the database work its step out once.",
        *(f"{_alias(position)} is {features[position].name}" for position in used),
    ]
    return [comment(line) for line in lines if line]


def _raw(model: Model, card: Card, readable: Lines, sql: Dialect) -> Lines:
    base = [*readable[:-1], f"{readable[-1]} * {amount(card.base)}"]
    return total([base, *(_table(model, lookup, sql) for lookup in card.lookups)])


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


def _table(model: Model, lookup: Lookup, sql: Dialect) -> Lines:
    """A CASE over the first feature's bands. In a pair, each result is a CASE over the second's."""
    conditions = [_conditions(model, axis, sql) for axis in lookup.axes]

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


def _conditions(model: Model, bands: Banding, sql: Dialect) -> tuple[list[tuple[int, str]], int]:
    """The bands with their conditions, to be tried in order, and the band that is left."""
    alias, last = _alias(bands.feature), len(bands) - 1
    if model.schema.features[bands.feature].categorical:
        *listed, largest = sorted(range(last + 1), key=lambda band: len(bands.cells(band)))
        cells = {band: list(map(str, bands.cells(band))) for band in listed}
        return [(band, sql.among(alias, cells[band])) for band in listed], largest
    below = [(band, f"{alias} <= {sql.exact(cut)}") for band, cut in enumerate(bands.cuts(model))]
    codes = enumerate(bands.codes, bands.ordinary)
    apart = [(band, f"{alias} = {sql.exact(code)}") for band, code in codes]
    return [(last, f"{alias} IS NULL"), *apart, *below], bands.ordinary - 1


def _best(raws: list[str]) -> Lines:
    """The position of the highest score. The first of equals wins."""
    beats_the_rest = [
        " AND ".join(f"{raw} >= {other}" for other in raws[position:])
        for position, raw in enumerate(raws)
    ]
    return case([(test, str(position)) for position, test in enumerate(beats_the_rest)], "NULL")


def _of_best(values: list[str]) -> Lines:
    return case([(str(position), value) for position, value in enumerate(values)], "NULL", "best")


def _classes(model: Model, raws: list[str], sql: Dialect) -> dict[str, Lines]:
    classes = model.schema.target.classes
    results = {"raw": ["highest"], "prediction": _of_best(_labels(classes, sql))}
    everything = " + ".join(exp(f"({raw} - highest)") for raw in raws)
    for label, raw in zip(classes, raws, strict=True):
        # A forest's scores are already chances, and one-against-all scores are linked one by one.
        softmax = [f"{exp(f'({raw} - highest)')} / ({everything})"]
        chance = softmax if model.link.name == "softmax" else linked(model.link, raw, sql)
        results[f"probability_{label}"] = chance
    return results | {f"raw_{label}": [raw] for label, raw in zip(classes, raws, strict=True)}


def _labels(classes: tuple[Level, ...], sql: Dialect) -> list[str]:
    """The classes as values of one type."""
    if any(isinstance(label, str) for label in classes):
        return [sql.text(str(label)) for label in classes]
    return [sql.exact(label) if isinstance(label, float) else str(label) for label in classes]

"""Scoring a file of any size, in bounded memory."""

from collections.abc import Callable, Generator, Iterable, Iterator
from contextlib import closing
from dataclasses import dataclass, field
from os import PathLike
from pathlib import Path
from typing import Any

import pandas as pd
import pyarrow as pa

from explain_core.atomic import drafted, ending_of
from explain_core.data.reading import ReadOptions
from explain_core.data.reading.source import Source, identify, plain_errors
from explain_core.errors import InputError
from explain_core.export.scoring.cluster import map_on_cluster
from explain_core.export.scoring.scorer import Scorer, Scores
from explain_core.export.scoring.sources import (
    Batch,
    ParquetRows,
    RowGroups,
    StatisticsRows,
    TextRows,
)
from explain_core.export.scoring.unfamiliar import Kind, Unfamiliar
from explain_core.export.scoring.writers import CsvWriter, write_parquet, write_xlsx
from explain_core.export.spreadsheets import MOST_ROWS
from explain_core.models.model import Model
from explain_core.models.operating import Cutoff
from explain_core.progress import Progress, silent
from explain_core.text.words import counted

_ENDINGS = (".csv", ".xlsx", ".parquet", ".tsv")
_FOLDER = ""  # the ending of an output that is a folder of Parquet files


@dataclass(frozen=True, repr=False)
class ScoringSummary:
    """What became of a file's rows.

    Attributes:
        rows: How many were scored.
        cautioned: How many of them have a caution.
        counts: The rows for each (feature, kind), where the kind is "unseen", "pooled", "below",
            "above", "missing", "unread" or "untimed".
        notes: The same in words, after what the reader assumed.
        apostrophes: How many cells of a CSV file got one, so that no spreadsheet computes them.
        path: The file that was written.
    """

    rows: int
    cautioned: int
    counts: dict[tuple[str, Kind], int]
    notes: list[str]
    apostrophes: int = 0
    path: Path | None = field(default=None, compare=False)

    def __repr__(self) -> str:
        heading = f"{self.rows:,} rows scored, {self.cautioned:,} with a caution"
        return "\n".join([heading, *self.notes])


def score_file(
    model: Model,
    data: str | PathLike[str],
    out: str | PathLike[str] | None = None,
    *,
    reasons: int = 3,
    direction: int | None = None,
    cutoff: float | Cutoff | None = None,
    plain_csv: bool = False,
    scheduler: str | None = None,
    progress: Progress = silent,
    **options: Any,
) -> ScoringSummary:
    """Copy a table to `out`, adding each row's `prediction`, top reasons and `caution`.

    Args:
        model, reasons, direction, cutoff: As for `score`.
        data: Any file that `read_table` takes, with the same `options`, or a folder of Parquet.
        out: Ends in .csv, .tsv, .xlsx or .parquet, and appears whole or not at all. For Parquet
            data it may have no ending, which gives a folder of parts. By default it is a new file
            beside the data, in the data's own format.
        plain_csv: Write commas and decimal points, whichever the data has.
        scheduler: The address of a Dask cluster, whose workers score Parquet that they all see.
    """
    data, chosen = Path(data).expanduser(), ReadOptions(**options)
    file = _file_at(data)
    in_pieces = file is None or file.kind == "parquet"
    out = _beside(data) if out is None else Path(out).expanduser()
    ending = ending_of(out, [*_ENDINGS, *[_FOLDER] * in_pieces])
    if scheduler and not in_pieces:
        raise InputError("A cluster scores Parquet only. Save the data as Parquet first.")
    if plain_csv and ending != ".csv":
        raise InputError(f"Only a .csv file can be plain CSV, and '{out.name}' is none.")
    if out.resolve().is_relative_to(data.resolve()):
        raise InputError(f"'{out}' is the data, or lies within it. Write the scores elsewhere.")
    scorer = Scorer(model, reasons, direction, cutoff)
    with drafted(out) as draft:
        progress("Checking the file", None)
        source: ParquetRows | StatisticsRows | TextRows
        if file is None or in_pieces:
            source = ParquetRows(data)
        elif file.is_typed:
            source = StatisticsRows(file, model.schema, chosen)
        else:
            source = TextRows(file, model.schema, chosen, ending)
        chosen.check_columns(source.columns)
        # This names any columns that are missing.
        model.schema.columns(pd.DataFrame(columns=scorer.model_names(source.columns)))
        if ending == ".xlsx" and source.row_count >= MOST_ROWS:
            raise InputError(
                f"The data has {source.row_count:,} rows, and a sheet holds {MOST_ROWS - 1:,}. "
                "Write CSV or Parquet instead."
            )
        like = source.options if isinstance(source, TextRows) and not plain_csv else ReadOptions()
        csv, tally = _csv_writer(ending, like), _Tally(source.row_count, progress)
        write: Callable[[Iterable[pa.Table], Path], None]
        write = write_xlsx if ending == ".xlsx" else write_parquet if ending == ".parquet" else csv
        if not isinstance(source, ParquetRows):
            write(
                tally.tables(_scored(scorer, each, csv.decimal) for each in source.batches()), draft
            )
        elif ending == _FOLDER:
            _write_parts(_PieceScorer(scorer, chosen), source.pieces, draft, scheduler, tally)
        else:
            with closing(
                _parquet_scores(_PieceScorer(scorer, chosen), source.pieces, scheduler)
            ) as scores:
                write(tally.tables(scores), draft)
    found = tally.unfamiliar
    notes = [*source.notes, *_output_notes(scorer, source.columns, csv), *found.notes(model)]
    return ScoringSummary(tally.rows, found.rows, dict(found.counts), notes, csv.apostrophes, out)


def ending_like(data: str | PathLike[str]) -> str:
    """The ending of a scored file in this data's own format, or in the nearest that is written."""
    file = _file_at(Path(data).expanduser())
    if file is None or file.kind == "parquet":
        return ".parquet"
    if file.is_workbook:
        return ".xlsx"
    with plain_errors(), file.open() as content:
        return ".tsv" if file.kind == "text" and b"\t" in content.readline(2**12) else ".csv"


def _file_at(path: Path) -> Source | None:
    """The file, or None for a folder, which can only be a Parquet data set."""
    with plain_errors():
        return None if path.is_dir() else identify(path, streamed=True)


def _beside(data: Path) -> Path:
    out = data.resolve().with_name(f"{data.resolve().stem} scored{ending_like(data)}")
    if out.exists():
        raise InputError(f"'{out}' is there already. To replace it, name it as the output.")
    return out


def _csv_writer(ending: str, like: ReadOptions) -> CsvWriter:
    """A writer with the input's separator and decimal mark, as far as the ending allows."""
    if ending not in (".csv", ".tsv"):
        return CsvWriter()
    separator = like.separator if like.separator and like.separator in ";|" else ","
    separator = "\t" if ending == ".tsv" else separator
    keeps_mark = separator != "," and like.separator is not None
    return CsvWriter(separator, (like.decimal or ".") if keeps_mark else ".")


def _output_notes(scorer: Scorer, columns: list[str], csv: CsvWriter) -> list[str]:
    notes = [
        f"The column '{name}' is now '{kept}', since scoring adds one of that name."
        for name, kept in zip(columns, scorer.kept_names(columns), strict=True)
        if name != kept
    ]
    if (exposure := scorer.model.schema.exposure) and exposure not in scorer.model_names(columns):
        notes.append(
            f"Predictions are per unit of '{exposure}'. With that column, each row would also get "
            "its expected total."
        )
    if scorer.reasons.count and scorer.reasons.direction:
        way = "raise" if scorer.reasons.direction > 0 else "lower"
        notes.append(f"Only features that {way} a row's prediction are given as its reasons.")
    if csv.apostrophes:
        notes.append(
            f"An apostrophe was put before {counted(csv.apostrophes, 'cell')} that a spreadsheet "
            "would compute as a formula. An xlsx or Parquet file needs none."
        )
    return notes


class _Tally:
    def __init__(self, total: int, progress: Progress = silent) -> None:
        self.rows, self.unfamiliar = 0, Unfamiliar()
        self._total, self._progress = total, progress

    def add(self, rows: int, unfamiliar: Unfamiliar) -> None:
        self.rows += rows
        self.unfamiliar.add(unfamiliar)
        self._progress(f"Scored {self.rows:,} of {self._total:,} rows", self.rows / self._total)

    def tables(self, batches: Iterable[Scores]) -> Iterator[pa.Table]:
        """Hand the batches to a writer, and count each once it is written."""
        for scores in batches:
            yield scores.table
            self.add(len(scores.table), scores.unfamiliar)


def _scored(scorer: Scorer, batch: Batch, decimal: str = ".") -> Scores:
    """A batch's cells, followed by its scores."""
    scores = scorer.scores(batch.frame, batch.unread, decimal)
    names = [*scorer.kept_names(batch.cells.schema.names), *scores.table.column_names]
    table = pa.table([*batch.cells.columns, *scores.table.columns], names=names)
    return Scores(table, scores.unfamiliar)


@dataclass(frozen=True)
class _PieceScorer:
    """The work on one piece of Parquet data, wherever it is done."""

    scorer: Scorer
    options: ReadOptions

    def scores(self, piece: RowGroups) -> Iterator[Scores]:
        batches = piece.batches(self.scorer.model.schema, self.options)
        return (_scored(self.scorer, batch) for batch in batches)

    def whole(self, piece: RowGroups) -> list[Scores]:
        return list(self.scores(piece))

    def write(self, part: tuple[RowGroups, Path]) -> Unfamiliar:
        piece, path = part
        tally = _Tally(piece.rows)
        write_parquet(tally.tables(self.scores(piece)), path)
        return tally.unfamiliar


def _parquet_scores(
    work: _PieceScorer, pieces: list[RowGroups], scheduler: str | None
) -> Generator[Scores, None, None]:
    results = (
        map_on_cluster(scheduler, work.whole, pieces) if scheduler else map(work.scores, pieces)
    )
    for scores in results:
        yield from scores


def _write_parts(
    work: _PieceScorer, pieces: list[RowGroups], folder: Path, scheduler: str | None, tally: _Tally
) -> None:
    """Each piece is written where it is scored, so no row passes through this process."""
    folder.mkdir()
    parts = [(piece, folder / f"part-{number:06}.parquet") for number, piece in enumerate(pieces)]
    results = map_on_cluster(scheduler, work.write, parts) if scheduler else map(work.write, parts)
    for found, piece in zip(results, pieces, strict=True):
        tally.add(piece.rows, found)

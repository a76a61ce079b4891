"""A CSV file or the like: its encoding and its separator."""

import codecs
import io
import re
from collections import Counter
from dataclasses import replace
from itertools import islice
from statistics import median_low

from explain_core import limits
from explain_core.data.reading.options import ReadOptions
from explain_core.data.reading.source import Source
from explain_core.data.reading.splitting import Splitter, lines_of, open_text
from explain_core.data.reading.untyped import HEAD_ROWS, RawRows
from explain_core.errors import InputError

_SAMPLE_BYTES = 2**18
_WESTERN = "cp1252"
_WINDOWS_ENCODINGS = (*(f"cp{number}" for number in range(1250, 1258)), "cp932", "cp949", "gb18030")
# The comma comes last, since it also stands inside numbers and names.
_SEPARATORS = ("\t", ";", "|", ",")


def text_rows(source: Source, options: ReadOptions, usual_encoding: str = "") -> RawRows:
    """The cells of a text file, in the encoding and with the separator that fit it.

    A file that is not in Unicode is in `usual_encoding`, if that is given and can be.
    """
    options = replace(
        options, encoding=_encoding(source, options.encoding, usual_encoding), sheet=None
    )
    with open_text(source, options) as text:
        lines = list(islice(lines_of(text), HEAD_ROWS))
    start = "".join(lines)[:4000]
    # NULs may pad a text, but not every letter of it, as they do in unmarked UTF-16.
    controls = re.findall(r"[\x01-\x08\x0e-\x19]|\0(?=[^\0]\0)", start)
    if len(controls) > len(start) / 50 or start.startswith("\0"):
        raise InputError("This file is not plain text. Save it as 'CSV UTF-8', xlsx or Parquet.")
    options = replace(options, separator=options.separator or _guess_separator(lines))
    splitter = Splitter(source, options)
    notes, width = splitter.notes, max(map(len, splitter.head))
    limits.check_columns(width)
    if options.encoding != "utf_8":
        notes.append(
            f"The encoding was taken to be {options.encoding}. If letters look wrong, choose it."
        )
    if width == 1:
        notes.append("Only one column was found. If there should be more, choose the separator.")
    return RawRows(splitter.head, splitter.blocks, options, notes)


def check_span(source: Source, raw: RawRows) -> None:
    """Refuse too many cells from a count of line ends, before any row is split and held."""
    width = median_low(len(row) for row in raw.head if row)
    with source.open() as file:
        # Every cell takes a byte, unless rows are short. Those are counted as they are read.
        if file.seek(0, io.SEEK_END) < limits.MAX_FILE_CELLS or raw.options.encoding == "utf_16":
            return
    rows, in_quotes = -HEAD_ROWS, False  # less any titles and remarks
    with source.open() as file:
        while block := file.read(2**22):
            parts = block.split(b'"') if raw.options.quotes else [block]
            outside = b"_".join(parts[in_quotes::2])
            rows += outside.count(b"\n") - 2 * (outside.count(b"\n\n") + outside.count(b"\n\r\n"))
            in_quotes ^= len(parts) % 2 == 0
    limits.check_cells(rows, width, limits.MAX_FILE_CELLS)


def _encoding(source: Source, chosen: str | None, usual: str) -> str:
    with source.open() as file:
        # ASCII reads the same in every candidate, so the first block with anything else decides.
        blocks = iter(lambda: file.read(_SAMPLE_BYTES), b"")
        sample = next((block for block in blocks if not block.isascii()), b"ASCII only")
        while not sample[-2:].isascii() and (rest_of_character := file.read(2)):
            sample += rest_of_character
    if chosen:
        candidates = [chosen]
    else:
        candidates = ["utf_16"] if sample[:2] in (b"\xff\xfe", b"\xfe\xff") else ["utf_8", usual]
    encoding = next((name for name in candidates if _decodes(sample, name)), None)
    if encoding := encoding or (None if chosen else _windows_encoding(sample)):
        return codecs.lookup(encoding).name.replace("-", "_")
    raise InputError(
        f"This file is not text in {f'the encoding {chosen}' if chosen else 'a usual encoding'}. "
        "Choose its encoding, or save the table as 'CSV UTF-8', xlsx or Parquet."
    )


def _decodes(sample: bytes, encoding: str) -> bool:
    try:
        b" ".decode(encoding, "ignore")  # refuses a codec that is not for text, such as "zip"
        codecs.getincrementaldecoder(encoding)().decode(sample)
    except (LookupError, ValueError):
        return False
    return True


def _windows_encoding(sample: bytes) -> str | None:
    import chardet  # late, since most files are in UTF-8

    # It judges prose, so it gets each telling word once, without the digits and separators.
    words = dict.fromkeys(re.split(rb"[\0\t\n\r -?]+", sample))
    telling = [word for word in words if re.search(rb"[^@-~]", word)]
    guesses = chardet.detect_all(
        b" ".join(telling),
        ignore_threshold=True,
        include_encodings=_WINDOWS_ENCODINGS,
        compat_names=False,
    )
    odds = {guess["encoding"] or _WESTERN: guess["confidence"] for guess in guesses}
    # A few accents or a £ fit several encodings about as well, and the Western one is commonest.
    odds[_WESTERN] = 0.005 + 1.2 * (odds.get(_WESTERN, 0) if guesses[0]["encoding"] else 1)
    ranked = sorted(odds, key=odds.__getitem__, reverse=True)
    return next((name for name in ranked if _decodes(sample, name)), None)


def _guess_separator(lines: list[str]) -> str:
    """The character that splits the most lines, and splits them most evenly."""
    lines = [line for line in lines if line.strip()]
    if not lines:
        raise InputError("The file is empty. Export the table again.")
    if declared := re.fullmatch(r'"?sep=([ -~\t])"?\s*', lines[0]):
        return declared[1]
    wrapped = [re.fullmatch(r'"((?:[^"]|"")*)"\s*', line) for line in lines]
    if all(wrapped) and any(lines[0].count(separator) > 1 for separator in _SEPARATORS):
        lines = [line[1].replace('""', '"') + "\n" for line in wrapped if line]
    unquoted = re.sub(r'(?<![^,;|\t\r\n ])"[^"]*"', "_", "".join(lines))
    lines = re.split(r"[\r\n]+", unquoted.strip("\r\n"))

    def merit(separator: str) -> tuple[int, int]:
        counts = Counter(line.count(separator) for line in lines if separator in line)
        return counts.total(), max(counts.values(), default=0)

    best = max(_SEPARATORS, key=merit)
    decimal_commas = "," not in lines[0] and all(
        re.fullmatch(r"-?[\d.]+(,\d+)?\W*", line) for line in lines[1:]
    )
    in_header = best in lines[0] or any(line.count(best) > 1 for line in lines[-3:])
    if not decimal_commas and merit(best)[0] >= (1 if in_header else len(lines) / 2):
        return best
    # There is one column, so take a separator that splits nothing.
    return min(",;\t|", key=unquoted.count)

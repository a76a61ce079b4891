"""What kind of file this is, judged by its bytes, and whether it is within the limits."""

import bz2
import gzip
import lzma
import re
import zipfile
import zlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import IO, Any, Literal
from xml.etree.ElementTree import ParseError

import pyarrow as pa
from python_calamine import CalamineError

from explain_core import limits
from explain_core.errors import InputError

Kind = Literal["text", "xlsx", "xls", "ods", "parquet", "sas", "xport", "spss", "stata"]

_SIGNATURES: dict[Kind, re.Pattern[bytes]] = {
    "parquet": re.compile(rb"PAR1\x15"),
    "xls": re.compile(rb"\xd0\xcf\x11\xe0"),
    "sas": re.compile(rb"\0{12}\xc2\xea\x81\x60"),
    "xport": re.compile(rb"HEADER RECORD\*{7}LIB"),
    "spss": re.compile(rb"\$FL[23]@\(#\)"),
    "stata": re.compile(rb"<stata_dta>|[\x68-\x73][\x01\x02]\x01"),
}
_SAVE_AS = "Save the table as CSV, xlsx or Parquet."
_UNPACKERS: dict[bytes, Callable[..., Any]] = {
    b"\x1f\x8b": gzip.open,
    b"\xfd7zXZ": lzma.open,
    **{b"BZh%d" % level: bz2.open for level in range(1, 10)},
}
_NOT_TABLES = {
    "an image": (b"\x89PNG", b"\xff\xd8\xff", b"GIF87a", b"GIF89a", b"II*\0", b"MM\0*"),
    "a PDF document": (b"%PDF-",),
    "a Python pickle, which is never opened because it can run code": tuple(
        bytes([0x80, protocol]) for protocol in range(2, 6)
    ),
    "a database": (b"SQLite format",),
    "a kind of archive that cannot be opened": (b"7z\xbc\xaf", b"Rar!\x1a", b"\x28\xb5\x2f\xfd"),
    "a web page or XML": (b"<!DOCTYPE", b"<!doctype", b"<html", b"<HTML", b"<?xml", b"<table"),
    "JSON": (b'{"', b"[{", b"{\n", b"[\n", b"{\r", b"[\r"),
}
_DAMAGE = (
    CalamineError,
    EOFError,
    OSError,
    ParseError,
    lzma.LZMAError,
    pa.ArrowInvalid,
    pa.ArrowNotImplementedError,
    zipfile.BadZipFile,
    zlib.error,
)


@dataclass(frozen=True)
class Source:
    """A file that may hold a table. `open` gives its bytes, unpacked if it is compressed text."""

    path: Path
    kind: Kind
    open: Callable[[], IO[bytes]]

    @property
    def is_workbook(self) -> bool:
        """Whether it has sheets."""
        return self.kind in ("xlsx", "xls", "ods")

    @property
    def is_typed(self) -> bool:
        """Whether its columns come with their types."""
        return self.kind != "text" and not self.is_workbook


@contextmanager
def plain_errors() -> Iterator[None]:
    """Turn the libraries' complaints about a file into messages for the user."""
    try:
        yield
    except (FileNotFoundError, IsADirectoryError, PermissionError) as error:
        raise InputError(f"Cannot open '{error.filename}': {error.strerror}.") from error
    except UnicodeError as error:
        raise InputError(
            "Part of the file is not in the same encoding as the rest. "
            "Choose the encoding, or save the file as 'CSV UTF-8'."
        ) from error
    except _DAMAGE as error:
        raise InputError(
            "The file is damaged, cut short or protected by a password. "
            "Save it again as CSV, xlsx or Parquet, without a password."
        ) from error


def identify(path: Path, streamed: bool = False) -> Source:
    """Recognize a file. One that is `streamed` is never held whole, so it may have any size."""
    with path.open("rb") as file:
        start = file.read(64)
    kind = _kind_by_signature(start)
    if not streamed or kind not in (None, "parquet"):
        limits.check_file_size(path.stat().st_size)
    if kind:
        return Source(path, kind, lambda: path.open("rb"))
    if start.startswith((b"PK\x03\x04", b"PK\x05\x06")):
        source = _in_archive(path, streamed)
    else:
        unpack = next((way for magic, way in _UNPACKERS.items() if start.startswith(magic)), None)
        source = Source(path, "text", lambda: (unpack or open)(path, "rb"))
        if unpack and not streamed:
            with source.open() as file:
                limits.check_file_size(file.seek(limits.MAX_FILE_BYTES + 1))
    if source.kind == "text":
        _refuse_other_kinds(source)
    return source


def _kind_by_signature(start: bytes) -> Kind | None:
    return next((kind for kind, signature in _SIGNATURES.items() if signature.match(start)), None)


def _in_archive(path: Path, streamed: bool) -> Source:
    with zipfile.ZipFile(path) as archive:
        members = [
            member
            for member in archive.infolist()
            if not member.is_dir() and not member.filename.startswith(("__MACOSX", "."))
        ]
    names = {member.filename for member in members}
    is_workbook = "xl/workbook.xml" in names or {"mimetype", "content.xml"} <= names
    if is_workbook or not streamed:
        limits.check_file_size(sum(member.file_size for member in members))
    if is_workbook:
        return Source(path, "ods" if "content.xml" in names else "xlsx", lambda: path.open("rb"))
    if len(members) != 1:
        raise InputError(
            f"This is an archive of {len(members)} files, or a document other than a "
            f"workbook. {_SAVE_AS}"
        )

    def open_member() -> IO[bytes]:
        with zipfile.ZipFile(path) as archive:
            try:
                return archive.open(members[0])
            except RuntimeError as error:  # A password, or a rare way of packing.
                raise InputError("This archive cannot be opened. Unpack it first.") from error

    return Source(path, "text", open_member)


def _refuse_other_kinds(source: Source) -> None:
    with source.open() as file:
        start = file.read(64).removeprefix(b"\xef\xbb\xbf").lstrip()
    if _kind_by_signature(start) or start.startswith((b"PK\x03\x04", *_UNPACKERS)):
        raise InputError("Only CSV and other text can be read from an archive. Unpack it first.")
    for description, signatures in _NOT_TABLES.items():
        if start.startswith(signatures):
            raise InputError(f"This file is {description}. {_SAVE_AS}")

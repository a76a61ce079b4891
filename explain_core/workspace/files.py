"""Private, versioned files that appear whole or not at all."""

import json
import re
import secrets
import time
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager
from functools import cache
from pathlib import Path
from typing import Any, TypeVar

from filelock import FileLock
from pydantic import TypeAdapter, ValidationError

from explain_core import atomic
from explain_core.errors import InputError

FORMAT_VERSION = 2
Record = TypeVar("Record")

_ID = re.compile(r"[0-9a-f]{12}")
_adapter: Callable[[Any], TypeAdapter[Any]] = cache(TypeAdapter)


class NotFoundError(InputError):
    """Nothing in the workspace has this id."""


class DamagedError(InputError):
    """A stored file cannot be read."""


def new_id() -> str:
    """A random name for something to be stored."""
    return secrets.token_hex(6)


def is_id(text: object) -> bool:
    """Whether this has the form of an id. Nothing else is ever joined to a path."""
    return isinstance(text, str) and _ID.fullmatch(text) is not None


@contextmanager
def reading(what: str) -> Iterator[None]:
    """Report a failure to read stored files as damage. Each library fails in its own way."""
    try:
        yield
    except (InputError, MemoryError):
        raise
    except Exception as error:
        raise DamagedError(
            f"{what} is damaged and cannot be opened. Restore it from a backup, or delete it."
        ) from error


def write_record(path: Path, record: Any) -> None:
    """Write a dataclass as JSON, with the format version."""
    adapter = _adapter(type(record))
    fields = adapter.dump_python(record, warnings=False)
    text = json.dumps({"format": FORMAT_VERSION, "record": fields}, indent=1, default=_plain)
    try:
        adapter.validate_python(json.loads(text)["record"])
    except ValidationError as error:  # it would take the place of a record that can be read
        first = error.errors()[0]
        raise InputError(f"'{first['loc'][-1]}' cannot be saved. {first['msg']}.") from error
    path.write_text(text, encoding="utf-8")


def _plain(value: Any) -> Any:
    """A numpy value as a Python one, or a date as text."""
    return value.tolist() if hasattr(value, "tolist") else value.isoformat()


def read_record(path: Path, kind: type[Record], what: str) -> Record:
    """Read what `write_record` wrote. `what` names it in messages."""
    with reading(what):
        stored = json.loads(path.read_bytes())
        if stored["format"] > FORMAT_VERSION:
            raise InputError(
                f"{what} was saved by a newer version of Glassboost. Upgrade Glassboost to open it."
            )
        return _adapter(kind).validate_python(stored["record"])


class Scratch:
    """The workspace's writer: where files are made before they take their place, and its lock.

    Hold `lock` from reading something to writing it back. It keeps out other processes too.
    """

    def __init__(self, workspace_folder: Path) -> None:
        self._folder = workspace_folder / "scratch"
        self._folder.mkdir(mode=0o700, exist_ok=True)
        self.lock = FileLock(workspace_folder / "write.lock", mode=0o600)

    def staged(self, destination: Path) -> AbstractContextManager[Path]:
        """A path to make a file or folder at. It becomes `destination` if nothing fails."""
        return atomic.staged(destination, self._folder, private=True)

    def write(self, destination: Path, record: Any) -> None:
        """Write or replace one record."""
        with self.staged(destination) as path:
            write_record(path, record)

    def discard(self, unwanted: Path) -> None:
        """Delete a file or folder."""
        atomic.discard(unwanted, self._folder)

    def sweep(self) -> None:
        """Remove what killed processes left half written."""
        atomic.sweep(self._folder)


def age(path: Path) -> float:
    """Seconds since a file or folder last changed, or 0 if it has just gone."""
    try:
        return time.time() - path.stat().st_mtime
    except FileNotFoundError:
        return 0.0

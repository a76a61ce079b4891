"""Things of one kind, each in a folder named by its id."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field, replace
from datetime import UTC, datetime
from itertools import chain, count
from pathlib import Path
from typing import Generic, TypeVar

from explain_core.errors import InputError
from explain_core.workspace.files import (
    NotFoundError,
    Scratch,
    is_id,
    new_id,
    read_record,
    write_record,
)
from explain_core.workspace.users import current_user

MAX_NAME_LENGTH = 200
_INFO = "info.json"


@dataclass(frozen=True, kw_only=True)
class Entry:
    """What everything in a workspace has."""

    name: str
    id: str = field(default_factory=new_id)
    created: datetime = field(default_factory=lambda: datetime.now(UTC))


@dataclass(frozen=True)
class Unreadable:
    """Something stored that cannot be listed, and why. It can still be deleted."""

    id: str
    message: str


Info = TypeVar("Info", bound=Entry)


def checked_name(name: str) -> str:
    """A name on one line, of a length that a page can show."""
    name = " ".join(name.split())[:MAX_NAME_LENGTH]
    if not name:
        raise InputError("The name is empty. Type a name.")
    return name


class Store(Generic[Info]):
    """Lists, finds, renames and deletes. Subclasses add the files of their own kind."""

    record: type[Info]
    noun: str

    def __init__(self, folder: Path, scratch: Scratch) -> None:
        folder.mkdir(mode=0o700, exist_ok=True)
        self._folder = folder
        self._scratch = scratch

    def __contains__(self, entry_id: object) -> bool:
        return is_id(entry_id) and (self._folder / str(entry_id)).is_dir()

    def folder(self, entry_id: str) -> Path:
        """Where an entry's files are. This is the only way from an id to a path."""
        if entry_id not in self:
            raise NotFoundError(f"That {self.noun} is not in the workspace. Choose another.")
        return self._folder / entry_id

    def get(self, entry_id: str) -> Info:
        """One entry's description."""
        path = self.folder(entry_id) / _INFO
        return read_record(path, self.record, f"The {self.noun} {entry_id}")

    def unreadable(self) -> list[Unreadable]:
        """The entries that `list` leaves out: damaged, or from a newer version."""
        return [found for found in self._scan() if isinstance(found, Unreadable)]

    def list(self) -> list[Info]:
        """Every readable entry, newest first."""
        entries = [found for found in self._scan() if not isinstance(found, Unreadable)]
        return sorted(entries, key=lambda entry: entry.created, reverse=True)

    def rename(self, entry_id: str, name: str) -> Info:
        """Change the name that is shown, to one that no other entry has."""
        name = checked_name(name)
        with self._scratch.lock:
            info = self.get(entry_id)
            if name != info.name and name in {other.name for other in self.list()}:
                raise InputError(f"Another {self.noun} is called “{name}”. Choose another name.")
            return self.update(replace(info, name=name))

    def unused_name(self, name: str) -> str:
        """The name, or else the first of "name (2)", "name (3)" … that no entry has."""
        name, taken = checked_name(name), {info.name for info in self.list()}
        stem = name[: MAX_NAME_LENGTH - len(" (9999)")]
        numbered = (f"{stem} ({number})" for number in count(2))
        return next(found for found in chain([name], numbered) if found not in taken)

    def update(self, info: Info) -> Info:
        """Replace an entry's description."""
        current_user().require("editor")
        self.attach(info.id, _INFO, info)
        return info

    def attach(self, entry_id: str, filename: str, record: object) -> None:
        """Write or replace a record in an entry's folder."""
        self._scratch.write(self.folder(entry_id) / filename, record)

    def delete(self, entry_id: str) -> None:
        """Remove an entry and its files for good."""
        current_user().require("editor")
        with suppress(NotFoundError):
            self._scratch.discard(self.folder(entry_id))

    def empty(self, entry_id: str) -> None:
        """Remove an entry's files, and keep its description."""
        for path in list(self.folder(entry_id).iterdir()):
            if path.name != _INFO:
                self._scratch.discard(path)

    @contextmanager
    def adding(self, info: Info) -> Iterator[Path]:
        """A folder to fill. The entry is listed once the block ends without an error."""
        current_user().require("editor")
        with self._scratch.staged(self._folder / info.id) as folder:
            folder.mkdir()
            self.describe(folder, info)
            yield folder

    def describe(self, folder: Path, info: Info) -> None:
        """Write the description of an entry that is being added."""
        write_record(folder / _INFO, info)

    def add(self, info: Info) -> Info:
        """Store an entry that has no files but its description."""
        with self.adding(info):
            return info

    def _scan(self) -> Iterator[Info | Unreadable]:
        for path in self._folder.iterdir():
            try:
                yield self.get(path.name)
            except NotFoundError:
                continue
            except InputError as error:
                if path.name in self:  # otherwise it was deleted while being read
                    yield Unreadable(path.name, str(error))

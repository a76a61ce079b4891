"""Files and folders that appear whole or not at all.

Each is made inside a hidden folder, and one rename puts it in its place. The writer holds a lock
on that folder, which the system lifts when the process dies. So what a killed writer left behind
can be told from work in progress, and the next writer clears it away.
"""

import os
import secrets
import shutil
import tempfile
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from os import PathLike
from pathlib import Path

from filelock import FileLock

from explain_core.errors import InputError

_PREFIX, _SUFFIX, _DELETED = ".glassboost-", ".partial", ".deleted"
# Windows moves nothing that is open, and a reader or a virus scanner soon lets go.
_SECONDS_BETWEEN_MOVES = (0.01, 0.05, 0.2, 0.5, 1.0)


def ending_of(out: str | PathLike[str], endings: Sequence[str]) -> str:
    """The file's ending in lower case, which must be one of these."""
    if (ending := Path(out).suffix.lower()) not in endings:
        choices = " or ".join(filter(None, endings))
        raise InputError(f"'{Path(out).name}' must end in {choices}, which sets the kind of file.")
    return ending


@contextmanager
def drafted(out: str | PathLike[str]) -> Iterator[Path]:
    """`staged`, for a path that the user has named. The draft is made beside `out`."""
    out = Path(out).expanduser().absolute()
    if out.is_dir() and any(out.iterdir()):
        raise InputError(f"'{out}' is a folder that holds files. Choose another name.")
    try:
        sweep(out.parent)
        with staged(out, out.parent) as draft:
            yield draft
    except (FileNotFoundError, NotADirectoryError, IsADirectoryError, PermissionError) as error:
        raise InputError(
            f"'{out}' cannot be written: {error.strerror}. Choose another place, or close the "
            "file if it is open."
        ) from error


@contextmanager
def staged(destination: Path, scratch: Path, *, private: bool = False) -> Iterator[Path]:
    """A path to make a file or folder at, which becomes `destination` if nothing fails.

    It lies alone in a new folder within `scratch`, where working files may go too. `scratch` must
    be on the destination's disk. With `private`, only the owner can read the result.
    """
    outer = Path(tempfile.mkdtemp(_SUFFIX, _PREFIX, scratch))
    try:
        with FileLock(outer / "lock"):
            draft = outer / "work" / destination.name
            draft.parent.mkdir()
            yield draft
            for part in [*draft.rglob("*"), draft]:
                if private:
                    part.chmod(0o700 if part.is_dir() else 0o600)
                _flush(part)
            _move(draft, destination)
            _flush(destination.parent)
    finally:
        _remove(outer)


def discard(unwanted: Path, scratch: Path) -> None:
    """Delete a file or folder. It is moved away first, so that half of it is never seen."""
    # Nothing is made on the way, so this works on a full disk.
    moved = scratch / f"{_PREFIX}{secrets.token_hex(6)}{_DELETED}"
    with suppress(FileNotFoundError):
        _move(unwanted, moved)
    _remove(moved)


def sweep(scratch: Path) -> None:
    """Remove what killed writers left in a folder."""
    for moved in list(scratch.glob(f"{_PREFIX}*{_DELETED}")):
        _remove(moved)
    for work in list(scratch.glob(f"{_PREFIX}*{_SUFFIX}")):
        # Until `work` is there, its writer may not have taken the lock yet. A lock that is held,
        # and another user's folder, raise OSError.
        with suppress(OSError):
            if not work.is_symlink() and (work / "work").exists():
                with FileLock(work / "lock", timeout=0):
                    shutil.rmtree(work / "work")
                shutil.rmtree(work)


def _remove(path: Path) -> None:
    shutil.rmtree(path, ignore_errors=True)
    with suppress(OSError):
        path.unlink()


def _move(source: Path, destination: Path) -> None:
    for pause in _SECONDS_BETWEEN_MOVES if os.name == "nt" else ():
        with suppress(PermissionError):
            source.replace(destination)
            return
        time.sleep(pause)
    source.replace(destination)


def _flush(path: Path) -> None:
    """Put a file, or a folder's list of names, on the disk itself, to outlast a power cut."""
    if not path.is_dir():
        with path.open("rb+") as file:
            os.fsync(file.fileno())
        return
    with suppress(OSError):  # Windows, and some network disks, do this for files only
        descriptor = os.open(path, os.O_RDONLY)
        try:
            os.fsync(descriptor)
        finally:
            os.close(descriptor)

"""A model's files that can be computed again: its ensemble, purified tables and importances."""

import logging
from collections.abc import Callable
from pathlib import Path
from typing import TypeVar

import numpy as np
from pydantic import TypeAdapter

from explain_core.data.schema import Schema
from explain_core.explain.measure import Measure
from explain_core.explain.results import By, Importance, Term
from explain_core.workspace.files import Scratch

# Count up whenever the layout or the meaning of one of these files changes.
FOLDER = "cache-2"

Value = TypeVar("Value")
_REST = TypeAdapter(tuple[By, list[list[int]], Measure, int])
_log = logging.getLogger(__name__)


class DerivedFiles:
    """A model's cache on disk. A file that is missing or damaged is made again.

    Keep only npz files here: their checksums tell a changed digit from a true one.
    """

    def __init__(self, model_folder: Path, scratch: Scratch) -> None:
        self._folder = model_folder / FOLDER
        self._scratch = scratch

    def __contains__(self, name: str) -> bool:
        return (self._folder / name).exists()

    def get(
        self,
        name: str,
        load: Callable[[Path], Value],
        make: Callable[[], Value],
        save: Callable[[Path, Value], object],
    ) -> Value:
        """What `load` reads from the named file, or else what `make` gives, saved for next time."""
        if name in self:
            try:
                return load(self._folder / name)
            except Exception as error:  # each reader fails in its own way
                _log.warning("Rebuilding the damaged cache %s: %s", self._folder / name, error)
        value = make()
        try:
            self.put(name, lambda path: save(path, value))
        except OSError as error:  # on a full disk, the answer is still right
            _log.warning("Could not store the cache %s: %s", self._folder / name, error)
        return value

    def put(self, name: str, save: Callable[[Path], object]) -> None:
        """Write the named file."""
        self._folder.mkdir(mode=0o700, exist_ok=True)
        with self._scratch.staged(self._folder / name) as path:
            save(path)

    def discard_outdated(self) -> None:
        """Delete the caches of earlier versions."""
        for folder in self._folder.parent.glob("cache-*"):
            if folder != self._folder:
                self._scratch.discard(folder)

    def record(self, name: str, kind: type[Value]) -> Value | None:
        """What `put_record` stored under this name, unless it is missing or damaged."""
        try:
            return TypeAdapter(kind).validate_json(
                _json_in(load_arrays(self._folder / f"{name}.npz"))
            )
        except Exception:  # each reader fails in its own way
            return None

    def put_record(self, name: str, record: object) -> None:
        """Store a small dataclass of plain values."""
        text = TypeAdapter(type(record)).dump_json(record)
        self.put(f"{name}.npz", lambda path: np.savez(path, json=np.frombuffer(text, np.uint8)))


def _json_in(arrays: dict[str, np.ndarray]) -> bytes:
    return arrays["json"].tobytes()


def load_arrays(path: Path) -> dict[str, np.ndarray]:
    """An npz file's arrays, each checked against its checksum."""
    # numpy leaves a damaged file open, and Windows would then refuse to replace it.
    with path.open("rb") as file, np.load(file) as arrays:
        return dict(arrays)


def save_importance(path: Path, result: Importance, schema: Schema) -> None:
    """Store an importance with features by position, since the model holds the rest about them."""
    positions = {name: position for position, name in enumerate(schema.names)}
    terms = [[positions[feature.name] for feature in term.features] for term in result.terms]
    rest = _REST.dump_json((result.by, terms, result.measure, result.row_count))
    np.savez(path, variances=result.variances, json=np.frombuffer(rest, np.uint8))


def load_importance(path: Path, schema: Schema) -> Importance:
    """Read what `save_importance` wrote."""
    arrays = load_arrays(path)
    by, positions, measure, row_count = _REST.validate_json(_json_in(arrays))
    terms = tuple(Term(tuple(schema.features[at] for at in term)) for term in positions)
    return Importance(by, terms, arrays["variances"], measure, row_count)

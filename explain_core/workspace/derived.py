"""A model's files that can be computed again: its ensemble, purified tables and importances."""

import logging
from collections.abc import Callable
from dataclasses import fields
from pathlib import Path
from typing import Any, TypeVar

import numpy as np
from pydantic import TypeAdapter

from explain_core.data.schema import Schema
from explain_core.explain.measure import Measure
from explain_core.explain.results import Drivers, Importance, Term
from explain_core.workspace.files import Scratch

# Count up whenever the layout or the meaning of one of these files changes.
FOLDER = "cache-3"

Value = TypeVar("Value")
_VALUES, _MEASURE = TypeAdapter(dict[str, Any]), TypeAdapter(Measure)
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


def load_arrays(path: Path) -> dict[str, np.ndarray]:
    """An npz file's arrays, each checked against its checksum."""
    # numpy leaves a damaged file open, and Windows would then refuse to replace it.
    with path.open("rb") as file, np.load(file) as arrays:
        return dict(arrays)


def save_ranking(path: Path, result: Importance | Drivers, schema: Schema) -> None:
    """Store a ranking with features by position, since the model holds the rest about them."""
    positions = {name: position for position, name in enumerate(schema.names)}
    values = {field.name: getattr(result, field.name) for field in fields(result)}
    values["terms"] = [[positions[one.name] for one in term.features] for term in result.terms]
    arrays = {name: value for name, value in values.items() if isinstance(value, np.ndarray)}
    _save(path, _VALUES.dump_json({name: values[name] for name in values.keys() - arrays}), arrays)


def load_ranking(path: Path, kind: type[Value], schema: Schema) -> Value:
    """Read what `save_ranking` wrote."""
    arrays = load_arrays(path)
    values = _VALUES.validate_json(arrays.pop("json").tobytes())
    values["measure"] = _MEASURE.validate_python(values["measure"])
    values["terms"] = tuple(
        Term(tuple(schema.features[at] for at in term)) for term in values["terms"]
    )
    return kind(**values, **arrays)


def _save(path: Path, json: bytes, arrays: dict[str, Any]) -> None:
    np.savez(path, json=np.frombuffer(json, np.uint8), **arrays)

"""A model's file: a zip of a JSON description and the trees or the ensemble. Never a pickle."""

import hashlib
import io
import json
import re
import zipfile
import zlib
from functools import partial
from os import PathLike
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from pydantic import TypeAdapter

from explain_core.atomic import drafted
from explain_core.engine.ensemble import Ensemble
from explain_core.engine.validation import check_ensemble
from explain_core.errors import InputError
from explain_core.limits import check_file_size
from explain_core.models.description import Description
from explain_core.models.libraries import ADAPTERS
from explain_core.models.reference import Reference

FORMAT_VERSION = 2
_DESCRIPTION, _REFERENCE, _SUMMARIES = "glassboost.json", "reference.json", "summaries.json"
_SUMMARISED = {"baselines", "profile"}  # the fields of a `Reference` that have their own member
_TREES, _ENSEMBLE = "trees", "ensemble.npz"
# A pickle, or one that joblib has compressed with zlib, gzip, bz2, xz or lz4.
_PICKLE = re.compile(
    rb"\x80[\x02-\x05]|\x78[\x01\x5e\x9c\xda]|\x1f\x8b|BZh|\xfd7zXZ|\x04\x22\x4d\x18"
)
_PICKLE_SUFFIXES = (".pkl", ".pickle", ".joblib")
_DAMAGE = (
    zipfile.BadZipFile,
    zlib.error,
    EOFError,
    OSError,
    RuntimeError,
    LookupError,
    TypeError,
    ValueError,
)


class ModelFile(NamedTuple):
    """What the file holds. `content` is a library's own dump, or else the ensemble itself."""

    description: Description
    content: bytes | Ensemble
    reference: Reference | None

    @property
    def checksum(self) -> str:
        """The SHA-256, in hex, of all that decides a prediction, and of nothing else."""
        # Without defaults, so that a field which a later release adds leaves it as it is, and
        # without notations, which a model of release 0.1 gains from its data set.
        notation = {"notation": True}
        notations: Any = {"notations": True, "target": notation, "features": {"__all__": notation}}
        decisive = TypeAdapter(Description).dump_python(
            self.description,
            include={"schema", "link", "input_rules"},
            exclude={"schema": notations | {"spare": True}},
            exclude_defaults=True,
        )
        digest = hashlib.sha256(json.dumps(decisive, sort_keys=True).encode())
        if isinstance(self.content, bytes):
            digest.update(self.content)
        else:
            for name, array in sorted(self.content.to_arrays().items()):
                digest.update(f"{name} {len(array)}".encode() + array.astype("<f8").tobytes())
        return digest.hexdigest()


def checksum_of(path: str | PathLike[str]) -> str:
    """`Model.checksum` of a saved model. No library is imported."""
    return read_model_file(Path(path).expanduser()).checksum


def write_model_file(path: str | PathLike[str], file: ModelFile) -> None:
    """Write the file. A failure leaves any older one whole."""
    description = TypeAdapter(Description).dump_python(file.description)
    header = json.dumps({"format": FORMAT_VERSION, "model": description}, indent=1)
    with (
        drafted(path) as draft,
        zipfile.ZipFile(draft, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive,
    ):
        archive.writestr(_DESCRIPTION, header)
        if isinstance(file.content, Ensemble):
            with archive.open(_ENSEMBLE, "w") as member:
                arrays: dict[str, Any] = file.content.to_arrays()
                np.savez(member, **arrays)
        else:
            archive.writestr(_TREES, file.content)
        if file.reference:
            dump = partial(TypeAdapter(Reference).dump_json, file.reference)
            archive.writestr(_REFERENCE, dump(exclude=_SUMMARISED))
            archive.writestr(_SUMMARIES, dump(include=_SUMMARISED))


def head_of(path: Path) -> bytes:
    """The first bytes of a model file, which must exist and must not be a pickle."""
    try:
        with path.open("rb") as file:
            head = file.read(256)
    except OSError as error:
        raise InputError(f"The model file '{path}' cannot be opened: {error.strerror}.") from error
    if _PICKLE.match(head) or path.suffix.lower() in _PICKLE_SUFFIXES:
        raise InputError(
            "This file looks like a pickle, which can run any code when opened, so Glassboost "
            "never opens one. Where the model was trained, export it with "
            'model.save_model("model.json") for XGBoost, model.save_model("model.cbm") for '
            'CatBoost, model.booster_.save_model("model.txt") for LightGBM, or '
            'explain_core.adopt(model, frame).save("model.glassboost") for any of them and '
            "scikit-learn."
        )
    check_file_size(path.stat().st_size, "The model file")
    return head


def read_model_file(path: Path) -> ModelFile:
    """Read the file, of this format or an earlier one. No library is imported."""
    if not head_of(path).startswith(b"PK"):
        raise InputError(
            f"'{path.name}' is not a Glassboost model file. A file that XGBoost, LightGBM or "
            "CatBoost wrote is imported together with its data: import_model(path, frame)."
        )
    try:
        with zipfile.ZipFile(path) as archive:
            _check_unpacked(archive, path)
            header = json.loads(archive.read(_DESCRIPTION))
            if header["format"] > FORMAT_VERSION or header["model"]["library"] not in ADAPTERS:
                raise InputError(
                    f"'{path.name}' was saved by a newer Glassboost. Upgrade to open it."
                )
            description = TypeAdapter(Description).validate_python(_migrated(header))
            reference = _reference_in(archive)
            if _TREES in archive.namelist():
                return ModelFile(description, archive.read(_TREES), reference)
            ensemble = _ensemble_in(archive.read(_ENSEMBLE), description, path)
            return ModelFile(description, ensemble, reference)
    except InputError:
        raise
    except _DAMAGE as error:
        raise damaged(path) from error


def damaged(path: Path) -> InputError:
    """The refusal of a file whose content is not a model's."""
    return InputError(
        f"The model file '{path.name}' is damaged. Restore it from a copy, or train again."
    )


def _check_unpacked(archive: zipfile.ZipFile, path: Path) -> None:
    size = sum(member.file_size for member in archive.infolist())
    check_file_size(size, f"The model file '{path.name}'")


def _migrated(header: dict[str, Any]) -> dict[str, Any]:
    """The description in today's format."""
    description = header["model"]
    if header["format"] == 1:
        description["input_rules"] = description.pop("intake")
        if settings := description.pop("settings"):
            description["origin"] = {"kind": "trained", "settings": settings}
    return description


def _reference_in(archive: zipfile.ZipFile) -> Reference | None:
    if _REFERENCE not in archive.namelist():
        return None
    fields = json.loads(archive.read(_REFERENCE))
    if _SUMMARIES in archive.namelist():
        fields |= json.loads(archive.read(_SUMMARIES))
    return TypeAdapter(Reference).validate_python(fields)


def _ensemble_in(content: bytes, description: Description, path: Path) -> Ensemble:
    with np.load(io.BytesIO(content), allow_pickle=False) as arrays:
        _check_unpacked(arrays.zip, path)
        ensemble = Ensemble.from_arrays(arrays)
    check_ensemble(ensemble, description.schema)
    return ensemble

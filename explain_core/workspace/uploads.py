"""Files as the user gave them, kept so that they can be read again in another way."""

import re
from dataclasses import dataclass
from pathlib import Path
from typing import IO

from explain_core.limits import check_file_size
from explain_core.workspace.store import Entry, Store, checked_name

_CHUNK_BYTES = 2**20
_ENDING = re.compile(r"(\.[a-z0-9]{1,10}){1,2}\Z")


@dataclass(frozen=True, kw_only=True)
class Upload(Entry):
    """A file that was handed in. `name` is the user's own name for it."""


def stored_name(stem: str, name: str) -> str:
    """A name for the disk, which takes only a plain ending such as ".csv.gz" from the user's."""
    ending = _ENDING.search(name.lower())
    return stem + (ending.group() if ending else "")


class Uploads(Store[Upload]):
    """Data files and model files, untouched."""

    record = Upload
    noun = "uploaded file"

    def receive(self, stream: IO[bytes], name: str) -> Upload:
        """Copy a stream to disk, a megabyte at a time."""
        upload = Upload(name=checked_name(re.split(r"[/\\]", name)[-1]))
        with self.adding(upload) as folder, _original(folder, upload).open("wb") as file:
            while chunk := stream.read(_CHUNK_BYTES):
                check_file_size(file.tell() + len(chunk))
                file.write(chunk)
        return upload

    def path(self, upload_id: str) -> Path:
        """The file itself."""
        return _original(self.folder(upload_id), self.get(upload_id))


def _original(folder: Path, upload: Upload) -> Path:
    return folder / stored_name("original", upload.name)

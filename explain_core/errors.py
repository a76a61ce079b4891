"""The one error that is meant for the user's eyes, and any other failure in words."""

import errno
import logging

_log = logging.getLogger(__name__)


class InputError(ValueError):
    """The data, the model or the request cannot be used. The message gives cause and remedy."""


def message_for(error: BaseException) -> str:
    """The cause and remedy if they are known. Otherwise an apology, with the details logged."""
    if isinstance(error, InputError):
        return str(error)
    if isinstance(error, MemoryError):
        return "The computer ran out of memory. Use fewer rows or columns, or a smaller model."
    if isinstance(error, OSError) and error.errno in (errno.ENOSPC, errno.EDQUOT, errno.EFBIG):
        return (
            "The disk is full, so this was not saved. Everything saved before is safe. "
            "Free some space, then try again."
        )
    if isinstance(error, OSError) and error.errno == errno.EROFS:
        return (
            f"'{error.filename}' is on a read-only disk, so this was not saved. "
            "Make the disk writable, or work on a copy in another place."
        )
    if isinstance(error, PermissionError):
        return (
            f"Glassboost has no permission to use '{error.filename}'. "
            "Check who owns it, and that no other program has it open."
        )
    _log.error("Unexpected failure", exc_info=error)
    return "Sorry, something went wrong inside Glassboost. The details are in its log."

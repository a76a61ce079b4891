"""How long work says where it is."""

from collections.abc import Callable

# It is given a message, and the share that is done if that is known.
Progress = Callable[[str, float | None], object]


def silent(message: str, fraction: float | None) -> None:
    """Report to no one."""

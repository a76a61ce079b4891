"""Who is acting, and what they may do."""

import getpass
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass
from typing import Literal, get_args

from explain_core.errors import InputError

Role = Literal["viewer", "editor", "approver"]
ROLES: tuple[Role, ...] = get_args(Role)  # each may do all that those before it may

_REFUSALS = {
    "editor": "Your account can look, but not change anything. Ask an editor to do this.",
    "approver": "Only an approver can do this, signed in under their own name.",
}


class NotAllowedError(InputError):
    """The user's role does not allow this."""


@dataclass(frozen=True)
class User:
    """A name for the history, and a role."""

    name: str
    role: Role

    def may(self, role: Role) -> bool:
        """Whether the user may do what needs this role."""
        return ROLES.index(self.role) >= ROLES.index(role)

    def require(self, role: Role) -> None:
        """Refuse, unless the user may do what needs this role."""
        if not self.may(role):
            raise NotAllowedError(_REFUSALS[role])


_acting: ContextVar[User | None] = ContextVar("user", default=None)


def current_user() -> User:
    """Who sent this request or started this job. Otherwise, whoever runs the program."""
    return _acting.get() or owner()


def owner() -> User:
    """Whoever runs the program. The workspace's files are theirs, so they may do everything."""
    try:
        return User(getpass.getuser(), "approver")
    except (KeyError, OSError, ImportError):  # a container's user may have no name
        return User("unnamed user", "approver")


@contextmanager
def acting_as(user: User) -> Iterator[None]:
    """Within this block, this thread works in the user's name and with their rights."""
    token = _acting.set(user)
    try:
        yield
    finally:
        _acting.reset(token)

"""The people who may sign in to a workspace's server, each with a role."""

import unicodedata
from dataclasses import dataclass, field, replace
from pathlib import Path

from argon2 import PasswordHasher
from argon2.exceptions import InvalidHashError, VerificationError

from explain_core.errors import InputError
from explain_core.workspace.files import Scratch, new_id, read_record
from explain_core.workspace.users import Role, User

SHORTEST_PASSWORD = 8
_LONGEST_NAME = 100
# Whoever knows the one shared password has no name, and so cannot sign a model off.
SHARED_USER = User("someone with the shared password", "editor")

_hasher = PasswordHasher()


@dataclass(frozen=True)
class Account:
    """One person. Without a password, they come in only through a sign-in proxy."""

    name: str
    role: Role
    password_hash: str | None = field(default=None, repr=False)
    # A sign-in holds only while this is the same: it changes with the password.
    stamp: str = field(default_factory=new_id)

    @property
    def user(self) -> User:
        """The name and the role."""
        return User(self.name, self.role)


@dataclass(frozen=True)
class _AccountsFile:
    accounts: list[Account]


class Accounts:
    """One file, read at each request, so that a change holds for a running server at once."""

    def __init__(self, path: Path, scratch: Scratch) -> None:
        self._path = path
        self._scratch = scratch

    def all(self) -> list[Account]:
        """Every account, in the order in which they were added."""
        if not self._path.exists():
            return []
        return read_record(self._path, _AccountsFile, f"The file {self._path}").accounts

    def find(self, name: str) -> Account | None:
        """The account with this name, in any case of letters."""
        return next((one for one in self.all() if _key(one.name) == _key(name)), None)

    def get(self, name: str) -> Account:
        """The same, for a name that has to be there."""
        if account := self.find(name):
            return account
        raise InputError(f"There is no account '{name}'. `glassboost users list` names them.")

    def verify(self, name: str, password: str) -> Account | None:
        """The account, if this is its password. An unknown name takes as long as a known one."""
        account = self.find(name)
        if account is None or account.password_hash is None:
            _hasher.hash(password)
            return None
        try:
            _hasher.verify(account.password_hash, _normal(password))
        except (VerificationError, InvalidHashError):
            return None
        return account

    def add(self, name: str, role: Role, password: str | None) -> Account:
        """Make an account."""
        name = " ".join(name.split())
        if not name or len(name) > _LONGEST_NAME or not name.isprintable():
            raise InputError(f"A name needs 1 to {_LONGEST_NAME} printable characters.")
        account = Account(name, role, None if password is None else _hashed(password))
        with self._scratch.lock:
            if self.find(name) or _key(name) == SHARED_USER.name:
                raise InputError(f"The name '{name}' is in use. Choose another.")
            self._write([*self.all(), account])
        return account

    def set_role(self, name: str, role: Role) -> None:
        """Change a role. It holds from the user's next request."""
        with self._scratch.lock:
            self._put(replace(self.get(name), role=role))

    def set_password(self, name: str, password: str) -> None:
        """Change a password, which signs the user out everywhere."""
        hashed = _hashed(password)
        with self._scratch.lock:
            self._put(replace(self.get(name), password_hash=hashed, stamp=new_id()))

    def remove(self, name: str) -> None:
        """Delete an account, which signs the user out. Their name stays in each model's history."""
        with self._scratch.lock:
            gone = self.get(name)
            self._write([one for one in self.all() if one != gone])

    def _put(self, account: Account) -> None:
        self._write([account if one.name == account.name else one for one in self.all()])

    def _write(self, accounts: list[Account]) -> None:
        self._scratch.write(self._path, _AccountsFile(accounts))


def _normal(text: str) -> str:
    """Systems differ in whether "é" is typed as one character or two."""
    return unicodedata.normalize("NFKC", text)


def _key(name: str) -> str:
    return " ".join(_normal(name).casefold().split())


def _hashed(password: str) -> str:
    if len(password) < SHORTEST_PASSWORD:
        raise InputError(f"A password needs at least {SHORTEST_PASSWORD} characters.")
    return _hasher.hash(_normal(password))

"""Signing in and out, with a name and a password or with the one shared password.

Flask-Login keeps a random token in a signed cookie. What the token stands for is kept here, on the
server, so a copy of the cookie is worth nothing once its sign-in has ended.
"""

import hashlib
import math
import secrets
import threading
from collections import deque
from dataclasses import dataclass, field
from time import monotonic

import flask_login
from flask import Flask, Response, redirect, render_template, request
from flask.sessions import SecureCookieSessionInterface
from flask.typing import ResponseReturnValue

from components.server.access import Access
from components.server.roles import needs
from explain_core.workspace import SHARED_USER, Account, Accounts, User

SIGN_IN_URL = "/sign-in"
SIGN_OUT_URL = "/sign-out"
LARGEST_FORM_BYTES = 4096
IDLE_SECONDS = 12 * 3600

_WINDOW_SECONDS = 60
_TRIES_PER_NAME = 5  # from one address
_TRIES_PER_ADDRESS = 30
_TRIES_IN_ALL = 100


class Attempts:
    """The last minute's wrong passwords. Colleagues at one address do not lock each other out."""

    def __init__(self) -> None:
        self._failures: deque[tuple[float, str, str]] = deque()

    def wait(self, address: str, name: str) -> int:
        """How many seconds an address must wait before it may try a name again."""
        now = monotonic()
        while self._failures and self._failures[0][0] <= now - _WINDOW_SECONDS:
            self._failures.popleft()
        near = [failure for failure in self._failures if failure[1] == address]
        own = [failure for failure in near if failure[2] == name]
        limits = (own, _TRIES_PER_NAME), (near, _TRIES_PER_ADDRESS), (self._failures, _TRIES_IN_ALL)
        ends = [tries[0][0] + _WINDOW_SECONDS for tries, most in limits if len(tries) >= most]
        return math.ceil(max(ends, default=now) - now)

    def fail(self, address: str, name: str) -> None:
        """Count a wrong password."""
        self._failures.append((monotonic(), address, name))


@dataclass(eq=False)
class _Session(flask_login.UserMixin):
    """One sign-in. `account` is as it was then, or None for the shared password."""

    account: Account | None
    last_seen: float
    id: str = field(default_factory=secrets.token_urlsafe)


class _CookiePerServer(SecureCookieSessionInterface):
    """Browsers share cookies among a host's ports, so each server's needs a name of its own."""

    def __init__(self, public_url: str | None) -> None:
        self._public_url = public_url

    def get_cookie_name(self, app: Flask) -> str:
        address = self._public_url or request.host
        return f"glassboost_{hashlib.sha256(address.encode()).hexdigest()[:8]}"


class SignIn:
    """The sign-in page, and the sessions that it has opened. A restart ends them all."""

    def __init__(self, server: Flask, access: Access, accounts: Accounts) -> None:
        self._access, self._accounts = access, accounts
        self._sessions: dict[str, _Session] = {}
        self._attempts = Attempts()
        self._one_at_a_time = threading.Lock()
        server.config.update(
            SECRET_KEY=secrets.token_bytes(32),
            SESSION_COOKIE_SAMESITE="Lax",
            SESSION_COOKIE_SECURE=(access.public_url or "").lower().startswith("https:"),
            SESSION_PROTECTION=None,  # it would tie a sign-in to one network
        )
        server.session_interface = _CookiePerServer(access.public_url)
        flask_login.LoginManager(server, add_context_processor=False).user_loader(
            self._sessions.get
        )
        server.get(SIGN_IN_URL)(self._page)
        server.post(SIGN_IN_URL)(self._sign_in)
        server.post(SIGN_OUT_URL)(self._sign_out)

    def user(self) -> User | None:
        """Who is signed in with the current request's cookie, with their role as it is now."""
        session = flask_login.current_user
        if not session.is_authenticated or monotonic() - session.last_seen > IDLE_SECONDS:
            return None
        session.last_seen = monotonic()
        if session.account is None:
            return SHARED_USER
        account = self._accounts.find(session.account.name)
        return account.user if account and account.stamp == session.account.stamp else None

    @needs("anyone")
    def _page(self) -> ResponseReturnValue:
        return redirect(_next_address(), 303) if self.user() else self._form()

    @needs("anyone")
    def _sign_in(self) -> ResponseReturnValue:
        request.max_content_length = LARGEST_FORM_BYTES
        name, password = request.form.get("name", "").strip(), request.form.get("password", "")
        with self._one_at_a_time:
            known = self._accounts.find(name)
            who = self._access.sender(), (known.name if known else name).casefold()
            if wait := self._attempts.wait(*who):
                page = self._form(f"Too many wrong passwords. Try again in {wait} seconds.", name)
                return Response(page, 429, {"Retry-After": str(wait)})
            account = self._accounts.verify(name, password) if name else None
            if not account and (name or not self._is_shared_password(password)):
                self._attempts.fail(*who)
                wrong = (
                    "The name or the password is wrong." if name else "That is not the password."
                )
                return self._form(wrong, name), 401
            self._end_session()
            session = _Session(account, monotonic())
            self._sessions[session.id] = session
        flask_login.login_user(session)
        return redirect(_next_address(), 303)

    @needs("anyone")
    def _sign_out(self) -> ResponseReturnValue:
        self._end_session()
        flask_login.logout_user()
        return redirect(SIGN_IN_URL, 303)

    def _end_session(self) -> None:
        """Forget the current request's session, and those that have lain idle."""
        own = flask_login.current_user.get_id()
        for token, session in list(self._sessions.items()):
            if token == own or monotonic() - session.last_seen > IDLE_SECONDS:
                self._sessions.pop(token, None)

    def _is_shared_password(self, given: str) -> bool:
        shared = self._access.password
        return bool(shared) and secrets.compare_digest(given.encode(), str(shared).encode())

    def _form(self, error: str = "", name: str = "") -> str:
        return render_template(
            "sign_in.html",
            error=error,
            name=name,
            has_names=any(account.password_hash for account in self._accounts.all()),
            has_shared=bool(self._access.password),
        )


def _next_address() -> str:
    """Where the user was going, if it is in the app. To a browser, "//x" and "/\\x" are not."""
    address = request.args.get("next", "/")
    own = address.startswith("/") and address[1:2] not in ("/", "\\") and address.isprintable()
    return address if own else "/"

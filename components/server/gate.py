"""The checks that every request passes, and the security headers on every reply."""

import base64
import hashlib
import re
from contextlib import ExitStack
from functools import cached_property
from urllib.parse import urlencode

from dash import Dash
from flask import Response, g, redirect, request
from flask.typing import ResponseReturnValue

from components.server.access import Access
from components.server.roles import role_of
from components.server.sign_in import SIGN_IN_URL, SignIn
from explain_core.errors import InputError
from explain_core.workspace import Accounts, NotAllowedError, User, acting_as, owner

_STATIC_PATHS = ("/_dash-component-suites/", "/assets/")
_LARGEST_REQUEST_BYTES = 32 * 2**20  # uploads have a limit of their own


class Gate:
    """Finds who is asking, holds that against the route's role, and lets them act in their name."""

    def __init__(self, app: Dash, access: Access, accounts: Accounts) -> None:
        self._app, self._access, self._accounts = app, access, accounts
        self._is_locked = bool(access.password or access.user_header or accounts.all())
        if access.shared and not self._is_locked:
            raise ValueError("An app that other computers can reach needs a password or accounts.")
        server = app.server
        server.config["MAX_CONTENT_LENGTH"] = _LARGEST_REQUEST_BYTES
        server.extensions["gate"] = self
        self._sign_in = SignIn(server, access, accounts)
        server.before_request(self._admit)
        server.after_request(self._add_headers)
        server.teardown_request(lambda _: g.pop("acting", ExitStack()).close())

    def user(self) -> User | None:
        """Who sent the current request, or None for a stranger."""
        if name := self._access.vouched_name():
            if account := self._accounts.find(name):
                return account.user
            raise NotAllowedError(
                f"'{name}' has no account here. Whoever runs Glassboost can add one."
            )
        # The first account locks a running server, and removing the last does not open it.
        self._is_locked = self._is_locked or bool(self._accounts.all())
        return self._sign_in.user() if self._is_locked else owner()

    def welcomes_body(self, size: float) -> bool:
        """Whether the current request's sender may send this many bytes."""
        try:
            user = None if self._access.objection() else self.user()
        except InputError:
            return False
        return user is not None and (size <= _LARGEST_REQUEST_BYTES or user.may("editor"))

    def _admit(self) -> ResponseReturnValue | None:
        if objection := self._access.objection():
            return Response(objection, 403, mimetype="text/plain")
        rule, routes = request.url_rule, self._app.server.view_functions
        # A route that states no role is for approvers alone.
        role = (role_of(rule.rule, routes[rule.endpoint]) or "approver") if rule else "viewer"
        if role == "anyone":
            return None
        wants_page = request.method == "GET" and "text/html" in request.headers.get("Accept", "")
        try:
            if (user := self.user()) is None:
                return _to_sign_in(wants_page)
            user.require(role)
        except NotAllowedError as error:
            if wants_page:
                return Response(str(error), 403, mimetype="text/plain")
            return {"error": str(error)}, 403
        g.is_locked = self._is_locked
        g.acting = ExitStack()
        g.acting.enter_context(acting_as(user))
        return None

    def _add_headers(self, response: Response) -> Response:
        response.headers.update(
            {
                "Content-Security-Policy": self._content_policy,
                "Cross-Origin-Resource-Policy": "same-origin",
                "Referrer-Policy": "same-origin",
                "X-Content-Type-Options": "nosniff",
                "X-Frame-Options": "DENY",
            }
        )
        if not request.path.startswith(_STATIC_PATHS):
            response.headers["Cache-Control"] = "no-store"
        return response

    @cached_property
    def _content_policy(self) -> str:
        """Pages may run only the app's own scripts, and may send nothing to any other site."""
        hashes = list(self._app.csp_hashes())
        for script in re.findall(r"<script>(.*?)</script>", self._app.index_string, re.DOTALL):
            digest = base64.b64encode(hashlib.sha256(script.encode()).digest()).decode()
            hashes.append(f"'sha256-{digest}'")
        return (
            f"default-src 'self'; script-src 'self' {' '.join(hashes)}; "
            "style-src 'self' 'unsafe-inline'; img-src 'self' data: blob:; font-src 'self' data:; "
            "object-src 'none'; base-uri 'none'; form-action 'self'; frame-ancestors 'none'"
        )


def _to_sign_in(wants_page: bool) -> ResponseReturnValue:
    if wants_page:
        return redirect(f"{SIGN_IN_URL}?{urlencode({'next': request.full_path.rstrip('?')})}")
    return {"error": "You are not signed in. Reload the page to sign in."}, 401

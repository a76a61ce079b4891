"""Each route states who may use it."""

from collections.abc import Callable
from typing import Any, Literal, TypeVar

from explain_core.workspace import Role

Route = TypeVar("Route", bound=Callable[..., Any])
Audience = Role | Literal["anyone"]

# Dash's own routes only send the page, its scripts and its layout. Each callback has its own role.
_DASH_RULES = {
    "/",
    "/<path:path>",
    "/_dash-component-suites/<string:package_name>/<path:fingerprinted_path>",
    "/_dash-dependencies",
    "/_dash-layout",
    "/_dash-update-component",
    "/_favicon.ico",
    "/_reload-hash",
    "/assets/<path:filename>",
}


def needs(role: Audience) -> Callable[[Route], Route]:
    """State the least role that may use a route. Put this below the line that adds the route."""

    def mark(route: Route) -> Route:
        vars(route)["role"] = role
        return route

    return mark


def role_of(rule: str, route: Callable[..., Any]) -> Audience | None:
    """What a route has stated, if anything."""
    return "viewer" if rule in _DASH_RULES else getattr(route, "role", None)

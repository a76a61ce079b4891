"""How the app is reached, and which senders it believes."""

import ipaddress
from dataclasses import dataclass, field
from urllib.parse import urlsplit

from flask import request

from explain_core.errors import InputError

_SAFE_METHODS = ("GET", "HEAD", "OPTIONS")


def is_loopback(host: str | None) -> bool:
    """Whether a name or address can only mean this computer."""
    try:
        return host == "localhost" or ipaddress.ip_address(host or "").is_loopback
    except ValueError:
        return False


@dataclass(frozen=True)
class Access:
    """The options of `glassboost serve` that say who can come in, and how.

    `public_url` is the app's address behind a reverse proxy. `trusted_proxies` are the addresses
    or networks whose word is taken about who is asking. `user_header` is where they name the user.
    """

    host: str = "127.0.0.1"
    public_url: str | None = None
    password: str | None = field(default=None, repr=False)
    trusted_proxies: tuple[str, ...] = ()
    user_header: str | None = None

    def __post_init__(self) -> None:
        parts = urlsplit(self.public_url or "http://localhost")
        if parts.scheme not in ("http", "https") or not parts.hostname or parts.path.strip("/"):
            raise InputError(
                "--public-url must look like https://models.example.com, with no path."
            )
        for proxy in self.trusted_proxies:
            try:
                is_everyone = ipaddress.ip_network(proxy, strict=False).prefixlen == 0
            except ValueError:
                is_everyone = True
            if is_everyone:
                raise InputError(
                    f"--trusted-proxy must be the proxy's address or network, such as 172.17.0.1 "
                    f"or 10.0.1.0/24, and not '{proxy}'."
                )
        if self.user_header and not self.trusted_proxies:
            raise InputError(
                "--user-header needs --trusted-proxy, since anyone can send a header. "
                "Give the address from which the sign-in proxy connects."
            )
        if self.user_header and "_" in self.user_header:
            raise InputError("--user-header must be written with hyphens, as X-Forwarded-User is.")

    @property
    def shared(self) -> bool:
        """Whether other computers can reach the app."""
        return not is_loopback(self.host) or self.public_url is not None

    def objection(self) -> str | None:
        """Why the current request may not be answered, whoever is signed in."""
        public = urlsplit(self.public_url or "")
        # A foreign name here means that another site has pointed its own name at this computer.
        name = urlsplit(f"//{request.host}").hostname
        known = is_loopback(name) or (name is not None and name == public.hostname)
        if is_loopback(self.host) and not known:
            return "Glassboost answers only at localhost or 127.0.0.1."
        if request.method not in _SAFE_METHODS and _is_cross_site(public.netloc):
            return "Another web site may not send requests to Glassboost."
        return None

    def sender(self) -> str:
        """The address that the current request comes from, as far as trusted proxies tell."""
        forwarded = request.headers.get("X-Forwarded-For", "").replace(",", " ").split()
        address = request.remote_addr or ""
        # Each proxy adds its own client at the end. What comes before may be made up.
        while forwarded and (self._trusts(address) or (self.public_url and is_loopback(address))):
            address = forwarded.pop()
            if not self._trusts(address):
                break
        return address

    def vouched_name(self) -> str | None:
        """The user whom a trusted sign-in proxy names in the current request, if any."""
        if not self.user_header or not self._trusts(request.remote_addr or ""):
            return None
        # Headers arrive as Latin-1, and proxies write UTF-8.
        written = request.headers.get(self.user_header, "").encode("latin-1", "replace")
        return written.decode("utf-8", "replace").strip() or None

    def _trusts(self, sender: str) -> bool:
        try:
            address = ipaddress.ip_address(sender.removeprefix("::ffff:"))
        except ValueError:
            return False
        return any(address in ipaddress.ip_network(one, False) for one in self.trusted_proxies)


def _is_cross_site(public_host: str) -> bool:
    """Browsers say where a request comes from. Programs such as curl send neither header."""
    origin = request.headers.get("Origin")
    if origin is not None and origin.partition("://")[2] not in {request.host, public_host} - {""}:
        return True
    return request.headers.get("Sec-Fetch-Site", "none") not in ("same-origin", "none")

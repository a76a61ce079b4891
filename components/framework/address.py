"""The browser's address, which holds everything that a user has chosen."""

from collections.abc import Mapping
from dataclasses import dataclass
from urllib.parse import parse_qs, urlencode, urlsplit

# What the header chooses. These keys go along from page to page.
SELECTION = ("model", "class", "rows", "subgroup", "weighting")
# The value of a control that was emptied. No value at all would bring its default back.
EMPTIED = " "


@dataclass(frozen=True)
class Address:
    """A path and its query. Anyone can type one, so every value needs checking before use."""

    path: str
    query: dict[str, list[str]]

    @classmethod
    def parse(cls, href: str) -> "Address":
        """Split an address such as "/dependence?feature=age"."""
        parts = urlsplit(href)
        return cls(parts.path.rstrip("/") or "/", parse_qs(parts.query))

    @property
    def href(self) -> str:
        """The address as text."""
        return href(self.path, self.query)

    def family(self, name: str) -> dict[str, str]:
        """The keys "name.x" and "name.y", as {"x": value, "y": value}."""
        prefix = f"{name}."
        return {
            key.removeprefix(prefix): values[0]
            for key, values in self.query.items()
            if key.startswith(prefix)
        }


def href(path: str, query: Mapping[str, object]) -> str:
    """A link. A list repeats its key, and None removes the key (with its family) when followed."""
    filled = {key: "" if value is None or value == [] else value for key, value in query.items()}
    return f"{path}?{urlencode(filled, doseq=True)}" if filled else path

"""What a page declares about itself, and how pages are found."""

import pkgutil
from collections.abc import Callable
from dataclasses import dataclass
from functools import cache
from importlib import import_module
from typing import Literal, get_args

from components import pages
from components.framework.parts import Content
from components.framework.view import View

Section = Literal["Build", "Explain", "Check", "Decide"]
SECTIONS: tuple[Section, ...] = get_args(Section)


@dataclass(frozen=True, kw_only=True)
class Page:
    """One page. The shell draws its title and summary, then `layout(view)`."""

    path: str
    title: str
    summary: str  # what the page answers, in one plain line
    icon: str  # a file of assets/icons
    section: Section
    order: int  # its place in the section
    layout: Callable[[View], Content]
    # "model" and "rows" show an empty state in place of the layout until there is one.
    needs: Literal["nothing", "model", "rows"] = "rows"
    listed: bool = True  # whether the sidebar links to it
    keeps: tuple[str, ...] = ()  # keys beyond the header's that come along from the page before


@cache
def all_pages() -> dict[str, Page]:
    """Every page by its path, in the order of the work."""
    modules = (
        import_module(module.name)
        for module in pkgutil.walk_packages(pages.__path__, f"{pages.__name__}.")
    )
    found = [page for module in modules if isinstance(page := getattr(module, "page", None), Page)]
    found.sort(key=lambda page: (SECTIONS.index(page.section), page.order))
    return {page.path: page for page in found}

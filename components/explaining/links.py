"""Where a feature, a pair, a triple or a found subgroup is shown."""

from collections.abc import Sequence

from dash import html

from components.framework.view import View
from explain_core import Subgroup


def term_href(view: View, names: Sequence[str]) -> str:
    """The link to the effect of these features."""
    if len(names) == 1:
        return view.link("/effects", feature=names[0], show=None)
    return view.link("/interactions", pair=list(names))


def subgroup_anchor(view: View, found: Subgroup) -> html.A:
    """A link that narrows the header's subgroup to one that was found among its rows."""
    present = view.subgroup.conditions if view.subgroup else ()
    href = view.subgroup_link(Subgroup((*present, *found.conditions)))
    return html.A(view.describe(found), href=href, title="Make this the subgroup")

"""Where a feature, a pair or a triple is shown."""

from collections.abc import Sequence

from components.framework.view import View


def term_href(view: View, names: Sequence[str]) -> str:
    """The link to the effect of these features."""
    if len(names) == 1:
        return view.link("/effects", feature=names[0], show=None)
    return view.link("/interactions", pair=list(names))

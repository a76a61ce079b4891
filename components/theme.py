"""The look of Mantine's widgets. The rest is in assets/, and the colours come from the charts'."""

from typing import Any

from dash import html

from explain_core.plots import ACCENT, FONT, LOWERS, RAISES

FONT_FAMILY = f"Inter, {FONT}"
_POPUP = {"shadow": "md", "transitionProps": {"duration": 0}}

THEME = {
    "fontFamily": FONT_FAMILY,
    "headings": {"fontFamily": FONT_FAMILY, "fontWeight": "600"},
    "primaryColor": "indigo",
    "primaryShade": 7,  # this shade of indigo is the charts' accent
    "defaultRadius": "md",
    "cursorType": "pointer",
    "respectReducedMotion": True,
    "components": {
        "Text": {"defaultProps": {"size": "sm"}},
        # Closed lists stay out of the page: some hold a thousand options.
        "Combobox": {"defaultProps": _POPUP | {"keepMounted": False}},
        "Select": {"defaultProps": {"checkIconPosition": "right", "allowDeselect": False}},
        "SegmentedControl": {"defaultProps": {"transitionDuration": 0}},
        "Switch": {"defaultProps": {"withThumbIndicator": False}},
        "Modal": {
            "defaultProps": {
                "padding": "lg",
                "attributes": {"header": {"role": "none"}},  # the page has one banner
                "lockScroll": False,  # or the page behind would jump sideways
                "closeButtonProps": {"aria-label": "Close"},
                "overlayProps": {"backgroundOpacity": 0.4},
                "transitionProps": {"duration": 0},
            }
        },
    },
}

COLOUR_VARIABLES = f":root {{ --accent: {ACCENT}; --raises: {RAISES}; --lowers: {LOWERS}; }}"


def icon(name: str) -> html.Span:
    """A file of assets/icons, in the size and colour of the text around it."""
    picture = {"maskImage": f"url(/assets/icons/{name}.svg)"}
    return html.Span(className="icon", style=picture, **attributes(aria_hidden="true"))


def attributes(**values: object) -> dict[str, Any]:
    """Keywords for `aria-` and `data-` attributes, written with underscores."""
    return {name.replace("_", "-"): value for name, value in values.items()}

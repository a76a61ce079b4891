"""Controls that each stand for one key of the address. They need no callback.

Changing one changes the address, and the parts that read its key are redrawn. A control does not
count as reading its own key, so it is not rebuilt under the user's hand.
"""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any
from urllib.parse import quote

import dash_mantine_components as dmc
from dash import html

from components.framework.view import Trace, View
from components.theme import attributes

Options = Mapping[Any, str]  # each value, and its label
_SEARCH_FROM = 8
_OPTIONS_SHOWN = 300


def select(
    view: View,
    key: str,
    label: str,
    options: Options,
    default: Any = None,
    *,
    resets: Sequence[str] = (),
    **props: Any,
) -> html.Div:
    """A list to pick from. Read it with `view.choice`. Picking also removes the keys in `resets`.

    With `clearable=True` it starts empty, and is read with `view.optional`.
    """
    empty = props.get("clearable") or "placeholder" in props
    default = default if default is not None or empty else next(iter(options), None)
    known = [str(option) for option in options]
    fallback = None if default is None else str(default)
    widget = dmc.Select(
        clearSearchOnFocus=len(options) >= _SEARCH_FROM,
        id=_bind(view, "control", key, fallback, resets, known),
        data=choices(options),
        value=_shown(view, key, known, fallback) or None,
        **searchable(options) | _named(label, props),
    )
    return _box(key, widget)


def multi_select(
    view: View,
    key: str,
    label: str,
    options: Options,
    default: Sequence[Any] = (),
    *,
    resets: Sequence[str] = (),
    **props: Any,
) -> html.Div:
    """A list to pick several from. Read it with `view.several`."""
    known, fallback = [str(option) for option in options], [str(value) for value in default]
    widget = dmc.MultiSelect(
        id=_bind(view, "control", key, fallback, resets),
        data=choices(options),
        value=[value for value in _quiet(view).many(key) or fallback if value in known],
        **searchable(options) | _named(label, props),
    )
    return _box(key, widget)


def segmented(
    view: View,
    key: str,
    label: str,
    options: Options,
    default: Any = None,
    *,
    resets: Sequence[str] = (),
    hide_label: bool = False,
    **props: Any,
) -> html.Div:
    """A few choices side by side. Read it with `view.choice`."""
    default = next(iter(options)) if default is None else default
    known = [str(option) for option in options]
    widget = dmc.SegmentedControl(
        id=_bind(view, "control", key, str(default), resets, known),
        data=choices(options),
        value=_shown(view, key, known, str(default)),
        **attributes(aria_label=label) | props,
    )
    return _box(key, widget, None if hide_label else label)


def switch(view: View, key: str, label: str, default: bool = False, **props: Any) -> html.Div:
    """On or off. Read it with `view.flag`."""
    widget = dmc.Switch(
        id=_bind(view, "switch", key, default),
        checked=_shown(view, key, ("on", "off"), "on" if default else "off") == "on",
        **_named(label, props),
    )
    return _box(key, widget)


def slider(
    view: View, key: str, label: str, labels: Sequence[str], default: int = 0, first: int = 0
) -> html.Div:
    """A position among `labels`, from `first` on. Read it with `view.integer`."""
    last = len(labels) - 1
    widget = dmc.Slider(
        id=_bind(view, "control", key, default),
        value=int(
            _shown(view, key, list(map(str, range(first, last + 1))), str(default)) or default
        ),
        min=first,
        max=last,
        step=1,
        label={"function": "labelAt", "options": {"labels": list(labels)}},
        thumbLabel=label,
        updatemode="drag",
        miw=240,
        my=12,
    )
    return _box(key, widget, label)


def text(
    view: View, key: str, label: str, default: str = "", *, resets: Sequence[str] = (), **props: Any
) -> html.Div:
    """A line of text, taken on Enter or on leaving it. Read it with `view.get`.

    If the user empties a field that has a default, its value is one space.
    """
    widget = dmc.TextInput(
        id=_bind(view, "control", key, default, resets),
        value=_quiet(view).get(key, default).strip(),
        **{"debounce": True} | _named(label, props),
    )
    return _box(key, widget)


@dataclass(frozen=True)
class Ranked:
    """One line of a ranked list. `value` may be a list, for a repeated key."""

    value: Any
    label: str
    share: float
    figure: str  # the share, as text


def ranked_list(
    view: View, key: str, label: str, items: Iterable[Ranked], default: Any
) -> html.Div:
    """Links with bars, which set one key. The browser marks the chosen one."""
    items = list(items)
    longest = max((item.share for item in items), default=0) or 1
    links = [
        html.A(
            html.Span(item.label),
            href=view.link(**{key: item.value}),
            title=item.label,
            style={"--share": f"{item.share / longest:.1%}"},
            **attributes(data_figure=item.figure),
        )
        for item in items
    ]
    data = attributes(aria_label=label, data_ranked=key, data_default=view.link(**{key: default}))
    return html.Div(links, className="ranked", role="group", **data)


def choices(options: Options) -> list[dict[str, str]]:
    """Options as Mantine takes them."""
    return [{"value": str(value), "label": str(label)} for value, label in options.items()]


def searchable(options: Options) -> dict[str, Any]:
    """The props that keep a long list quick to use."""
    if len(options) < _SEARCH_FROM:
        return {}
    return {
        "searchable": True,
        "selectFirstOptionOnChange": True,  # so that typing and Enter pick
        "limit": _OPTIONS_SHOWN,
        "nothingFoundMessage": "Nothing matches",
        "maxDropdownHeight": 320,
    }


def _quiet(view: View) -> View:
    """The view, with reads that are not noted."""
    return replace(view, trace=Trace(""))


def _shown(view: View, key: str, known: Sequence[str], default: str | None) -> str | None:
    """A control's value. It is empty if the address names what is not on offer."""
    chosen = _quiet(view).get(key)
    return chosen if chosen in known else "" if chosen else default


def _bind(
    view: View,
    kind: str,
    key: str,
    default: Any,
    resets: Sequence[str] = (),
    known: Sequence[str] | None = None,
) -> dict[str, str]:
    """Tell the browser of a control, and give its id."""
    control_id = {kind: quote(key, safe="")}
    # A value that is not on offer shows as no choice, there as here.
    unknown = known is not None and _quiet(view).get(key) not in known
    view.trace.controls[key] = {
        "id": control_id,
        "default": default,
        "resets": list(resets),
        "unknown": _quiet(view).get(key) if unknown else None,
    }
    return control_id


def _named(label: str, props: dict[str, Any]) -> dict[str, Any]:
    """The props with a label, which with `hide_label=True` is spoken but not shown."""
    rest = {name: value for name, value in props.items() if name != "hide_label"}
    return (attributes(aria_label=label) if props.get("hide_label") else {"label": label}) | rest


def _box(key: str, widget: Any, label: str | None = None) -> html.Div:
    content = [html.Span(label, className="label"), widget] if label else widget
    return html.Div(content, className="control", **attributes(data_control=key))

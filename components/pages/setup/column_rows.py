"""One line for each column: what it holds, and how it is used."""

from collections.abc import Sequence
from typing import Any
from urllib.parse import quote

from dash import html

from components.framework.parts import Content
from components.framework.view import View
from components.pages.setup.choices import Choices, codes_text
from components.pages.setup.origin import profile_of
from components.widgets import controls
from components.widgets.layout import table
from explain_core.data import DATE_PARTS, ColumnProfile, column_partners, kept_rows
from explain_core.text import percent, quoted

_KINDS = {"numeric": "Number", "categorical": "Category"}
_SCALINGS = {
    "none": "None",
    "standardize": "Standardize",
    "minmax": "Min to max",
    "quantile": "Quantile",
    "log1p": "Log (1 + x)",
    "center": "Center",
}
_ROLES = {
    "exposure": "Exposure",
    "weight": "Weight",
    "time": "Time",
    "group": "Group",
    "protected": "Protected",
}
_DATE_REMARK = (
    "Used as its year, and as month, weekday and hour where their cycle repeats, unless you "
    "choose its parts."
)
_LEVELS_NAMED = 4
_LONGEST_LEVEL = 40


def column_table(view: View, choices: Choices, names: Sequence[str]) -> html.Div:
    """The lines of these columns."""
    headings = ["Use", "Column", "Values", "Missing", "Type", "Scaling", "Display name"]
    partners, codes = _partners(view, choices), choices.codes(view)
    lines = [
        _line(view, choices, name, partners.get(name, ()), codes.get(name, ())) for name in names
    ]
    return html.Div(table(headings, lines, numbers=(3,)), className="column-table")


def _partners(view: View, choices: Choices) -> dict[str, tuple[str, ...]]:
    """The close ties among the columns that start switched on."""
    kinds = choices.proposal.kinds(choices.start, choices.guesses)
    kinds = {name: kind for name, kind in kinds.items() if kind != "date"}
    dataset_id, keep = choices.dataset.id, choices.start.keep
    return view.remember(
        ("partners", dataset_id, repr((keep, kinds))),
        lambda: column_partners(kept_rows(view.workspace.frame(dataset_id), keep), kinds),
    )


def _line(
    view: View, choices: Choices, name: str, partners: tuple[str, ...], codes: tuple[float, ...]
) -> list[Content]:
    profile = profile_of(view, choices.dataset, name, choices.start.keep)
    default, role = choices.default(name), choices.start.roles.get(name)
    remarks = [choices.guesses[name].reason]
    if codes:
        remarks.append(f"Special {'code' if len(codes) == 1 else 'codes'}: {codes_text(codes)}.")
    if partners:
        remarks.append(f"Closely tied to {quoted(partners[:2])}.")
    title = [html.Strong(name), html.Span(_ROLES[role], className="badge") if role else None]
    values = [histogram(profile.counts), html.P(profile.summary, className="quiet small")]
    missing = _share_text(profile.missing_share)
    if choices.is_reserved(name):
        return [None, [*title, _remark(remarks[0], profile)], values, missing, None, None, None]
    small: dict[str, Any] = {"hide_label": True, "size": "xs"}
    kind: Content = html.Span("Category")
    scaling = None
    if default.kind == "date":
        parts = {part: part.capitalize() for part in DATE_PARTS}
        key, label, first = f"parts.{name}", f"Parts of {name}", choices.first_parts(name)
        kind = controls.multi_select(view, key, label, parts, first, placeholder="Date", **small)
        remarks[0] = remarks[0] or _DATE_REMARK
    elif profile.guess.kind == "numeric" or _are_codes(profile):
        label = f"Type of {name}"
        kind = controls.segmented(view, f"type.{name}", label, _KINDS, default.kind, **small)
        scaling = scaling_select(view, choices, name, f"Scaling of {name}", **small)
    return [
        controls.switch(view, f"use.{name}", f"Use {name}", default.on, hide_label=True),
        [*title, _remark(" ".join(filter(None, remarks)), profile)],
        values,
        missing,
        kind,
        scaling,
        name_field(view, choices, name, f"Display name of {name}", **small),
    ]


def _share_text(share: float) -> str:
    """Short, since its column is narrow."""
    return percent(share) if share >= 0.001 else "<0.1%" if share else "–"


def _remark(reason: str | None, profile: ColumnProfile) -> html.P | None:
    """Why a column is treated as it is, or else its commonest values, which say what it holds."""
    if reason:
        return html.P(reason, className="quiet small")
    commonest = ", ".join(str(level)[:_LONGEST_LEVEL] for level in profile.levels[:_LEVELS_NAMED])
    if not commonest or commonest == profile.summary:
        return None
    more = ", …" if profile.distinct > _LEVELS_NAMED else ""
    return html.P(commonest + more, className="quiet small one-line", title=commonest + more)


def _are_codes(profile: ColumnProfile) -> bool:
    """Whether the levels are numbers, which could also be used as amounts."""
    return bool(profile.levels) and not any(isinstance(level, str) for level in profile.levels)


def scaling_select(view: View, choices: Choices, name: str, label: str, **props: Any) -> html.Div:
    """The control for a column's scaling."""
    default = choices.default(name).scaling
    return controls.select(view, f"scale.{name}", label, _SCALINGS, default, **props)


def name_field(view: View, choices: Choices, name: str, label: str, **props: Any) -> html.Div:
    """The control for the name that charts give a column."""
    default = choices.default(name).display_name
    return controls.text(view, f"name.{name}", label, default, placeholder=name, **props)


def histogram(counts: Sequence[int]) -> html.Div:
    """Small bars. They are one picture, since a page shows dozens."""
    tallest = max(counts, default=0) or 1
    bars = "".join(
        f"M{position} 24h.84v-{max(24 * count / tallest, 1):.1f}h-.84z"
        for position, count in enumerate(counts)
        if count
    )
    picture = (
        f'<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 {max(len(counts), 8)} 24" '
        f'preserveAspectRatio="none"><path d="{bars}"/></svg>'
    )
    mask = f"url(data:image/svg+xml,{quote(picture)})"
    return html.Div(className="histogram", style={"maskImage": mask})

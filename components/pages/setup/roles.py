"""The controls that give a column another role than feature, and state its special codes."""

from dash import html

from components.framework.parts import Content, part
from components.framework.view import View
from components.pages.setup.choices import ROLE_KEYS, Choices, codes_text
from components.pages.setup.origin import chosen_columns
from components.widgets import controls
from components.widgets.layout import disclosure
from explain_core.data import rows_with_codes
from explain_core.text import counted, quoted, uncapitalised

_OFFERS = {
    "weight": "Weigh the rows by it",
    "group": "Keep its rows together",
    "protected": "Keep {it} out of the model",
}


def role_select(
    view: View, key: str, label: str, names: list[str], first: str | None, **props: object
) -> Content:
    """A list of the columns that can have a role, which may be left empty."""
    options = {name: name for name in dict.fromkeys([*names, *filter(None, [first])])}
    clear = {"aria-label": f"Clear {uncapitalised(label)}"}
    look = {"clearable": True, "clearButtonProps": clear, "placeholder": "None", **props}
    return controls.select(view, key, label, options, first, **look)  # type: ignore[arg-type]


def numbers_in(choices: Choices) -> list[str]:
    """The columns that hold numbers."""
    return [name for name, guess in choices.proposal.columns.items() if guess.kind == "numeric"]


def suggestion(view: View, choices: Choices, role: str) -> Content:
    """The columns that may have this role and have none yet, with a link that gives it to them."""
    for found in choices.proposal.suggestions:
        names = [name for name in found.columns if name not in choices.start.roles]
        is_open = role == "protected" or getattr(choices.start, role) is None
        if found.role == role and names and is_open:
            chosen = [*choices.start.protected, *names] if role == "protected" else names
            offer = _OFFERS[role].format(it="it" if len(names) == 1 else "them")
            link = html.A(offer, href=view.link(**{ROLE_KEYS.get(role, role): chosen}))
            return html.P([f"{quoted(names)}: {found.reason} ", link], className="quiet small")
    return None


def codes_and_roles(view: View, choices: Choices) -> list[Content]:
    """The special codes, the weight and the protected columns, folded away unless a role is set."""
    first, start = choices.first, choices.start
    columns = {name: name for name in choices.proposal.columns}
    fields = [
        role_select(view, "weight", "Weight of each row", numbers_in(choices), first.weight),
        controls.multi_select(
            view, "protected", "Protected columns", columns, first.protected, placeholder="Add"
        ),
    ]
    hint = (
        "A row with weight 2 counts twice, in training and in every figure. A protected column "
        "stays out of the model, and the Fairness page compares its groups."
    )
    found = f" ({len(choices.first_codes)} found)" if choices.first_codes else ""
    form = disclosure(
        f"Special codes{found}, weights and protected columns",
        *_special_codes(view, choices),
        html.P(hint, className="quiet"),
        html.Div(fields, className="fields wide"),
        is_open=bool(start.weight or start.protected),
    )
    return [form, *(suggestion(view, choices, role) for role in ("weight", "protected"))]


def _special_codes(view: View, choices: Choices) -> list[Content]:
    """The columns that have special codes, and each one's codes."""
    first = list(choices.first_codes)
    names = {name: name for name in (*numbers_in(choices), *first)}
    hint = (
        "A code such as −999 for “unknown” is no amount. Each gets a step of its own, apart from "
        "the real values. Values that are frequent and lie far from the rest are listed already."
    )
    return [
        html.P(hint, className="quiet"),
        controls.multi_select(view, "coded", "Columns with codes", names, first, placeholder="Add"),
        _code_fields(view),
    ]


@part
def _code_fields(view: View) -> Content:
    choices = Choices.read(view)
    fields = [
        controls.text(
            view,
            f"codes.{name}",
            f"Codes in {name}",
            codes_text(choices.first_codes.get(name, ())),
            placeholder="Such as −9, −8, 999",
        )
        for name in chosen_columns(view, "coded", choices.dataset, list(choices.first_codes))
    ]
    return [html.Div(fields, className="fields wide"), _code_counts(view)] if fields else None


@part
def _code_counts(view: View) -> Content:
    """How many rows hold each code, so that a mistyped one shows."""
    choices, lines = Choices.read(view), []
    frame = view.workspace.frame(choices.dataset.id)
    for name, codes in choices.codes(view).items():
        counts = rows_with_codes(frame[name], codes)
        found = [f"{codes_text((code,))} in {counted(rows)}" for code, rows in counts.items()]
        lines += [html.P(f"{name}: {'; '.join(found)}", className="quiet small")] if found else []
    return lines

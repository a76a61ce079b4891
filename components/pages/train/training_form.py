"""How to train: the controls, and the settings that they stand for."""

import re
from dataclasses import dataclass, fields, replace
from typing import Any

from dash import html

from components.framework.parts import Content, part
from components.framework.view import NotOnOffer, View
from components.pages.setup.choices import Choices
from components.pages.setup.origin import recipe_of
from components.widgets import controls
from components.widgets.layout import disclosure
from components.widgets.paging import PAGE_SIZE, matching, one_page, search_field
from explain_core import Dataset, prepare
from explain_core.data import Scaler, Schema, typed_number
from explain_core.errors import InputError
from explain_core.models import LIBRARIES, TrainingSettings, objective_name
from explain_core.text import counted

_SIZES = {"main": "Main effects only", "pairs": "With pairs", "deeper": "Deeper"}
_SIZE_NOTES = {
    "main": "Each feature (a column in use) acts on its own. The easiest to read and to defend.",
    "pairs": "Features (the columns in use) act on their own or two at a time. Often as accurate "
    "as a deeper model, and every effect can still be drawn.",
    "deeper": "Three or more features can act together. The explanations stay exact, but not "
    "every effect has a chart, and there is no scorecard.",
}
_DEPTHS = range(3, 11)
_DIRECTIONS = {"free": 0, "rising": 1, "falling": -1}
_OBJECTIVES = {
    "usual": "Automatic",
    "squared_error": "Squared error",
    "poisson": "Poisson, for counts",
    "gamma": "Gamma, for positive amounts",
    "tweedie": "Tweedie, for amounts with zeros",
}
_MOST_GROUPS = 20
# Only numbers and plain words, so that no parameter can point the library at a file or a host.
_PARAMETER = re.compile(r"([a-z][a-z0-9_]*)=(-?\d+(?:\.\d+)?(?:e[-+]?\d+)?|[a-z_][a-z0-9_]*)", re.I)
_NOT_FOR_A_PAGE = re.compile(r"file|dir|path|snapshot|machine|^(fs|data|library|progress)$", re.I)


def prepared(view: View, choices: Choices) -> Dataset:
    """The data as training will get it."""
    return prepare(view.workspace.frame(choices.dataset.id), **choices.keywords(view))


@dataclass(frozen=True)
class TrainingForm:
    """The form for one set-up. It starts from the header's model, if that has the same target."""

    schema: Schema
    seed: int
    rows: str  # which are used and tested on, in words
    start: dict[str, Any]  # keywords of `train`, with the library

    @classmethod
    def read(cls, view: View) -> "TrainingForm":
        """Raises InputError if the set-up cannot be trained on."""
        choices = Choices.read(view)

        def outline() -> tuple[Schema, int, str]:
            data = prepared(view, choices)
            # Without levels and scalers, even thousands of features fit in the cache.
            features = tuple(
                replace(one, levels=() if one.categorical else None, scaler=Scaler())
                for one in data.schema.features
            )
            held = f"{counted(len(data.test_positions), 'test row')}, {data.split.description}"
            rows = f"{counted(len(data.train_positions), 'training row')} · {held}"
            return replace(data.schema, features=features), data.setup.seed, rows

        key = "outline", choices.dataset.id, repr(choices.keywords(view))
        model, target = recipe_of(view, choices.dataset), choices.proposal.target
        start: dict[str, Any] = {}
        # Directions would mean the opposite if the two classes had changed places.
        is_alike = model and (model.target, model.classes) == (target.name, target.classes)
        if model and model.training is not None and is_alike:
            start = model.training | {"library": model.library}
        return cls(*view.remember(key, outline), start)

    def library(self, view: View) -> str:
        """The chosen library's name."""
        return view.choice("library", LIBRARIES, self.start.get("library"))

    @property
    def first_size(self) -> str:
        """The kind of model that the form starts with."""
        return {1: "main", 2: "pairs"}.get(self.start.get("max_depth", 2), "deeper")

    @property
    def first_depth(self) -> int:
        """The depth that "Deeper" starts with."""
        return max(self.start.get("max_depth", 0), _DEPTHS[0])

    @property
    def orderable(self) -> dict[str, str]:
        """The features that can be given a direction, with their labels."""
        if self.schema.target.task == "multiclass":
            return {}
        return {one.name: one.label for one in self.schema.features if not one.categorical}

    @property
    def objectives(self) -> dict[str, str]:
        """The objectives on offer, with any of a library's own that the form starts with."""
        first = self.start.get("objective")
        return _OBJECTIVES | ({first: first} if first and first not in _OBJECTIVES else {})

    def first_direction(self, name: str) -> str:
        """The direction that a feature starts with."""
        sign = (self.start.get("monotone") or {}).get(name, 0)
        return next(word for word, value in _DIRECTIONS.items() if value == sign)

    def directions(self, view: View) -> dict[str, int]:
        """The features that must rise (1) or fall (-1)."""
        chosen = view.family("direction")
        words = {name: chosen.get(name, self.first_direction(name)) for name in self.orderable}
        for name, word in words.items():
            if word not in _DIRECTIONS:
                raise NotOnOffer(f"direction.{name}", word, "direction")
        return {name: sign for name, word in words.items() if (sign := _DIRECTIONS.get(word))}

    def first_number(self, keyword: str) -> str:
        """The text that the number of trees or the learning rate starts with."""
        return str(self.start.get(keyword) or "")

    def first_native(self, view: View) -> str:
        """The parameters that the form starts with. They mean nothing to another library."""
        if self.library(view) != self.start.get("library"):
            return ""
        own = {field.name for field in fields(TrainingSettings)}
        return ", ".join(f"{name}={value}" for name, value in self.start.items() if name not in own)

    def first_group(self, view: View, number: int) -> list[str]:
        """The features that a field of the interaction groups starts with, counting from 1."""
        groups = self.start.get("interactions") or ()
        can_limit = LIBRARIES[self.library(view)].limits_interactions
        return list(groups[number - 1]) if can_limit and number <= len(groups) else []

    def groups(self, view: View) -> list[list[str]]:
        """The features in each field of the interaction groups, up to the last that has any."""
        known = set(self.schema.names)
        chosen = (
            view.many(f"group.{number}") or self.first_group(view, number)
            for number in range(1, _MOST_GROUPS + 1)
        )
        groups = [[name for name in group if name in known] for group in chosen]
        while groups and not groups[-1]:
            groups.pop()
        return groups

    def settings(self, view: View) -> TrainingSettings:
        """What the form asks for. Raises InputError for a field that cannot be read."""
        size, library = view.choice("size", _SIZES, self.first_size), self.library(view)
        depth = {"main": 1, "pairs": 2}.get(size) or view.choice("depth", _DEPTHS, self.first_depth)
        objective = view.choice("objective", self.objectives, self.start.get("objective"))
        has_objective = objective != "usual" and self.schema.target.task == "regression"
        trees = view.get("trees", self.first_number("n_estimators"))
        rate = view.get("rate", self.first_number("learning_rate"))
        return TrainingSettings(
            library,
            max_depth=depth,
            n_estimators=_number(trees, "The number of trees", "300"),
            learning_rate=_number(rate, "The learning rate", "0.05"),
            monotone=self.directions(view),
            interactions=tuple(tuple(group) for group in self.groups(view) if group) or None,
            objective=objective if has_objective else None,
            seed=self.seed,
            native=native_parameters(view.get("native", self.first_native(view))),
        )


def _number(text: str, what: str, example: str) -> Any:
    """A whole number comes as an int."""
    if not text.strip():
        return None
    try:
        number = typed_number(text)
        return int(number) if number.is_integer() else number
    except InputError:
        raise InputError(
            f"{what} must be a number such as {example}, not '{text}'. "
            "Correct it under Advanced, or leave it empty."
        ) from None


def native_parameters(text: str) -> dict[str, Any]:
    """Text such as "subsample=0.8, extra_trees=true" as keywords for the library."""
    parameters = {}
    for item in re.findall(r"[^\s,]+", re.sub(r"\s*=\s*", "=", text)):
        if not (match := _PARAMETER.fullmatch(item)):
            raise InputError(
                f"The parameter '{item}' cannot be read. Write each as name=value, with a number "
                "or a plain word, as in subsample=0.8."
            )
        name, value = match.groups()
        if _NOT_FOR_A_PAGE.search(name):
            raise InputError(f"The parameter '{name}' cannot be set from this page. Remove it.")
        if value.lower() in ("true", "false"):
            parameters[name] = value.lower() == "true"
        elif value[0] in "-0123456789":
            parameters[name] = int(value) if value.lstrip("-").isdigit() else float(value)
        else:
            parameters[name] = value
    return parameters


def training_controls(view: View, form: TrainingForm) -> list[Content]:
    """The library and the depth in sight, and the rest folded away."""
    titles = {name: library.title for name, library in LIBRARIES.items()}
    first_library = form.start.get("library")
    main = [
        controls.segmented(view, "library", "Library (any will do)", titles, first_library),
        controls.segmented(view, "size", "Kind of model", _SIZES, form.first_size),
        _size(view),
    ]
    directions = None
    if form.orderable:
        search = search_field(view, "Find a feature") if len(form.orderable) > PAGE_SIZE else None
        hint = "Where you know that more can only raise the prediction, or only lower it, say so."
        directions = disclosure(
            "Directions that the model must keep",
            html.P(f"{hint} The model is checked against it afterwards.", className="quiet"),
            search,
            _directions(view),
        )
    return [html.Div(main, className="toolbar plain"), directions, _advanced(view, form)]


@part
def _size(view: View) -> Content:
    form = TrainingForm.read(view)
    size, depth = view.choice("size", _SIZES, form.first_size), None
    if size == "deeper":
        depths = {depth: str(depth) for depth in _DEPTHS}
        depth = controls.select(view, "depth", "Tree depth", depths, form.first_depth, w=96)
    return [depth, html.P(_SIZE_NOTES[size], className="quiet whole-line")]


@part
def _directions(view: View) -> Content:
    form = TrainingForm.read(view)
    labels = form.orderable
    shown, pager = one_page(view, matching(view, list(labels), list(labels.values())))
    words = {word: word.capitalize() for word in _DIRECTIONS}
    lines = [
        controls.segmented(
            view, f"direction.{name}", labels[name], words, form.first_direction(name), size="xs"
        )
        for name in shown
    ]
    return [html.Div(lines or "No feature has that in its name.", className="directions"), pager]


def _advanced(view: View, form: TrainingForm) -> Content:
    trees, rate = form.first_number("n_estimators"), form.first_number("learning_rate")
    boxes = [
        controls.text(view, "title", "Name of the model", placeholder="Automatic"),
        controls.text(view, "trees", "Number of trees", trees, placeholder="As many as help"),
        controls.text(view, "rate", "Learning rate", rate, placeholder="Automatic"),
    ]
    if form.schema.target.task == "regression":
        first = form.start.get("objective")
        boxes.append(controls.select(view, "objective", "Objective", form.objectives, first))
    boxed = html.Div(boxes, className="fields wide")
    return disclosure("Advanced", boxed, _native(view), _groups(view))


@part
def _native(view: View) -> Content:
    return controls.text(
        view,
        "native",
        "The library's own parameters",
        TrainingForm.read(view).first_native(view),
        placeholder="None. Write them like this: subsample=0.8, reg_lambda=5",
    )


@part
def _groups(view: View) -> Content:
    form = TrainingForm.read(view)
    library, groups = LIBRARIES[form.library(view)], form.groups(view)
    if not library.limits_interactions and not groups:
        return html.P(f"{library.title} cannot limit which features interact.", className="quiet")
    labels = {feature.name: feature.label for feature in form.schema.features}
    return [
        controls.multi_select(
            view,
            f"group.{number}",
            "Only these may interact" if number == 1 else "And so may these",
            labels,
            form.first_group(view, number),
            placeholder="Add a feature" if groups else "Any features may",
        )
        for number in range(1, min(len(groups) + 1, _MOST_GROUPS) + 1)
    ]


def summary(view: View, form: TrainingForm) -> str:
    """What is set in the folded parts of the form, so that none of it acts unseen."""
    settings = form.settings(view)
    signs = list(settings.monotone.values())
    said = [
        f"{counted(signs.count(sign), 'feature')} kept {word}"
        for word, sign in _DIRECTIONS.items()
        if sign in signs
    ]
    said += [
        text
        for value, text in (
            (settings.objective, f"{objective_name(str(settings.objective))} objective"),
            (settings.n_estimators, counted(settings.n_estimators or 0, "tree")),
            (settings.learning_rate, f"learning rate {settings.learning_rate}"),
            (settings.interactions, "interactions limited"),
            (settings.native, view.get("native", form.first_native(view))),
        )
        if value
    ]
    return " · ".join(said)

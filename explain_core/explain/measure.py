"""What a result's numbers measure, so that a chart or a sentence can name its unit."""

from dataclasses import dataclass, replace
from typing import Literal

from explain_core.data.levels import Level, level_key
from explain_core.data.schema import Target
from explain_core.models.link import Link
from explain_core.models.model import Model

Scale = Literal["raw", "response"]
# "log" and "log-odds" add where the outcome or its odds multiply; "score" has no plain reading.
Kind = Literal["probability", "amount", "log-odds", "log", "score"]


@dataclass(frozen=True)
class Measure:
    """A scale of one model output. `level` is the class meant, if there are classes."""

    scale: Scale
    kind: Kind
    target: str
    level: Level | None = None
    unit: str = ""
    level_is_yes: bool = False  # a positive class such as 1 or True, which goes without saying
    per: str = ""  # the exposure, if the prediction is a rate
    shift: float = 0.0  # what is added to the amount before its log is taken: 1 under log1p

    @classmethod
    def for_model(cls, model: Model, scale: Scale, output: int) -> "Measure":
        """The measure of a model's output, given by its position."""
        target, link, per = model.schema.target, model.link, model.schema.exposure or ""
        level = None
        if target.classes:
            level = target.classes[1 if target.task == "binary" else output]
        kind = _kind(target, link, scale)
        is_yes = target.task == "binary" and level_key(level) in ("1", "true", "yes")
        has_unit = kind == "amount" and target.estimate in ("mean", "quantile", "expectile", "time")
        # A model trained elsewhere may come without its target.
        named = (
            target
            if target.name
            else replace(target, name="class" if target.classes else "outcome")
        )
        shift = float(kind == "log" and target.scaler.method == "log1p")
        unit = target.unit if has_unit else ""
        is_yes &= bool(target.name)
        return cls(scale, kind, named.predicted_label, level, unit, is_yes, per, shift)

    @property
    def subject(self) -> str:
        """The thing predicted: cnt, species “Adelie”, or claims per unit of exposure."""
        if self.per:
            return f"{self.target} per unit of {self.per}"
        if self.level is None or self.level_is_yes:
            return self.target
        return f"{self.target} “{self.level}”"

    @property
    def label(self) -> str:
        """The subject with its unit, for an axis."""
        if self.kind == "amount":
            return f"{self.subject} ({self.unit})" if self.unit else self.subject
        word = "chance" if self.kind == "probability" else self.kind
        return f"{word} of {self.subject}"


def _kind(target: Target, link: Link, scale: Scale) -> Kind:
    plain: Kind = "probability" if target.classes else "amount"
    if scale == "response":
        return plain
    steps: dict[tuple[Link, str], Kind] = {
        (Link("identity"), "none"): plain,
        (Link("identity"), "center"): plain,
        (Link("identity"), "log1p"): "log",
        (Link("exp"), "none"): "log",
        (Link("logistic"), "none"): "log-odds",
    }
    return steps.get((link, target.scaler.method), "score")

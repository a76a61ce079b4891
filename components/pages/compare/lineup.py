"""Which stored models stand side by side, and their comparison."""

from __future__ import annotations

from dataclasses import dataclass

from components.framework.view import View
from explain_core import Part
from explain_core.data import Target, text_names
from explain_core.diagnose import Comparison, mismatch
from explain_core.limits import MAX_COMPARED_MODELS
from explain_core.workspace import ModelInfo

KEY = "with"
_JOINT = " · "


def objection(own: ModelInfo, other: ModelInfo) -> str | None:
    """Why two models cannot be compared, as far as that shows without opening them."""
    if own.dataset_id != other.dataset_id and own.rows != other.rows:
        return "it is a model of another data set"
    return mismatch(*(Target(info.target, info.task, info.classes) for info in (own, other)))


def partners(view: View) -> list[ModelInfo]:
    """The models that the header's can be compared with, the closest relative first."""
    own = view.info

    def distance(other: ModelInfo) -> tuple[bool, ...]:
        return (
            other.id != own.parent_id,
            other.parent_id != own.id,
            other.dataset_id != own.dataset_id,
        )

    others = [info for info in view.workspace.models.list() if info.id != own.id]
    return sorted((info for info in others if not objection(own, info)), key=distance)


@dataclass(frozen=True)
class Lineup:
    """The compared models, oldest first, so that a retrained one is held against its parent."""

    ids: tuple[str, ...]
    names: tuple[str, ...]

    @classmethod
    def of(cls, view: View) -> Lineup:
        """The header's model and those in the address, or else its closest relative."""
        offered, asked = {info.id: info for info in partners(view)}, view.many(KEY)
        others = [offered[key] for key in dict.fromkeys(asked) if key in offered]
        if not others and asked != [" "]:  # that is how an emptied list stands in the address
            others = list(offered.values())[:1]
        infos = sorted(
            [view.info, *others[: MAX_COMPARED_MODELS - 1]], key=lambda info: info.created
        )
        return cls(tuple(info.id for info in infos), _short_names([info.name for info in infos]))

    def infos(self, view: View) -> dict[str, ModelInfo]:
        """Each model under its short name."""
        return dict(zip(self.names, map(view.workspace.models.get, self.ids), strict=True))

    def comparison(self, view: View, part: Part) -> Comparison:
        """On this part of the header's model's rows, within the header's subgroup."""
        studies = dict(zip(self.names, map(view.workspace.open, self.ids), strict=True))
        mask = view.opened.mask(part, view.subgroup) if view.subgroup or part != "all" else None
        return Comparison(studies, mask, self.names[self.ids.index(view.info.id)])


def _short_names(names: list[str]) -> tuple[str, ...]:
    """Distinct names without the parts that they all share, such as the target."""
    parts = [name.split(_JOINT) for name in names]
    shared = set(parts[0]).intersection(*parts)
    # A name with nothing of its own keeps what stands before its target, or else its library.
    parts = [
        [part for part in own if part not in shared] or own[:-2][:1] or own[-1:] for own in parts
    ]
    return tuple(text_names([_JOINT.join(own) for own in parts]))

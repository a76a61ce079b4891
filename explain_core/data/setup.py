"""The record of how a table is prepared."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

from explain_core.data.levels import Level
from explain_core.data.scaling import Scaling
from explain_core.data.schema import Task
from explain_core.data.subgroups import Condition, Subgroup
from explain_core.errors import InputError

TEST_SIZE = 0.2


@dataclass(frozen=True)
class Setup:
    """The arguments of `prepare`.

    A data set's own has every guess filled in, so `prepare(frame, **asdict(setup))` makes the
    same data set again.
    """

    target: str
    task: Task | None = None
    positive: Level | None = None
    categorical: tuple[str, ...] = ()
    numeric: tuple[str, ...] = ()
    inactive: tuple[str, ...] = ()
    active: tuple[str, ...] = ()
    scale: dict[str, Scaling] = field(default_factory=dict)
    display_names: dict[str, str] = field(default_factory=dict)
    units: dict[str, str] = field(default_factory=dict)
    test_size: float | None = TEST_SIZE  # None beside `test_from`
    seed: int = 0
    weight: str | None = None
    exposure: str | None = None
    time: str | None = None
    group: str | None = None
    protected: tuple[str, ...] = ()
    keep: Subgroup | None = None
    special: dict[str, tuple[float, ...]] = field(default_factory=dict)
    test_from: str | None = None

    def __post_init__(self) -> None:
        object.__setattr__(self, "keep", _as_subgroup(self.keep))

    @property
    def roles(self) -> dict[str, str]:
        """The columns that have a role other than feature, each with the role's keyword."""
        single = {role: getattr(self, role) for role in ("group", "time", "weight", "exposure")}
        named = {name: role for role, name in single.items() if name}
        return dict.fromkeys(self.protected, "protected") | named

    @property
    def decided(self) -> set[str]:
        """The columns whose use is stated in any way, which leaves nothing to guess of it."""
        lists = self.categorical, self.numeric, self.inactive, self.active, self.scale, self.roles
        return set().union(*lists)


def _as_subgroup(given: Any) -> Subgroup | None:
    """From a subgroup, one condition, or the plain values that `asdict` makes of a subgroup."""
    if isinstance(given, Condition):
        return Subgroup((given,))
    if isinstance(given, Mapping) and set(given) == {"conditions"}:
        given = Subgroup(tuple(Condition(**fields) for fields in given["conditions"]))
    if not isinstance(given, Subgroup | None):
        raise InputError(
            "Say which rows to keep with a subgroup, as in "
            'keep=Subgroup([Condition("claims", low=1)]).'
        )
    return given or None

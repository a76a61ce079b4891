"""Subgroups that were given a name, to be used again."""

from dataclasses import dataclass

from explain_core.data.subgroups import Subgroup
from explain_core.workspace.store import Entry, Store, checked_name


@dataclass(frozen=True, kw_only=True)
class NamedSubgroup(Entry):
    """A subgroup of one data set, for every model of that data set."""

    dataset_id: str
    subgroup: Subgroup


class Subgroups(Store[NamedSubgroup]):
    """The workspace's named subgroups."""

    record = NamedSubgroup
    noun = "subgroup"

    def of(self, dataset_id: str) -> list[NamedSubgroup]:
        """Those of one data set, newest first."""
        return [named for named in self.list() if named.dataset_id == dataset_id]

    def save(self, dataset_id: str, name: str, subgroup: Subgroup) -> NamedSubgroup:
        """Keep a subgroup. It takes the place of one with the same name."""
        named = NamedSubgroup(name=checked_name(name), dataset_id=dataset_id, subgroup=subgroup)
        namesakes = [other for other in self.of(dataset_id) if other.name == named.name]
        self.add(named)
        for other in namesakes:
            self.delete(other.id)
        return named

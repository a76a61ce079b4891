"""Subgroups that were given a name, to be used again."""

from dataclasses import dataclass

from explain_core.data.subgroups import Subgroup
from explain_core.errors import InputError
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

    def named(self, dataset_id: str, name: str) -> NamedSubgroup | None:
        """The data set's subgroup with this name, if there is one."""
        return next((one for one in self.of(dataset_id) if one.name == checked_name(name)), None)

    def save(
        self, dataset_id: str, name: str, subgroup: Subgroup, *, overwrite: bool = False
    ) -> NamedSubgroup:
        """Keep a subgroup by name. One that is kept already is renamed.

        A name that another subgroup has is refused, unless it is to be overwritten.
        """
        with self._scratch.lock:
            namesake = self.named(dataset_id, name)
            if namesake and namesake.subgroup != subgroup and not overwrite:
                raise InputError(f"Another subgroup is called “{namesake.name}”.")
            twins = [one for one in self.of(dataset_id) if one.subgroup == subgroup]
            saved = self.add(
                NamedSubgroup(name=checked_name(name), dataset_id=dataset_id, subgroup=subgroup)
            )
            for outdated in [*twins, *([namesake] if namesake else [])]:
                self.delete(outdated.id)
        return saved

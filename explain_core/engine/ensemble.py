"""A model as boxes over cells: the one form from which every explanation is computed."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from explain_core.engine.bitsets import add_to_rows, bitset_rows
from explain_core.engine.blocks import map_blocks
from explain_core.engine.cells import Cells
from explain_core.engine.leaves import Conditions, Leaves
from explain_core.engine.ragged import Ragged


@dataclass(frozen=True, eq=False)
class Ensemble:
    """Per output, `f(x) = intercept + Σ_m v_m Π_j 1[x_j ∈ B_mj]`.

    Leaf `m` has the value `v_m`, and its box allows the set of cells `B_mj` of feature `j`.
    `intercepts` and `leaves` have one entry per output.
    """

    cells: Cells
    intercepts: np.ndarray
    leaves: tuple[Leaves, ...]

    @property
    def leaf_count(self) -> int:
        """The leaves of all outputs, with equal boxes merged."""
        return sum(len(leaves.values) for leaves in self.leaves)

    @property
    def order(self) -> int:
        """The most features that any leaf tests."""
        return max(leaves.order for leaves in self.leaves)

    @property
    def magnitude(self) -> float:
        """A bound on the sum of the sizes of all that one prediction adds up."""
        sums = [np.abs(leaves.values).sum() for leaves in self.leaves]
        return float((np.abs(self.intercepts) + sums).max())

    def predict(self, codes: np.ndarray) -> np.ndarray:
        """The raw predictions, as outputs × rows, from `Cells.code`'s features × rows."""
        size = bitset_rows(self.cells.offsets)
        blocks = map_blocks(lambda block: self.predict_block(codes[:, block]), codes.shape[1], size)
        return np.hstack(list(blocks))

    def predict_block(self, codes: np.ndarray) -> np.ndarray:
        """The same for one block of rows, on the calling thread."""
        codes, rows = np.ascontiguousarray(codes), codes.shape[1]
        sums = np.zeros((len(self.leaves), -(-rows // 64), 64))
        for output, (values, boxes, conditions) in enumerate(self.leaves):
            targets = Ragged(np.arange(len(values) + 1), np.full(len(values), output))
            add_to_rows(codes, self.cells.offsets, conditions.bounds, boxes, targets, values, sums)
        return sums.reshape(len(sums), -1)[:, :rows] + self.intercepts[:, None]

    def to_arrays(self) -> dict[str, np.ndarray]:
        """Plain arrays, for an npz file."""
        arrays = {
            "intercepts": self.intercepts,
            "levels": self.cells.levels,
            "cuts": np.concatenate(self.cells.cuts),
            "cut_counts": np.array([len(cuts) for cuts in self.cells.cuts]),
        }
        for output, (values, boxes, (feature, bounds)) in enumerate(self.leaves):
            parts = (values, *boxes, feature, *bounds)
            arrays |= {f"{name}_{output}": part for name, part in zip(_PARTS, parts, strict=True)}
        return arrays

    @classmethod
    def from_arrays(cls, arrays: Mapping[str, np.ndarray]) -> "Ensemble":
        """Undo `to_arrays`. Arrays from a user's file must then pass `check_ensemble`."""
        cuts = np.split(arrays["cuts"], np.cumsum(arrays["cut_counts"])[:-1])

        def leaves(output: int) -> Leaves:
            values, starts, boxes, feature, *bounds = (
                arrays[f"{name}_{output}"] for name in _PARTS
            )
            return Leaves(values, Ragged(starts, boxes), Conditions(feature, Ragged(*bounds)))

        intercepts = arrays["intercepts"]
        outputs = tuple(leaves(output) for output in range(len(intercepts)))
        return cls(Cells(cuts, arrays["levels"]), intercepts, outputs)


_PARTS = ("values", "box_starts", "boxes", "features", "bound_starts", "bounds")

"""Many short lists in two flat arrays, which numpy and numba both handle at speed."""

from itertools import count, pairwise
from typing import NamedTuple

import numpy as np


class Ragged(NamedTuple):
    """List `i` is `items[starts[i] : starts[i + 1]]`."""

    starts: np.ndarray
    items: np.ndarray

    @classmethod
    def of(cls, lengths: np.ndarray, items: np.ndarray) -> "Ragged":
        """Cut the items into lists of these lengths."""
        starts = np.zeros(len(lengths) + 1, np.int64)
        np.cumsum(lengths, out=starts[1:])
        return cls(starts, items)

    @classmethod
    def gather(cls, owners: np.ndarray, items: np.ndarray, size: int) -> "Ragged":
        """`size` sorted lists, from whole numbers and the list that each belongs to."""
        span = int(items.max(initial=0)) + 1
        return cls.of(np.bincount(owners, minlength=size), np.sort(owners * span + items) % span)

    @property
    def size(self) -> int:
        """How many lists there are."""
        return len(self.starts) - 1

    @property
    def lengths(self) -> np.ndarray:
        """How long each list is."""
        return self.starts[1:] - self.starts[:-1]

    @property
    def owners(self) -> np.ndarray:
        """For each item, the list that holds it."""
        return np.repeat(np.arange(self.size), self.lengths)

    @property
    def ranks(self) -> np.ndarray:
        """For each item, its place in its list."""
        return np.arange(len(self.items)) - np.repeat(self.starts[:-1], self.lengths)

    def at(self, position: int) -> np.ndarray:
        """One list, as a view."""
        return self.items[self.starts[position] : self.starts[position + 1]]

    def lists(self) -> list[np.ndarray]:
        """All of them, as views."""
        return [self.items[start:end] for start, end in pairwise(self.starts.tolist())]

    def take(self, positions: np.ndarray) -> "Ragged":
        """These lists, in this order."""
        lengths = self.starts[positions + 1] - self.starts[positions]
        starts = Ragged.of(lengths, self.items).starts
        shifts = np.repeat(self.starts[positions] - starts[:-1], lengths)
        return Ragged(starts, self.items[np.arange(starts[-1]) + shifts])

    def keep(self, wanted: np.ndarray) -> "Ragged":
        """The same lists with only the wanted items."""
        return Ragged(np.append(0, np.cumsum(wanted))[self.starts], self.items[wanted])

    def sums(self, values: np.ndarray) -> np.ndarray:
        """Per list, the sum of one value per item."""
        return np.bincount(self.owners, values, self.size)

    def distinct(self) -> tuple["Ragged", np.ndarray]:
        """Of sorted lists: the distinct ones in order of appearance, and which one each list is."""
        seeds = count()
        while True:
            random = np.random.default_rng(next(seeds))
            tokens = random.integers(2**64, size=self.items.max(initial=0) + 1, dtype=np.uint64)
            running = np.append(np.uint64(0), np.cumsum(tokens[self.items]))
            hashes = np.diff(running[self.starts])
            _, first, group = np.unique(hashes, return_index=True, return_inverse=True)
            order = np.argsort(first)
            unique, which = self.take(first[order]), np.argsort(order)[group]
            # Two different lists could share a hash, in which case other tokens are drawn.
            if all(map(np.array_equal, unique.take(which), self)):
                return unique, which

"""How work on many rows runs: serial compiled kernels, over blocks, on a pool of threads."""

from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from typing import Any, TypeVar

import numba

from explain_core.threads import CORES

T = TypeVar("T")

kernel = numba.njit(cache=True, nogil=True, error_model="numpy")
# A part of other kernels. Python never calls it, so it needs no wrapper and compiles sooner.
_NO_WRAPPERS: dict[str, Any] = {"no_cpython_wrapper": True, "no_cfunc_wrapper": True}
subroutine = numba.njit(error_model="numpy", **_NO_WRAPPERS)


def block_rows(bytes_per_row: float, most: int, budget: int = 2**23) -> int:
    """How many rows make a block whose working arrays stay within the budget, in bytes.

    It is a power of two, which leaves the kernels' vector loops no remainder.
    """
    fitting = max(64, min(most, int(budget / max(bytes_per_row, 1))))
    return 1 << (fitting.bit_length() - 1)


def map_blocks(work: Callable[[slice], T], rows: int, size: int) -> Iterator[T]:
    """The work's result on each block of rows, in order. No rows make one empty block."""
    blocks = [slice(start, min(start + size, rows)) for start in range(0, max(rows, 1), size)]
    if len(blocks) == 1:
        yield work(blocks[0])
        return
    with ThreadPoolExecutor(CORES) as pool:
        yield from pool.map(work, blocks)

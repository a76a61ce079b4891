"""How work on many rows runs: serial compiled kernels, over blocks, on a pool of threads."""

import os
from collections import deque
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor, wait
from contextlib import suppress
from functools import cache, partial
from typing import Any, TypeVar

from explain_core.progress import tracked
from explain_core.threads import CORES, cached_property

T = TypeVar("T")
_PART = {"no_cpython_wrapper": True, "no_cfunc_wrapper": True, "error_model": "numpy"}


class Deferred:
    """A function for numba, which is imported only at the first call, as that takes a second."""

    def __init__(self, function: Callable[..., Any], wrap: Callable[[Any], Any]) -> None:
        self._function, self._wrap = function, wrap
        self.__doc__ = function.__doc__

    @cached_property
    def _compiled(self) -> Any:
        import numba

        # numba looks up what a kernel calls among its module's names, and must find its own kind.
        names = self._function.__globals__
        for name in self._function.__code__.co_names:
            if isinstance(called := names.get(name), Deferred) and called is not self:
                names[name] = called._compiled
        return self._wrap(numba)(self._function)

    def __call__(self, *arguments: Any) -> Any:
        return self._compiled(*arguments)


def kernel(function: Callable[..., T], **options: Any) -> Callable[..., T]:
    """Compile a function on its first call, and keep it on disk. It releases the GIL."""

    def compile_with(numba: Any, function: Callable[..., T]) -> Any:
        compiled = numba.njit(
            function, nogil=True, no_cfunc_wrapper=True, error_model="numpy", **options
        )
        with suppress(RuntimeError):  # with no folder to write to, each process compiles anew
            compiled.enable_caching()
        return compiled

    return Deferred(function, lambda numba: partial(compile_with, numba))


def summing_kernel(function: Callable[..., T]) -> Callable[..., T]:
    """A kernel whose sums may be added in any order, and so a whole vector at a time."""
    return kernel(function, fastmath={"reassoc", "contract"})


def subroutine(function: Callable[..., T]) -> Callable[..., T]:
    """A part of kernels. Python never calls it, so it needs no wrapper and compiles sooner."""
    return Deferred(function, lambda numba: numba.njit(**_PART))


def inner_loop(function: Callable[..., T]) -> Callable[..., T]:
    """A subroutine that makes no array and returns none.

    So it counts no references and is inlined. Either takes longer than a short loop itself.
    """
    return Deferred(function, lambda numba: numba.njit(_nrt=False, forceinline=True, **_PART))


def intrinsic(function: Callable[..., Any]) -> Any:
    """A part of kernels that is written as the processor's own instructions."""
    return Deferred(function, lambda numba: numba.extending.intrinsic)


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
    pool = _pool(os.getpid())
    pending = deque((block, pool.submit(work, block)) for block in blocks)
    try:
        for _ in tracked(blocks, len(blocks)):
            block, future = pending.popleft()
            # Doing a block that is still queued, a caller never waits behind other work, nor for
            # a thread that it occupies itself.
            yield work(block) if future.cancel() else future.result()
    finally:
        wait([future for _, future in pending if not future.cancel()])


@cache
def _pool(_process: int) -> ThreadPoolExecutor:
    """Starting threads would be a tenth of a quick call. A forked process needs its own."""
    return ThreadPoolExecutor(CORES)

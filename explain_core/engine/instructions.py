"""Operations on bits that processors do at once, and that no Python loop compiles to."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from explain_core.engine.blocks import intrinsic

# How many words `sum_where` and `scale_where` take at once.
SUMMED_WORDS, SCALED_WORDS = 64, 32


@intrinsic
def popcount(_typing_context: Any, word: Any) -> Any:
    """How many bits of a word are set."""
    return word(word), lambda _context, builder, _signature, words: builder.ctpop(words[0])


@intrinsic
def bit_of_64(_typing_context: Any, codes: Any, first: Any, bit: Any) -> Any:
    """The given bit of each of `codes[first : first + 64]`, as one word."""
    from llvmlite import ir
    from numba import int64, uint64

    def generate(context: Any, builder: Any, _signature: Any, arguments: Any) -> Any:
        array, start, shift = arguments
        lanes = ir.VectorType(context.get_data_type(codes.dtype), 64)
        address = builder.gep(context.make_array(codes)(context, builder, array).data, [start])
        values = builder.load(builder.bitcast(address, lanes.as_pointer()), align=1)
        shifts = _in_every_lane(builder, builder.trunc(shift, lanes.element))
        bits = builder.trunc(builder.lshr(values, shifts), ir.VectorType(ir.IntType(1), 64))
        return builder.bitcast(bits, ir.IntType(64))

    return uint64(codes, int64, int64), generate


@intrinsic
def sum_where(_typing_context: Any, words: Any, numbers: Any) -> Any:
    """The sum of the float64 `numbers` whose bits are set in `SUMMED_WORDS` words."""
    from llvmlite import ir
    from numba import float64
    from numba.core import cgutils

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        sums = cgutils.alloca_once_value(builder, ir.VectorType(ir.DoubleType(), 64)(None))
        with _each_word(context, builder, signature, arguments, SUMMED_WORDS) as (chosen, place):
            before = builder.load(sums)
            after = builder.fadd(before, builder.load(place, align=8))
            builder.store(builder.select(chosen, after, before), sums)
        total = builder.load(sums)
        for size in (32, 16, 8, 4, 2, 1):
            places = ir.VectorType(ir.IntType(32), size)
            halves = (places(list(range(start, start + size))) for start in (0, size))
            total = builder.fadd(*(builder.shuffle_vector(total, total, half) for half in halves))
        return builder.extract_element(total, ir.IntType(32)(0))

    return float64(words, numbers), generate


@intrinsic
def scale_where(_typing_context: Any, words: Any, numbers: Any, factor: Any) -> Any:
    """Multiply the float64 `numbers` whose bits are set in `SCALED_WORDS` words, in place."""
    from numba import void

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        factors = _in_every_lane(builder, arguments[2])
        with _each_word(context, builder, signature, arguments, SCALED_WORDS) as (chosen, place):
            before = builder.load(place, align=8)
            after = builder.select(chosen, builder.fmul(before, factors), before)
            builder.store(after, place, align=8)

    return void(words, numbers, factor), generate


def _in_every_lane(builder: Any, value: Any) -> Any:
    from llvmlite import ir

    first = builder.insert_element(ir.VectorType(value.type, 64)(None), value, ir.IntType(32)(0))
    return builder.shuffle_vector(first, first, ir.VectorType(ir.IntType(32), 64)(None))


@contextmanager
def _each_word(
    context: Any, builder: Any, signature: Any, arguments: Any, count: int
) -> Iterator[tuple[Any, Any]]:
    """A loop over the words that have a bit set: those 64 bits, and the address of their numbers.

    The words and the numbers are the first two arguments. Deep leaves hold few rows, so most words
    are empty. One comparison finds the others, and leaves the processor no branch to guess.
    """
    from llvmlite import ir
    from numba.core import cgutils

    words, numbers = (
        context.make_array(signature.args[at])(context, builder, arguments[at]).data
        for at in (0, 1)
    )
    every, flags = ir.VectorType(ir.IntType(64), count), ir.IntType(count)
    loaded = builder.load(builder.bitcast(words, every.as_pointer()), align=8)
    filled = builder.bitcast(builder.icmp_unsigned("!=", loaded, every(None)), flags)
    left = cgutils.alloca_once_value(builder, filled)
    groups = builder.bitcast(numbers, ir.VectorType(ir.DoubleType(), 64).as_pointer())
    with cgutils.for_range(builder, builder.ctpop(filled)):
        pending = builder.load(left)
        word = builder.cttz(pending, ir.IntType(1)(1))
        builder.store(builder.and_(pending, builder.sub(pending, flags(1))), left)
        bits = builder.load(builder.gep(words, [word]))
        yield builder.bitcast(bits, ir.VectorType(ir.IntType(1), 64)), builder.gep(groups, [word])

"""Operations on bits that processors do at once, and that no Python loop compiles to."""

from typing import Any

from explain_core.engine.blocks import intrinsic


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
        shift = builder.trunc(shift, lanes.element)
        in_first_lane = builder.insert_element(lanes(None), shift, start.type(0))
        from_first_lane = ir.VectorType(ir.IntType(32), 64)(None)
        shifts = builder.shuffle_vector(in_first_lane, in_first_lane, from_first_lane)
        bits = builder.trunc(builder.lshr(values, shifts), ir.VectorType(ir.IntType(1), 64))
        return builder.bitcast(bits, ir.IntType(64))

    return uint64(codes, int64, int64), generate


@intrinsic
def sum_where(_typing_context: Any, words: Any, numbers: Any) -> Any:
    """The sum of the float64 `numbers` whose bits are set in `words`, 64 numbers to a word."""
    from llvmlite import ir
    from numba import float64
    from numba.core import cgutils

    def generate(context: Any, builder: Any, _signature: Any, arguments: Any) -> Any:
        bits = context.make_array(words)(context, builder, arguments[0])
        values = context.make_array(numbers)(context, builder, arguments[1])
        lanes = ir.VectorType(ir.DoubleType(), 64)
        sums = cgutils.alloca_once_value(builder, lanes(None))
        groups = builder.bitcast(values.data, lanes.as_pointer())
        with cgutils.for_range(builder, bits.nitems) as loop:
            word = builder.load(builder.gep(bits.data, [loop.index]))
            chosen = builder.bitcast(word, ir.VectorType(ir.IntType(1), 64))
            before = builder.load(sums)
            after = builder.fadd(before, builder.load(builder.gep(groups, [loop.index]), align=8))
            builder.store(builder.select(chosen, after, before), sums)
        total = builder.load(sums)
        for size in (32, 16, 8, 4, 2, 1):
            places = ir.VectorType(ir.IntType(32), size)
            halves = (places(list(range(start, start + size))) for start in (0, size))
            total = builder.fadd(*(builder.shuffle_vector(total, total, half) for half in halves))
        return builder.extract_element(total, ir.IntType(32)(0))

    return float64(words, numbers), generate

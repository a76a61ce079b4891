"""Two operations on bits that processors do at once, and that no Python loop compiles to."""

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

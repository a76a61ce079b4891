"""Operations that processors do at once, and that no Python loop compiles to."""

from typing import Any

from explain_core.engine.blocks import intrinsic

# How many words a set of rows has for `sum_where`, and for `scale_where`.
SUMMED_WORDS, SCALED_WORDS = 64, 32
# So much of a matrix product fits in the registers.
PATCH_LINES, PATCH_COLUMNS = 4, 16
_FUSED = ["contract"]  # multiply and add in one instruction, where the processor has it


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
    """The sum of the float64 `numbers` whose bits are set in `SUMMED_WORDS` words.

    Deep leaves hold few rows, so many words are empty. One comparison finds the others, and leaves
    the processor no branch to guess.
    """
    from llvmlite import ir
    from numba import float64
    from numba.core import cgutils

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        bits, values = _addresses(context, builder, signature.args, arguments)
        every, flags = ir.VectorType(ir.IntType(64), SUMMED_WORDS), ir.IntType(SUMMED_WORDS)
        loaded = builder.load(builder.bitcast(bits, every.as_pointer()), align=8)
        filled = builder.bitcast(builder.icmp_unsigned("!=", loaded, every(None)), flags)
        left = cgutils.alloca_once_value(builder, filled)
        sums = cgutils.alloca_once_value(builder, ir.VectorType(ir.DoubleType(), 64)(None))
        with cgutils.for_range(builder, builder.ctpop(filled)):
            pending = builder.load(left)
            word = builder.cttz(pending, ir.IntType(1)(1))
            builder.store(builder.and_(pending, builder.sub(pending, flags(1))), left)
            own = builder.load(_numbers_of_word(builder, values, word), align=8)
            chosen = builder.load(builder.gep(bits, [word]))
            _update_where(builder, chosen, sums, builder.fadd(builder.load(sums), own))
        total = builder.load(sums)
        for size in (32, 16, 8, 4, 2, 1):
            places = ir.VectorType(ir.IntType(32), size)
            halves = (places(list(range(start, start + size))) for start in (0, size))
            total = builder.fadd(*(builder.shuffle_vector(total, total, half) for half in halves))
        return builder.extract_element(total, ir.IntType(32)(0))

    return float64(words, numbers), generate


@intrinsic
def scale_where(
    _typing_context: Any, numbers: Any, sets: Any, listed: Any, factors: Any, word: Any, among: Any
) -> Any:
    """Multiply one word's 64 `numbers` by the factor of each listed set that holds them, in place.

    `sets` is sets × `SCALED_WORDS`, `listed` names one for each of the `factors`, and only the
    bits in `among` count. The numbers stay in registers from the first factor to the last.
    """
    from llvmlite import ir
    from numba import int64, uint64, void
    from numba.core import cgutils

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        values, bits, which, by = _addresses(context, builder, signature.args[:4], arguments)
        count = context.make_array(factors)(context, builder, arguments[3]).nitems
        place = _numbers_of_word(builder, values, arguments[4])
        products = cgutils.alloca_once_value(builder, builder.load(place, align=8))
        with cgutils.for_range(builder, count) as loop:
            own, factor = (builder.load(builder.gep(of, [loop.index])) for of in (which, by))
            at = builder.add(builder.mul(own, ir.IntType(64)(SCALED_WORDS)), arguments[4])
            chosen = builder.and_(builder.load(builder.gep(bits, [at])), arguments[5])
            scaled = builder.fmul(builder.load(products), _in_every_lane(builder, factor))
            _update_where(builder, chosen, products, scaled)
        builder.store(builder.load(products), place, align=8)

    return void(numbers, sets, listed, factors, int64, uint64), generate


@intrinsic
def multiply_patch(
    _typing_context: Any, left: Any, right: Any, product: Any, line: Any, column: Any
) -> Any:
    """Write `PATCH_LINES` lines of `left @ right`, or those that are left, to `product`.

    They start at `line`, and go to the `PATCH_COLUMNS` from `column` on, which is all that `right`
    has. The arrays are contiguous float64s. Each entry is added up in order.
    """
    from llvmlite import ir
    from numba import int64, void
    from numba.core import cgutils

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        factors, others, results = _addresses(context, builder, signature.args[:3], arguments)
        (lines, depth), _, (_, width) = (
            cgutils.unpack_tuple(builder, context.make_array(kind)(context, builder, array).shape)
            for kind, array in zip(signature.args[:3], arguments, strict=False)
        )
        lanes, last = (
            ir.VectorType(ir.DoubleType(), PATCH_COLUMNS),
            builder.sub(lines, lines.type(1)),
        )
        wanted = [builder.add(arguments[3], last.type(k)) for k in range(PATCH_LINES)]
        own = [builder.select(builder.icmp_signed("<", k, last), k, last) for k in wanted]
        sums = {k: cgutils.alloca_once_value(builder, lanes(None)) for k in own}
        with cgutils.for_range(builder, depth) as loop:
            place = builder.gep(builder.bitcast(others, lanes.as_pointer()), [loop.index])
            other = builder.load(place, align=8)
            for k, total in sums.items():
                at = builder.add(builder.mul(k, depth), loop.index)
                factor = builder.load(builder.gep(factors, [at]))
                term = builder.fmul(
                    _in_every_lane(builder, factor, PATCH_COLUMNS), other, flags=_FUSED
                )
                builder.store(builder.fadd(builder.load(total), term, flags=_FUSED), total)
        for k, total in sums.items():
            place = builder.gep(results, [builder.add(builder.mul(k, width), arguments[4])])
            builder.store(builder.load(total), builder.bitcast(place, lanes.as_pointer()), align=8)

    return void(left, right, product, int64, int64), generate


def _addresses(context: Any, builder: Any, types: Any, arguments: Any) -> list[Any]:
    """Where the first arguments, which are contiguous arrays of these types, start."""
    pairs = zip(types, arguments, strict=False)
    return [context.make_array(kind)(context, builder, array).data for kind, array in pairs]


def _numbers_of_word(builder: Any, numbers: Any, word: Any) -> Any:
    from llvmlite import ir

    groups = builder.bitcast(numbers, ir.VectorType(ir.DoubleType(), 64).as_pointer())
    return builder.gep(groups, [word])


def _update_where(builder: Any, word: Any, lanes: Any, values: Any) -> None:
    from llvmlite import ir

    chosen = builder.bitcast(word, ir.VectorType(ir.IntType(1), 64))
    builder.store(builder.select(chosen, values, builder.load(lanes)), lanes)


def _in_every_lane(builder: Any, value: Any, lanes: int = 64) -> Any:
    from llvmlite import ir

    first = builder.insert_element(ir.VectorType(value.type, lanes)(None), value, ir.IntType(32)(0))
    return builder.shuffle_vector(first, first, ir.VectorType(ir.IntType(32), lanes)(None))

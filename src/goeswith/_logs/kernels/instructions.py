"""Looking at many bytes in one step. Nothing here checks bounds: callers pass valid ranges."""

from typing import Any

import numba
from llvmlite import ir
from numba.core import cgutils
from numba.extending import intrinsic

GOLDEN_RATIO = 0x9E3779B97F4A7C15 - (1 << 64)  # A factor for `mix` with no pattern in its bits.

_INT, _WORD = ir.IntType(32), ir.IntType(64)


def _address(context: Any, builder: Any, array_type: Any, array: Any, index: Any) -> Any:
    return builder.gep(context.make_array(array_type)(context, builder, array).data, [index])


def _find_byte(_: Any, data: Any, byte: Any, start: Any, end: Any) -> Any:
    """The position of the first `byte` in `data[start:end]`, or `end`. Needs `start <= end`."""

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        array, wanted, low, high = arguments
        first = _address(context, builder, data, array, low)
        declaration = ir.FunctionType(first.type, [first.type, _INT, _WORD])
        memchr = cgutils.get_or_insert_function(builder.module, declaration, "memchr")
        found = builder.call(memchr, [first, wanted, builder.sub(high, low)])
        distance = builder.sub(builder.ptrtoint(found, _WORD), builder.ptrtoint(first, _WORD))
        return builder.select(cgutils.is_null(builder, found), high, builder.add(low, distance))

    return numba.int64(data, numba.int32, numba.int64, numba.int64), emit


def _mix(_: Any, one: Any, other: Any) -> Any:
    """Both halves of a 128-bit product, xored, so that every bit bears on every other."""

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        wide = ir.IntType(128)
        product = builder.mul(*(builder.zext(factor, wide) for factor in arguments))
        high = builder.lshr(product, wide(64))
        return builder.trunc(builder.xor(product, high), _WORD)

    return numba.int64(numba.int64, numba.int64), emit


def _word_at(_: Any, data: Any, position: Any) -> Any:
    """The eight bytes from `position` on, as one number."""

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        first = _address(context, builder, data, *arguments)
        return builder.load(builder.bitcast(first, _WORD.as_pointer()), align=1)

    return numba.int64(data, numba.int64), emit


find_byte: Any = intrinsic(_find_byte)
mix: Any = intrinsic(_mix)
word_at: Any = intrinsic(_word_at)

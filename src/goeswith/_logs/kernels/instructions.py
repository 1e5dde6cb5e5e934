"""Looking at many bytes in one step. Nothing here checks bounds: callers pass valid ranges."""

from typing import Any

import numba
from llvmlite import ir
from numba.core import cgutils
from numba.extending import intrinsic

_INT, _WORD = ir.IntType(32), ir.IntType(64)


def _address(context: Any, builder: Any, array_type: Any, array: Any, index: Any) -> Any:
    return builder.gep(context.make_array(array_type)(context, builder, array).data, [index])


def _call_c(builder: Any, name: str, returns: Any, *arguments: Any) -> Any:
    declaration = ir.FunctionType(returns, [argument.type for argument in arguments])
    function = cgutils.get_or_insert_function(builder.module, declaration, name)
    return builder.call(function, arguments)


def _find_byte(_: Any, data: Any, byte: Any, start: Any, end: Any) -> Any:
    """The position of the first `byte` in `data[start:end]`, or `end`. Needs `start <= end`."""

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        array, wanted, low, high = arguments
        first = _address(context, builder, data, array, low)
        found = _call_c(builder, "memchr", first.type, first, wanted, builder.sub(high, low))
        distance = builder.sub(builder.ptrtoint(found, _WORD), builder.ptrtoint(first, _WORD))
        return builder.select(cgutils.is_null(builder, found), high, builder.add(low, distance))

    return numba.int64(data, numba.int32, numba.int64, numba.int64), emit


def _same_bytes(_: Any, data: Any, one: Any, other: Any, length: Any) -> Any:
    """Whether `data` holds the same `length` bytes at the positions `one` and `other`."""

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        left, right = (_address(context, builder, data, arguments[0], at) for at in arguments[1:3])
        return cgutils.is_null(builder, _call_c(builder, "memcmp", _INT, left, right, arguments[3]))

    return numba.boolean(data, numba.int64, numba.int64, numba.int64), emit


def _word_at(_: Any, data: Any, position: Any) -> Any:
    """The eight bytes from `position` on, as one number."""

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        first = _address(context, builder, data, *arguments)
        return builder.load(builder.bitcast(first, _WORD.as_pointer()), align=1)

    return numba.uint64(data, numba.int64), emit


find_byte: Any = intrinsic(_find_byte)
same_bytes: Any = intrinsic(_same_bytes)
word_at: Any = intrinsic(_word_at)

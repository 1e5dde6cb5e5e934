"""How Python loops become machine code. This leans on Numba's internals, hence its pinned release.

Kernels release the GIL and run on our own threads: Numba's parallel loops do not survive a fork or
two calling threads. A running kernel cannot see Ctrl-C, so it returns after a bounded amount of
work, or polls a flag with `atomic_read`.
"""

import contextlib
import functools
import hashlib
import logging
from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeVar, cast

import numba
import numpy as np
from llvmlite import ir
from numba.core import cgutils
from numba.core.caching import FunctionCache
from numba.core.compiler import Compiler
from numba.core.runtime.nrt import rtsys
from numba.core.types import unliteral
from numba.extending import intrinsic

from goeswith._core.garbage import collector_paused

Function = TypeVar("Function", bound=Callable[..., Any])

log = logging.getLogger(__name__)

_OPTIONS: dict[str, Any] = {"error_model": "numpy", "no_cfunc_wrapper": True}

# Casts for kernels. An unsigned index spares the test for a negative one, but a sum of the two
# sorts is a float.
signed = cast(Callable[[Any], int], np.int64)
unsigned = cast(Callable[[Any], int], np.uint64)


def kernel(function: Function) -> Function:
    """Compile a function that Python calls, and keep the machine code for later runs."""
    compiled = numba.njit(nogil=True, **_OPTIONS)(function)
    compiled.compile = collector_paused()(compiled.compile)
    try:
        compiled._cache = _FolderCache(function)
    except RuntimeError:
        _announce(
            "Compiling, as on every run: set NUMBA_CACHE_DIR to a writable folder to keep it."
        )
    return cast(Function, compiled)


def subkernel(function: Function) -> Function:
    """Compile a function that only kernels call. It cannot allocate or return arrays.

    In return it skips reference counting, which costs more than the work in a short loop.
    """
    return _subkernel(function, forceinline=False)


def inlined(function: Function) -> Function:
    """A subkernel that is pasted into its callers, so that passing it many arrays is free."""
    return _subkernel(function, forceinline=True)


def _subkernel(function: Function, *, forceinline: bool) -> Function:
    options = {**_OPTIONS, "no_cpython_wrapper": True, "_nrt": False, "forceinline": forceinline}
    compiled = numba.njit(pipeline_class=_SubkernelCompiler, **options)(function)
    resolve = compiled.get_call_template
    # Or Numba compiles it once more for each constant that an argument starts out as.
    compiled.get_call_template = lambda types, named: resolve([*map(unliteral, types)], named)
    return cast(Function, compiled)


class _SubkernelCompiler(Compiler):
    """Leaves optimising and machine code to the kernel that links it in, which redoes both."""

    def compile_extra(self, function: Callable[..., Any]) -> Any:
        context = self.state.targetctx = self.state.targetctx.subtarget()
        library = self.state.library = context.codegen().create_library(function.__name__)
        library._optimize_final_module = lambda: None
        library._finalize_final_module = lambda: setattr(library, "_finalized", True)
        # Numba tells compiled functions apart by a built-in, which here is never called.
        context.get_executable = lambda *_: object().__sizeof__
        return super().compile_extra(function)


class _FolderCache(FunctionCache):
    """Numba keys its cache on one file, which would keep stale callees from the files beside it."""

    def __init__(self, function: Callable[..., Any]) -> None:
        super().__init__(function)
        self._folder = Path(function.__code__.co_filename).parent

    def _index_key(self, signature: Any, codegen: Any) -> tuple[Any, ...]:
        key = super()._index_key(signature, codegen)
        return (*key, _digest(self._folder), vars(numba.core.config)["BOUNDSCHECK"])

    def load_overload(self, signature: Any, target_context: Any) -> Any:
        # Numba would first import all that it needs to compile, SciPy too: half of a small run.
        rtsys.initialize(target_context)
        found = None
        with contextlib.suppress(OSError):
            found = self._load_overload(signature, target_context)
        if found is None:
            _announce("Compiling for this processor. It takes some seconds, on first use only.")
        return found

    def save_overload(self, signature: Any, compiled: Any) -> None:
        with contextlib.suppress(OSError):  # A full disk costs the next run time, nothing more.
            super().save_overload(signature, compiled)


@functools.cache
def _digest(folder: Path) -> str:
    sources = [Path(__file__), *sorted(folder.glob("*.py"))]
    return hashlib.sha256(b"".join(path.read_bytes() for path in sources)).hexdigest()


@functools.cache
def _announce(message: str) -> None:
    # A warning, because Python shows those even where logging was never set up.
    log.warning(message)


_instruction: Callable[[Callable[..., Any]], Callable[..., Any]] = intrinsic


@_instruction
def popcount(_: Any, word: Any) -> Any:
    """The number of set bits in a 64-bit word. LLVM vectorises loops over it."""

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return builder.ctpop(arguments[0])

    return numba.int64(numba.uint64), emit


@_instruction
def lowest_bit(_: Any, word: Any) -> Any:
    """The position of the lowest set bit in a 64-bit word, or 64."""

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return builder.cttz(arguments[0], cgutils.false_bit)

    return numba.int64(numba.uint64), emit


def _element(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
    array = context.make_array(signature.args[0])(context, builder, arguments[0])
    return builder.gep(array.data, [arguments[1]])


@_instruction
def prefetch(_: Any, array: Any, index: Any) -> Any:
    """Start loading an element into the cache. It is a hint, harmless at any address."""

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        address = builder.bitcast(
            _element(context, builder, signature, arguments), cgutils.voidptr_t
        )
        for_reading, keep_close, as_data = map(cgutils.int32_t, (0, 3, 1))
        operands = [address, for_reading, keep_close, as_data]
        prototype = ir.FunctionType(ir.VoidType(), [operand.type for operand in operands])
        builder.call(
            cgutils.get_or_insert_function(builder.module, prototype, "llvm.prefetch.p0"), operands
        )
        return context.get_dummy_value()

    return numba.void(array, numba.intp), emit


@_instruction
def atomic_read(_: Any, array: Any, index: Any) -> Any:
    """Read an int64 that another thread writes. A plain read would be hoisted out of its loop."""

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return builder.load_atomic(_element(context, builder, signature, arguments), "monotonic", 8)

    return numba.int64(array, numba.intp), emit


@_instruction
def atomic_add(_: Any, array: Any, index: Any, amount: Any) -> Any:
    """Add to an int64 that threads share, and return what it held before."""

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        element = _element(context, builder, signature, arguments)
        return builder.atomic_rmw("add", element, arguments[2], "monotonic")

    return numba.int64(array, numba.intp, numba.int64), emit

"""How hot loops are compiled, and the machine instructions that Numba has no name for.

Kernels check bounds only under NUMBA_BOUNDSCHECK=1. Where a hot loop casts an index with `uint64`,
it is to spare the test for a negative index that Numba would otherwise make.
"""

from collections.abc import Callable
from typing import TYPE_CHECKING, Any, TypeVar, cast

import numba
from llvmlite import ir
from numba.core import cgutils, types
from numba.extending import intrinsic

from sortal.base.kernel_cache import keep_on_disk

if TYPE_CHECKING:
    uint64 = int
else:
    from numpy import uint64

__all__ = ["address", "inlined", "instruction", "kernel", "prefetch", "uint64"]

Function = TypeVar("Function", bound=Callable[..., Any])

_OPTIONS = {"nogil": True, "error_model": "numpy", "no_cfunc_wrapper": True}


def kernel(function: Function) -> Function:
    """Compile on first use, keep the result on disk, and run without the GIL."""
    compiled = numba.njit(**_OPTIONS)(function)
    keep_on_disk(compiled)
    return cast(Function, compiled)


def inlined(function: Function) -> Function:
    """A part of kernels, which only they can call."""
    compiled = numba.njit(forceinline=True, no_cpython_wrapper=True, **_OPTIONS)
    return cast(Function, compiled(function))


def instruction(definition: Callable[..., Any]) -> Callable[..., Any]:
    """A function for kernels that is written as LLVM instructions."""
    return cast(Callable[..., Any], intrinsic(definition))


def address(context: Any, builder: Any, kind: Any, array: Any, index: Any, count: int) -> Any:
    """For instructions: a pointer to `count` elements of a contiguous array, from flat `index`."""
    parts = context.make_array(kind)(context, builder, array)
    if count and context.enable_boundscheck:
        for element in (index, builder.add(index, index.type(count - 1))):
            cgutils.do_boundscheck(context, builder, element, parts.nitems)
    return builder.gep(parts.data, [index])


@instruction
def prefetch(_: Any, array: Any, index: Any) -> Any:
    """Start fetching a flat element into the cache. Any index is harmless."""

    def generate(context: Any, builder: Any, _: Any, values: Any) -> None:
        pointer = builder.bitcast(
            address(context, builder, array, values[0], values[1], 0), cgutils.voidptr_t
        )
        shape = ir.FunctionType(ir.VoidType(), [cgutils.voidptr_t, *[cgutils.int32_t] * 3])
        fetch = cgutils.get_or_insert_function(builder.module, shape, "llvm.prefetch.p0")
        for_reading, keep_close, data_cache = map(cgutils.int32_t, (0, 3, 1))
        builder.call(fetch, [pointer, for_reading, keep_close, data_cache])

    return types.void(array, types.int64), generate

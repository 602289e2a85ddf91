"""Two tricks for the innermost loops of a list."""

from collections.abc import Callable
from typing import Any, cast

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic
from numpy.typing import NDArray

# Of an array of 4-byte numbers, in one cache line.
LINE = 16


def borrowing[**P, R](compiled: Callable[P, R]) -> Callable[P, R]:
    """For a kernel that makes and returns no array: it then counts no references to any.

    Each count is an atomic instruction, which costs more than a small kernel's own work.
    """
    cast(Any, compiled).targetoptions["_nrt"] = False
    return compiled


def _prefetch(_: Any, array: Any, index: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        data = context.make_array(array)(context, builder, arguments[0]).data
        address = builder.bitcast(builder.gep(data, [arguments[1]]), cgutils.voidptr_t)
        kind = ir.FunctionType(ir.VoidType(), [address.type, *[cgutils.int32_t] * 3])
        function = cgutils.get_or_insert_function(builder.module, kind, "llvm.prefetch.p0")
        # For reading, into every cache, of data.
        builder.call(function, [address, *map(cgutils.int32_t, (0, 3, 1))])

    return types.void(array, types.int64), generate


# For kernels: start loading the element at this place of a contiguous array, counted flat. It is a
# hint, so a place past the end is harmless. A list reads a few hundred short runs of large tables,
# and waiting for each in turn took a third of its time.
prefetch = cast(Callable[[NDArray[Any], int], None], intrinsic(_prefetch))

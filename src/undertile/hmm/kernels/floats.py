"""The limits that keep scaled arithmetic honest, and the processor's handling of tiny numbers.

docs/how-it-works/formulas.md explains why these limits are enough.
"""

import platform
from typing import Any

import numpy as np
from llvmlite import ir
from numba.core import cgutils, types
from numba.extending import intrinsic

from .jit import inline

FLOOR = 1e-300  # Added to each prediction. It outweighs all that a step can lose, so alpha is an upper bound.
SMALLEST_SCALE = 1e-110
LARGEST_BETA = 1e180
TINY = float(np.finfo(np.float64).tiny)

FLUSH_DENORMALS = 0x8040  # x86 can take a hundred times longer over a denormal, and EM drives entries there.
_IS_X86 = platform.machine().lower() in ("x86_64", "amd64")


def _set_mode(_: Any, mode: Any) -> Any:
    """Set this thread's denormal flags, and return the old ones."""

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        word = ir.IntType(32)
        if not _IS_X86:
            return word(0)
        slot = cgutils.alloca_once(builder, word)

        def call(name: str) -> None:
            kind = ir.FunctionType(ir.VoidType(), [slot.type])
            builder.call(cgutils.get_or_insert_function(builder.module, kind, name), [slot])

        call("llvm.x86.sse.stmxcsr")
        old = builder.load(slot)
        builder.store(builder.or_(builder.and_(old, word(~FLUSH_DENORMALS)), arguments[0]), slot)
        call("llvm.x86.sse.ldmxcsr")
        return builder.and_(old, word(FLUSH_DENORMALS))

    return types.int32(types.int32), emit


set_mode = intrinsic(_set_mode)


@inline
def binary_scale(number: float) -> tuple[int, float]:
    """`exponent` and `2**-exponent`, which brings a number into [0.5, 1). Scaling by it rounds nothing."""
    exponent = (np.float64(number).view(np.int64) >> 52) - 1022
    return int(exponent), float(np.int64((1023 - exponent) << 52).view(np.float64))

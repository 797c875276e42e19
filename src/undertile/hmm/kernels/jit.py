"""How every kernel is compiled."""

from collections.abc import Callable
from contextlib import suppress
from typing import Any, TypeVar, cast

import numba
import numpy as np

Function = TypeVar("Function", bound=Callable[..., Any])

_PART = {"error_model": "numpy", "_nrt": False, "no_cpython_wrapper": True, "no_cfunc_wrapper": True}

# Numba compiles a callee once more for each literal integer that it is given, unless it is wrapped in this.
unfixed = cast(Callable[[int], int], np.int64)


def kernel(function: Function) -> Function:
    """Compile on first call, keep the result on disk, and run without the GIL."""
    compiled = numba.njit(function, nogil=True, error_model="numpy", no_cfunc_wrapper=True)
    with suppress(RuntimeError):  # With nowhere to write, each process compiles for itself.
        compiled.enable_caching()
    return cast(Function, compiled)


def part(function: Function) -> Function:
    """A part of a kernel. It counts no references, so it must neither allocate nor return an array."""
    return cast(Function, numba.njit(function, **_PART))


def inline(function: Function) -> Function:
    """A part that is small or hot enough to be compiled into its callers."""
    return cast(Function, numba.njit(function, forceinline=True, **_PART))

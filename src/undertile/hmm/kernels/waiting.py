"""Waiting for another thread without going to sleep, because waking takes as long as a small job."""

import ctypes
import sys

from llvmlite import binding
from numba.core import types

from .arrays import Integers
from .jit import lean_kernel

_PATIENCE = 1000  # looks, of about a quarter of a microsecond

if sys.platform == "win32":
    _YIELD = ctypes.windll.kernel32.SwitchToThread
else:
    _YIELD = ctypes.CDLL(None).sched_yield
binding.add_symbol("undertile_give_way", ctypes.cast(_YIELD, ctypes.c_void_p).value)
_give_way = types.ExternalFunction("undertile_give_way", types.int32())  # to any thread that wants this core


@lean_kernel
def tell_and_watch(own: Integers, other: Integers, count: int, awaited: int, delay: int) -> None:
    """Set our counter, and watch the other for a while. Once that is `awaited`, leave it `delay` more looks."""
    own[0], left = count, _PATIENCE
    while left and (other[0] < awaited or delay):
        left, delay = left - 1, delay - (other[0] >= awaited)
        _give_way()

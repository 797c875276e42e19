"""How every kernel is compiled."""

import io
import zlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any, TypeVar, cast

import numba
from numba.core.caching import FunctionCache, IndexDataCacheFile
from numba.core.runtime import rtsys
from numba.core.types.misc import unliteral

from .compiler import KernelCompiler, LeanCompiler, PartCompiler

Function = TypeVar("Function", bound=Callable[..., Any])

_PART = {"_nrt": False, "no_cpython_wrapper": True, "pipeline_class": PartCompiler}


class _CheckedCache(IndexDataCacheFile):  # type: ignore[misc]
    """Numba's files, each with a checksum after its pickle. Numba itself would run damaged machine code."""

    def save(self, key: Any, data: Any) -> None:
        super().save(key, ((self._version, self._source_stamp, key), data))

    def load(self, key: Any) -> Any:
        """Two processes that compile at once may give two kernels one file name, so a file says what it holds."""
        entry = super().load(key)
        return entry[1] if entry and entry[0] == (self._version, self._source_stamp, key) else None

    def _load_index(self) -> Any:
        with suppress(AttributeError, ImportError):  # One that an upgrade left behind may name a class that is gone.
            return super()._load_index() if _is_whole(self._index_path) else {}
        return {}

    def _load_data(self, name: str) -> Any:
        return super()._load_data(name) if _is_whole(self._data_path(name)) else None

    @contextmanager
    def _open_for_write(self, path: str) -> Iterator[io.BytesIO]:
        yield (content := io.BytesIO())
        with suppress(OSError), super()._open_for_write(path) as file:  # A full disk only means compiling again.
            file.write(content.getvalue() + _checksum(content.getvalue()))


class _QuickCache(FunctionCache):  # type: ignore[misc]
    """Finished code needs only Numba's runtime. Numba would first import all of its compiler, and SciPy's BLAS."""

    def load_overload(self, signature: Any, context: Any) -> Any:
        rtsys.initialize(context)
        return self._load_overload(signature, context)


def _is_whole(path: str) -> bool:
    with suppress(OSError):
        content = Path(path).read_bytes()
        return len(content) > 4 and content[-4:] == _checksum(content[:-4])
    return False


def _checksum(content: bytes) -> bytes:
    return zlib.crc32(content).to_bytes(4)


def _compiled(function: Function, **options: Any) -> Any:
    compiled = numba.njit(function, error_model="numpy", no_cfunc_wrapper=True, **options)
    template = compiled.get_call_template  # Numba would compile a callee again for each constant that it is given.
    compiled.get_call_template = lambda given, named: template(tuple(map(unliteral, given)), named)
    return compiled


def kernel(function: Function, compiler: type = KernelCompiler) -> Function:
    """Compile on first call, keep the result on disk, and run without the GIL."""
    compiled = _compiled(function, nogil=True, pipeline_class=compiler)
    with suppress(RuntimeError):  # With nowhere to write, each process compiles for itself.
        compiled._cache = _QuickCache(function)
        compiled._cache._cache_file.__class__ = _CheckedCache
    return cast(Function, compiled)


def lean_kernel(function: Function) -> Function:
    """A kernel whose loops LLVM is to leave as they are, since they work on slabs or are short. It compiles sooner."""
    return kernel(function, LeanCompiler)


def part(function: Function) -> Function:
    """A part of a kernel. It counts no references, so it must neither allocate nor return an array."""
    return cast(Function, _compiled(function, **_PART))


def inline(function: Function) -> Function:
    """A part that is small or hot enough to be compiled into its callers."""
    return cast(Function, _compiled(function, forceinline=True, **_PART))

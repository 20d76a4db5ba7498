"""How kernels are compiled: serial, without the GIL, on first use, and cached where a folder allows.

numba's cache notices changes to a kernel's own file only, so a kernel calls kernels of its own file only.
"""

import logging
import pickle
import zlib
from collections.abc import Callable
from contextlib import suppress
from functools import cache
from typing import Any, TypeVar, cast

import numba
from numba.core import event, serialize

Function = TypeVar("Function", bound=Callable[..., Any])


class _CheckedFiles:
    """Wraps the files of a kernel's cache, so that one that is damaged or cannot be written costs only a compilation.

    numba would raise on an emptied file in every later run, and would run damaged machine code.
    """

    def __init__(self, files: Any) -> None:
        self._files = files
        self.flush = files.flush

    def load(self, key: Any) -> Any:
        try:
            entry = self._files.load(key)
            if entry is None:
                return None
            checksum, content = entry
            return pickle.loads(content) if zlib.crc32(content) == checksum else None
        except Exception:  # A damaged pickle can raise anything.
            with suppress(OSError):
                self.flush()
            return None

    def save(self, key: Any, compiled: Any) -> None:
        content = serialize.dumps(compiled)
        # Saving reads the list of entries first, which may be damaged and read-only.
        with suppress(Exception):
            self._files.save(key, (zlib.crc32(content), content))


def _compiled(function: Function, **options: Any) -> Function:
    dispatcher = numba.njit(nogil=True, error_model="numpy", **options)(function)
    # numba raises when both the install and the home folder are read-only.
    with suppress(RuntimeError):
        dispatcher.enable_caching()
        dispatcher._cache._cache_file = _CheckedFiles(dispatcher._cache._cache_file)
    return cast(Function, dispatcher)


def kernel(function: Function) -> Function:
    """Compile with exact IEEE arithmetic."""
    return _compiled(function)


def fast_kernel(function: Function) -> Function:
    """Compile with leave to reorder and fuse float arithmetic, which lets sums use vectors."""
    return _compiled(function, fastmath={"reassoc", "contract", "arcp", "nsz", "afn"})


@cache
def _announce() -> None:
    logging.getLogger("lookalike").info("Compiling kernels for this processor; later runs reuse them.")


class _Announcer(event.Listener):  # type: ignore[misc]
    def on_start(self, started: Any) -> None:
        if str(started.data["dispatcher"].py_func.__module__).startswith("lookalike."):
            _announce()

    def on_end(self, ended: Any) -> None:
        """Nothing to say at the end."""


event.register("numba:compile", _Announcer())

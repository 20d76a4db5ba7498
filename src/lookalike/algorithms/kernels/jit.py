"""How kernels are compiled: serial, without the GIL, on first use, and cached where a folder allows.

numba's cache notices changes to a kernel's own file only, so a kernel calls kernels of its own file only.
"""

import logging
from collections.abc import Callable
from contextlib import suppress
from functools import cache
from typing import Any, TypeVar, cast

import numba
from numba.core import event

Function = TypeVar("Function", bound=Callable[..., Any])


def _compiled(function: Function, **options: Any) -> Function:
    dispatcher = numba.njit(nogil=True, error_model="numpy", **options)(function)
    # numba raises when both the install and the home folder are read-only.
    with suppress(RuntimeError):
        dispatcher.enable_caching()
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

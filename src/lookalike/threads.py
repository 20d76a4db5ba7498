"""The one thread pool. Kernels are serial and release the GIL; parallelism comes only from here."""

import os
import threading
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import contextmanager
from functools import cache
from itertools import chain, islice
from numbers import Integral
from typing import Any, TypeVar

from lookalike.errors import UsageError

Item = TypeVar("Item")
Result = TypeVar("Result")


_jobs: int | None = None
_thread = threading.local()


def set_jobs(count: int | None) -> None:
    """Use at most this many cores from now on. None is the default: all that this process may use."""
    global _jobs
    if count is not None and (not isinstance(count, Integral) or count < 1):
        raise UsageError(f"jobs must be a whole number of at least 1, not {count!r}")
    _jobs = count


def cores() -> int:
    return min(_jobs, _allowed_cores()) if _jobs else _allowed_cores()


@cache
def _allowed_cores() -> int:
    """Unlike the standard library's count, joblib's respects a container's quota."""
    import joblib

    return int(joblib.cpu_count())


def _become_serial() -> None:
    _thread.is_serial = True


def is_serial() -> bool:
    """Whether this thread runs its maps itself. The pool's threads do: waiting for the pool could hang."""
    return getattr(_thread, "is_serial", False)


@contextmanager
def serial() -> Iterator[None]:
    """Keep this thread's work off the pool, where something else already fills the cores."""
    before = is_serial()
    _become_serial()
    try:
        yield
    finally:
        _thread.is_serial = before


class _OneBlasThread:
    """After a product of matrices, the threads of numpy's BLAS spin for a while, and take the cores from our pool.

    The limit holds for the whole process, so it is lifted only when the last thread leaves.
    """

    def __init__(self) -> None:
        self._lock, self._users = threading.Lock(), 0

    def __enter__(self) -> None:
        with self._lock:
            if not self._users:
                self._limit = _native_pools().limit(limits=1, user_api="blas")
            self._users += 1

    def __exit__(self, *_: object) -> None:
        with self._lock:
            self._users -= 1
            if not self._users:
                self._limit.restore_original_limits()


one_blas_thread = _OneBlasThread()


@cache
def _native_pools() -> Any:
    import threadpoolctl

    return threadpoolctl.ThreadpoolController().select(user_api="blas")


@cache
def _pool(process: int, size: int) -> ThreadPoolExecutor:
    # Keyed by process, as a forked child inherits the pool but not its threads.
    return ThreadPoolExecutor(size, "lookalike", _become_serial)


def in_order(
    submit: Callable[[Item], Any], wait: Callable[[Any], Result], items: Iterable[Item], window: int
) -> Iterator[Result]:
    """Results in the order of `items`, with at most `window` futures under way, which bounds memory."""
    pending: deque[Any] = deque()
    try:
        for item in items:
            pending.append(submit(item))
            if len(pending) >= window:
                yield wait(pending.popleft())
        while pending:
            yield wait(pending.popleft())
    finally:
        for future in pending:
            future.cancel()


def parallel_map(function: Callable[[Item], Result], items: Iterable[Item], ahead: int = 8) -> Iterator[Result]:
    """`map` on every core, `ahead` items a core in front of the caller.

    A single item runs in the caller, which leaves the pool to its own maps.
    """
    rest = iter(items)
    first = list(islice(rest, 2))
    if len(first) < 2 or is_serial() or cores() == 1:
        return map(function, chain(first, rest))
    pool = _pool(os.getpid(), cores())
    return in_order(lambda item: pool.submit(function, item), Future.result, chain(first, rest), ahead * cores())


def in_slices(function: Callable[[slice], object], count: int, step: int) -> None:
    """Call `function` on every core with slices of `step` that cover `range(count)`."""
    deque(parallel_map(function, (slice(start, start + step) for start in range(0, count, step))), 0)

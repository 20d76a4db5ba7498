"""The one thread pool. Kernels are serial and release the GIL; parallelism comes only from here."""

import os
import threading
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from functools import cache
from itertools import chain, islice
from typing import TypeVar

Item = TypeVar("Item")
Result = TypeVar("Result")

CORES = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1

_thread = threading.local()


def become_worker() -> None:
    """From now on this thread runs nested maps itself: waiting for the pool from inside it could hang."""
    _thread.is_worker = True


def is_worker() -> bool:
    return hasattr(_thread, "is_worker")


@cache
def _pool(process: int) -> ThreadPoolExecutor:
    # Keyed by process, as a forked child inherits the pool but not its threads.
    return ThreadPoolExecutor(CORES, "lookalike", become_worker)


def in_order(
    submit: Callable[[Item], "Future[Result]"], items: Iterable[Item], window: int
) -> Iterator[Result]:
    """Results in the order of `items`, with at most `window` under way, which bounds memory."""
    pending: deque[Future[Result]] = deque()
    try:
        for item in items:
            pending.append(submit(item))
            if len(pending) >= window:
                yield pending.popleft().result()
        while pending:
            yield pending.popleft().result()
    finally:
        for future in pending:
            future.cancel()


def parallel_map(function: Callable[[Item], Result], items: Iterable[Item]) -> Iterator[Result]:
    """`map` on every core. A single item runs in the caller, which leaves the pool to its own maps."""
    rest = iter(items)
    first = list(islice(rest, 2))
    if len(first) < 2 or is_worker():
        return map(function, chain(first, rest))
    return in_order(lambda item: _pool(os.getpid()).submit(function, item), chain(first, rest), 8 * CORES)

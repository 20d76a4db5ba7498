"""Progress of long work. The library reports it; the command line and the page show it."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar

Listener = Callable[[str, int, int], None]

_listener: ContextVar[Listener | None] = ContextVar("progress", default=None)


@contextmanager
def watch_progress(listener: Listener) -> Iterator[None]:
    """Call `listener(stage, done, total)` for work that this thread starts inside the block."""
    token = _listener.set(listener)
    try:
        yield
    finally:
        _listener.reset(token)


def stage(name: str, total: int) -> Callable[[int], None]:
    """Start a stage of `total` steps. Call the result with each number of steps done."""
    listener = _listener.get()
    done = 0

    def advance(steps: int) -> None:
        nonlocal done
        done += steps
        if listener and total:
            listener(name, done, total)

    advance(0)
    return advance

"""The one budget of memory that all threads share for decoding."""

import os
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from typing import Any

from PIL import Image

from lookalike.errors import InputError
from lookalike.limits import MAX_DECODING_BYTES, MAX_PIXELS

# Turning a whole decoded picture, converting its colours and copying it into an array, in bytes a pixel.
_FULL_SIZE_COST = 10

# glibc returns a block of over 32 MB to the system when it is freed. It keeps Pillow's usual blocks of 16 MB for the
# thread that used them, so every thread would come to hold the memory of the largest image.
_BLOCK_BYTES = 64 * 1024**2
_core: Any = Image.core  # type: ignore[attr-defined]
_core.set_block_size(max(_core.get_block_size(), _BLOCK_BYTES))


class Budget:
    """Threads are served in the order of arrival, so that small images cannot hold up a large one for ever."""

    def __init__(self, total: int) -> None:
        self._total = self._free = total
        self._queue = threading.Lock()
        self._returned = threading.Condition()
        self._thread = threading.local()

    @contextmanager
    def taken(self, amount: int) -> Iterator[None]:
        """Wait until `amount` is free, or all of the budget. A thread that holds a share never waits for another."""
        if getattr(self._thread, "has_share", False):
            yield
            return
        amount = min(amount, self._total)
        with self._queue, self._returned:
            self._returned.wait_for(lambda: self._free >= amount)
            self._free -= amount
        self._thread.has_share = True
        try:
            yield
        finally:
            self._thread.has_share = False
            with self._returned:
                self._free += amount
                self._returned.notify()


_budgets: dict[int, Budget] = {}
_pixel_limit = ContextVar("pixel_limit", default=MAX_PIXELS)


@contextmanager
def pixel_limit(limit: int) -> Iterator[None]:
    """A lower limit for what this thread decodes inside the block."""
    token = _pixel_limit.set(limit)
    try:
        yield
    finally:
        _pixel_limit.reset(token)


def too_many_pixels(image: str) -> InputError:
    return InputError(f"{image} is over the limit of {_pixel_limit.get() // 1_000_000} megapixels")


def check_pixels(size: tuple[int, int]) -> None:
    if min(size) < 1:
        raise InputError("the image has no pixels")
    if size[0] * size[1] > _pixel_limit.get():
        raise too_many_pixels(f"{size[0]}×{size[1]} pixels")


@contextmanager
def room_for(size: tuple[int, int], pixel_cost: float, side: int | None, more: int = 0) -> Iterator[None]:
    """Room to decode an image that takes `pixel_cost` bytes a pixel and `more` bytes, and to reduce it to `side`."""
    check_pixels(size)
    pixels = size[0] * size[1]
    needed = int(pixels * pixel_cost) + more
    if needed > MAX_DECODING_BYTES:
        raise InputError(
            f"decoding these {size[0]}×{size[1]} pixels takes {needed >> 20:,} MB of memory,"
            f" which is over the limit of {MAX_DECODING_BYTES >> 20:,} MB"
        )
    # Keyed by process, as a forked child inherits the shares of threads that it does not have.
    budget = _budgets.get(os.getpid()) or _budgets.setdefault(os.getpid(), Budget(MAX_DECODING_BYTES))
    with budget.taken(needed + (0 if side else pixels * _FULL_SIZE_COST)):
        yield

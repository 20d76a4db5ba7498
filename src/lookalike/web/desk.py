"""Where requests wait for a review. It has one thread of its own, so a request that waits holds none."""

import asyncio
from collections import defaultdict
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import AbstractContextManager
from typing import TypeVar

from starlette.requests import ClientDisconnect, Request

from lookalike.tasks.review.review import Review

Result = TypeVar("Result")


class Bookmarks:
    """Turns the `start` of a page, which counts groups, into a key, which does not shift when groups leave the list."""

    def __init__(self) -> None:
        self._latest: list[int] = []
        self._next_keys: dict[int, list[int]] = defaultdict(list)

    def rest(self, keys: list[int], start: int, count: int) -> list[int]:
        """The `keys` from the page's first on. A reader of `count` of them is then expected to come back for more."""
        if not start or not self._latest:
            self._latest = keys
        if waiting := self._next_keys.get(start):
            # Nothing tells two readers apart. The earlier place skips nothing for either.
            first = min(waiting)
            waiting.remove(max(waiting))
        elif start < len(self._latest):
            first = self._latest[start]
        else:
            return []
        rest = [key for key in keys if key >= first]
        if len(rest) > count:
            self._next_keys[start + count].append(rest[count])
        return rest


class Desk:
    """Copies are found on first use, and again after `outdate`. All work runs inside `working`."""

    def __init__(self, open: Callable[[], Review], working: Callable[[], AbstractContextManager[None]]) -> None:
        self._open, self._working = open, working
        self._thread = ThreadPoolExecutor(1, "lookalike-review")
        self._review: Review | None = None
        self._rescans, self._found_after = 0, -1
        self.bookmarks = Bookmarks()

    def outdate(self) -> None:
        self._rescans += 1

    def close(self) -> None:
        self._thread.shutdown(wait=False, cancel_futures=True)

    async def act(self, work: Callable[[Review], Result]) -> Result:
        """Call `work` in its turn, with the review up to date."""
        return await asyncio.wrap_future(self._thread.submit(self._run, work))

    async def read(self, request: Request, work: Callable[[Review], Result]) -> Result:
        """As `act`, but the turn is given up if the client goes away. The request's body must have been read."""
        done, left = asyncio.create_task(self.act(work)), asyncio.ensure_future(request.receive())
        try:
            await asyncio.wait([done, left], return_when=asyncio.FIRST_COMPLETED)
            if not done.done():
                raise ClientDisconnect
            return done.result()
        finally:
            done.cancel()
            left.cancel()

    def _run(self, work: Callable[[Review], Result]) -> Result:
        with self._working():
            review = self._review = self._review or self._open()
            if (rescans := self._rescans) != self._found_after:
                review.find()
                self._found_after = rescans
            review.follow_decisions()
            return work(review)

"""What one server holds: its collection, the work under way, and results that are worth keeping."""

import logging
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING, Any

from lookalike import threads
from lookalike.api.collection import Collection
from lookalike.api.viewing import judging
from lookalike.engine.notes import describe_other_media
from lookalike.errors import LookalikeError, StoreError
from lookalike.methods.base import Method
from lookalike.methods.registry import method_named
from lookalike.progress import watch_progress
from lookalike.sources.source import PathLike
from lookalike.tasks.copies.files import FileRules
from lookalike.tasks.judgements.asking import Judging
from lookalike.web.paper import glyph_paper

if TYPE_CHECKING:
    from lookalike.tasks.copies.results import Duplicates

_NAMED_SKIPS = 100


class Site:
    """`method` answers the searches that name none."""

    def __init__(self, collection: Collection, method: Method, votes: PathLike | None) -> None:
        self.collection, self.method = collection, method
        self.name = collection.name
        # Each decode may take hundreds of megabytes, and the server has many more threads than cores.
        self.decoding = threading.Semaphore(2 * threads.cores())
        self.is_closed = False
        self._facts: dict[str, Any] = {"ready": False, "error": None}
        self._stages: dict[object, dict[str, Any]] = {}
        self._groups: dict[bool, Duplicates] = {}
        self._stale_groups: set[bool] = set()
        self._groups_lock = threading.Lock()
        self._judging: Judging | StoreError
        try:
            self._judging = judging(collection, votes)
        except LookalikeError as error:
            if votes is not None:
                raise
            self._judging = StoreError(str(error))

    @property
    def judging(self) -> Judging:
        """A fault of the default file of votes stops the judging alone."""
        if isinstance(self._judging, StoreError):
            raise self._judging.with_traceback(None)
        return self._judging

    def method_for(self, name: str | None) -> Method:
        return self.method if name in (None, self.method.label) else method_named(str(name))

    def status(self) -> dict[str, Any]:
        """Never waits for the index."""
        progress = next(iter(self._stages.copy().values()), None)
        return {"name": self.name, "method": self.method.label, "progress": progress, **self._facts}

    @contextmanager
    def working(self) -> Iterator[None]:
        """The progress of the block shows in `status`, and the block ends early when the server stops."""
        key = object()

        def listen(stage: str, done: int, total: int) -> None:
            if self.is_closed:
                raise LookalikeError("the server is stopping")
            self._stages[key] = {"stage": stage, "done": done, "total": total}

        try:
            with watch_progress(listen):
                yield
        finally:
            self._stages.pop(key, None)

    def prepare(self) -> None:
        try:
            with self.working():
                self.collection.ready(self.method)
            self._describe()
        except Exception as error:  # Whatever went wrong, the page must stop waiting.
            self._facts = {"ready": False, "error": str(error) or type(error).__name__}
            is_bug = not isinstance(error, LookalikeError | OSError)
            if not self.is_closed:
                logging.getLogger("lookalike").error("Cannot index: %s", error, exc_info=is_bug)

    def update(self) -> None:
        with self.working():
            self.collection.update(self.method)
        self.outdate_groups()
        self._describe()

    def _describe(self) -> None:
        info = self.collection.info().to_json()
        self._facts = {
            "ready": True,
            "error": None,
            "images": info["images"],
            "skipped_count": len(info["skipped"]),
            "skipped": info["skipped"][:_NAMED_SKIPS],
            "other_media": describe_other_media(info["other_media"]),
            "paper": glyph_paper(self.collection),
        }

    def outdate_groups(self) -> None:
        self._stale_groups = {False, True}

    def groups(self, similar: bool, *, fresh: bool) -> "Duplicates":
        """Unless `fresh`, the list stays as it was, so that a dismissal does not shift the pages that follow."""
        with self._groups_lock, self.working():
            if similar not in self._groups or (fresh and similar in self._stale_groups):
                self._stale_groups.discard(similar)
                self._groups.pop(similar, None)
                self._groups[similar] = self.collection.duplicates(similar=similar)
            return FileRules(self.collection.source).rechecked(self._groups[similar])

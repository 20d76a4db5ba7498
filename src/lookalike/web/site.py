"""What one server holds: its collection, the work under way, and results that are worth keeping."""

import logging
import threading
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from functools import partial
from typing import Any

from lookalike import threads
from lookalike.api.collection import Collection
from lookalike.api.viewing import judging
from lookalike.engine.notes import describe_other_media
from lookalike.errors import LookalikeError, StoreError
from lookalike.methods.base import Method
from lookalike.methods.registry import method_named
from lookalike.progress import watch_progress
from lookalike.reports.names import short_names
from lookalike.reports.parts import Parts
from lookalike.reports.thumbnails import Thumbnails
from lookalike.sources.source import PathLike
from lookalike.tasks.copies.find import real_folder
from lookalike.tasks.judgements.asking import Judging
from lookalike.tasks.review.review import Review
from lookalike.web.desk import Desk
from lookalike.web.paper import glyph_paper

_NAMED_SKIPS = 100
_ROWS_STAY = "These images are rows of a stack, not files, so none can be set aside."
_MOVING_IS_OFF = (
    "Files cannot be moved from this page, because other computers may be able to reach the server. "
    "To allow it, start `lookalike serve` with --allow-moving, or give `create_app` allow_moving=True."
)


class Site:
    """`method` answers the searches that name none. There is a desk for groups with similar shots, and one without."""

    def __init__(
        self, collection: Collection, method: Method, votes: PathLike | None, prefer: Sequence[PathLike], may_move: bool
    ) -> None:
        self.collection, self.method = collection, method
        self.name = collection.name
        # Each decode may take hundreds of megabytes, and the server has many more threads than cores.
        self.decoding = threading.Semaphore(2 * threads.cores())
        self.thumbnails, self.parts = Thumbnails(), Parts()
        self.why_not_move = _ROWS_STAY if not collection.source.has_files else None if may_move else _MOVING_IS_OFF
        self._index_has_moved_images = False
        review = partial(Review, collection.engine, prefer=list(map(real_folder, prefer)))
        self.desks = {similar: Desk(partial(review, similar), self.working) for similar in (False, True)}
        self.is_closed = False
        self._facts: dict[str, Any] = {"ready": False, "error": None}
        self._stages: dict[object, dict[str, Any]] = {}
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
        self.without_moved()
        return self._judging

    def note_moves(self, review: Review) -> None:
        moved = review.moved_since_scan()
        self._index_has_moved_images = moved > 0
        if self._facts["ready"]:
            self._facts = self._facts | {"images": len(self.collection) - moved}

    def without_moved(self) -> Collection:
        """The index follows moves only when a task needs that, so a review never waits for it."""
        if self._index_has_moved_images:
            self._update_index()
        return self.collection

    def close(self) -> None:
        self.is_closed = True
        for desk in self.desks.values():
            desk.close()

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
        self._update_index()
        for desk in self.desks.values():
            desk.outdate()

    def _update_index(self) -> None:
        with self.working():
            self.collection.update(self.method)
        self._index_has_moved_images = False
        self._describe()

    def _describe(self) -> None:
        info, names = self.collection.info().to_json(), short_names(self.collection.source.roots)
        self._facts = {
            "ready": True,
            "error": None,
            "images": info["images"],
            "skipped_count": len(info["skipped"]),
            "skipped": info["skipped"][:_NAMED_SKIPS],
            "other_media": describe_other_media(info["other_media"]),
            "paper": glyph_paper(self.collection),
            "roots": [{"path": path, "name": name} for path, name in names.items()],
        }

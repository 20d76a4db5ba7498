"""The writer's two steps for a request: follow the changes of the source, then add what the methods lack."""

from collections.abc import Iterable, Iterator
from contextlib import suppress
from functools import cache, partial
from itertools import takewhile
from typing import Any

from lookalike.arrays import Array, Arrays, join
from lookalike.engine import pages
from lookalike.engine.extraction import extract
from lookalike.engine.opening import Incomplete, Request, glyph_share, holds_words
from lookalike.engine.sync import Sync
from lookalike.engine.writer import Recipes, Writer
from lookalike.errors import InputError
from lookalike.features.base import Extractor
from lookalike.features.summary import SUMMARY
from lookalike.features.words import WORD_MARKS, are_low, are_strips, are_words
from lookalike.methods.base import Method
from lookalike.sources.base import Scan
from lookalike.sources.ids import ImageId, decode_ids

_GUESS_SAMPLE = 12


def follow_changes(writer: Writer, scan: Scan, removed: Iterable[ImageId], request: Request) -> None:
    if scan.fingerprint != writer.manifest.facts.get("scan"):
        Sync(writer, scan, removed).run(partial(_likely_recipes, writer, request))


def complete(writer: Writer, request: Request) -> None:
    @cache
    def glyphs() -> float:
        writer.complete(Recipes([], [SUMMARY]))
        return glyph_share(writer.snapshot())

    def words() -> bool:
        writer.complete(Recipes([], [SUMMARY]))
        with suppress(Incomplete):
            return holds_words(writer.snapshot())
        writer.complete(Recipes([], [WORD_MARKS]))
        return holds_words(writer.snapshot())

    # Files that vanish meanwhile can change what a method adapts to, so repeat until none is lost.
    while True:
        count = len(writer.snapshot())
        has_pages = partial(pages.look_for_pages, writer)
        methods = request.adapted(writer.manifest, writer.snapshot().ids, glyphs, has_pages, words)
        writer.complete(Recipes(methods, request.extractors))
        if len(writer.snapshot()) == count:
            break
        glyphs.cache_clear()
    writer.record(methods)


def _likely_recipes(writer: Writer, request: Request, unseen: Array) -> Recipes:
    """What to extract from new files, so that one decode serves. A wrong guess costs only a second one."""
    if not writer.source.has_files:
        return Recipes([])  # Rows cost nothing to read again, so there is no need to guess.

    def unknown_ids() -> list[str]:
        raise InputError("the ids are known only once the new files have been read")

    def may_have_pages() -> bool:
        # Asking for a photo's detail costs nothing, unless all its other features could be lent without a decode.
        return writer.builder(Recipes([])).lender.is_empty

    sample = _Sample(writer, unseen)
    glyphs, words = cache(sample.guess_glyph_share), cache(sample.guess_words)
    methods: list[Method] = []
    for method in request.methods:
        with suppress(InputError):  # A true error comes again in `complete`.
            methods += Request((method,)).adapted(writer.manifest, unknown_ids, glyphs, may_have_pages, words)
    return Recipes(methods, request.extractors)


class _Sample:
    """A few of the new files. Each is decoded only while the answer is open, so for photos one is enough."""

    def __init__(self, writer: Writer, unseen: Array) -> None:
        self._writer, self._unseen = writer, len(unseen)
        self._ids = decode_ids(unseen[:: max(1, len(unseen) // _GUESS_SAMPLE)])
        self._summary = cache(lambda id: self._features([id], SUMMARY))

    def _features(self, ids: list[Any], extractor: Extractor) -> Arrays:
        lender = self._writer.builder(Recipes([])).lender
        return extract(self._writer.source, ids, [extractor], lender).features.get(extractor, {})

    def _summaries(self) -> Iterator[Arrays]:
        return filter(None, map(self._summary, self._ids))

    def guess_glyph_share(self) -> float:
        """The new files count as glyphs if a few of them all are."""
        snapshot = self._writer.snapshot()
        are_glyphs = all(summary["is_glyph"][0] for summary in self._summaries())
        glyphs = glyph_share(snapshot) * len(snapshot) + (self._unseen if are_glyphs else 0)
        return glyphs / max(1, len(snapshot) + self._unseen)

    def guess_words(self) -> bool:
        """The old files or the new ones decide, whichever are more."""
        if len(snapshot := self._writer.snapshot()) >= self._unseen:
            with suppress(Incomplete):
                return holds_words(snapshot)
        possible = takewhile(lambda summary: (are_low(summary["size"]) | summary["is_glyph"])[0], self._summaries())
        if not any(are_strips(summary["size"])[0] for summary in possible):
            return False
        marks = self._features(self._ids, WORD_MARKS)
        return bool(marks) and are_words(join(list(self._summaries()))["size"], marks.__getitem__)

"""The writer's two steps for a request: follow the changes of the source, then add what the methods lack."""

from collections.abc import Iterable
from contextlib import suppress
from functools import cache, partial

from lookalike.arrays import Array
from lookalike.engine import pages
from lookalike.engine.extraction import extract
from lookalike.engine.opening import Request, glyph_share
from lookalike.engine.sync import Sync
from lookalike.engine.writer import Recipes, Writer
from lookalike.errors import InputError
from lookalike.features.summary import SUMMARY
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

    # Files that vanish meanwhile can change what a method adapts to, so repeat until none is lost.
    while True:
        count = len(writer.snapshot())
        methods = request.adapted(writer.manifest, writer.snapshot().ids, glyphs, partial(pages.look_for_pages, writer))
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

    glyphs = cache(partial(_guess_glyph_share, writer, unseen))
    methods: list[Method] = []
    for method in request.methods:
        with suppress(InputError):  # A true error comes again in `complete`.
            methods += Request((method,)).adapted(writer.manifest, unknown_ids, glyphs, may_have_pages)
    return Recipes(methods, request.extractors)


def _guess_glyph_share(writer: Writer, unseen: Array) -> float:
    """The new files count as glyphs if a few of them all are."""
    lender, snapshot = writer.builder(Recipes([])).lender, writer.snapshot()
    sample = decode_ids(unseen[:: max(1, len(unseen) // _GUESS_SAMPLE)])
    summaries = (extract(writer.source, [id], [SUMMARY], lender).features.get(SUMMARY) for id in sample)
    are_glyphs = all(summary["is_glyph"][0] for summary in summaries if summary)
    glyphs = glyph_share(snapshot) * len(snapshot) + (len(unseen) if are_glyphs else 0)
    return glyphs / max(1, len(snapshot) + len(unseen))

"""The Index: gives snapshots that are ready for a method, and writes only when one is not."""

import logging
import threading
from collections.abc import Callable, Sequence
from contextlib import suppress
from functools import cache, partial
from itertools import chain
from pathlib import Path
from typing import Any, NamedTuple, TypeVar

import numpy as np

from lookalike import progress
from lookalike.engine.executors.base import Executor
from lookalike.engine.folder_sync import FolderSync, scan_fingerprint
from lookalike.engine.snapshot import Snapshot, component_name
from lookalike.engine.stack_sync import sync_stack
from lookalike.engine.writer import Recipes, Writer, is_outgrown
from lookalike.errors import InputError, StoreError
from lookalike.features.base import Extractor
from lookalike.features.summary import SUMMARY
from lookalike.library.decisions import Decisions
from lookalike.methods.base import Method, Traits
from lookalike.sources.picture import content_digest
from lookalike.sources.source import Folder, Given, Source, Stack, StackFile
from lookalike.sources.tables.writing import printable
from lookalike.sources.walk import Listing, list_folder, settle, signature
from lookalike.store.catalog import Catalog, StoredCatalog
from lookalike.store.directory import MARKER
from lookalike.store.manifest import Manifest

Result = TypeVar("Result")

_NAMED_SKIPS = 20
_GUESS_SAMPLE = 12
_KEPT_METHODS = 32
log = logging.getLogger("lookalike")


class Prepared(NamedTuple):
    """A snapshot that has everything that the adapted methods need."""

    snapshot: Snapshot
    methods: tuple[Method, ...]

    @property
    def method(self) -> Method:
        return self.methods[0]


class _Incomplete(Exception):
    """The last commit lacks something, so the caller has to become the writer."""


def report_skipped(skipped: dict[str, str]) -> None:
    for id, reason in sorted(skipped.items())[:_NAMED_SKIPS]:
        log.warning("Skipped %s: %s", printable(id), printable(reason))
    if len(skipped) > _NAMED_SKIPS:
        log.warning("Skipped %d more files; `lookalike info` names them all", len(skipped) - _NAMED_SKIPS)


class Index:
    """Safe for threads: while one updates, the others go on with the snapshots from before."""

    def __init__(self, source: Source, root: Path | None, executor: Executor, *, scan: bool = True) -> None:
        self.source, self.executor = source, executor
        self.catalog = StoredCatalog(root) if root else Catalog()
        self.decisions = Decisions(root)
        self._wants_scan = self._keeps_models_current = scan
        self._reported: dict[str, str] = {}
        self._lock = threading.Lock()
        self._ready: dict[tuple[Any, ...], Prepared] = {}

    def ready(self, *methods: Method, extractors: Sequence[Extractor] = ()) -> Prepared:
        """The first call looks for changes in the collection; later ones do not, until `update`."""
        key = (methods, tuple(extractors))
        if (ready := self._ready.get(key)) is None:
            with self._lock:
                if (ready := self._ready.get(key)) is None:
                    ready = self._prepare(methods, extractors, self._wants_scan)
                    self._keep(key, ready)
        return ready

    def update(self, methods: Sequence[Method], *, rebuild: bool = False) -> Prepared:
        with self._lock:
            self._keeps_models_current = True
            ready = self._prepare(methods, (), scan=True, rebuild=rebuild)
            fresh = {
                ((method,), ()): Prepared(ready.snapshot, (adapted,))
                for method, adapted in zip(methods, ready.methods, strict=True)
            }
            self._ready = {((), ()): Prepared(ready.snapshot, ()), **fresh}
            return ready

    def methods_in_use(self) -> list[Method]:
        """Less those whose features are given by id, which cannot follow a change of the images."""
        pairs = (zip(methods, ready.methods, strict=True) for (methods, _), ready in self._ready.copy().items())
        return [
            method
            for method, adapted in dict(chain.from_iterable(pairs)).items()
            if all(extractor.follows_content for extractor in adapted.extractors)
        ]

    def skipped(self) -> dict[str, str]:
        return {id: record.reason or "" for id, record in self.catalog.files(skipped_only=True).items()}

    def verify(self) -> None:
        """Read every stored file through, against its checksum."""

        def check(manifest: Manifest) -> None:
            bundles = list(manifest.bundles())
            advance = progress.stage("Verifying", len(bundles))
            for bundle in bundles:
                self.catalog.store.read(bundle, verify=True)
                advance(1)

        self._on_last_commit(check)

    def _keep(self, key: tuple[Any, ...], ready: Prepared) -> None:
        """Another process may have changed the images. No method is then left with the older ones."""

        def content(other: Prepared) -> tuple[int, str | None]:
            return len(other.snapshot), other.snapshot.manifest.facts.get("scan")

        same = {old: other for old, other in self._ready.items() if content(other) == content(ready)}
        self._ready = dict([*same.items(), (key, ready)][-_KEPT_METHODS:])

    def _prepare(
        self, methods: Sequence[Method], extractors: Sequence[Extractor], scan: bool, rebuild: bool = False
    ) -> Prepared:
        if isinstance(self.source, Folder | StackFile) and self.catalog.root:
            self.executor.check_sees(self.source.path, self.catalog.root / MARKER)
        ready = None if rebuild else self._read(methods, extractors, scan)
        writes = ready is None
        if ready is None:
            with self.catalog.writing(rebuild=rebuild):
                ready = self._write(methods, extractors, scan)
        self.catalog.store.forget_others(ready.snapshot.manifest)
        if scan or writes:
            self._wants_scan = False
            before, self._reported = self._reported, self.skipped()
            report_skipped({id: reason for id, reason in self._reported.items() if scan or id not in before})
        return ready

    def _manifest(self) -> Manifest:
        manifest = self.catalog.manifest()
        kind = "folder" if isinstance(self.source, Folder) else "stack"
        if manifest.facts.get("kind", kind) != kind:
            raise StoreError(f"the index in {self.catalog.root} is not of a {kind}; choose another with --index")
        return manifest

    def _on_last_commit(self, read: Callable[[Manifest], Result]) -> Result:
        """Without the lock, so a writer may sweep files of the generation meanwhile; then on to the next."""
        while True:
            manifest = self._manifest()
            try:
                return read(manifest)
            except StoreError:
                if self.catalog.manifest().generation == manifest.generation:
                    raise

    def _read(self, methods: Sequence[Method], extractors: Sequence[Extractor], scan: bool) -> Prepared | None:
        """None if the last commit lacks something."""

        def read(manifest: Manifest) -> Prepared | None:
            if manifest.generation and (not scan or self._scan()[0] == manifest.facts.get("scan")):
                with suppress(_Incomplete):
                    return self._opened(manifest, methods, extractors)
            return None

        return self._on_last_commit(read)

    def _opened(self, manifest: Manifest, methods: Sequence[Method], extractors: Sequence[Extractor]) -> Prepared:
        snapshot = Snapshot(self.catalog.store, manifest, self.executor)
        adapted = self._adapted(methods, manifest, snapshot.ids, partial(_glyph_share, snapshot))
        needs = Recipes(adapted, extractors)
        recipes = [*needs.extractors, *needs.layouts]
        names = {component_name(recipe, manifest) for recipe in recipes}
        if any(not names <= segment.components.keys() for segment in snapshot.segments):
            raise _Incomplete
        snapshot.load([*recipes, *needs.trainers] if self.executor.is_local else [])
        # While a scan is under way its writer will retrain, and readers must not wait for that.
        is_settled = self._keeps_models_current and len(snapshot) and manifest.facts.get("scan")
        if is_settled and any(is_outgrown(snapshot, trainer) for trainer in needs.trainers):
            raise _Incomplete
        return Prepared(snapshot, adapted)

    def _write(self, methods: Sequence[Method], extractors: Sequence[Extractor], scan: bool) -> Prepared:
        manifest = self._manifest()
        writer = Writer(self.catalog, self.source, self.executor)
        writer.restamp()
        # New features of a stack must come from the rows that its other features came from.
        if scan or not manifest.generation or not isinstance(self.source, Folder):
            self._sync(writer, methods, extractors)

        @cache
        def glyph_share() -> float:
            writer.complete(Recipes([], [SUMMARY]))
            return _glyph_share(writer.snapshot())

        # Files that vanish meanwhile can change what a method adapts to, so each pass but the last loses images.
        count = None
        while count != (count := len(writer.snapshot())):
            glyph_share.cache_clear()
            adapted = self._adapted(methods, writer.manifest, writer.snapshot().ids, glyph_share)
            writer.complete(Recipes(adapted, extractors))
        writer.record(adapted)
        return self._opened(writer.manifest, methods, extractors)

    def _scan(self) -> tuple[str, Listing | None]:
        """A fingerprint of the collection as it is now."""
        source, removed = self.source, self.decisions.members(included=False)
        if isinstance(source, Folder):
            listing = list_folder(source.path, self.decisions.members(included=True), removed)
            return scan_fingerprint(listing), listing
        if isinstance(source, StackFile):
            status = source.status()
            settle(status.st_ctime_ns)
            state = signature(status)
        else:
            state = len(source.array if isinstance(source, Stack) else source.pictures)
        return f"{state} {content_digest(' '.join(removed).encode()).hex()}", None

    def _sync(self, writer: Writer, methods: Sequence[Method], extractors: Sequence[Extractor]) -> None:
        scan, listing = self._scan()
        if scan == writer.manifest.facts.get("scan"):
            return
        if listing is not None:

            def recipes_for(unseen: Sequence[str]) -> Recipes:
                guess = cache(partial(self._guess_glyph_share, writer.snapshot(), unseen))
                # The listing may hold files that will be skipped. A true error comes again, with the final ids.
                adapted: tuple[Method, ...] = ()
                with suppress(InputError):
                    adapted = self._adapted(methods, writer.manifest, lambda: sorted(listing.ids), guess)
                return Recipes(adapted, extractors)

            FolderSync(writer, listing).run(recipes_for)
        elif isinstance(self.source, Given):
            segment = writer.builder(Recipes([])).bare(np.arange(len(self.source.pictures)))
            writer.commit(Manifest(segments=(segment,), facts={"scan": scan}))
        else:
            assert isinstance(self.source, Stack)
            sync_stack(writer, self.source, list(map(int, self.decisions.members(included=False))), scan)

    def _guess_glyph_share(self, snapshot: Snapshot, unseen: Sequence[str]) -> float:
        """From a few files, so that one decode can serve `auto`. A wrong guess costs only a second one."""
        all_glyphs = True
        for id in unseen[:: max(1, len(unseen) // _GUESS_SAMPLE)]:
            with suppress(InputError):
                if not (all_glyphs := SUMMARY.extract(self.source.picture(id))["is_glyph"][0]):
                    break
        glyphs = _glyph_share(snapshot) * len(snapshot) + all_glyphs * len(unseen)
        return glyphs / max(1, len(snapshot) + len(unseen))

    @staticmethod
    def _adapted(
        methods: Sequence[Method],
        manifest: Manifest,
        ids: Callable[[], Any],
        glyph_share: Callable[[], float],
    ) -> tuple[Method, ...]:
        sides = [int(side) for side in manifest.facts.get("shape", "").split()]
        traits = Traits((sides[0], sides[1]) if sides else None, ids, glyph_share)
        return tuple(method.adapted(traits) for method in methods)


def _glyph_share(snapshot: Snapshot) -> float:
    if any(SUMMARY.key not in segment.components for segment in snapshot.segments):
        raise _Incomplete
    glyphs = sum(int(np.count_nonzero(part[SUMMARY]["is_glyph"] & part.live)) for part in snapshot.parts)
    return glyphs / len(snapshot) if len(snapshot) else 1.0

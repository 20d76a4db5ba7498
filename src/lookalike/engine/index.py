"""The Index: gives snapshots that are prepared for a method, and writes only when the last commit is not."""

import os
import threading
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import replace
from itertools import chain
from pathlib import Path
from typing import TypeVar

from lookalike import progress
from lookalike.engine import locating, migration, notes, updating
from lookalike.engine.executors.base import Executor
from lookalike.engine.opening import Incomplete, Request, open_commit
from lookalike.engine.opening import Prepared as Prepared
from lookalike.engine.snapshot import Snapshot
from lookalike.engine.writer import Writer
from lookalike.errors import StoreError
from lookalike.features.base import Extractor
from lookalike.library import members
from lookalike.library.database import Library
from lookalike.methods.base import Method
from lookalike.sources.base import Scan, Source
from lookalike.sources.ids import ImageId
from lookalike.sources.picture import content_digest
from lookalike.store import directory as directories
from lookalike.store.bundles import BundleStore
from lookalike.store.catalog import Catalog, StoredCatalog
from lookalike.store.manifest import Manifest

Result = TypeVar("Result")

_KEPT_REQUESTS = 32


class Index:
    """Safe for threads: while one updates, the others go on with the snapshots from before.

    A source with roots has its index in `directory`, or by default in the data folder. Any other is held in memory.
    """

    def __init__(
        self, source: Source, directory: Path | None = None, executor: Executor | None = None, *, scan: bool = True
    ) -> None:
        self.source, self.executor = source, executor or Executor()
        self.directory: Path | None
        self.directory, self.library = locating.locate(source, directory) if source.roots else (None, Library())
        self.catalog = (StoredCatalog if self.directory else Catalog)(BundleStore(self.directory))
        self._wants_scan = self._wants_current_models = scan
        self._reported: dict[str, str] = {}
        self._lock = threading.Lock()
        self._prepared: dict[Request, Prepared] = {}

    def ready(self, *methods: Method, extractors: Sequence[Extractor] = ()) -> Prepared:
        """The first call looks for changes in the collection; later ones do not, until `update`."""
        request = Request(methods, tuple(extractors))
        if (prepared := self._prepared.get(request)) is None or self._was_deleted():
            with self._lock:
                self._start_again_if_deleted()
                if (prepared := self._prepared.get(request)) is None:
                    prepared = self._prepare(request, self._wants_scan)
                    self._keep(request, prepared)
        return prepared

    def update(self, methods: Sequence[Method], *, rebuild: bool = False) -> Prepared:
        with self._lock:
            self._start_again_if_deleted()
            self._wants_current_models = True
            prepared = self._prepare(Request(tuple(methods)), scan=True, rebuild=rebuild)
            pairs = zip(methods, prepared.methods, strict=True)
            singly = {Request((method,)): Prepared(prepared.snapshot, (adapted,)) for method, adapted in pairs}
            self._prepared = {Request(): Prepared(prepared.snapshot, ()), **singly}
            return prepared

    def expect_changes(self) -> None:
        """Have the next use look for changes in the collection, as the first one does."""
        with self._lock:
            self._wants_scan, self._prepared = True, {}

    def methods_in_use(self) -> list[Method]:
        """Less those whose features are given by id, which cannot follow a change of the images."""
        pairs = (zip(asked.methods, got.methods, strict=True) for asked, got in self._prepared.copy().items())
        return [
            method
            for method, adapted in dict(chain.from_iterable(pairs)).items()
            if all(extractor.follows_content for extractor in adapted.extractors)
        ]

    def has_committed(self, id: ImageId) -> bool:
        """Whether the last commit has this image. Nothing is scanned or written."""
        return self._on_last_commit(lambda manifest: id in Snapshot(self.catalog.store, manifest, self.executor))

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

    def _was_deleted(self) -> bool:
        return self.directory is not None and not os.path.exists(self.directory / directories.MARKER)

    def _start_again_if_deleted(self) -> None:
        if self.directory and self._was_deleted():
            directories.record_roots(directories.claim(self.directory), self.source.places)
            self._prepared = {}

    def _keep(self, request: Request, prepared: Prepared) -> None:
        """Another process may have changed the images. No method is then left with the older ones."""

        def content(other: Prepared) -> tuple[int, str | None]:
            return len(other.snapshot), other.snapshot.manifest.facts.get("scan")

        same = [(old, other) for old, other in self._prepared.items() if content(other) == content(prepared)]
        self._prepared = dict([*same, (request, prepared)][-_KEPT_REQUESTS:])

    def _prepare(self, request: Request, scan: bool, rebuild: bool = False) -> Prepared:
        if self.directory:
            self.executor.check_sees(*filter(os.path.exists, self.source.places), self.directory / directories.MARKER)
        prepared = None if rebuild else self._read(request, scan)
        writes = prepared is None
        if prepared is None:
            prepared = self._write(request, scan, rebuild)
        self.catalog.store.forget_others(prepared.snapshot.manifest)
        if scan or writes:
            self._wants_scan = False
            before, self._reported = self._reported, self.skipped()
            notes.report_skipped({id: reason for id, reason in self._reported.items() if scan or id not in before})
        if scan:
            notes.report_other_media(prepared.snapshot.manifest.facts)
        return prepared

    def _on_last_commit(self, read: Callable[[Manifest], Result]) -> Result:
        """Without the lock, so a writer may sweep files of the generation meanwhile; then on to the next."""
        while True:
            manifest = self._checked(self.catalog.manifest())
            try:
                return read(migration.upgraded(manifest))
            except StoreError:
                if self.catalog.manifest().generation == manifest.generation:
                    raise

    def _checked(self, manifest: Manifest) -> Manifest:
        kind = "folder" if self.source.has_files else "stack"
        if manifest.facts.get("kind", kind) != kind:
            raise StoreError(f"the index in {self.directory} is not of a {kind}; choose another with --index")
        return manifest

    def _is_of_this_scope(self, manifest: Manifest) -> bool:
        return bool(manifest.generation) and manifest.facts.get("scope", "") == self.source.scope

    def _open(self, manifest: Manifest, request: Request) -> Prepared:
        store, wants_current = self.catalog.store, self._wants_current_models
        return open_commit(store, manifest, self.executor, request, wants_current_models=wants_current)

    def _read(self, request: Request, scan: bool) -> Prepared | None:
        """None if the last commit lacks something."""

        def read(manifest: Manifest) -> Prepared | None:
            if self._is_of_this_scope(manifest) and (
                not scan or self._scan()[0].fingerprint == manifest.facts.get("scan")
            ):
                with suppress(Incomplete):
                    return self._open(manifest, request)
            return None

        return self._on_last_commit(read)

    def _write(self, request: Request, scan: bool, rebuild: bool) -> Prepared:
        related = locating.related_indexes(self.source, self.directory) if self.directory and not rebuild else []
        with self.catalog.writing(rebuild=rebuild) as catalog:
            self._checked(catalog.manifest())
            writer = Writer(catalog, self.source, self.executor, related)
            writer.restamp()
            # Rows have no digests to show that they are still those that their other features came from.
            if scan or not self._is_of_this_scope(writer.manifest) or not self.source.has_files:
                updating.follow_changes(writer, *self._scan(), request)
            updating.complete(writer, request)
            return self._open(writer.manifest, request)

    def _scan(self) -> tuple[Scan, list[ImageId]]:
        """The collection as it is now, and the ids that were removed by hand."""
        added, removed = members.read(self.library, self.source)
        scan = self.source.scan(added, removed)
        fingerprint = content_digest(ascii((scan.fingerprint, self.source.scope, removed)).encode()).hex()
        return replace(scan, fingerprint=fingerprint), removed

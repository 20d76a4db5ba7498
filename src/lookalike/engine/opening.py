"""Open a commit for some methods, if it has all that they need."""

from collections.abc import Callable
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from lookalike.arrays import Array
from lookalike.engine import migration, pages
from lookalike.engine.executors.base import Executor
from lookalike.engine.snapshot import Snapshot, component_name
from lookalike.engine.writer import Recipes, is_outgrown
from lookalike.features.base import Extractor
from lookalike.features.summary import SUMMARY
from lookalike.features.words import WORD_MARKS, are_words
from lookalike.methods.base import Method, Traits
from lookalike.store.bundles import BundleStore
from lookalike.store.manifest import Manifest


class Request(NamedTuple):
    """What a task wants of an index: all that the methods need, and further features."""

    methods: tuple[Method, ...] = ()
    extractors: tuple[Extractor, ...] = ()

    def adapted(
        self,
        manifest: Manifest,
        ids: Callable[[], Any],
        glyphs: Callable[[], float],
        has_pages: Callable[[], bool],
        words: Callable[[], bool],
    ) -> tuple[Method, ...]:
        sides = [int(side) for side in manifest.facts.get("shape", "").split()]
        traits = Traits((sides[0], sides[1]) if sides else None, ids, glyphs, has_pages, words)
        return tuple(method.adapted(traits) for method in self.methods)


class Prepared(NamedTuple):
    """A snapshot that has everything that the adapted methods need."""

    snapshot: Snapshot
    methods: tuple[Method, ...]

    @property
    def method(self) -> Method:
        return self.methods[0]


class Incomplete(Exception):
    """The commit lacks something, so the caller has to become the writer."""


def open_commit(
    store: BundleStore, manifest: Manifest, executor: Executor, request: Request, *, wants_current_models: bool
) -> Prepared:
    snapshot = Snapshot(store, manifest, executor)
    glyphs, words = partial(glyph_share, snapshot), partial(holds_words, snapshot)
    methods = request.adapted(manifest, snapshot.ids, glyphs, partial(_has_pages, snapshot), words)
    recipes = Recipes(methods, request.extractors)
    if (renamed := migration.with_current_keys(manifest, recipes)) is not manifest:
        snapshot = Snapshot(store, renamed, executor)
    names = {component_name(recipe, renamed) for recipe in (*recipes.extractors, *recipes.layouts)}
    if any(not names <= segment.components.keys() for segment in snapshot.segments):
        raise Incomplete
    snapshot.load(list(recipes) if executor.is_local else [])
    # While a scan is under way its writer will retrain, and readers must not wait for that.
    is_settled = wants_current_models and len(snapshot) and manifest.facts.get("scan")
    if is_settled and any(is_outgrown(snapshot, trainer) for trainer in recipes.trainers):
        raise Incomplete
    return Prepared(snapshot, methods)


def _has_pages(snapshot: Snapshot) -> bool:
    if (answer := pages.has_pages(snapshot)) is None:
        raise Incomplete
    return answer


def _require(snapshot: Snapshot, extractor: Extractor) -> None:
    if any(extractor.key not in segment.components for segment in snapshot.segments):
        raise Incomplete


def holds_words(snapshot: Snapshot) -> bool:
    def column(extractor: Extractor, name: str) -> Array:
        _require(snapshot, extractor)
        return snapshot.column(extractor, name)

    return len(snapshot) > 0 and are_words(column(SUMMARY, "size"), partial(column, WORD_MARKS))


def glyph_share(snapshot: Snapshot) -> float:
    _require(snapshot, SUMMARY)
    glyphs = sum(int(np.count_nonzero(part[SUMMARY]["is_glyph"] & part.live)) for part in snapshot.parts)
    return glyphs / len(snapshot) if len(snapshot) else 1.0

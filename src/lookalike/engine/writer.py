"""The Writer: under the catalogue's lock, adds what a method still lacks, and compacts."""

import hashlib
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import partial

import numpy as np

from lookalike import progress
from lookalike.arrays import Array
from lookalike.engine import building, migration
from lookalike.engine.building import Builder, Moved
from lookalike.engine.executors.base import Executor
from lookalike.engine.lending import Lender
from lookalike.engine.snapshot import Snapshot, model_name
from lookalike.features.base import Extractor, Recipe
from lookalike.features.summary import FINGERPRINT, SUMMARY
from lookalike.methods.base import Layout, Method, Trainer
from lookalike.sources.base import Source
from lookalike.store.bundles import MODELS, BundleStore
from lookalike.store.catalog import Catalog, FileChanges
from lookalike.store.manifest import DERIVED, IDS, LIVE, OFFLINE, RETRY, Bundle, FileRecord, Manifest, Segment

_SAMPLE = "sample"
_MIN_KNOWN_SAMPLE = 0.6
_MAX_SMALL_SEGMENTS = 8


class Recipes:
    """The extractors, layouts and trainers of some methods."""

    def __init__(self, methods: Sequence[Method], extractors: Sequence[Extractor] = ()) -> None:
        self.layouts: list[Layout] = list(dict.fromkeys(each for method in methods for each in method.layouts))
        self.trainers = list(dict.fromkeys(layout.trainer for layout in self.layouts if layout.trainer))
        wanted = [*extractors, *(each for method in methods for each in method.extractors)]
        wanted += [each.extractor for each in self.layouts] + [each.extractor for each in self.trainers]
        self.extractors = list(dict.fromkeys([*wanted, SUMMARY] if self.trainers else wanted))

    def __iter__(self) -> Iterator[Recipe]:
        return iter([*self.extractors, *self.layouts, *self.trainers])


def training_sample(snapshot: Snapshot, trainer: Trainer) -> tuple[Array, Array]:
    """The distinct images with the lowest digests, whatever the names and segments: digests, positions."""
    digests, positions = np.unique(snapshot.column(SUMMARY, "digest")[:, 0], return_index=True)
    return digests[: trainer.sample_images], positions[: trainer.sample_images]


def is_outgrown(snapshot: Snapshot, trainer: Trainer) -> bool:
    """Whether the model is missing, or was trained on too little of what today's sample would be."""
    if trainer.key not in snapshot.manifest.models:
        return True
    known = snapshot.store.mapped(snapshot.manifest.models[trainer.key])[_SAMPLE]
    sample = training_sample(snapshot, trainer)[0]
    return len(np.intersect1d(sample, known, assume_unique=True)) < _MIN_KNOWN_SAMPLE * len(sample)


def _train(snapshot: Snapshot, trainer: Trainer) -> Bundle:
    digests, positions = training_sample(snapshot, trainer)
    model = {**trainer.fit(snapshot.take(trainer.extractor, positions)), _SAMPLE: digests}
    name = hashlib.sha256(b"".join(array.tobytes() for array in model.values())).hexdigest()[:12]
    return snapshot.store.write(MODELS, f"{trainer.key}-{name}", DERIVED, model)


class Writer:
    """`related` are other indexes, which may hold features of the same images."""

    def __init__(
        self, catalog: Catalog, source: Source, executor: Executor, related: Sequence[tuple[BundleStore, Manifest]] = ()
    ) -> None:
        self.catalog, self.source, self.executor, self._related = catalog, source, executor, related
        stored = catalog.manifest()
        self.manifest = migration.upgraded(stored)
        if stored.generation and self.manifest is not stored:
            self.commit(self.manifest, migration.block_records(stored))

    def commit(self, manifest: Manifest, files: FileChanges | None = None) -> None:
        self.manifest = self.catalog.commit(manifest, files)

    def snapshot(self) -> Snapshot:
        return Snapshot(self.catalog.store, self.manifest, self.executor)

    def builder(self, recipes: Recipes) -> Builder:
        """Also takes over what format version 1 stored for these recipes."""
        self.manifest = migration.with_current_keys(self.manifest, recipes)
        lender = Lender((store, migration.with_current_keys(manifest, recipes)) for store, manifest in self._related)
        extractors = [SUMMARY, FINGERPRINT, *recipes.extractors] if self.source.has_files else recipes.extractors
        models = Manifest(models=self.manifest.models)
        return Builder(
            self.catalog.store, self.source, list(dict.fromkeys(extractors)), recipes.layouts, models, lender
        )

    def ids(self, segment: Segment) -> Array:
        return self.catalog.store.read(segment.components[IDS])[IDS]

    def restamp(self) -> None:
        """Otherwise every process would read a copied index through before it trusted it."""
        manifest, restamped = self.manifest, self.catalog.store.restamped
        segments = [each.with_components(new) for each in manifest.segments if (new := restamped(each.components))]
        if (models := restamped(manifest.models)) or segments:
            self.commit(replace(manifest.with_segments(segments), models={**manifest.models, **models}))

    def complete(self, recipes: Recipes) -> None:
        self._add_features(self.builder(recipes))
        snapshot = self.snapshot()
        outgrown = [trainer for trainer in recipes.trainers if len(snapshot) and is_outgrown(snapshot, trainer)]
        advance = progress.stage("Training", len(outgrown))
        models = dict(self.manifest.models)
        for trainer in outgrown:
            (models[trainer.key],) = self.executor.map(partial(_train, snapshot), [trainer])
            advance(1)
        self._add_layouts(replace(self.builder(recipes), models=Manifest(models=models)))
        if outgrown:
            self._switch_models(models)

    def record(self, methods: Sequence[Method]) -> None:
        """Note the methods and outside models that the index serves, for `info`."""
        facts = self.manifest.facts
        labels = {*facts.get("methods", "").split(), *(method.label for method in methods)}
        models = {*facts.get("models", "").splitlines(), *(each.provenance for each in Recipes(methods).extractors)}
        noted = self.manifest.with_facts(methods=" ".join(sorted(labels)), models="\n".join(sorted(models - {""})))
        if noted.facts != facts:
            self.commit(noted)

    def _add_features(self, builder: Builder) -> None:
        def lacking() -> list[Segment]:
            return [segment for segment in self.snapshot().segments if builder.missing_extractors(segment)]

        advance = progress.stage("Reading images", sum(segment.live_count for segment in lacking()))
        while todo := lacking():
            for segments, lost in self.executor.map_wide(builder.with_extractors, todo, advance):
                self.executor.check_skipped(self.source, lost)
                manifest = self.manifest.with_segments(segments)
                # Files that changed since the last scan are left for the next one.
                records = {str(id): FileRecord(RETRY, str(error)) for id, error in lost.items()}
                self.commit(manifest.with_facts(scan="") if lost else manifest, records)

    def _add_layouts(self, builder: Builder) -> None:
        todo = [segment for segment in self.snapshot().segments if builder.missing_layouts(segment)]
        advance = progress.stage("Building the index", len(todo))
        for segment in self.executor.map(builder.with_layouts, todo):
            self.commit(self.manifest.with_segments([segment]))
            advance(1)

    def _switch_models(self, models: dict[str, Bundle]) -> None:
        """One commit brings in the new models, and drops every layout of the old ones."""
        current = {"", *map(model_name, models.values())}
        segments = []
        for segment in self.manifest.segments:
            kept = {name: each for name, each in segment.components.items() if name.partition("@")[2] in current}
            segments.append(replace(segment, components=kept))
        self.commit(replace(self.manifest.with_segments(segments), models=models))

    def compact(self, builder: Builder) -> None:
        """Rewrite mostly dead segments, and merge small ones once there are many."""
        segments = self.manifest.segments
        kept = {segment: segment.rows_in(LIVE, OFFLINE) for segment in segments}
        dead = [segment for segment in segments if 2 * len(kept[segment]) < len(segment.states)]
        small = [
            segment
            for segment in segments
            if 4 * len(segment.states) < building.SEGMENT_ROWS
            and 4 * building.feature_bytes(segment, len(segment.states)) < building.SEGMENT_BYTES
        ]
        chosen = dict.fromkeys(dead + small if len(small) > _MAX_SMALL_SEGMENTS else dead)
        moves = [Moved.as_they_are(each, kept[each], self.ids(each)) for each in chosen]
        groups = building.packed(moves)
        # A small segment that has no other with the same features stays as it is.
        alone = [group for group in groups if len(group) == 1 and group[0].segment not in dead]
        replaced = chosen.keys() - {group[0].segment for group in alone}
        if replaced:
            merged = self.executor.map(builder.gathered, [group for group in groups if group not in alone])
            self.commit(self.manifest.with_segments(merged, without=replaced))

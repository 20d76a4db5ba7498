"""The Snapshot: one committed generation, as methods and tasks see it. It never changes."""

import pickle
import threading
import zlib
from collections.abc import Callable, Hashable, Iterator, Sequence
from contextlib import suppress
from functools import cached_property, partial
from numbers import Integral
from typing import Any, TypeVar

import numpy as np

from lookalike.arrays import Array, Arrays, frozen, join, offsets_of, take
from lookalike.engine.executors.base import Executor
from lookalike.engine.lending import Lender
from lookalike.errors import UsageError
from lookalike.features.base import Extractor, Recipe
from lookalike.methods.base import Layout, Trainer
from lookalike.sources.ids import ImageId, decode_ids, encode_ids
from lookalike.store.bundles import BundleStore
from lookalike.store.manifest import IDS, Bundle, Manifest, Segment

Result = TypeVar("Result")


def component_name(recipe: Recipe, manifest: Manifest) -> str | None:
    """A trained layout's name holds its model's, so two vocabularies cannot mix. None without a model."""
    if isinstance(recipe, Layout) and recipe.trainer:
        model = manifest.models.get(recipe.trainer.key)
        return f"{recipe.key}@{model_name(model)}" if model else None
    return recipe.key


def model_name(model: Bundle) -> str:
    """The trainer's key and the digest of its sample."""
    return model.folder.removeprefix("models/").rpartition("-")[0]


class _Memory:
    def __init__(self) -> None:
        self._values: dict[Hashable, Any] = {}

    def remember(self, key: Hashable, compute: Callable[[], Result]) -> Result:
        # Two threads may compute the same value; waiting on a lock inside the pool could hang.
        if key not in self._values:
            self._values[key] = compute()
        value: Result = self._values[key]
        return value


class SegmentView(_Memory):
    """A method's `Part`."""

    def __init__(self, store: BundleStore, manifest: Manifest, segment: Segment, positions: Array) -> None:
        super().__init__()
        self._store, self._manifest, self._segment = store, manifest, segment
        self.positions = positions
        self.live = segment.live

    def __getitem__(self, recipe: Recipe) -> Arrays:
        return self.remember(recipe.key, partial(self._load, recipe))

    def _load(self, recipe: Recipe) -> Arrays:
        if isinstance(recipe, Trainer):
            return self._store.mapped(self._manifest.models[recipe.key])
        return self._store.mapped(self._segment.components[component_name(recipe, self._manifest) or ""])


class Snapshot(_Memory):
    """A method's `Corpus`. An image's position is its place among the live images, in the order of ids."""

    def __init__(self, store: BundleStore, manifest: Manifest, executor: Executor) -> None:
        super().__init__()
        self.store, self.manifest, self.executor = store, manifest, executor
        self.segments = [segment for segment in manifest.segments if segment.live_count]
        self._size = sum(segment.live_count for segment in self.segments)

    def __len__(self) -> int:
        return self._size

    def __reduce__(self) -> tuple[Any, ...]:
        return _on_worker, (self.store, self.manifest.generation, self._packed_manifest)

    @cached_property
    def _packed_manifest(self) -> bytes:
        """It goes with every task, so it is packed once, and unpacked only by a worker that lacks it."""
        return zlib.compress(pickle.dumps(self.manifest), 1)

    @cached_property
    def _order(self) -> tuple[Array, Array, Array]:
        """By position: ids, and row numbers counted through all segments. Then each segment's first row."""
        starts = offsets_of([len(segment.states) for segment in self.segments])
        if not self.segments:
            return starts[:0], starts[:0], starts
        ids = np.concatenate([self.store.mapped(segment.components[IDS])[IDS] for segment in self.segments])
        rows = np.flatnonzero(np.concatenate([segment.live for segment in self.segments]))
        ids = ids[rows] if len(rows) < len(ids) else ids
        if (ids[1:] > ids[:-1]).all():
            return ids, rows, starts
        order = np.argsort(ids, kind="stable")
        return ids[order], rows[order], starts

    @cached_property
    def parts(self) -> list[SegmentView]:
        _, rows, starts = self._order
        positions = np.full(starts[-1], -1)
        positions[rows] = np.arange(len(rows))
        return [
            SegmentView(self.store, self.manifest, segment, frozen(positions[start:stop]))
            for segment, start, stop in zip(self.segments, starts, starts[1:], strict=False)
        ]

    def ids(self, positions: Array | slice = slice(None)) -> list[Any]:
        return decode_ids(self._order[0][positions])

    def position(self, id: ImageId) -> int:
        ids = self._order[0]
        if isinstance(id, str if ids.dtype.kind == "S" else Integral):
            with suppress(UnicodeEncodeError):
                position = int(np.searchsorted(ids, encode_ids([id])[0]))
                if self.ids(slice(position, position + 1)) == [id]:
                    return position
        raise UsageError(f"the collection has no image {id!r}")

    def __contains__(self, id: Any) -> bool:
        try:
            self.position(id)
        except UsageError:
            return False
        return True

    def load(self, recipes: Sequence[Recipe]) -> None:
        """Map these and the ids now, so that a later writer's sweep cannot take them away."""
        for part in self.parts:
            for recipe in recipes:
                part[recipe]

    @property
    def lender(self) -> Lender:
        return self.remember("lender", lambda: Lender([(self.store, self.manifest)]))

    def model(self, trainer: Trainer) -> Arrays:
        return self.parts[0][trainer]

    def map(self, function: Callable[..., Result], *arguments: Any) -> Iterator[Result]:
        return self.executor.map_brief(partial(_on_part, self, function, arguments), range(len(self.segments)))

    def take(self, extractor: Extractor, positions: Array) -> Arrays:
        _, rows, starts = self._order
        owners = np.searchsorted(starts, rows[positions], "right") - 1
        order = np.argsort(owners, kind="stable")
        pieces = [
            take(self.parts[owner][extractor], rows[positions[owners == owner]] - starts[owner])
            for owner in np.unique(owners)
        ]
        return pieces[0] if len(pieces) == 1 else take(join(pieces), np.argsort(order))

    def column(self, extractor: Extractor, name: str) -> Array:
        """One small array of an extractor, for all live images by position."""
        return np.concatenate([part[extractor][name] for part in self.parts]).take(self._order[1], 0)


def _on_part(snapshot: Snapshot, function: Callable[..., Result], arguments: Any, part: int) -> Result:
    return function(snapshot.parts[part], *arguments)


_WORKER_SNAPSHOTS = 4
_worker_snapshots: dict[Hashable, Snapshot] = {}
_worker_lock = threading.Lock()


def _on_worker(store: BundleStore, generation: str, packed_manifest: bytes) -> Snapshot:
    """A worker keeps its latest snapshots, with their mappings and weights, between tasks."""
    key = store.root, generation
    with _worker_lock:
        if key not in _worker_snapshots:
            if len(_worker_snapshots) >= _WORKER_SNAPSHOTS:
                del _worker_snapshots[next(iter(_worker_snapshots))]
            manifest = pickle.loads(zlib.decompress(packed_manifest))
            store.forget_others(manifest)
            _worker_snapshots[key] = Snapshot(store, manifest, Executor())
        return _worker_snapshots[key]

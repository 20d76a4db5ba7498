"""Pairs that may be copies, as `pair_keys`: from the inverted file, and from min-Hash sketches of thumbnails."""

import shutil
import tempfile
import time
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import NamedTuple

import numpy as np

from lookalike import algorithms, progress
from lookalike.arrays import Array, Arrays, offsets_of, spans
from lookalike.features.local import LOCAL
from lookalike.features.summary import SUMMARY
from lookalike.features.thumbnails import THUMBNAILS
from lookalike.methods.photos.hamming import SIGNATURES, VOCABULARY, inverted_signatures
from lookalike.store.bundles import BundleStore
from lookalike.store.manifest import DERIVED, Bundle
from lookalike.tasks.copies.pool import Pool

_MIRRORED_FEATURES = 250
_TASK_ENTRIES = 1 << 19
_TIGHT = 8
"""Bits. Most links between copies are this close, and few between two shots."""
_LEAST_VOTES, _SURE_VOTES, _SURE_SHARE = 3, 12, 0.8
"""Unrelated images seldom share the first number of words. The second, that share of them tight, needs no check."""
_MOST_PARTNERS, _WEAK_SHARE = 4, 0.2
"""An image is tried with so many others, but with none that has under this share of the best one's votes."""
_CLUSTER_PARTNERS = 24
"""In a cluster up to this size, every pair is tried."""
_LEAST_LIKENESS, _LEAST_GLYPH_LIKENESS = 0.95, 0.997
"""The correlation of two thumbnails that are worth comparing. Different glyphs often pass the first."""
_FEW_FEATURES = 40
"""With fewer, an image's turned copies must be found by its thumbnail."""
_SCRATCH_SECONDS = 7 * 24 * 3600


class _File(NamedTuple):
    """An inverted file of one segment: the stored one, or a `bundle` made for this search."""

    side: int
    part: int
    mirrored: bool
    bundle: Bundle | None = None


def turns(thumbnails: Array) -> list[Array]:
    """The eight ways to turn and mirror; number t transposes if t & 4, then flips across if t & 1, down if t & 2."""
    return [
        (thumbnails.swapaxes(-1, -2) if turn & 4 else thumbnails)[
            ..., :: -1 if turn & 2 else 1, :: -1 if turn & 1 else 1
        ]
        for turn in range(8)
    ]


def by_thumbnails(pool: Pool, numbers: Array) -> Array:
    cells = pool.column(THUMBNAILS, "cells")[numbers]
    if pool.has_features:
        # Local features find the turned copies of the others. A turned glyph is another glyph.
        counts = [np.diff(part[LOCAL]["offsets"]) for side in pool.sides for part in side.snapshot.parts]
        is_plain = np.zeros(len(pool), np.bool_)
        for owners, count in zip(_owners(pool), counts, strict=True):
            is_plain[owners[(owners >= 0) & (count < _FEW_FEATURES)]] = True
        turned = (is_plain & ~pool.column(SUMMARY, "is_glyph"))[numbers]
        cells = np.concatenate([cells, *turns(cells[turned])[1:]])
        numbers = np.r_[numbers, np.tile(numbers[turned], 7)]
    sides = (numbers >= pool.first_own).astype(np.int64) if pool.is_against else numbers
    least = _LEAST_LIKENESS if pool.has_features else _LEAST_GLYPH_LIKENESS
    tints = pool.column(THUMBNAILS, "tints")[numbers]
    first, second = algorithms.copies.joins.alike_thumbnails(cells.reshape(len(cells), -1), tints, sides, least)
    return algorithms.copies.joins.pair_keys(numbers[first], numbers[second])


def in_clusters(clusters: Sequence[Sequence[int]], twins: Mapping[int, Sequence[int]]) -> tuple[Array, Array]:
    """As `by_features`: no sure pair, and each image with the next few of its cluster as doubtful ones."""
    first_of = {twin: first for first, same in twins.items() for twin in same}
    rows = [np.array(list(dict.fromkeys(first_of.get(at, at) for at in cluster))) for cluster in clusters]
    steps = ((row, step) for row in rows for step in range(1, min(len(row), _CLUSTER_PARTNERS + 1)))
    none = np.empty(0, np.int64)
    pairs = [algorithms.copies.joins.pair_keys(row[:-step], row[step:]) for row, step in steps]
    return none, np.unique(np.concatenate([none, *pairs]))


def _owners(pool: Pool) -> Iterator[Array]:
    """For each segment of each side, its rows' numbers; −1 for a deleted row."""
    for side, first in zip(pool.sides, (0, pool.first_own), strict=False):
        for part in side.snapshot.parts:
            yield np.where(part.live, part.positions + first, -1)


@contextmanager
def _scratch(root: Path | None) -> Iterator[BundleStore]:
    """In the index, where all workers can see it. A killed search leaves its folder to a later one."""
    if root is None:
        yield BundleStore(None)
        return
    for old in root.glob("scratch-*"):
        if old.stat().st_mtime < time.time() - _SCRATCH_SECONDS:
            shutil.rmtree(old, ignore_errors=True)
    with tempfile.TemporaryDirectory(prefix="scratch-", dir=root) as folder:
        yield BundleStore(Path(folder))


def _built(pool: Pool, store: BundleStore, file: _File) -> _File:
    """In the words of the first collection. Mirror images only need their strongest features."""
    features = pool.sides[file.side].snapshot.parts[file.part][LOCAL]
    if file.mirrored:
        lengths = np.diff(features["offsets"]).clip(0, _MIRRORED_FEATURES)
        strongest = features["descriptors"].take(spans(features["offsets"][:-1], lengths), 0)
        features = {"offsets": offsets_of(lengths), "descriptors": strongest}
    arrays = inverted_signatures(features, pool.sides[0].snapshot.model(VOCABULARY), mirrored=file.mirrored)
    return file._replace(bundle=store.write("files", "signatures", DERIVED, arrays))


def _votes(
    pool: Pool, store: BundleStore, files: Sequence[_File], places: Array, bits: int, words: range
) -> tuple[Array, ...]:
    """How many of these words link each pair of places, and how many of those tightly."""
    columns = []
    for file in files:
        part = pool.sides[file.side].snapshot.parts[file.part]
        arrays: Arrays = store.read(file.bundle) if file.bundle else part[SIGNATURES]
        starts = arrays["starts"][words.start : words.stop + 1]
        entries = slice(starts[0], starts[-1])
        owners = np.where(part.live, places[part.positions + file.side * pool.first_own], -1)[arrays["rows"][entries]]
        kept = owners >= 0
        is_target = np.full(np.count_nonzero(kept), not file.mirrored and not file.side)
        in_words = np.repeat(np.arange(len(starts) - 1, dtype=np.int32), np.diff(starts))
        columns.append((in_words[kept], arrays["signatures"][entries][kept], owners[kept], is_target))
    in_words, signatures, owners, is_target = map(np.concatenate, zip(*columns, strict=True))
    is_source = ~is_target if pool.is_against else np.ones_like(is_target)
    pairs, distances = algorithms.copies.joins.signature_links(in_words, signatures, owners, is_target, is_source, bits)
    return _summed([(pairs, np.ones(len(pairs)), distances <= _TIGHT)])


def by_features(pool: Pool, numbers: Array) -> tuple[Array, Array]:
    """Sure pairs and doubtful ones. Each feature links to the image before it in `numbers` that has it most exactly."""
    places = np.full(len(pool), -1, np.int32)
    places[numbers] = np.arange(len(numbers))
    own, executor = len(pool.sides) - 1, pool.executor
    stored = [_File(0, part, False) for part in range(len(pool.sides[0].snapshot.parts))]
    parts = range(len(pool.sides[own].snapshot.parts))
    todo = [_File(own, part, mirrored) for part in parts for mirrored in ((False, True) if own else (True,))]
    words = len(pool.sides[0].snapshot.model(VOCABULARY)["words"])
    entries = sum(len(part[LOCAL]["points"]) for side in pool.sides for part in side.snapshot.parts)
    step = max(1, min(words * _TASK_ENTRIES // max(1, entries), -(-words // executor.slots)))
    ranges = [range(start, start + step) for start in range(0, words, step)]
    advance = progress.stage("Finding candidates", len(todo) + len(ranges))
    found = []
    with _scratch(pool.sides[own].snapshot.store.root) as store:
        for file in executor.map(partial(_built, pool, store), todo):
            stored.append(file)
            advance(1)
        bits = algorithms.copies.joins.bucket_bits(entries, words)
        for counted in executor.map(partial(_votes, pool, store, stored, places, bits), ranges):
            found.append(counted)
            if len(found) > 8:
                found = [_summed(found)]
            advance(1)
    pairs, votes, tight = _summed(found)
    first, second = algorithms.copies.joins.pairs_of(pairs)
    order = np.lexsort((first, -votes - tight, second))
    order = order[votes[order] >= _LEAST_VOTES]
    best = np.searchsorted(second[order], second[order])
    rank, votes, tight = np.arange(len(order)) - best, votes[order], tight[order]
    # An image with a strong link needs no weak ones: the copies of its copy are tried anyway.
    is_kept = (rank == 0) | ((rank < _MOST_PARTNERS) & (votes >= _WEAK_SHARE * votes[best]) & (2 * tight > votes))
    is_sure = (tight >= _SURE_VOTES) & (tight >= _SURE_SHARE * votes)
    keys = algorithms.copies.joins.pair_keys(numbers[first[order]], numbers[second[order]])
    return keys[is_kept & is_sure], keys[is_kept & ~is_sure]


def _summed(found: Sequence[tuple[Array, ...]]) -> tuple[Array, ...]:
    pairs, *counts = map(np.concatenate, zip(*found, strict=True))
    distinct, which = np.unique(pairs, return_inverse=True)
    return distinct, *(np.bincount(which, each, len(distinct)) for each in counts)

"""`ldm`: local descriptor matching. Each descriptor of the query votes for the images of its nearest ones.

A vote is the neighbour's margin over the k-th, once an image, and the sum is divided by √(n_q · n_d).
"""

from dataclasses import dataclass
from functools import partial, reduce
from itertools import pairwise

import numpy as np

from lookalike import algorithms, threads
from lookalike.arrays import Array, Arrays, chunked
from lookalike.features import local
from lookalike.features.base import Extractor
from lookalike.features.local import LOCAL
from lookalike.methods.base import Corpus, Features, Hits, Layout, Method, Part, Selection, Trainer, parameter
from lookalike.methods.photos.words import fit_projection, projected

_PIECE = 1 << 15
_QUERY_PIECE = 1 << 9
_PROJECTED_NORM = 380
"""About what the projection makes of a distance of `local.NORM`."""
_LEAST_REFERENCE = 0.25


@dataclass(frozen=True)
class Quantisers(Trainer):
    name = "quantisers"

    def fit(self, sample: Arrays) -> Arrays:
        projection = fit_projection(sample["descriptors"])
        return {**projection, **algorithms.local.neighbours.fit_codes(projected(sample["descriptors"], projection))}


@dataclass(frozen=True)
class Codes(Layout):
    name = "codes"

    def build(self, features: Arrays, model: Arrays) -> Arrays:
        return {"codes": algorithms.local.neighbours.encode(projected(features["descriptors"], model), model)}


QUANTISERS = Quantisers(LOCAL)
CODES = Codes(LOCAL, QUANTISERS)


@dataclass(frozen=True, kw_only=True)
class Ldm(Method):
    """Local descriptor matching: the nearest descriptors vote for their images."""

    name = "ldm"
    nearest: int = parameter(16, "how many neighbours each descriptor finds", 2, 256)
    exact: bool = parameter(False, "compare with every descriptor")
    probes: int = parameter(8, "how many lists an approximate search visits", 1, 1024)

    @property
    def extractors(self) -> tuple[Extractor, ...]:
        return (LOCAL,)

    @property
    def layouts(self) -> tuple[Layout, ...]:
        return () if self.exact else (CODES,)

    def _neighbours(self, part: Part, queries: Array) -> tuple[Array, ...]:
        """For each descriptor: squared distances, and the positions and feature counts of their images."""
        features = part[LOCAL]
        owners = part.remember("owners", lambda: algorithms.local.inverted.owners(features["offsets"]))
        live = part.remember("live descriptors", lambda: np.flatnonzero(part.live[owners]).astype(np.int32))

        def indexed() -> "algorithms.local.neighbours.Approximate":
            codes = part[CODES]["codes"][live]
            return algorithms.local.neighbours.Approximate(part[QUANTISERS], codes, owners[live].astype(np.int64))

        index = None if self.exact else part.remember("searchable codes", indexed)

        def search(some: Array) -> tuple[Array, ...]:
            if index:
                return index.search(some, self.nearest, self.probes)
            runs = chunked(live, _PIECE)
            pieces = ((owners[run].astype(np.int64), local.values(features["descriptors"][run])) for run in runs)
            return algorithms.local.neighbours.exact(some, pieces, self.nearest)

        found = threads.parallel_map(search, np.array_split(queries, 1 + len(queries) // _QUERY_PIECE))
        distances, rows = map(np.concatenate, zip(*found, strict=True))
        return distances, part.positions[rows], np.diff(features["offsets"])[rows]

    def search(self, corpus: Corpus, queries: Features, selection: Selection) -> list[Hits]:
        offsets, descriptors = queries[LOCAL]["offsets"], queries[LOCAL]["descriptors"]
        vectors = local.values(descriptors) if self.exact else projected(descriptors, corpus.model(QUANTISERS))
        merge = partial(algorithms.local.neighbours.nearest_of, k=self.nearest)
        # Neighbours are merged over all segments before they vote, as a margin needs the true k-th.
        columns = reduce(lambda *pair: merge(pair), corpus.map(self._neighbours, vectors))
        return [selection.best(self._votes(*(each[a:b] for each in columns))) for a, b in pairwise(offsets)]

    def _votes(self, squares: Array, positions: Array, counts: Array) -> Hits:
        distances = np.sqrt(squares.clip(0), dtype=np.float64) / (local.NORM if self.exact else _PROJECTED_NORM)
        is_found = np.isfinite(distances)
        # With the floor, an image still finds itself among more than k copies.
        reference = np.where(is_found[:, -1:], np.maximum(distances[:, -1:], _LEAST_REFERENCE), _LEAST_REFERENCE)
        descriptor, rank = np.nonzero(distances < reference)
        keys = positions[descriptor, rank] * len(squares) + descriptor
        once = np.unique(keys, return_index=True)[1]
        at = descriptor[once], rank[once]
        images, which = np.unique(positions[at], return_inverse=True)
        votes = (reference - distances)[at] / np.sqrt(len(squares) * counts[at])
        return Hits(images, np.bincount(which, votes, len(images)).astype(np.float64))

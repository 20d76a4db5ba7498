"""Geometric verification of a method's short list. Inliers add evidence to a hit; they never replace it."""

from dataclasses import dataclass, replace
from functools import cached_property, partial
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from lookalike import algorithms, threads
from lookalike.arrays import Array, Arrays
from lookalike.features import local
from lookalike.features.base import Extractor
from lookalike.features.local import LOCAL
from lookalike.features.summary import SUMMARY
from lookalike.methods.base import Corpus, Features, Hits, Layout, Method, Selection, Traits
from lookalike.methods.combine.fusion import Fusion

if TYPE_CHECKING:
    from lookalike.sources.picture import Picture

LEAST_INLIERS = 6
"""Unrelated photos reach this about once in a thousand pairs."""
ENOUGH = 10
"""Verified hits after which the list is followed only for a larger k."""
_FIRST_BLOCK, _NEXT_BLOCK, _LONGEST_LIST = 12, 6, 96
_INLIER_WEIGHT = 2.5
_PLAIN_FIT = 60


class Correspondences(NamedTuple):
    """`matrix` maps a onto b, and `in_a`, `in_b` are the inliers, all in pixels at full size."""

    matrix: Array
    in_a: Array
    in_b: Array
    outline: Array
    mirrored: bool


NO_CORRESPONDENCES = Correspondences(np.eye(3), np.empty((0, 2)), np.empty((0, 2)), np.empty((0, 2)), False)


class Verifier:
    """One query's features, to verify against many images. Sizes are (width, height)."""

    def __init__(self, features: Arrays, size: Array | tuple[int, int]) -> None:
        self._features, self._size = features, np.asarray(size, np.float64)

    @cached_property
    def _direct(self) -> "algorithms.local.geometry.Probe":
        features = self._features
        return algorithms.local.geometry.Probe(local.places(features["points"]), local.values(features["descriptors"]))

    @cached_property
    def _mirrored(self) -> "algorithms.local.geometry.Probe":
        places = self._direct.places * [-1, 1, 1, -1] + [0, 0, 0, np.pi]
        return algorithms.local.geometry.Probe(places, local.values(self._features["descriptors"], mirrored=True))

    def against(self, features: Arrays, size: Array | tuple[int, int], *, mirrored: bool) -> Correspondences:
        """`mirrored` also tries the query's mirror image, unless the query itself plainly fits."""
        places, values = local.places(features["points"]), local.values(features["descriptors"])
        fits = [(fit, False)] if (fit := self._direct.fit(places, values)) else []
        if mirrored and not (fit and len(fit.first) >= _PLAIN_FIT) and (fit := self._mirrored.fit(places, values)):
            fits.append((fit, True))
        if not fits:
            return NO_CORRESPONDENCES
        fit, is_mirrored = max(fits, key=lambda found: len(found[0].first))
        own, other = self._size.max() * np.array([-1 if is_mirrored else 1, 1]), float(max(size))
        matrix = np.diag([other, other, 1]) @ fit.matrix / [*own, 1]
        in_a = fit.first * own
        return Correspondences(matrix, in_a, fit.second * other, outline_of(matrix, self._size, in_a), is_mirrored)


def outline_of(matrix: Array, size: Array, inliers: Array) -> Array:
    """Where the corners of a query of this (width, height) land."""
    corners = np.array([[0, 0], [1, 0], [1, 1], [0, 1]])
    frame = corners * size
    if (frame @ matrix[2, :2] + matrix[2, 2]).min() < 0.1 * (inliers @ matrix[2, :2] + matrix[2, 2]).min():
        # Part of the query lies beyond the plane's horizon, so only the matched part has an outline.
        frame = inliers.min(axis=0) + corners * np.ptp(inliers, axis=0)
    return algorithms.local.geometry.mapped(matrix, frame)


def correspondences(a: "Picture", b: "Picture") -> Correspondences:
    found = Verifier(LOCAL.extract(a), a.size).against(LOCAL.extract(b), b.size, mirrored=True)
    return found if len(found.in_a) >= LEAST_INLIERS else NO_CORRESPONDENCES


def _row(features: Arrays, row: int) -> Arrays:
    start, stop = features["offsets"][row : row + 2]
    return {name: features[name][start:stop] for name in ("points", "descriptors")}


@dataclass(frozen=True, kw_only=True)
class Verified(Method):
    name = "verified"
    inner: Method

    @property
    def label(self) -> str:
        return f"{self.inner.label}/verified"

    def adapted(self, traits: Traits) -> Method:
        return replace(self, inner=self.inner.adapted(traits))

    @property
    def fused(self) -> Fusion:
        """Evidence is added on the scale of a fusion."""
        return self.inner if isinstance(self.inner, Fusion) else Fusion(members=(self.inner,))

    @property
    def extractors(self) -> tuple[Extractor, ...]:
        return tuple(dict.fromkeys((*self.inner.extractors, LOCAL, SUMMARY)))

    @property
    def layouts(self) -> tuple[Layout, ...]:
        return self.inner.layouts

    def search(self, corpus: Corpus, queries: Features, selection: Selection) -> list[Hits]:
        return [selection.best(hits) for hits in self.lists(corpus, queries, selection)]

    def lists(self, corpus: Corpus, queries: Features, selection: Selection) -> list[Hits]:
        """All hits that have evidence, in no order, verified far enough for the selection."""
        found = self.fused.evidence(corpus, queries, selection)
        verifiers = (Verifier(_row(queries[LOCAL], row), size) for row, size in enumerate(queries[SUMMARY]["size"]))
        pairs = zip(verifiers, found, strict=True)
        return [_verified(corpus, verifier, hits.in_order(), selection) for verifier, hits in pairs]


def _verified(corpus: Corpus, verifier: Verifier, hits: Hits, selection: Selection) -> Hits:
    """Goes on down the list for as long as it finds the query there, and more hits are wanted."""
    scores = hits.scores.copy()
    details: dict[int, dict[str, Any]] = {}
    start, stop, ceiling = 0, _FIRST_BLOCK, np.inf
    while len(block := hits.positions[start:stop]) and start < _LONGEST_LIST:
        features, sizes = corpus.take(LOCAL, block), corpus.take(SUMMARY, block)["size"]
        hints = [hits.details.get(position, {}).get("mirrored", False) for position in block.tolist()]
        results = list(threads.parallel_map(partial(_check, verifier, features, sizes, hints), range(len(block))))
        inliers = np.array([len(found.in_a) for found in results])
        gains = _INLIER_WEIGHT * np.log1p((inliers - 4).clip(0) / 2)
        room = np.maximum(ceiling - scores[start:stop], 1e-9)
        scores[start:stop] += gains / (1 + gains / room)
        for position, found in zip(block.tolist(), results, strict=True):
            if len(found.in_a) >= LEAST_INLIERS:
                details[position] = hit_fields(found)
        if (inliers[-_NEXT_BLOCK:] < LEAST_INLIERS).all():
            break
        if len(details) >= ENOUGH:
            # Hits that only a larger k verifies must not overtake these, or the best would depend on k.
            ceiling = np.sort(scores[:stop])[-len(details)]
            is_admitted = selection.admits(hits.positions)
            is_settled = np.isin(hits.positions, list(details)) & (scores >= ceiling)
            if np.count_nonzero(is_settled & is_admitted) >= selection.k or not is_admitted[stop:_LONGEST_LIST].any():
                break
        start, stop = stop, stop + _NEXT_BLOCK
    return Hits(hits.positions, scores, details)


def _check(verifier: Verifier, features: Arrays, sizes: Array, hints: list[bool], row: int) -> Correspondences:
    return verifier.against(_row(features, row), sizes[row], mirrored=hints[row])


def hit_fields(found: Correspondences) -> dict[str, Any]:
    return {
        "inliers": len(found.in_a),
        "outline": found.outline.round(1).tolist(),
        "mirrored": found.mirrored,
    }

"""Finding a query within images that are indexed at full detail, as often as it occurs in each.

Each stored feature takes the nearest of the query's descriptors that visit its word. Matches that agree propose a
pose. The features under the query's outline are then matched afresh, and verified as those of a photo are.
An image's answer depends on no other image.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache, cached_property, partial
from typing import TYPE_CHECKING

import numpy as np

from lookalike import algorithms, threads
from lookalike.arrays import Array, Arrays, chunked
from lookalike.features import detail, local
from lookalike.features.summary import SUMMARY
from lookalike.methods.base import Layout, Part
from lookalike.methods.photos.hamming import VOCABULARY
from lookalike.methods.photos.verification import Correspondences, outline_of

if TYPE_CHECKING:
    from lookalike.algorithms.local.geometry import Fit
    from lookalike.algorithms.local.poses import Pose

_PIECE = 1 << 14
_VISITS = 6
_FARTHEST = 520.0
"""The squared distance from which a match with a code is far more often chance than true."""
_MOST_MATCHES = 2000
"""In one image. The search for poses is quadratic in them."""
_LEAST_SUPPORT = 1.4
"""A match weighs at most 1. This is about three fair ones."""
_SPARE_POSES = 2
"""How many more of an image's poses may fail than succeed, before the rest are given up."""
_MARGIN = 0.1
"""Around a proposed outline, as a share of the query's longer side."""
_MOST_UNDER = 1500
"""How many of the features under an outline are matched."""
_FEW_INLIERS, _MOST_BEND = 10, 0.6
"""A homography can bend to a few like letters in other words. So few inliers have to fit without that, to within
this share of the features' σ."""
_SMALL_PLACE = 160
"""In features. Among more, above all in type, chance alone finds many partners that are in place."""


def _words(values: Array, model: Arrays, visits: int) -> Array:
    vocabulary = algorithms.local.vocabulary
    return vocabulary.quantise(vocabulary.project(values, model), model, visits)[0]


@dataclass(frozen=True)
class DetailWords(Layout):
    """An inverted file: for each word, the numbers of its `features`. A segment without any has no `starts`."""

    name = "detail-words"

    def build(self, features: Arrays, model: Arrays) -> Arrays:
        if not len(features["codes"]):
            return {"starts": np.empty(0, np.uint32), "features": np.empty(0, np.uint32)}
        pieces = chunked(features["codes"], _PIECE)
        words = np.concatenate([_words(algorithms.local.codes.decode(codes), model, 1)[:, 0] for codes in pieces])
        order, starts = algorithms.local.inverted.by_word(words, len(model["words"]))
        return {"starts": starts, "features": order.astype(np.uint32)}


PAGE_WORDS = DetailWords(detail.PAGE_DETAIL, VOCABULARY)
OTHER_WORDS = DetailWords(detail.OTHER_DETAIL, VOCABULARY)


class Locator:
    """One query's local features and (width, height), to look for in many images.

    `model` is their vocabulary. Without one, every descriptor has word 0.
    """

    def __init__(self, features: Arrays, size: Array | tuple[int, int], model: Arrays | None) -> None:
        self._places, self._values = local.places(features["points"]), local.values(features["descriptors"])
        self._size = np.asarray(size, np.float64)
        self._words = _words(self._values, model, _VISITS) if model else np.zeros((len(self._values), 1), np.int32)

    @cached_property
    def _probe(self) -> "algorithms.local.geometry.Probe":
        return algorithms.local.geometry.Probe(self._places, self._values)

    def in_part(
        self, part: Part, layouts: tuple[Layout, ...], wanted: Array, most: int
    ) -> Iterator[tuple[int, list[Correspondences]]]:
        """Each of the `wanted` rows that holds the query, with up to `most` of its places, best first."""
        for layout in layouts:
            if len((features := part[layout.extractor])["codes"]):
                yield from self.in_images(features, part[layout], part[SUMMARY]["size"], wanted, most)

    def in_images(
        self, features: Arrays, file: Arrays, sizes: Array, wanted: Array, most: int
    ) -> Iterator[tuple[int, list[Correspondences]]]:
        codes = algorithms.local.codes
        matches = codes.nearest(codes.coefficients(self._values), self._words, file, features["codes"], _FARTHEST)
        ends = np.searchsorted(matches[0], features["offsets"])

        def in_row(row: int) -> list[Correspondences]:
            poses = self._poses(features, *(column[ends[row] : ends[row + 1]] for column in matches))
            return self._confirmed(poses, features, row, float(sizes[row].max()), most)

        rows = np.flatnonzero(wanted & (np.diff(ends) > _LEAST_SUPPORT)).tolist()
        return ((row, found) for row, found in zip(rows, threads.parallel_map(in_row, rows), strict=True) if found)

    def _poses(self, features: Arrays, matched: Array, partners: Array, distances: Array) -> Iterator["Pose"]:
        # A descriptor that matches all over the image says little of any one place.
        weights = np.sqrt((1 - distances / _FARTHEST) / np.sqrt(np.bincount(partners)[partners]))
        best = np.argsort(-weights, kind="stable")[:_MOST_MATCHES]
        pairs = self._places[partners[best]], detail.places(features, matched[best])
        return algorithms.local.poses.agreed(*pairs, weights[best], _LEAST_SUPPORT)

    def _confirmed(
        self, poses: Iterator["Pose"], features: Arrays, row: int, side: float, most: int
    ) -> list[Correspondences]:
        own = slice(*features["offsets"][row : row + 2])
        places = cache(partial(detail.places, features, own))
        found: list[Correspondences] = []
        failures, middle = 0, self._size[None] / self._size.max() / 2
        for pose in poses:
            # The rest of a place's matches, or a symmetry of the query, may propose it again.
            if _is_among(algorithms.local.geometry.mapped(pose.matrix, middle)[0] * side, found):
                continue
            place = self._verified(pose, places(), features["codes"][own], side)
            if place and not _is_among(place.outline.mean(axis=0), found):
                found.append(place)
            else:
                failures += 1
            if len(found) == most or failures > _SPARE_POSES + len(found):
                break
        return sorted(found, key=lambda place: -len(place.in_a))

    def _verified(self, pose: "Pose", places: Array, codes: Array, side: float) -> Correspondences | None:
        """The image's features are brought into the query's frame, so that tolerances follow the query's size."""
        points = (places[:, 0] + 1j * places[:, 1] - pose.shift) / pose.factor
        sizes, own_side = places[:, 2] / abs(pose.factor), self._size.max()
        across, down = self._size / own_side / 2
        is_under = (abs(points.real - across) < across + _MARGIN) & (abs(points.imag - down) < down + _MARGIN)
        # Features finer than any of the query's have no partner. Coarse ones come last.
        under = np.flatnonzero(is_under & (sizes > 0.8 * self._places[:, 2].min()))[-_MOST_UNDER:]
        if len(under) < algorithms.local.geometry.FEWEST_PAIRS:
            return None
        moved = np.c_[points.real[under], points.imag[under], sizes[under], places[under, 3] - np.angle(pose.factor)]
        if (fit := self._fit(moved, algorithms.local.codes.decode(codes[under]))) is None:
            return None
        to_image = np.diag([side, side, 1]) @ pose.matrix
        matrix, in_a = to_image @ fit.matrix / [own_side, own_side, 1], fit.first * own_side
        in_b = algorithms.local.geometry.mapped(to_image, fit.second)
        return Correspondences(matrix, in_a, in_b, outline_of(matrix, self._size, in_a), False)

    def _fit(self, places: Array, values: Array) -> "Fit | None":
        fit = self._probe.fit(places, values)
        if fit and len(fit.first) >= _FEW_INLIERS:
            return fit
        # Writing that crosses a print, or a letter that a stamp repeats, fails the ratio test.
        fits = fit, self._probe.fit_in_place(places, values) if len(places) <= _SMALL_PLACE else None
        rigid = [fit for fit in fits if fit and _bend(fit) <= _MOST_BEND * np.median(places[:, 2])]
        return max(rigid, key=lambda fit: len(fit.first), default=None)


def _bend(fit: "Fit") -> float:
    """How far the inliers lie from a map that only moves, turns and scales."""
    rigid = algorithms.local.poses.fitted(fit.first, fit.second).matrix
    return float(np.median(np.linalg.norm(algorithms.local.geometry.mapped(rigid, fit.first) - fit.second, axis=1)))


def _is_among(centre: Array, found: list[Correspondences]) -> bool:
    """Whether it is nearer to the centre of one of them than half that one's shorter side."""
    outlines = np.reshape([place.outline for place in found], (-1, 4, 2))
    shorter_sides = np.linalg.norm(np.diff(outlines, axis=1), axis=2).min(axis=1)
    return bool((np.linalg.norm(centre - outlines.mean(axis=1), axis=1) < shorter_sides / 2).any())

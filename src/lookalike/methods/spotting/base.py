"""A Means of spotting: what it is asked, and what it answers."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from lookalike.arrays import Array
from lookalike.caching import cached
from lookalike.methods.base import Corpus, Method, Selection

if TYPE_CHECKING:
    from lookalike.sources.picture import Picture, Region

_SAME_PLACE = 0.5
"""The share of the smaller of two boxes that lies in the other."""


class Sought:
    """What to look for: a `picture`, or a `region` of it."""

    def __init__(self, picture: "Picture", region: "Region | None" = None) -> None:
        self.picture, self.region = picture, region

    @cached
    def cut_out(self) -> "Picture":
        return self.picture if self.region is None else self.picture.cropped(self.region)


class Places(NamedTuple):
    """Where a query was found. `boxes` are (x, y, width, height) in pixels of the full upright images."""

    positions: Array
    scores: Array
    boxes: Array

    def at(self, rows: Array | slice) -> "Places":
        return Places(self.positions[rows], self.scores[rows], self.boxes[rows])

    def in_order(self) -> "Places":
        """Best first; ties by id, and then from the top of the page."""
        return self.at(np.lexsort((self.boxes[:, 0], self.boxes[:, 1], self.positions, -self.scores)))


NO_PLACES = Places(np.empty(0, np.int64), np.empty(0), np.empty((0, 4), np.int64))


def joined(pieces: Iterable[Places]) -> Places:
    return Places(*map(np.concatenate, zip(NO_PLACES, *pieces, strict=True)))


def before(first: Places, others: Places) -> Places:
    """Both, less those of the others that are at one of the first places."""
    return joined([first, others.at(~_are_among(others, first))])


def _are_among(places: Places, others: Places) -> Array:
    own, other = np.nonzero(places.positions[:, None] == others.positions)
    first, second = places.boxes[own], others.boxes[other]
    ends = np.minimum(first[:, :2] + first[:, 2:], second[:, :2] + second[:, 2:])
    shared = (ends - np.maximum(first[:, :2], second[:, :2])).clip(0).prod(axis=1)
    smaller = np.minimum(first[:, 2:].prod(axis=1), second[:, 2:].prod(axis=1))
    return np.isin(np.arange(len(places.scores)), own[shared >= _SAME_PLACE * smaller])


@dataclass(frozen=True, kw_only=True)
class Means(Method):
    """A way to find places. As for any method, its `extractors` and `layouts` say what the index must hold."""

    def spot(self, corpus: Corpus, sought: Sought, selection: Selection) -> Places:
        """At least the best `selection.k` places of those that it admits, in any order. Higher scores are better."""
        raise NotImplementedError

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


class Sought:
    """What to look for: a `picture`, or a `region` of it. The rest of the picture may tell how large its writing is."""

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


@dataclass(frozen=True, kw_only=True)
class Means(Method):
    """A way to find places. As for any method, its `extractors` and `layouts` say what the index must hold."""

    def spot(self, corpus: Corpus, sought: Sought, selection: Selection) -> Places:
        """At least the best `selection.k` places of those that it admits, in any order. Higher scores are better."""
        raise NotImplementedError

"""The score of one pair of images, with any method, and the evidence behind it."""

import logging
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from lookalike.arrays import Array, join
from lookalike.engine import searching
from lookalike.engine.index import Index
from lookalike.engine.queries import StoredQueries
from lookalike.errors import UsageError
from lookalike.features.own_vectors import OwnVectors
from lookalike.features.pages import is_page
from lookalike.features.summary import SUMMARY
from lookalike.features.words import WORD_MARKS, are_words
from lookalike.methods.base import Method, Traits
from lookalike.methods.combine.fusion import Fusion
from lookalike.methods.glyphs.words import Words
from lookalike.methods.matrices.base import MatrixMeasure
from lookalike.methods.matrices.submatrix import Submatrix
from lookalike.methods.photos.bov import Bov
from lookalike.methods.photos.colour import Colour
from lookalike.methods.photos.detailed import Detailed
from lookalike.methods.photos.hamming import Hamming
from lookalike.methods.photos.ldm import Ldm
from lookalike.methods.photos.minhash import MinHash
from lookalike.methods.photos.photos import Photos
from lookalike.methods.photos.verification import Correspondences, Verified, correspondences
from lookalike.methods.vectors.embedding import Nearest
from lookalike.sources.picture import Picture
from lookalike.sources.rows import Given


@dataclass(frozen=True)
class CommonSquares:
    """The matrices as compared, and the side of the square whose bottom-right corner is each cell of `a`."""

    a: Array
    b: Array
    sides: Array


@dataclass(frozen=True)
class Comparison:
    """`score` is 0 where the method finds no evidence."""

    method: str
    score: float
    lower_is_better: bool
    a: Picture
    b: Picture
    _method: Method

    def __float__(self) -> float:
        return self.score

    def evidence(self) -> CommonSquares | Correspondences:
        """The common squares of a submatrix measure; for any other method, the verified correspondences."""
        if isinstance(self._method, Submatrix):
            return CommonSquares(*self._method.common_squares(self.a, self.b))
        return _correspondences(self.a, self.b, self._method)

    def to_json(self) -> dict[str, Any]:
        return {"method": self.method, "score": self.score, "lower_is_better": self.lower_is_better}


def explain(query: Picture, hit: Picture, method: Method) -> CommonSquares | Correspondences:
    """For a method as it ran in a search, so a submatrix measure sees the images at the search's size."""
    if not isinstance(method, Submatrix):
        return _correspondences(query, hit, method)
    a, b = (Picture.of_array(method.extractors[0].extract(each)["cells"][0]) for each in (query, hit))
    return CommonSquares(*replace(method, size=None, levels=256, align=False).common_squares(a, b))


def _correspondences(a: Picture, b: Picture, method: Method) -> Correspondences:
    return method.correspondences(a, b) if isinstance(method, Detailed) else correspondences(a, b)


def compare(a: Picture, b: Picture, method: Method) -> Comparison:
    def glyph_share() -> float:
        return sum(bool(SUMMARY.extract(picture)["is_glyph"][0]) for picture in (a, b)) / 2

    def holds_words() -> bool:
        return are_words(np.array([a.size, b.size]), lambda name: join([*map(WORD_MARKS.extract, (a, b))])[name])

    method = _for_pair(method.adapted(Traits(None, lambda: [0, 1], glyph_share, lambda: is_page(b), holds_words)))
    score = _of_matrices(a, b, method) if isinstance(method, MatrixMeasure) else _by_search(a, b, method)
    return Comparison(method.label, score, method.lower_is_better, a, b, method)


def _for_pair(method: Method) -> Method:
    """The method without the steps that need a collection: weights of words, short lists, and rival hits."""
    match method:
        case Bov():
            return replace(method, uses_idf=False)
        case Ldm():
            return replace(method, exact=True)
        case MinHash():
            return replace(method, scores_all=True, threshold=0)
        case Words():
            return replace(method, expands=False)
        case Fusion():
            return replace(method, members=tuple(map(_for_pair, method.members)), is_pair=True)
        case Verified():
            return replace(method, inner=_for_pair(method.fused))
        case Photos():
            first = Verified(inner=_for_pair(Fusion(members=(Hamming(), Colour()))))
            return replace(method, first=first, expands=False)
        case Nearest(extractor=OwnVectors()):
            raise UsageError("your own vectors belong to a collection, not to a pair of images")
    return method


def _of_matrices(a: Picture, b: Picture, method: MatrixMeasure) -> float:
    """At the images' own sizes where the measure allows it, unlike in a search."""
    first, second = method.matrices(a, b)
    log = logging.getLogger("lookalike")
    if method.size:
        log.info("Resized both images to %d×%d", method.size, method.size)
    elif first.shape[::-1] != a.size:
        log.info("%s needs equal shapes: resized the first image to %d×%d", method.name, *b.size)
    return method.pair(first, second)


def _by_search(a: Picture, b: Picture, method: Method) -> float:
    """The two images are the collection, and train whatever the method needs."""
    snapshot, (method,) = Index(Given([a, b])).ready(method)
    ((_, hits),) = searching.search(snapshot, method, StoredQueries(snapshot, [0]), 2)
    return float(hits.scores[hits.positions == 1].sum())

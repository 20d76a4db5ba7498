"""The score of one pair of images, with any method, and the evidence behind it."""

from dataclasses import dataclass
from typing import Any

from lookalike.arrays import Array
from lookalike.engine import searching
from lookalike.engine.executors.base import Executor
from lookalike.engine.index import Index
from lookalike.engine.searching import Queries
from lookalike.features.summary import SUMMARY
from lookalike.methods.base import Method, Traits
from lookalike.methods.photos.verification import Correspondences, correspondences
from lookalike.sources.picture import Picture
from lookalike.sources.source import Given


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
        squares = self._method.common_squares(self.a, self.b)
        return correspondences(self.a, self.b) if squares is None else CommonSquares(*squares)

    def to_json(self) -> dict[str, Any]:
        return {"method": self.method, "score": self.score, "lower_is_better": self.lower_is_better}


def compare(a: Picture, b: Picture, method: Method) -> Comparison:
    def glyph_share() -> float:
        return sum(bool(SUMMARY.extract(picture)["is_glyph"][0]) for picture in (a, b)) / 2

    method = method.adapted(Traits(None, lambda: [0, 1], glyph_share)).for_pair()
    score = method.compare(a, b)
    if score is None:
        # The two images are the collection, and train whatever the method needs.
        snapshot, (method,) = Index(Given([a, b]), None, Executor()).ready(method)
        ((_, hits),) = searching.search(snapshot, method, Queries(snapshot, [0]), 2)
        score = float(hits.scores[hits.positions == 1].sum())
    return Comparison(method.label, score, method.lower_is_better, a, b, method)

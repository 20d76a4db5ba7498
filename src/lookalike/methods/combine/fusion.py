"""`a+b`: the sum of several methods' evidence, each measured against its own runners-up.

A score counts from the method's 101st best for this query, in units of the 11th best's lead. That works for
any scale and direction, and a method that is sure of an image outweighs those that are not.
"""

from dataclasses import dataclass, replace

import numpy as np

from lookalike.arrays import Array
from lookalike.features.base import Extractor
from lookalike.methods.base import Corpus, Features, Hits, Layout, Method, Traits, merged

SHORT_LIST = 100
_ORDER_ONLY = 1e-6


def standardised(scores: Array, is_complete: bool) -> Array:
    """From descending scores. A list that is not complete lacks the images of score 0."""
    head = scores[: SHORT_LIST + 1]
    head = head[np.isfinite(head)]
    if not len(head):
        return np.zeros(len(scores))
    floor = head[-1] if is_complete or len(head) > SHORT_LIST else min(0, head[-1])
    leads = head[head > floor] - floor
    unit = leads[len(leads) // 10] if len(leads) else 1
    # The last term keeps the order of images below the short list.
    values: Array = ((scores - floor) / unit).clip(0) + _ORDER_ONLY / (1 + (head[0] - scores) / unit)
    return values


def summed(pieces: list[Hits]) -> Hits:
    every = merged(pieces)
    positions, which = np.unique(every.positions, return_inverse=True)
    return Hits(positions, np.bincount(which, every.scores, len(positions)).astype(np.float64), every.details)


@dataclass(frozen=True, kw_only=True)
class Fusion(Method):
    name = "fusion"
    members: tuple[Method, ...]
    weights: tuple[float, ...] = ()
    is_pair: bool = False
    """A pair has no runners-up, so its members' own scores are summed."""

    @property
    def label(self) -> str:
        return "+".join(member.label for member in self.members)

    def adapted(self, traits: Traits) -> Method:
        return replace(self, members=tuple(member.adapted(traits) for member in self.members))

    def for_pair(self) -> Method:
        return replace(self, members=tuple(member.for_pair() for member in self.members), is_pair=True)

    def for_prediction(self) -> Method:
        return replace(self, members=tuple(member.for_prediction() for member in self.members))

    @property
    def extractors(self) -> tuple[Extractor, ...]:
        return tuple(dict.fromkeys(each for member in self.members for each in member.extractors))

    @property
    def layouts(self) -> tuple[Layout, ...]:
        return tuple(dict.fromkeys(each for member in self.members for each in member.layouts))

    def search(self, corpus: Corpus, queries: Features, k: int) -> list[Hits]:
        columns = []
        for member, weight in zip(self.members, self.weights or [1] * len(self.members), strict=True):
            column = []
            for hits in member.search(corpus, queries, max(k, SHORT_LIST + 1)):
                scores = hits.scores
                if not self.is_pair:
                    scores = standardised(-scores if member.lower_is_better else scores, len(scores) == len(corpus))
                elif member.lower_is_better:
                    scores = 1 / (1 + scores)
                column.append(hits._replace(scores=weight * scores))
            columns.append(column)
        return [summed(list(pieces)).best(k) for pieces in zip(*columns, strict=True)]

"""`a+b`: the sum of several methods' evidence, each measured against its own runners-up.

A score counts from the method's 101st best for this query, in units of the 11th best's lead. That works for
any scale and direction, and a method that is sure of an image outweighs those that are not.
"""

from dataclasses import dataclass, replace

import numpy as np

from lookalike.arrays import Array
from lookalike.features.base import Extractor
from lookalike.methods.base import Corpus, Features, Hits, Layout, Method, Selection, Traits, merged

SHORT_LIST = 100
_ORDER_ONLY = 1e-6
"""Scores below this are no evidence. They only order the images that are on no member's short list."""


def standardised(scores: Array, is_complete: bool, weight: float = 1) -> Array:
    """From descending scores. A list that is not complete lacks the images of score 0."""
    head = scores[: SHORT_LIST + 1]
    head = head[np.isfinite(head)]
    if not len(head):
        return np.zeros(len(scores))
    floor = head[-1] if is_complete or len(head) > SHORT_LIST else min(0, head[-1])
    leads = head[head > floor] - floor
    unit = leads[len(leads) // 10] if len(leads) else 1
    below_the_list = _ORDER_ONLY / (2 + (head[0] - scores) / unit)
    values: Array = np.where(scores > floor, _ORDER_ONLY + weight * (scores - floor) / unit, below_the_list)
    return values


def summed(pieces: list[Hits]) -> Hits:
    """An image without evidence gets its highest score, which unlike a sum does not depend on the lists' lengths."""
    every = merged(pieces)
    positions, which = np.unique(every.positions, return_inverse=True)
    is_evidence = every.scores >= _ORDER_ONLY
    scores = np.bincount(which, every.scores * is_evidence, len(positions)).astype(np.float64)
    np.maximum.at(scores, which, every.scores)
    return Hits(positions, scores, every.details)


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

    @property
    def extractors(self) -> tuple[Extractor, ...]:
        return tuple(dict.fromkeys(each for member in self.members for each in member.extractors))

    @property
    def layouts(self) -> tuple[Layout, ...]:
        return tuple(dict.fromkeys(each for member in self.members for each in member.layouts))

    def search(self, corpus: Corpus, queries: Features, selection: Selection) -> list[Hits]:
        return [selection.best(hits) for hits in self.evidence(corpus, queries, selection)]

    def evidence(self, corpus: Corpus, queries: Features, selection: Selection) -> list[Hits]:
        """For each query, in no order: the selected hits, and all others that any member speaks for."""
        columns = []
        for member, weight in zip(self.members, self.weights or [1] * len(self.members), strict=True):
            column = []
            for hits in member.search(corpus, queries, selection.at_least(SHORT_LIST + 1)):
                if self.is_pair:
                    scores = weight * (1 / (1 + hits.scores) if member.lower_is_better else hits.scores)
                else:
                    descending = -hits.scores if member.lower_is_better else hits.scores
                    scores = standardised(descending, len(descending) == len(corpus), weight)
                column.append(hits._replace(scores=scores))
            columns.append(column)
        return [summed(list(pieces)) for pieces in zip(*columns, strict=True)]

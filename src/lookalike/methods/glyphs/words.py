"""`words`: cut-out words, aligned column by column with the query and with its best matches."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from lookalike import algorithms
from lookalike.arrays import Array, Arrays, join, take
from lookalike.features.base import Extractor
from lookalike.features.words import WORD_CELLS, WORD_MARKS
from lookalike.methods.base import Corpus, Features, Layout, Measure, Part, Selection, Trainer

# What a word pays for being e times as wide as the query, for its height.
_ASPECT_COST = 0.1
# A hit this near is a copy of the query, and has nothing to add to it.
_COPY_DISTANCE = 0.02
# How many hits search beside the query, and among how many they are sought.
_SEEDS, _SEED_CANDIDATES = 2, 10
# The best of them weighs this much, and another e times less for each `_SEED_LAG` that it is farther away.
_SEED_WEIGHT, _SEED_LAG = 0.7, 0.05


@dataclass(frozen=True)
class ColumnAxes(Trainer):
    """The ways in which the columns of this collection's words differ."""

    name = "word-axes"
    sample_images = 512

    def fit(self, sample: Arrays) -> Arrays:
        return algorithms.glyphs.columns.fit(sample["cells"])._asdict()


@dataclass(frozen=True)
class ColumnBlocks(Layout):
    name = "word-columns"

    def build(self, features: Arrays, model: Arrays) -> Arrays:
        words = _encoded(features, model)
        return {"blocks": algorithms.glyphs.columns.blocks(words["columns"]), "aspects": words["aspects"]}


_AXES = ColumnAxes(WORD_CELLS)
_BLOCKS = ColumnBlocks(WORD_CELLS, _AXES)


def _encoded(features: Arrays, model: Arrays) -> Arrays:
    """A blank image has the aspect NaN, and so has every distance to it."""
    whitening = algorithms.vectors.whitening.Whitening(model["axes"], model["centres"])
    return {
        "columns": algorithms.glyphs.columns.sequences(features["cells"], whitening),
        "aspects": np.where(features["cells"].any(axis=(1, 2)), features["aspects"], np.nan),
    }


@dataclass(frozen=True, kw_only=True)
class _Distance(Measure):
    name = "words"
    lower_is_better = True

    def encode(self, corpus: Corpus, queries: Features) -> Arrays:
        return _encoded(queries[WORD_CELLS], corpus.model(_AXES))

    def score(self, part: Part, queries: Arrays) -> Array:
        aspects = part[_BLOCKS]["aspects"]
        aligned = algorithms.glyphs.columns.distances(queries["columns"], part[_BLOCKS]["blocks"], len(aspects))
        distances: Array = aligned + _ASPECT_COST * (queries["aspects"][:, None] - aspects) ** 2
        return distances


class _Expanded(NamedTuple):
    queries: Arrays
    seeds: Arrays
    owners: Array
    """For each seed, its query."""
    weights: Array


@dataclass(frozen=True, kw_only=True)
class Words(Measure):
    """Written or printed words, each cut out as one image, by an elastic alignment from left to right."""

    name = "words"
    expands: bool = True

    @property
    def extractors(self) -> tuple[Extractor, ...]:
        # With the marks, `auto` needs no second pass over new files.
        return (WORD_CELLS, WORD_MARKS)

    @property
    def layouts(self) -> tuple[Layout, ...]:
        return (_BLOCKS,)

    def encode(self, corpus: Corpus, queries: Features) -> _Expanded:
        encoded = _Distance().encode(corpus, queries)
        seeds, owners, weights = [take(encoded, np.arange(0))], [], []
        found = _Distance().search(corpus, queries, Selection(_SEED_CANDIDATES)) if self.expands else []
        for query, hits in enumerate(found):
            best = hits.at(hits.scores > _COPY_DISTANCE).at(slice(_SEEDS))
            if len(best.positions):
                seeds.append(_encoded(corpus.take(WORD_CELLS, best.positions), corpus.model(_AXES)))
                owners += [query] * len(best.positions)
                weights += list(_SEED_WEIGHT * np.exp((best.scores[0] - best.scores) / _SEED_LAG))
        return _Expanded(encoded, join(seeds), np.array(owners), np.array(weights))

    def score(self, part: Part, queries: _Expanded) -> Array:
        own = _Distance().score(part, queries.queries)
        sums, totals = own.copy(), np.ones((len(own), 1))
        for query, weight, distances in zip(
            queries.owners, queries.weights, _Distance().score(part, queries.seeds), strict=True
        ):
            # The bound keeps a copy of the query first, however far it is from the seeds.
            sums[query] += weight * np.minimum(distances, 2 * own[query])
            totals[query] += weight
        scores: Array = 1 / (1 + sums / totals)
        return scores

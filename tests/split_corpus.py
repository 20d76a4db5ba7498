"""A corpus over plain arrays, dealt into any number of parts, for testing a method without an index."""

import numpy as np

from lookalike.arrays import take
from lookalike.methods.base import Selection


class Memory:
    def __init__(self):
        self.remembered = {}

    def remember(self, key, compute):
        if key not in self.remembered:
            self.remembered[key] = compute()
        return self.remembered[key]


class Part(Memory):
    def __init__(self, features, positions):
        super().__init__()
        self.features = take(features, positions)
        self.positions = positions
        self.live = np.ones(len(positions), bool)

    def __getitem__(self, extractor):
        return self.features


class SplitCorpus(Memory):
    def __init__(self, features, parts=1):
        super().__init__()
        self.features = features
        self.parts = [Part(features, np.arange(first, len(self), parts)) for first in range(parts)]

    def __len__(self):
        return len(self.features["vectors"])

    def map(self, function, *arguments):
        return [function(part, *arguments) for part in self.parts]

    def take(self, extractor, positions):
        return take(self.features, positions)


def search(method, collection, queries, k, parts=1):
    """The arrays of all the method's extractors are given together."""
    return method.search(SplitCorpus(collection, parts), dict.fromkeys(method.extractors, queries), Selection(k))


def as_lists(found):
    return [(hits.positions.tolist(), hits.scores.tolist()) for hits in found]


def assert_independent_of_parts_and_batches(method, collection, queries, k):
    expected = as_lists(search(method, collection, queries, k))
    assert as_lists(search(method, collection, queries, k, parts=7)) == expected
    for row, hits in enumerate(expected):
        assert as_lists(search(method, collection, take(queries, np.array([row])), k)) == [hits]

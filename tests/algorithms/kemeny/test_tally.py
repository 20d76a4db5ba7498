import numpy as np
import pytest

from lookalike.algorithms.kemeny import tally
from lookalike.arrays import offsets_of
from lookalike.errors import InputError


def random_ballots(seed):
    random = np.random.default_rng(seed)
    ballots = [random.permutation(9)[: random.integers(10)] for _ in range(12)]
    members = np.concatenate(ballots).astype(np.int32)
    scores = random.integers(0, 4, len(members)).astype(float)
    return offsets_of(list(map(len, ballots))), members, scores, random.integers(0, 3, 12).astype(float)


@pytest.mark.parametrize("seed", range(5))
def test_counts_equal_the_literal_loops(seed):
    offsets, members, scores, weights = random_ballots(seed)
    ranks = np.random.default_rng(seed).integers(1, 6, 9)
    wins, agreed, stated = np.zeros((9, 9)), np.zeros(12), np.zeros(12)
    for ballot in range(12):
        entries = range(offsets[ballot], offsets[ballot + 1])
        for a, b in ((members[i], members[j]) for i in entries for j in entries if scores[i] > scores[j]):
            wins[a, b] += weights[ballot]
            stated[ballot] += 1
            agreed[ballot] += 0.5 if ranks[a] == ranks[b] else ranks[a] < ranks[b]
    np.testing.assert_array_equal(tally.wins_of(9, offsets, members, scores, weights).toarray(), wins)
    np.testing.assert_array_equal(tally.agreement_of(offsets, members, scores, ranks), [agreed, stated])


@pytest.mark.parametrize(("size", "message"), [(7000, "different pairs"), (70_000, "comparisons")])
def test_too_many_pairs_are_refused(size, message):
    with pytest.raises(InputError, match=message):
        tally.wins_of(size, offsets_of([size]), np.arange(size, dtype=np.int32), np.arange(size * 1.0), np.ones(1))

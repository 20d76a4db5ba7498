import numpy as np
import pytest

from lookalike.algorithms.local import minhash
from lookalike.methods.photos.minhash import MinHash, sketches_needed

PAIRS, UNION = 2000, 100


def pairs_of_sets(similarity, is_consecutive):
    """Offsets, and the words of both sides."""
    random, shared = np.random.default_rng(0), round(similarity * UNION)
    size = (UNION + shared) // 2
    if is_consecutive:
        unions = random.integers(0, 60_000, (PAIRS, 1)) + np.arange(UNION)
    else:
        unions = np.array([random.choice(65_536, UNION, replace=False) for _ in range(PAIRS)])
    return np.arange(PAIRS + 1) * size, *(
        part.ravel().astype(np.uint16) for part in (unions[:, :size], unions[:, -size:])
    )


@pytest.mark.parametrize("is_consecutive", [False, True])
@pytest.mark.parametrize("similarity", [0.1, 0.3, 0.8])
def test_collision_and_retrieval_rates_follow_the_formulas(similarity, is_consecutive):
    offsets, first, second = pairs_of_sets(similarity, is_consecutive)
    size, count = 3, 20
    hashes = [minhash.signatures(offsets, words, size * count) for words in (first, second)]
    assert (hashes[0] == hashes[1]).mean() == pytest.approx(similarity, abs=0.006)
    stored, asked = (minhash.sketches(each, size) for each in hashes)
    found = minhash.collisions(asked, **minhash.tables(stored, np.arange(PAIRS)), width=PAIRS)
    retrieved = np.mean([pair in rows for pair, rows in enumerate(found)])
    assert retrieved == pytest.approx(1 - (1 - similarity**size) ** count, abs=0.035)


def test_tables_find_exactly_the_rows_that_share_a_sketch():
    hashes = np.random.default_rng(0).integers(0, 6, (300, 8), np.uint32)
    keys = minhash.sketches(hashes, 2)
    found = minhash.collisions(keys, **minhash.tables(keys, np.arange(300)), width=300)
    expected = (hashes[:, None] == hashes).reshape(300, 300, 4, 2).all(axis=3).any(axis=2)
    assert [sorted(rows) for rows in found] == [np.flatnonzero(row).tolist() for row in expected]


def test_sketches_are_chosen_for_the_wanted_recall_or_taken_as_given():
    (chosen,) = MinHash(similarity=0.5, recall=0.99).layouts
    assert 1 - (1 - 0.5**chosen.size) ** chosen.count >= 0.99 > 1 - (1 - 0.5**chosen.size) ** (chosen.count - 1)
    assert sketches_needed(0.1, 0.95, 2) == 299
    (given,) = MinHash(sketch_size=3, sketches=7).layouts
    assert (given.size, given.count) == (3, 7)

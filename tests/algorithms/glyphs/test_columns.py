import numpy as np
import pytest

from lookalike.algorithms.glyphs import columns


def literal(query, word):
    length, band, skip = len(query), columns._BAND, columns._SKIP
    costs = (127**2 - query.astype(int) @ word.astype(int).T) ** 2 >> 16
    least = {ends: max(ends) * skip for skipped in range(band + 1) for ends in ((0, skipped), (skipped, 0))}
    for i, j in np.ndindex(length, length):
        if abs(i - j) <= band:
            repeated = min(least.get((i, j + 1), np.inf), least.get((i + 1, j), np.inf)) + columns._REPEAT
            least[i + 1, j + 1] = min(least[i, j] + costs[i, j], repeated) + costs[i, j]
    ends = (cost + (length - min(at)) * skip for at, cost in least.items() if max(at) == length)
    return min(ends) / (2 * length * columns._UNRELATED)


@pytest.mark.parametrize("count", [1, 16, 19])
def test_distances_equal_the_literal_recurrence(count):
    random = np.random.default_rng(0)
    first = random.integers(0, 256, (32, 80), np.uint8)
    cells = np.stack([first[np.sort(random.integers(0, 32, 32))] for _ in range(count)])
    words = columns.sequences(cells, columns.fit(cells))
    found = columns.distances(words[:2], columns.blocks(words), count)
    assert found.tolist() == [[literal(query, word) for word in words] for query in words[:2]]
    assert found[0, 0] < 1e-3

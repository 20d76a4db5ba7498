"""Retrieval quality of one ranked list, as the expected value over all orders of tied scores."""

import numpy as np

from lookalike.arrays import Array


def precisions(scores: Array, relevant: Array, wanted: int, k: int) -> tuple[Array, float]:
    """Precision at 1..k, and average precision. The list is best first; `wanted` images are relevant in all."""
    if not len(scores):
        return np.zeros(k), 0.0
    starts = np.flatnonzero(np.r_[True, scores[1:] != scores[:-1]])
    sizes = np.diff(starts, append=len(scores))
    found = np.add.reduceat(relevant, starts, dtype=np.int64)
    chance = np.repeat(found / sizes, sizes)
    at_k = np.cumsum(np.pad(chance[:k], (0, max(0, k - len(chance))))) / np.arange(1, k + 1)
    # Given that a place holds a relevant image, each earlier place of its tie does with this chance.
    places = np.flatnonzero(chance)
    tie = np.searchsorted(starts, places, "right") - 1
    others = (found - 1) / (sizes - 1).clip(1)
    so_far = (np.cumsum(found) - found)[tie] + 1 + (places - starts[tie]) * others[tie]
    return at_k, float(np.sum(chance[places] * so_far / (places + 1))) / max(1, wanted)

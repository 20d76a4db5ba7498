"""How much of a copy may differ, and where: captions and frames lie in bands, and other shots differ elsewhere."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from lookalike.algorithms.copies.overlay import Agreement
from lookalike.arrays import Array

SAME_TONE = 4.0
_RETONED_DIFFERS = 0.2


class Tolerance(NamedTuple):
    """Shares of the detailed blocks: that differ outside the bands, and that are replaced anywhere."""

    differs: float
    replaced: float


PHOTO, COARSE_PHOTO, PLAIN_GROUND = Tolerance(0.04, 0.15), Tolerance(0.2, 0.2), Tolerance(0.06, 0.04)


def _uncovered(differs: Array, is_whole: bool) -> Iterator[Array]:
    """Masks of the blocks that each usual overlay would leave."""
    down, across = np.meshgrid(*((np.arange(side) + 0.5) / side for side in differs.shape), indexing="ij")
    yield np.ones_like(differs)
    yield down > 0.3
    yield down < 0.68
    if is_whole:
        yield (down > 0.2) & (down < 0.78)
        yield np.maximum(np.abs(down - 0.49), np.abs(across - 0.49)) < 0.33
    # Elsewhere only a line of writing counts: a blob may be a subject that moved.
    band = -(-len(differs) // 5)
    start = int(np.convolve(differs.sum(axis=1), np.ones(band), "valid").argmax())
    rows, columns = (np.count_nonzero(differs[start : start + band].any(axis=axis)) for axis in (1, 0))
    if columns > 2 * rows:
        yield np.abs(down * len(differs) - start - band / 2) > band / 2


def agrees(agreement: Agreement, tolerance: Tolerance, is_whole: bool) -> bool:
    """`is_whole` says that neither image reaches beyond the other, so more of the edge may be covered."""
    detailed, differs, replaced = agreement[:3]
    share = _RETONED_DIFFERS if agreement.tone_change > SAME_TONE else tolerance.differs
    return bool(replaced.sum() <= tolerance.replaced * detailed.sum()) and any(
        3 * detailed[rest].sum() >= detailed.sum() and differs[rest].sum() <= share * detailed[rest].sum()
        for rest in _uncovered(differs, is_whole)
    )


def writing_agrees(agreement: Agreement) -> bool:
    """Only the top and the bottom of a page may gain a caption, and no word may change."""
    margin = len(agreement.differs) // 5
    return not agreement.replaced.any() and not agreement.differs[margin : -margin or None].any()

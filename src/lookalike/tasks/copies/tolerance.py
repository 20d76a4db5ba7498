"""How much of a copy may differ, and where: captions and frames lie in bands, and other shots differ elsewhere."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from lookalike.algorithms.copies.overlay import Agreement
from lookalike.arrays import Array

SAME_TONE = 4.0
"""The median change of tone, in levels, beyond which highlights may have burnt out. Half of it is an edit."""
_RETONED_DIFFERS = 0.2
"""The share of the detail that such a change may alter."""
_TOP, _BOTTOM, _TOP_AND_BOTTOM = 0.3, 0.68, (0.2, 0.78)
"""How far down a caption at the top may end, one at the bottom may start, and each where there are both."""
_MIDDLE, _INSIDE_FRAME = 0.49, 0.33
"""A frame that is drawn over the picture leaves this much to each side of the middle of the blocks."""
_BANDS = 5
"""A line of writing, or the margin of a page, is at most one of this many bands."""
_LEAST_UNCOVERED = 1 / 3
"""The share of the detail that an overlay must leave to be compared."""


class Tolerance(NamedTuple):
    """Shares of the detailed blocks: that differ outside the bands, and that are replaced anywhere."""

    differs: float
    replaced: float


PHOTO, COARSE_PHOTO, PLAIN_GROUND = Tolerance(0.04, 0.15), Tolerance(0.2, 0.2), Tolerance(0.06, 0.04)


def _uncovered(differs: Array, is_whole: bool) -> Iterator[Array]:
    """Masks of the blocks that each usual overlay would leave."""
    down, across = np.meshgrid(*((np.arange(side) + 0.5) / side for side in differs.shape), indexing="ij")
    yield np.ones_like(differs)
    yield down > _TOP
    yield down < _BOTTOM
    if is_whole:
        yield (down > _TOP_AND_BOTTOM[0]) & (down < _TOP_AND_BOTTOM[1])
        yield np.maximum(np.abs(down - _MIDDLE), np.abs(across - _MIDDLE)) < _INSIDE_FRAME
    # Elsewhere only a line of writing counts: a blob may be a subject that moved.
    band = -(-len(differs) // _BANDS)
    start = int(np.convolve(differs.sum(axis=1), np.ones(band), "valid").argmax())
    rows, columns = (np.count_nonzero(differs[start : start + band].any(axis=axis)) for axis in (1, 0))
    if columns > 2 * rows:
        yield np.abs(down * len(differs) - start - band / 2) > band / 2


def agrees(agreement: Agreement, tolerance: Tolerance, is_whole: bool) -> bool:
    """`is_whole` says that neither image reaches beyond the other, so more of the edge may be covered."""
    detailed, differs, replaced = agreement[:3]
    share = _RETONED_DIFFERS if agreement.tone_change > SAME_TONE else tolerance.differs
    return bool(replaced.sum() <= tolerance.replaced * detailed.sum()) and any(
        detailed[rest].sum() >= _LEAST_UNCOVERED * detailed.sum()
        and differs[rest].sum() <= share * detailed[rest].sum()
        for rest in _uncovered(differs, is_whole)
    )


def writing_agrees(agreement: Agreement) -> bool:
    """Only the top and the bottom of a page may gain a caption, and no word may change."""
    margin = len(agreement.differs) // _BANDS
    return not agreement.replaced.any() and not agreement.differs[margin : -margin or None].any()

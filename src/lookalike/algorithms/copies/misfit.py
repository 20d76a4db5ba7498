"""Whether the excess of a copy over its prediction is what compression and resampling leave, or something more."""

from enum import Enum, auto
from typing import NamedTuple

import cv2
import numpy as np

from lookalike.algorithms.copies.residual import BLOCK, Blocks, count_beyond
from lookalike.arrays import Array

_USUAL_QUANTILE = 0.8
"""Of the peaks in blocks of like activity. A change to fewer than a fifth of them cannot raise it."""
_LEAST_BLOCKS = 12
"""Fewer blocks of one activity say nothing of what is usual for it."""
_CLASSES_PER_DOUBLING = 2
_SMOOTHED = 6
"""A block that lost this many times the detail that it gained was only smoothed."""
_MOST_BITS = 6.5
"""What a file may spend on each coefficient that stands out from its error. WebP, AVIF and HEIC spend 3 to 5."""
_WIDESPREAD_SHARE = 0.2
"""A difference in more of the blocks than this has no one place."""
_FEW_BLOCKS = 30
"""The most that a retouched spot covers. A larger change shows in its peaks."""


class Misfit(Enum):
    """The ways in which a copy is not explained. Where several hold, the first is named."""

    TONE = auto()
    """Tones or colours have moved."""
    NOISE = auto()
    """Each has fine detail that the other lacks, all over."""
    MORE = auto()
    """The copy has more detail, all over."""
    DETAIL = auto()
    """It differs in many places."""
    PLACE = auto()


class Allowance(NamedTuple):
    """What one way of saving a copy may leave, in grey levels."""

    floor: float
    per_activity: float
    """The peak that any block may have, and what each level of its activity adds."""
    spread: float
    """How many times the usual peak of its activity a block may have beyond that."""
    usual: float
    usual_per_activity: float
    """The most that the usual peak may be. This keeps a change everywhere from passing for compression."""
    gain: float
    """The root mean square of new detail in the calmer half of the blocks."""
    tone: float
    """The most by which any tone may have moved."""
    smoothing: float = 1
    """How many times its peak a block may have if it only lost detail. Some codecs wipe out a faint texture."""
    lone: float = np.inf
    """How many times the error of the next worst blocks a few may have. A codec spreads its error, up to 1.35 times."""


def outliers(blocks: Blocks, allowance: Allowance, slack: Array | float = 0) -> Array:
    """The blocks whose peak is beyond what the others of like activity have, and beyond their `slack`."""
    peak = blocks.peak - slack
    if peak.max() <= allowance.floor:
        return np.zeros(peak.shape, np.bool_)
    # Ringing and prediction errors spread into the next block.
    activity = cv2.dilate(blocks.activity, np.ones((3, 3), np.uint8))
    usual = np.minimum(_usual_peaks(peak, activity), allowance.usual + allowance.usual_per_activity * activity)
    allowed = allowance.floor + allowance.per_activity * activity + allowance.spread * usual
    is_smoothed = blocks.lost > _SMOOTHED * blocks.gained
    beyond: Array = peak > np.where(is_smoothed, allowance.smoothing * allowed, allowed)
    return beyond | _lone(blocks, allowance) if allowance.lone < np.inf else beyond


def _lone(blocks: Blocks, allowance: Allowance) -> Array:
    """A fine texture that was healed away has a low peak, as that is a mean, but a high error."""
    error = np.sqrt(blocks.energy)
    rank = max(error.size - _FEW_BLOCKS, error.size * 9 // 10)
    next_worst = np.partition(error.ravel(), rank)[rank]
    is_lone: Array = error > max(allowance.floor, allowance.lone * (1 + next_worst))
    return is_lone


def _usual_peaks(peak: Array, activity: Array) -> Array:
    """For each block, the usual peak of its activity. A rare activity takes after its neighbours on that scale."""
    classes = (_CLASSES_PER_DOUBLING * np.log2(1 + activity)).astype(np.intp)
    counts = np.bincount(classes.ravel())
    common = np.flatnonzero(counts >= _LEAST_BLOCKS)
    if not len(common):
        return np.full_like(peak, max(0, np.median(peak)))
    ranks = (_USUAL_QUANTILE * counts).astype(np.intp)
    usual = [max(0, np.partition(peak[classes == each], ranks[each])[ranks[each]]) for each in common]
    # More activity never leaves less.
    by_class = np.interp(np.arange(len(counts)), common, np.maximum.accumulate(usual))
    found: Array = by_class.astype(np.float32)[classes]
    return found


def calm_means(blocks: Blocks) -> tuple[float, float]:
    """The root mean square of the detail that was gained, and lost, in the calmer half of the blocks."""
    is_calm = blocks.activity <= np.median(blocks.activity)
    return float(blocks.gained[is_calm].mean() ** 0.5), float(blocks.lost[is_calm].mean() ** 0.5)


def tone_change(blocks: Blocks) -> float:
    """The most by which a straight line through the blocks' shifts moves a common tone."""
    tone, shift = blocks.tone.ravel() - blocks.tone.mean(), blocks.shift.ravel()
    variance = float(tone @ tone) / len(tone)
    slope = float(tone @ shift) / len(tone) / (variance + 1)
    return abs(float(shift.mean())) + abs(slope) * float(variance**0.5)


def misfit(blocks: Blocks, allowance: Allowance, places: Array) -> Misfit | None:
    """`places` are the `outliers`. The other blocks alone say whether the whole picture differs."""
    if places.mean() < _WIDESPREAD_SHARE and places.any():
        near = cv2.dilate(places.view(np.uint8), np.ones((3, 3), np.uint8)) > 0
        blocks = blocks if near.all() else Blocks(*(each[~near] for each in blocks))
    gained, lost = calm_means(blocks)
    if tone_change(blocks) > allowance.tone:
        return Misfit.TONE
    if gained > allowance.gain:
        return Misfit.NOISE if lost > gained / 2 else Misfit.MORE
    if places.any():
        return Misfit.PLACE if places.mean() < _WIDESPREAD_SHARE else Misfit.DETAIL
    return None


def holds_more(blocks: Blocks, prediction: Array, coded_bytes: int) -> bool:
    """Whether a file is too large to be this far from its source: then its bytes went on detail of its own."""
    energy = blocks.energy
    # Weighted by itself, so that blank parts do not dilute it.
    error = float(np.sum(energy * energy) / max(float(energy.sum()), 1)) ** 0.5
    overhead = prediction.size / (2 * BLOCK) ** 2
    return 8 * coded_bytes > _MOST_BITS * (count_beyond(prediction, error) + overhead)

"""Which images are pages: scans, documents, screenshots of them, and very long images."""

from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from lookalike.arrays import Array

if TYPE_CHECKING:
    from lookalike.sources.picture import Picture

_LEAST_SIDE = 1100
"""A shorter image loses little at the working size."""
_LONG = 3
"""The ratio of the sides from which an image is very long."""
_BLOCK, _BLOCK_STEP = 8, 19
"""The side of the blocks that are sampled, and the way from one to the next, in pixels at the working size."""
_MARK_CONTRAST = 32
_MOST_GRAIN = 0.2
"""How much the ground in a block varies, as a share of its mark's contrast. It separates ink from texture."""
_MOST_BLANK_GRAIN = 5


class _Ground(NamedTuple):
    """The `least` share of a page's blocks lie on a ground that spans so many `tones`, and `marked` hold a mark too."""

    is_light: bool
    tones: int
    least: float
    marked: float


_GROUNDS = (
    _Ground(is_light=True, tones=64, least=0.5, marked=0.2),  # Writing on paper that is stained or unevenly lit.
    _Ground(is_light=True, tones=20, least=0.8, marked=0),  # An even sheet with little on it.
    _Ground(is_light=False, tones=8, least=0.7, marked=0.18),  # A dark screen.
)
_DARKEST_PAPER = 110
_MOST_CHROMA = 70
"""It separates yellowed paper from a blue sky."""
_PLAIN_TONES, _LEAST_PLAIN, _DARKEST_PLAIN = 32, 0.55, 150
"""From afar, this share of a usual page lies within so many grey levels, which are lighter than the last."""


def is_page(picture: "Picture") -> bool:
    sizes = np.array([picture.size])
    if not are_large(sizes)[0]:
        return False
    return picture.page is not None or bool(_are_long(sizes)[0]) or _has_marks_on_a_ground(picture)


def may_be_pages(sizes: Array, thumbnails: Array) -> Array:
    """A guess from what an index holds of any photo, which spares decoding them all again."""
    tones = np.sort(thumbnails.reshape(len(thumbnails), -1))
    count = round(_LEAST_PLAIN * tones.shape[1])
    darkest, lightest = tones[:, :-count], tones[:, count:]
    are_plain = ((lightest - darkest <= _PLAIN_TONES) & (darkest >= _DARKEST_PLAIN)).any(axis=1)
    guesses: Array = are_large(sizes) & (_are_long(sizes) | are_plain)
    return guesses


def are_large(sizes: Array) -> Array:
    large: Array = sizes.max(axis=1) >= _LEAST_SIDE
    return large


def _are_long(sizes: Array) -> Array:
    long: Array = sizes.max(axis=1) >= _LONG * sizes.min(axis=1)
    return long


def _has_marks_on_a_ground(picture: "Picture") -> bool:
    windows = np.lib.stride_tricks.sliding_window_view(picture.grey, (_BLOCK, _BLOCK))
    blocks = np.sort(windows[::_BLOCK_STEP, ::_BLOCK_STEP].reshape(-1, _BLOCK**2).astype(np.int32))
    return any(_lie_on(blocks, ground) for ground in _GROUNDS) and _chroma(picture.pixels) <= _MOST_CHROMA


def _lie_on(blocks: Array, ground: _Ground) -> bool:
    """`blocks` have their pixels in order. The third of them at the ground's end has to be of one tone."""
    ordered = blocks[:, ::-1] if ground.is_light else blocks
    tones = ordered[:, 1]
    grain, contrast = abs(tones - ordered[:, _BLOCK**2 // 3]), abs(tones - ordered[:, -2])
    is_clean = grain <= np.maximum(_MOST_GRAIN * contrast, _MOST_BLANK_GRAIN)
    is_clean &= tones >= _DARKEST_PAPER if ground.is_light else tones < _DARKEST_PAPER
    darkest = np.convolve(np.bincount(tones[is_clean], minlength=256), np.ones(ground.tones), "valid").argmax()
    is_on = is_clean & (tones >= darkest) & (tones < darkest + ground.tones)
    is_marked = is_on & (contrast >= _MARK_CONTRAST)
    return bool(is_on.mean() >= ground.least and is_marked.mean() >= ground.marked)


def _chroma(pixels: Array) -> float:
    return float(np.median(np.ptp(np.atleast_3d(pixels)[::_BLOCK_STEP, ::_BLOCK_STEP], axis=2)))

"""Whether two images are copies of one picture, of what kind, and which is the better one to keep."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from lookalike.algorithms import geometry, joins, overlay
from lookalike.algorithms.overlay import Surplus
from lookalike.arrays import Array
from lookalike.formats.images import opened
from lookalike.formats.picture import to_grey
from lookalike.methods.verification import LEAST_INLIERS, Verifier
from lookalike.tasks.copies.candidates import turns
from lookalike.tasks.copies.pool import Member

IDENTICAL_BYTES, IDENTICAL_PIXELS, RESIZED = "identical bytes", "identical pixels", "resized or recompressed"
CROPPED, TURNED, MIRRORED, EDITED, SIMILAR = "cropped", "turned", "mirrored", "edited", "similar"

_SIDE, _PAGE_SIDE = 320, 1280
_WHOLE_LIKENESS = 0.9
_SURE_INLIERS = 16
_LEAST_SHARE, _LEAST_OWN_SHARE = 0.08, 0.6
_LEAST_DETAILED = 8
_MOST_DIFFERING, _MOST_REPLACED, _MOST_REPLACED_ON_A_PAGE = 0.35, 0.1, 0.005
_MOST_DIFFERENCE = 0.12


class Verdict(NamedTuple):
    """`kind` describes the second image as a copy of the first."""

    kind: str
    score: float
    leads: tuple[int, int, int, int] = (0, 0, 0, 0)
    """How far the second is ahead in completeness, pixels, colour and fineness of compression."""

    @property
    def prefers_second(self) -> bool:
        return self.leads > (0, 0, 0, 0)


class Judge:
    """Compares many images with the one to keep."""

    def __init__(self, keeper: Member) -> None:
        self.keeper = keeper
        self._verifier = Verifier(keeper.features, keeper.size) if keeper.features else None
        self._turns = [np.ascontiguousarray(cells).ravel() for cells in turns(keeper.thumbnail)]

    def verdict(self, other: Member) -> Verdict | None:
        if other.digest == self.keeper.digest:
            return Verdict(IDENTICAL_BYTES, 1.0)
        for matrix, inliers in self._maps(other):
            if verdict := _Overlay(self.keeper, other, matrix, inliers).verdict():
                return verdict
        return None

    def _maps(self, other: Member) -> Iterator[tuple[Array, int]]:
        """Maps from the keeper to the other at full size: frame onto frame if that may be, then by features."""
        cells = other.thumbnail.ravel().copy()
        is_glyph = self.keeper.is_glyph or other.is_glyph
        likeness = [joins.likeness(turned, cells) for turned in self._turns[: 1 if is_glyph else 8]]
        turn = int(np.argmax(np.array(likeness) + 0.002 * (np.arange(len(likeness)) == 0)))
        if likeness[turn] > _WHOLE_LIKENESS:
            across, down = turn & 1, turn >> 1 & 1
            flip = np.array([[1 - 2 * across, 0, across], [0, 1 - 2 * down, down], [0, 0, 1]])
            unit = flip[:, [1, 0, 2]] if turn & 4 else flip
            yield overlay.scaling(*other.size) @ unit @ overlay.scaling(*1 / self.keeper.size), 0
        if self._verifier and other.features:
            found = self._verifier.against(other.features, other.size, mirrored=False)
            if len(found.in_a) < 2 * _SURE_INLIERS:
                found = self._verifier.against(other.features, other.size, mirrored=True)
            if len(found.in_a) >= LEAST_INLIERS:
                yield geometry.simplest_map(found.matrix, found.in_a, found.in_b), len(found.in_a)


class _Overlay:
    """The pair under one map. With no `inliers`, it is a map of frame onto frame."""

    def __init__(self, keeper: Member, other: Member, matrix: Array, inliers: int) -> None:
        self.pair, self.matrix, self.inliers = (keeper, other), matrix, inliers
        self.derivative = overlay.local_map(matrix, geometry.mapped(np.linalg.inv(matrix), other.size[None] / 2)[0])

    def _between(self, first: Array, second: Array) -> Array:
        """The map between reduced copies of the pair."""
        keeper, other = self.pair
        into, out_of = (
            overlay.scaling(*image.shape[1::-1] / member.size) for image, member in ((second, other), (first, keeper))
        )
        matrix: Array = into @ self.matrix @ np.linalg.inv(out_of)
        return matrix

    def _aligned(self, first: Array, second: Array) -> tuple[Array, Array, Array]:
        """Both in the second's frame, with no more detail than the coarser has, and where both have pixels."""
        matrix = self._between(first, second)
        local = overlay.local_map(
            matrix, geometry.mapped(np.linalg.inv(matrix), np.array([second.shape[1::-1]]) / 2)[0]
        )
        first, from_first = overlay.resized(first, *np.linalg.norm(local, axis=0))
        second, from_second = overlay.resized(second, *np.linalg.norm(np.linalg.inv(local), axis=0))
        back = from_first @ np.linalg.inv(from_second @ matrix)
        return overlay.warped(first, back, second.shape), second, overlay.covered(second.shape, first.shape, back)

    def verdict(self) -> Verdict | None:
        keeper, other = self.pair
        greys = [to_grey(member.pixels(_SIDE)) for member in self.pair]
        surpluses = self._surpluses(*greys) if self.inliers else (Surplus.NOTHING, Surplus.NOTHING)
        if surpluses is None:
            return None
        is_drawn = (keeper.is_glyph or other.is_glyph) and self.inliers < _SURE_INLIERS
        agreement = None if is_drawn else self._agreement(*greys)
        if agreement is None or agreement.detailed < _LEAST_DETAILED:
            score = None if self.inliers else self._plain_score()
            is_edited = False
        else:
            score = agreement.correlation if _agrees(agreement, _MOST_REPLACED) and self._pages_agree(greys) else None
            is_edited = agreement.differs > max(1, 0.01 * agreement.detailed) or agreement.tone_change > 4
        return None if score is None else self._described(score, surpluses, is_edited)

    def _surpluses(self, first: Array, second: Array) -> tuple[Surplus, Surplus] | None:
        """None if too little overlaps, or if each has content that the other lacks, as two shots have."""
        matrix = self._between(first, second)
        masks = (
            overlay.covered(first.shape, second.shape, matrix),
            overlay.covered(second.shape, first.shape, np.linalg.inv(matrix)),
        )
        shares = [np.count_nonzero(mask) / mask.size for mask in masks]
        if min(shares) < _LEAST_SHARE or max(shares) < _LEAST_OWN_SHARE:
            return None
        surpluses = overlay.surplus(first, masks[0]), overlay.surplus(second, masks[1])
        return None if min(surpluses) == Surplus.CONTENT else surpluses

    def _agreement(self, first: Array, second: Array) -> overlay.Agreement:
        first, second, inside = self._aligned(first, second)
        agreement = overlay.agreement(first, second, inside)
        if agreement.tone_change > 8 and not _agrees(agreement, _MOST_REPLACED):
            return overlay.agreement(*overlay.clipped_alike(first, second, inside), inside)
        return agreement

    def _pages_agree(self, greys: list[Array]) -> bool:
        """On a page, a few other words make another document, and they show only at a larger size."""
        if not all(map(overlay.is_mostly_ground, greys)):
            return True
        first, second = (to_grey(member.pixels(_PAGE_SIDE)) for member in self.pair)
        return _agrees(self._agreement(first, second), _MOST_REPLACED_ON_A_PAGE)

    def _plain_score(self) -> float | None:
        """Glyphs and images without detail are told apart by little, so every pixel must be close."""
        keeper, other = self.pair
        stretch = np.linalg.norm(self.derivative, axis=0)
        if np.ptp(keeper.thumbnail) < 8 and stretch.max() > 1.1 * stretch.min():
            return None
        first, second, _ = self._aligned(*(_as_rgb(member.pixels(_SIDE)) for member in (keeper, other)))
        difference = overlay.worst_difference(first, second)
        return 1 - difference if difference < _MOST_DIFFERENCE else None

    def _described(self, score: float, surpluses: tuple[Surplus, Surplus], is_edited: bool) -> Verdict:
        keeper, other = self.pair
        (a, b), (c, d) = self.derivative
        area = a * d - b * c
        colours = [_has_colour(member.pixels(_SIDE)) for member in self.pair]
        if area < 0:
            kind = MIRRORED
        elif abs(np.arctan2(c - b, a + d)) > 0.01:
            kind = TURNED
        elif max(surpluses) > Surplus.NOTHING:
            kind = CROPPED
        elif is_edited or Surplus.FRAME in surpluses or colours[0] != colours[1]:
            kind = EDITED
        elif _have_equal_pixels(keeper, other):
            return Verdict(IDENTICAL_PIXELS, 1.0)
        else:
            kind = RESIZED
        leads = [surpluses[1] - surpluses[0], int(np.log(abs(area)) / 0.06), colours[1] - colours[0]]
        # An edit is often saved more finely than its original, so compression decides only between equals.
        is_tied = not any(leads) and kind == RESIZED
        leads.append(int(np.log(_coarseness(keeper) / _coarseness(other)) / 0.1) if is_tied else 0)
        return Verdict(kind, score, (leads[0], leads[1], leads[2], leads[3]))


def _agrees(agreement: overlay.Agreement, most_replaced: float) -> bool:
    detailed = agreement.detailed
    return agreement.differs <= _MOST_DIFFERING * detailed and agreement.replaced <= most_replaced * detailed


def _as_rgb(pixels: Array) -> Array:
    return pixels if pixels.ndim == 3 else np.repeat(pixels[..., None], 3, axis=2)


def _have_equal_pixels(first: Member, second: Member) -> bool:
    """Decodes in full only a pair that the index cannot tell apart."""
    if not np.array_equal(first.size, second.size) or np.abs(first.thumbnail - second.thumbnail.astype(int)).max() > 2:
        return False
    return np.array_equal(_as_rgb(first.pixels(None)), _as_rgb(second.pixels(None)))


def _has_colour(pixels: Array) -> bool:
    return pixels.ndim == 3 and bool(np.ptp(pixels[::4, ::4], axis=2).max() > 8)


def _coarseness(member: Member) -> float:
    """The mean step of a JPEG's brightness table; 1 for other formats."""
    if not isinstance(member.picture.content, bytes):
        return 1.0
    with opened(member.picture.content) as image:
        return float(np.mean(getattr(image, "quantization", {}).get(0, 1)))

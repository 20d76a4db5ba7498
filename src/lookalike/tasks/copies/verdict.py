"""Whether two images are copies of one picture, of what kind, and which is the better one to keep."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from lookalike.algorithms.copies import joins, overlay
from lookalike.algorithms.copies.overlay import Surplus
from lookalike.algorithms.local import geometry
from lookalike.arrays import Array
from lookalike.methods.photos.verification import LEAST_INLIERS, Verifier
from lookalike.sources.picture import WORKING_SIDE, Picture, to_grey, to_rgb
from lookalike.sources.readers.jpeg import saved_like
from lookalike.tasks.copies.candidates import turns
from lookalike.tasks.copies.pool import SIDE, Member
from lookalike.tasks.copies.results import CROPPED, EDITED, IDENTICAL_PIXELS, MIRRORED, RESIZED, TURNED
from lookalike.tasks.copies.tolerance import COARSE_PHOTO, PHOTO, PLAIN_GROUND, SAME_TONE, agrees, writing_agrees

_PAGE_SIDE = 1280
_WHOLE_LIKENESS = 0.9
_SURE_INLIERS = 16
_MOST_ERROR = 1.8
_LEAST_SHARE, _LEAST_OWN_SHARE = 0.08, 0.6
_LEAST_DETAILED = 8
_LEAST_NOISE, _EXACT, _EXACT_PER_NOISE = 3.0, 0.977, 0.012
_COARSE_NOISE = 4
_RECOLOURED, _OTHER_COLOURS = 0.01, 0.05
_REWRITTEN_BLOCKS = 6
_BURNT_SHARE = 0.002
_MOST_DIFFERENCE = 0.12


class Verdict(NamedTuple):
    """`kind` describes the second image as a copy of the first."""

    kind: str
    score: float
    leads: tuple[int, ...] = ()
    """How far the second is ahead in completeness, pixels, colour, intact tones, fine compression, metadata, age."""

    @property
    def prefers_second(self) -> bool:
        return next(filter(None, self.leads), 0) > 0


class Judge:
    """Compares many images with the one to keep."""

    def __init__(self, keeper: Member) -> None:
        self.keeper = keeper
        self._verifier = Verifier(keeper.features, keeper.size) if keeper.features else None
        self._turns = [np.ascontiguousarray(cells).ravel() for cells in turns(keeper.thumbnail)]

    def verdict(self, other: Member) -> Verdict | None:
        for matrix, inliers in self._maps(other):
            if self.keeper.header.has_more_frames or other.header.has_more_frames:
                break  # Only the first frame was read.
            if verdict := _Overlay(self.keeper, other, matrix, inliers).verdict():
                return verdict
        return None

    def exact_map(self, other: Member) -> tuple[Array, int] | None:
        """By stored features alone: the map and its inliers, if they fit as closely as a copy's do."""
        if not (self._verifier and other.features):
            return None
        found = self._verifier.against(other.features, other.size, mirrored=True)
        if len(found.in_a) < LEAST_INLIERS:
            return None
        matrix, error = geometry.simplest_map(found.matrix, found.in_a, found.in_b)
        scale = abs(np.linalg.det(overlay.local_map(matrix, found.in_a.mean(axis=0)))) ** 0.5
        # The coarser of the two images' working pixels, measured in the other's own.
        pixel = max(other.size.max(), scale * self.keeper.size.max(), WORKING_SIDE / 2 * max(1, scale)) / WORKING_SIDE
        return (matrix, len(found.in_a)) if error < _MOST_ERROR * pixel else None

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
        if found := self.exact_map(other):
            yield found


class _Overlay:
    """The pair under one map. With no `inliers`, it is a map of frame onto frame."""

    def __init__(self, keeper: Member, other: Member, matrix: Array, inliers: int) -> None:
        self.pair, self.matrix, self.inliers = (keeper, other), matrix, inliers
        self.derivative = overlay.local_map(matrix, geometry.mapped(np.linalg.inv(matrix), other.size[None] / 2)[0])
        (a, b), (c, d) = self.derivative
        self.area, self.turn = abs(a * d - b * c), np.arctan2(c - b, a + d)

    @property
    def _noise(self) -> float:
        return max(_LEAST_NOISE, *(float(member.header.coarseness**0.5) / 2 for member in self.pair))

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
        greys = [member.grey(SIDE) for member in self.pair]
        surpluses = self._surpluses(*greys) if self.inliers else (Surplus.NOTHING, Surplus.NOTHING)
        if surpluses is None:
            return None
        is_drawn = (keeper.is_glyph or other.is_glyph) and self.inliers < _SURE_INLIERS
        agreement = None if is_drawn else self._agreement(*self._aligned(*greys))
        if agreement is None or agreement.detailed.sum() < _LEAST_DETAILED:
            score = None if self.inliers else self._plain_score()
            is_edited = np.abs(keeper.thumbnail - other.thumbnail.astype(int)).mean() > SAME_TONE / 2
        else:
            is_coarse, is_whole = self._noise > _COARSE_NOISE, not any(surpluses)
            # A camera that came closer or tilted gives such maps too, so then only exact detail makes a copy.
            is_camera_like = (
                self.matrix[2, :2].any()
                or (surpluses[0] > 0 and self.area > 1.1)
                or (surpluses[1] > 0 and self.area < 0.9)
            )
            is_copy = (
                agreement.correlation > _EXACT - _EXACT_PER_NOISE * (self._noise - _LEAST_NOISE)
                if is_camera_like and self.inliers
                else agrees(agreement, COARSE_PHOTO if is_coarse else PHOTO, is_whole)
            )
            score = agreement.correlation if is_copy and self._pages_agree(greys, agreement, is_whole) else None
            # Coarse compression alone replaces detail here and there.
            covered = agreement.differs & ~agreement.replaced if is_coarse else agreement.differs
            is_edited = covered.sum() > 1 or agreement.tone_change > SAME_TONE / 2
        if score is None:
            return None
        # A photo in other colours is an edit, but a product on a plain ground is another product.
        recoloured = self._recoloured()
        if (
            recoloured > _OTHER_COLOURS
            and agreement
            and not agreement.differs.any()
            and overlay.ink(greys[0]) is not None
        ):
            return None
        return self._described(score, surpluses, is_edited or recoloured > _RECOLOURED, agreement)

    def _surpluses(self, first: Array, second: Array) -> tuple[Surplus, Surplus] | None:
        """None if too little overlaps, or if each has content that the other lacks, as two shots have."""
        matrix = self._between(first, second)
        masks = (
            overlay.covered(first.shape, second.shape, matrix),
            overlay.covered(second.shape, first.shape, np.linalg.inv(matrix)),
        )
        least, most = sorted(np.count_nonzero(mask) / mask.size for mask in masks)
        is_shifted = least > 0.9 and most < 0.998 and abs(np.sin(2 * self.turn)) < 0.02
        if least < _LEAST_SHARE or most < _LEAST_OWN_SHARE or is_shifted:
            return None
        surpluses = overlay.surplus(first, masks[0]), overlay.surplus(second, masks[1])
        return None if min(surpluses) in (Surplus.CONTENT, Surplus.COLLAGE) else surpluses

    def _agreement(self, first: Array, second: Array, inside: Array) -> overlay.Agreement:
        agreement = overlay.agreement(first, second, inside, self._noise)
        if agreement.tone_change > SAME_TONE and agreement.differs.any():
            burnt = overlay.agreement(*overlay.clipped_alike(first, second, inside), inside, self._noise)
            if burnt.differs.sum() < agreement.differs.sum() and 2 * burnt.detailed.sum() > agreement.detailed.sum():
                return burnt._replace(tone_change=agreement.tone_change, burnt_lead=agreement.burnt_lead)
        return agreement

    def _pages_agree(self, greys: list[Array], coarse: overlay.Agreement, is_whole: bool) -> bool:
        """On a page or a screen, a few other words make another document, and they show only at a larger size."""
        is_page = all(overlay.ink(grey) is not None for grey in greys) or all(map(overlay.is_drawn, greys))
        if not is_page and coarse.replaced.sum() < _REWRITTEN_BLOCKS:
            return True
        first, second = (member.grey(_PAGE_SIDE) for member in self.pair)
        aligned = self._aligned(first, second)
        agreement = self._agreement(*aligned)
        if is_page and overlay.is_writing(first) and overlay.is_writing(second):
            return writing_agrees(agreement)
        if agreement.replaced.any():
            rewritten = overlay.count_rewritten(*aligned[:2], agreement)
            if rewritten >= (2 if is_page else _REWRITTEN_BLOCKS):
                return False
        return not is_page or agrees(agreement, PLAIN_GROUND, is_whole)

    def _recoloured(self) -> float:
        """The share of the picture that has other colours, where both have colour."""
        if not all(member.has_colour for member in self.pair):
            return 0.0
        first, second = (np.ascontiguousarray(member.pixels(SIDE)[2::5, 2::5]) for member in self.pair)
        if not (first.size and second.size):
            return 0.0
        back = np.linalg.inv(self._between(first, second))
        return overlay.recoloured(overlay.warped(first, back, second.shape, blank_outside=True), second)

    def _plain_score(self) -> float | None:
        """Glyphs and images without detail are told apart by little, so every pixel must be close."""
        stretch = np.linalg.norm(self.derivative, axis=0)
        if np.ptp(self.pair[0].thumbnail) < 8 and stretch.max() > 1.1 * stretch.min():
            return None
        first, second, _ = self._aligned(*(to_rgb(member.pixels(SIDE)) for member in self.pair))
        difference = overlay.worst_difference(first, second)
        return 1 - difference if difference < _MOST_DIFFERENCE else None

    def _described(
        self, score: float, surpluses: tuple[Surplus, Surplus], is_edited: bool, agreement: overlay.Agreement | None
    ) -> Verdict:
        keeper, other = self.pair
        colours = [member.has_colour for member in self.pair]
        if np.linalg.det(self.derivative) < 0:
            kind = MIRRORED
        elif abs(self.turn) > 0.01:
            kind = TURNED
        elif max(surpluses) > Surplus.NOTHING:
            kind = CROPPED
        elif is_edited or Surplus.FRAME in surpluses or colours[0] != colours[1]:
            kind = EDITED
        elif _have_equal_pixels(keeper, other):
            kind, score = IDENTICAL_PIXELS, 1.0
        else:
            kind = RESIZED
        content = [0 if each == Surplus.MARGIN else each for each in surpluses]
        leads = content[1] - content[0], int(np.log(self.area) / 0.06), colours[1] - colours[0]
        # Brightening and captions turn detail into pure white or black.
        intact = int(agreement.burnt_lead / _BURNT_SHARE) if agreement and is_edited else 0
        # An edit is often saved more finely than its original, so compression decides only between equals.
        fineness = _fineness(keeper, other) if kind == RESIZED and not any(leads) else 0
        return Verdict(
            kind,
            score,
            (
                *leads,
                intact,
                fineness,
                other.header.has_exif - keeper.header.has_exif,
                keeper.modified - other.modified,
            ),
        )


def _have_equal_pixels(first: Member, second: Member) -> bool:
    """Decodes in full only a pair that the index cannot tell apart."""
    if not np.array_equal(first.size, second.size) or np.abs(first.thumbnail - second.thumbnail.astype(int)).max() > 2:
        return False
    return np.array_equal(to_rgb(first.pixels(None)), to_rgb(second.pixels(None)))


def _fineness(first: Member, second: Member) -> int:
    """1 if the second is less recompressed, −1 if the first is. Saving a coarse JPEG finely restores nothing."""
    lead = int(np.sign(int(np.log(first.header.coarseness / second.header.coarseness) / 0.1)))
    coarse, fine = (first, second) if lead > 0 else (second, first)
    if not lead or fine.header.coarseness == 1 or not np.array_equal(first.size, second.size):
        return lead
    assert isinstance(fine.picture.content, bytes)
    source, target = coarse.pixels(None), to_grey(fine.pixels(None))
    again = to_grey(Picture(saved_like(source, fine.picture.content)).decode()[0])
    before, after = (np.abs(each.astype(np.int16) - target).mean() for each in (to_grey(source), again))
    return -lead if after < before / 2 else lead

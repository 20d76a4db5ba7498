"""The record of evidence on a pair of images. Each measure is taken when a rule first asks for it, and only once."""

from collections.abc import Iterator

import cv2
import numpy as np

from lookalike.algorithms.copies import detail, framing, joins, overlay, pages
from lookalike.algorithms.copies.framing import Surplus
from lookalike.algorithms.copies.overlay import Agreement
from lookalike.algorithms.copies.residual import BLOCK
from lookalike.algorithms.local import geometry
from lookalike.arrays import Array
from lookalike.caching import cached
from lookalike.methods.photos.verification import LEAST_INLIERS, Verifier
from lookalike.sources.picture import WORKING_SIDE, to_grey, to_rgb
from lookalike.tasks.copies.candidates import turns
from lookalike.tasks.copies.derivation import Fit, fit_of, have_equal_pixels
from lookalike.tasks.copies.pool import SIDE, Member
from lookalike.tasks.copies.tolerance import SAME_TONE

_WHOLE_LIKENESS = 0.9
"""Thumbnails that correlate this well may show the same frame, and are laid over each other without features."""
_UPRIGHT_BONUS = 0.002
"""Of a symmetrical picture's turns, the upright one wins."""
_MOST_ERROR = 1.8
"""Working pixels by which a copy's features may miss their map. Those of another shot miss it by more."""
_PAGE_SIDE = 1280
"""The size at which the words of a page can be told apart."""
_LEAST_NOISE = 3.0
"""The gradient, in levels, that resampling alone leaves."""
_COARSE_NOISE = 4.0
"""The `noise` of a JPEG of about quality 45. Coarser ones replace detail here and there."""
_SURE_INLIERS = 16
"""With fewer, a glyph's features match those of other glyphs."""
_LEAST_DETAILED = 8
"""Blocks. With fewer, detail cannot tell two pictures apart, and every pixel is compared."""
_LEAST_TURN = 0.01
"""Radians by which a map that was fitted to features may be off."""
_SHAPE_DRIFT = 0.006
"""How far the aspect ratio drifts when the sides were also rounded at an earlier, smaller size."""
_EQUAL_CELLS = 5
"""Levels by which a cell of a plain copy's thumbnail differs at most, as formats are reduced in different ways."""
_LEAST_CONTRAST = 16
"""In a fainter thumbnail, what compression may leave is all that tells two pictures apart."""
_RECOLOURED = 0.01
"""The share of a picture whose hue compression may change."""


class Aligner:
    """Lays many images over one."""

    def __init__(self, keeper: Member) -> None:
        self.keeper = keeper
        self._verifier = Verifier(keeper.features, keeper.size) if keeper.features else None
        self._turns = [np.ascontiguousarray(cells).ravel() for cells in turns(keeper.thumbnail)]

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

    def overlays(self, other: Member) -> Iterator["Evidence"]:
        """The pair under each map that may hold: frame onto frame, then by features."""
        cells = other.thumbnail.ravel().copy()
        is_glyph = self.keeper.is_glyph or other.is_glyph
        likeness = [joins.likeness(turned, cells) for turned in self._turns[: 1 if is_glyph else 8]]
        turn = int(np.argmax([likeness[0] + _UPRIGHT_BONUS, *likeness[1:]]))
        if likeness[turn] > _WHOLE_LIKENESS:
            yield Evidence(self.keeper, other, overlay.frame_map(self.keeper.size, other.size, turn), 0)
        if found := self.exact_map(other):
            yield Evidence(self.keeper, other, *found)


class Evidence:
    """`matrix` maps the keeper onto the other at full size. With no `inliers`, it maps frame onto frame."""

    def __init__(self, keeper: Member, other: Member, matrix: Array, inliers: int) -> None:
        self.pair, self.matrix, self.inliers = (keeper, other), matrix, inliers
        self.derivative = overlay.local_map(matrix, geometry.mapped(np.linalg.inv(matrix), other.size[None] / 2)[0])
        (a, b), (c, d) = self.derivative
        self.area, self.turn = float(abs(a * d - b * c)), float(np.arctan2(c - b, a + d))
        self.is_mirrored = bool(a * d < b * c)
        self.is_turned = abs(self.turn) > _LEAST_TURN
        self.is_same_size = np.array_equal(keeper.size, other.size)
        self.smaller, self.larger = (keeper, other) if keeper.size.prod() < other.size.prod() else (other, keeper)

    @cached
    def noise(self) -> float:
        """The gradient, in levels, that the coarser compression leaves."""
        tables = [member.contents.tables for member in self.pair]
        return max([_LEAST_NOISE, *(float(each.coarseness**0.5) / 2 for each in tables if each)])

    @property
    def is_coarse(self) -> bool:
        return self.noise > _COARSE_NOISE

    @property
    def added_noise(self) -> float:
        return self.noise - _LEAST_NOISE

    def greys(self, side: int = SIDE) -> tuple[Array, Array]:
        return self.pair[0].grey(side), self.pair[1].grey(side)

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
        centre = geometry.mapped(np.linalg.inv(matrix), np.array([second.shape[1::-1]]) / 2)[0]
        local = overlay.local_map(matrix, centre)
        first, from_first = overlay.resized(first, *np.linalg.norm(local, axis=0))
        second, from_second = overlay.resized(second, *np.linalg.norm(np.linalg.inv(local), axis=0))
        back = from_first @ np.linalg.inv(from_second @ matrix)
        return overlay.warped(first, back, second.shape), second, overlay.covered(second.shape, first.shape, back)

    @cached
    def _shared(self) -> tuple[Array, Array]:
        first, second = self.greys()
        matrix = self._between(first, second)
        return (
            overlay.covered(first.shape, second.shape, matrix),
            overlay.covered(second.shape, first.shape, np.linalg.inv(matrix)),
        )

    @cached
    def shares(self) -> list[float]:
        """How much of each image lies in the other, the lesser first."""
        return sorted(cv2.countNonZero(mask) / mask.size for mask in self._shared) if self.inliers else [1.0, 1.0]

    @cached
    def surpluses(self) -> tuple[Surplus, ...]:
        """What each image has beyond the other."""
        if not self.inliers:
            return Surplus.NOTHING, Surplus.NOTHING
        return tuple(map(framing.surplus, self.greys(), self._shared))

    @cached
    def detail(self) -> Agreement | None:
        """Where the detail agrees at a reduced size. None for glyphs, and for images with too little of it."""
        if any(member.is_glyph for member in self.pair) and self.inliers < _SURE_INLIERS:
            return None
        agreement = self._agreement(*self._aligned(*self.greys()))
        return agreement if agreement.detailed.sum() >= _LEAST_DETAILED else None

    def _agreement(self, first: Array, second: Array, inside: Array) -> Agreement:
        agreement = overlay.agreement(first, second, inside, self.noise)
        if agreement.tone_change > SAME_TONE and agreement.differs.any():
            burnt = overlay.agreement(*overlay.clipped_alike(first, second, inside), inside, self.noise)
            if burnt.differs.sum() < agreement.differs.sum() and 2 * burnt.detailed.sum() > agreement.detailed.sum():
                return burnt._replace(tone_change=agreement.tone_change, burnt_lead=agreement.burnt_lead)
        return agreement

    @cached
    def pixel_difference(self) -> float:
        """The largest difference at a reduced size, as a share of the contrast."""
        return overlay.worst_difference(*self._aligned(*(to_rgb(member.pixels(SIDE)) for member in self.pair))[:2])

    @cached
    def tone_change(self) -> float:
        if self.detail:
            return self.detail.tone_change
        return float(np.abs(self.pair[0].thumbnail - self.pair[1].thumbnail.astype(int)).mean())

    @cached
    def recoloured(self) -> float:
        """The share of the picture that has other colours, where both have colour."""
        if not all(member.has_colour for member in self.pair):
            return 0.0
        first, second = (np.ascontiguousarray(member.pixels(SIDE)[2::5, 2::5]) for member in self.pair)
        if not (first.size and second.size):
            return 0.0
        back = np.linalg.inv(self._between(first, second))
        return overlay.recoloured(overlay.warped(first, back, second.shape, blank_outside=True), second)

    @property
    def is_retouched(self) -> bool:
        """Whether the tones or the colours plainly differ."""
        return not self.is_proven and self._looks_retouched

    @cached
    def _looks_retouched(self) -> bool:
        keeper, other = self.pair
        return (
            self.tone_change > SAME_TONE / 2 or keeper.has_colour != other.has_colour or self.recoloured > _RECOLOURED
        )

    @cached
    def is_page(self) -> bool:
        """Whether both are mostly an even ground, as a page or a screen is."""
        return all(map(pages.is_page, self.greys()))

    @cached
    def enlarged(self) -> tuple[Array, Array, Agreement]:
        """Both images aligned at a size that shows words, and their agreement there."""
        first, second, inside = self._aligned(*self.greys(_PAGE_SIDE))
        return first, second, self._agreement(first, second, inside)

    @cached
    def is_writing(self) -> bool:
        return self.is_page and all(map(pages.is_writing, self.greys(_PAGE_SIDE)))

    @cached
    def has_same_frame(self) -> bool:
        """Whether one could be the other, resized: upright, whole, and of one shape but for rounding."""
        width, height = self.smaller.size
        scales = self.larger.size / self.smaller.size
        is_squeezed = abs(scales[0] / scales[1] - 1) > 1 / width + 1 / height + _SHAPE_DRIFT
        return not (self.is_mirrored or self.is_turned or is_squeezed or any(self.surpluses))

    @cached
    def _look_equal(self) -> bool:
        """Whether the index alone makes the pair so likely a plain copy that no reduced size is worth a look."""
        keeper, other = self.pair
        if self.inliers or keeper.is_glyph or other.is_glyph or keeper.contents.profile != other.contents.profile:
            return False
        difference = np.abs(keeper.thumbnail - other.thumbnail.astype(int)).max()
        return bool(self.has_same_frame and difference <= _EQUAL_CELLS and np.ptp(keeper.thumbnail) >= _LEAST_CONTRAST)

    @cached
    def is_proven(self) -> bool:
        """Whether one explains the other at full size, so that nothing seen at a reduced size matters."""
        return self._look_equal and self.is_explained

    @cached
    def may_be_plain(self) -> bool:
        """Whether the pair is worth comparing at full size."""
        return self._look_equal or (self.has_same_frame and not self._looks_retouched)

    @cached
    def is_identical(self) -> bool:
        return self.may_be_plain and have_equal_pixels(*self.pair)

    def fit(self, source: Member) -> Fit:
        """How one image of the pair explains the other."""
        copy = self.pair[source is self.pair[0]]
        if source.number not in copy.fits:
            copy.fits[source.number] = Fit(None) if self.is_identical else fit_of(source, copy)
        return copy.fits[source.number]

    @cached
    def fits(self) -> list[Fit]:
        """How the larger explains the smaller. At one size, also the reverse, unless the first is enough."""
        if not self.may_be_plain:
            return []
        first = self.fit(self.larger)
        return [first] if first.is_explained or not self.is_same_size else [first, self.fit(self.smaller)]

    @property
    def is_explained(self) -> bool:
        return any(fit.is_explained for fit in self.fits)

    @cached
    def full_greys(self) -> tuple[Array, Array]:
        """Of a pair that has the same frame, at the smaller's full size."""
        size = self.smaller.raster.shape[1::-1]
        greys = [to_grey(member.raster) for member in self.pair]
        first, second = (grey if grey.shape[::-1] == size else detail.sharply_resized(grey, size) for grey in greys)
        return first, second

    @cached
    def places(self) -> Array | None:
        """The blocks of the smaller that differ, where all the others are explained."""
        local = [fit.places for fit in self.fits if fit.is_local and fit.places is not None]
        return min(local, key=np.count_nonzero) if local and not self.is_explained else None

    @cached
    def seam_ratio(self) -> float:
        """Over 1 where the other looks overlaid with something, and under 1 where the keeper does."""
        if not self.may_be_plain or self.is_explained:
            return 1.0
        if self.places is not None:
            return self.seam_ratio_in(*cv2.boundingRect(self.places.view(np.uint8)))
        return detail.seam_ratio(*self.full_greys) if self.detail and self.detail.differs.any() else 1.0

    def seam_ratio_in(self, x: int, y: int, width: int, height: int) -> float:
        """Around a rectangle of blocks."""
        rows, columns = (
            slice(max(0, at - 1) * BLOCK, (at + size + 1) * BLOCK) for at, size in ((y, height), (x, width))
        )
        return detail.seam_ratio(self.full_greys[0][rows, columns], self.full_greys[1][rows, columns])

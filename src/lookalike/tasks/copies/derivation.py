"""Whether one image derives from another: resized and compressed as the copy was, does the source explain it?

The comparison is at the copy's full resolution, in brightness, colour and transparency.
"""

import math
from collections.abc import Iterator
from typing import NamedTuple

import cv2
import numpy as np
from PIL import Image

from lookalike.algorithms.copies import misfit, resampling, residual
from lookalike.algorithms.copies.misfit import Allowance, Misfit
from lookalike.algorithms.copies.residual import BLOCK, NO_STEPS, Blocks
from lookalike.arrays import Array
from lookalike.limits import MAX_DECODING_BYTES
from lookalike.sources.contents.record import Contents
from lookalike.sources.picture import to_rgb
from lookalike.sources.readers import jpeg
from lookalike.sources.readers.memory import room_for
from lookalike.sources.readers.pixels import turned, turned_back
from lookalike.tasks.copies.pool import Member

_REQUANTISED = Allowance(floor=3, per_activity=0.02, spread=3, usual=1, usual_per_activity=0.02, gain=0.08, tone=0.6)
"""A JPEG of the same size. Its own steps account for nearly everything."""
_SIBLING = _REQUANTISED._replace(gain=0.03)
"""The same, where the source's steps are allowed for too. Then even a little more is a sensor's noise."""
_RESAMPLED = Allowance(floor=4, per_activity=0.03, spread=3, usual=2, usual_per_activity=0.12, gain=0.6, tone=1.5)
"""A JPEG or a lossless file of another size, whose filter we may not have."""
_TRANSCODED = Allowance(
    floor=5,
    per_activity=0.05,
    spread=2.3,
    usual=5,
    usual_per_activity=0.45,
    gain=np.inf,
    tone=1.2,
    smoothing=1.4,
    lone=1.6,
)
"""WebP, AVIF or HEIC, which do not say how coarsely each place was compressed."""
_PALETTE = Allowance(floor=6, per_activity=0.05, spread=2.5, usual=4, usual_per_activity=0.1, gain=np.inf, tone=1.5)
"""A GIF or a PNG of few colours, blurred until its dithering is gone."""
_COLOUR_FACTOR = 1.5
"""Encoders reduce and compress colour in more ways than brightness, so its floor is this much higher."""
_PALETTE_MISS = 1.5
"""Programs pick a colour of the palette that is up to this many times further than the nearest."""
_MOST_PALETTE_ERROR = 48
"""Levels. A colour that is further from all of the palette was replaced, and not rounded."""
_PALETTE_BRIGHTNESS = 0.45
"""The share of that error that may be in brightness. A palette has many greys, and lacks rare colours."""
_ROUNDED_LEVELS = 1
"""How far programs differ when they reduce 16 bits to 8, or convert colours."""
_SAME_CELL = 2
"""Levels by which the thumbnails of equal pixels differ, as formats are reduced in different ways."""
_PIXEL_COST = 20
"""Bytes that a comparison holds for each pixel, which it takes from the budget that all threads share."""
_NEARLY_ALL = 0.97
"""Where this share of the blocks fit exactly, the compression is known, and nothing else may excuse the rest."""
_LEAST_OFFSET = 0.19
"""Between the `Fit.offset` of a source, and that of an image saved from the JPEG at up to 3/4 of its steps."""
_FINER = 0.9
"""A JPEG whose steps are under this share of another's was saved at a higher quality."""
_USUAL_QUALITIES = (*range(30, 100, 5), 72, 78, 82, 88, 92)
_NO_COLOUR = 128
_EXPLAINED_SHARE = 0.7
"""An earlier compression is believed if it leaves under this share of the excess. A wrong one adds to it."""


class Fit(NamedTuple):
    """How a source explains a copy."""

    misfit: Misfit | None
    places: Array | None = None
    """A map of the upright copy's blocks, true where it differs."""
    exact_share: float = 1.0
    """The share of blocks in which the copy's own quantisation accounts for the brightness."""
    misses: float = 0.0
    """How much it does not account for: in a JPEG the coefficients for each one coded, otherwise the mean square."""
    is_sibling: bool = False
    """Whether it is only explained as another save of the image that the source was saved from."""
    offset: float | None = None
    """For a JPEG copy, how far the source's coefficients are from the copy's, in steps.

    A true source lies anywhere within half a step, for a mean near 1/4. An image made from the JPEG lies near 0.
    """

    @property
    def is_explained(self) -> bool:
        return self.misfit is None

    @property
    def is_local(self) -> bool:
        return self.misfit is Misfit.PLACE

    @property
    def is_exact(self) -> bool:
        """Whether the copy's own quantisation explains it, with no allowance for an unknown filter or codec."""
        return self.is_explained and self.exact_share >= _NEARLY_ALL

    @property
    def is_descent(self) -> bool:
        """Whether the fit shows that the copy was made from the source, and not the other way round."""
        return self.is_exact and (self.offset is None or self.offset > _LEAST_OFFSET)


class _Plane(NamedTuple):
    """One sample covers `sampling` pixels."""

    copy: Array
    prediction: Array
    steps: Array = NO_STEPS
    sampling: tuple[int, int] = (1, 1)


def fit_of(source: Member, copy: Member) -> Fit:
    """The two are taken to show the same frame, upright."""
    fits = []
    size = max(source.size.astype(int).tolist(), copy.size.astype(int).tolist(), key=math.prod)
    with room_for((size[0], size[1]), min(_PIXEL_COST, MAX_DECODING_BYTES // math.prod(size)), side=max(size)):
        for pixels, is_rounded in _versions(source, copy):
            fits.append(_fit(pixels, is_rounded, source.contents, copy))
            if fits[-1].is_explained:
                return fits[-1]
    return max(fits, key=lambda fit: fit.is_local)


def have_equal_pixels(first: Member, second: Member) -> bool:
    """Decodes in full only a pair that the index and the headers cannot tell apart."""
    a, b = first.contents, second.contents
    if not np.array_equal(first.size, second.size) or (a.profile, a.depth) != (b.profile, b.depth):
        return False
    if a.is_sealed or b.is_sealed:
        return False  # Only a part of their pixels is seen.
    if np.abs(first.thumbnail - second.thumbnail.astype(int)).max() > _SAME_CELL:
        return False
    if a.tables and b.tables and not np.array_equal(a.tables.steps[0], b.tables.steps[0]):
        return False
    return cv2.norm(*_alike(first.raster, second.raster), cv2.NORM_INF) == 0


def _versions(source: Member, copy: Member) -> Iterator[tuple[Array, bool]]:
    """What a program may have taken from the source, and whether it had to round: its numbers, or its look."""
    pixels, contents = source.raster, source.contents
    loses_alpha = has_alpha(pixels) and not (copy.contents.has_alpha and has_alpha(copy.raster))
    if not loses_alpha:
        yield pixels, contents.depth > 8
    elif not _hides_detail(pixels):
        yield np.ascontiguousarray(pixels[..., :3]), contents.depth > 8
    if loses_alpha or contents.profile or contents.depth > 8:
        yield source.picture.decode()[0], True


def _hides_detail(pixels: Array) -> bool:
    """A cut-out may keep its background, unseen. The opaque photo is then the only file that shows it."""
    hidden = pixels[pixels[..., 3] == 0]
    return bool((hidden != hidden[:1]).any())


def is_finer(first: Contents, second: Contents) -> bool:
    """Whether both are JPEGs, and the first was saved at a plainly higher quality."""
    return bool(first.tables and second.tables and first.tables.coarseness < _FINER * second.tables.coarseness)


def has_alpha(pixels: Array) -> bool:
    return pixels.ndim == 3 and pixels.shape[2] == 4


def _fit(source: Array, is_rounded: bool, source_contents: Contents, copy: Member) -> Fit:
    is_same_size = source.shape[1::-1] == tuple(copy.size)
    if copy.contents.tables:
        return _jpeg_fit(source, source_contents, copy)
    source, own = _alike(source, copy.raster)
    difference = cv2.norm(source, own, cv2.NORM_INF) if is_same_size else np.inf
    if difference <= (_ROUNDED_LEVELS if is_rounded else 0):
        return Fit(None)
    prediction = _resized(source, _brightness(own))
    if copy.contents.has_palette and not (is_same_size and _has_few_colours(source)):
        return _palette_fit(own, prediction)
    if copy.contents.is_lossy:
        return _judged(_planes(own, prediction), _TRANSCODED, coded_bytes=copy.contents.coded_bytes)
    if not is_same_size:
        return _judged(_planes(own, prediction), _RESAMPLED)
    # Nothing excuses a difference between lossless pixels.
    fit = _judged(_planes(own, prediction), _RESAMPLED)
    return fit._replace(misfit=fit.misfit or Misfit.DETAIL)


def _alike(first: Array, second: Array) -> tuple[Array, Array]:
    """With the same channels. Colours are multiplied by their opacity, so what cannot be seen does not count."""
    if has_alpha(first) or has_alpha(second):
        first, second = (np.asarray(Image.fromarray(each).convert("RGBA").convert("RGBa")) for each in (first, second))
    return (first, second) if first.ndim == second.ndim else (to_rgb(first), to_rgb(second))


def _brightness(pixels: Array) -> Array:
    return pixels if pixels.ndim == 2 else cv2.cvtColor(pixels, cv2.COLOR_RGB2GRAY)


def _resized(source: Array, brightness: Array, steps: Array = NO_STEPS) -> Array:
    """To the size of the copy that has this brightness, as that copy most likely was."""
    if source.shape[:2] == brightness.shape:
        return source
    resize, size = resampling.likeliest_filter(_brightness(source), brightness, steps), brightness.shape[1::-1]
    if has_alpha(source):
        return np.dstack([resize(np.ascontiguousarray(part), size) for part in (source[..., :3], source[..., 3])])
    return resize(source, size)


def _y_cb_cr(pixels: Array) -> list[Array]:
    if pixels.ndim == 2:
        return [pixels]
    brightness, red, blue = cv2.split(cv2.cvtColor(pixels, cv2.COLOR_RGB2YCrCb))
    return [brightness, blue, red]


def _planes(copy: Array, prediction: Array) -> Iterator[_Plane]:
    yield _Plane(_brightness(copy), _brightness(prediction))
    for own, predicted in zip(_y_cb_cr(copy)[1:], _y_cb_cr(prediction)[1:], strict=True):
        yield _Plane(resampling.shrunk(own, 2, 2), resampling.shrunk(predicted, 2, 2), sampling=(2, 2))
    if has_alpha(copy):
        yield _Plane(copy[..., 3], prediction[..., 3])


def _jpeg_fit(source: Array, source_contents: Contents, copy: Member) -> Fit:
    """In the orientation in which the copy is stored, which is that of its blocks."""
    tables, orientation, own = copy.contents.tables, copy.contents.orientation, copy.planes
    assert tables
    if orientation != 1:
        source = np.asarray(turned_back(Image.fromarray(source), orientation))
    is_same_size = source.shape[:2] == own[0].shape
    allowance = _REQUANTISED if is_same_size else _RESAMPLED
    prediction = _resized(to_rgb(source) if len(own) > 1 else source, own[0], tables.steps[0])
    fit = found = _judged(_jpeg_planes(own, prediction, tables), allowance)
    if found.misfit and fit.exact_share < _NEARLY_ALL:
        if quality := _earlier_quality(own[0], _brightness(prediction), tables.steps[0]):
            found = _judged(_jpeg_planes(own, jpeg.resaved(prediction, quality), tables), allowance)
            fit = found if found.is_explained else fit
        if found.misfit and is_same_size and source_contents.tables and is_finer(source_contents, copy.contents):
            # Both may have been saved from a third image, such as an editor's or a camera's own.
            found = _judged(_jpeg_planes(own, prediction, tables), _SIBLING, source_contents.tables.steps)
            fit = fit._replace(is_sibling=found.is_explained)
    places = None if found.places is None else np.asarray(turned(Image.fromarray(found.places), orientation))
    return fit._replace(misfit=found.misfit, places=places)


def _jpeg_planes(own: Array, prediction: Array, tables: jpeg.Tables) -> Iterator[_Plane]:
    brightness, *colours = _y_cb_cr(prediction)
    yield _Plane(own[0], brightness, tables.steps[0])
    sampling = tables.sampling
    for number, predicted in enumerate(colours, 1):
        if len(own) == 1:
            yield _Plane(np.full_like(predicted, _NO_COLOUR), predicted)
        else:
            predicted = resampling.as_decoded(resampling.shrunk(predicted, *sampling), *sampling)
            yield _Plane(resampling.shrunk(own[number], *sampling), predicted, tables.steps[number], sampling)


def _earlier_quality(copy: Array, prediction: Array, steps: Array) -> int | None:
    """For a JPEG that was saved twice, the quality of the first time, from the brightness of both."""
    tables = np.array([jpeg.usual_steps(quality) for quality in (100, *_USUAL_QUALITIES)])
    untouched, *excesses = residual.excess_after(copy, prediction, steps, tables)
    best = int(np.argmin(excesses))
    return _USUAL_QUALITIES[best] if excesses[best] < _EXPLAINED_SHARE * untouched else None


def _has_few_colours(pixels: Array) -> bool:
    """Whether a palette could have held them all."""
    return Image.fromarray(pixels).getcolors(256) is not None


def _palette_fit(copy: Array, prediction: Array) -> Fit:
    """Each place may be off by as much as its colour is from the nearest of the palette."""
    colours = Image.fromarray(to_rgb(copy)).convert("RGB").getcolors(256) or []
    palette = Image.new("P", (1, 1))
    palette.putpalette([level for _, colour in colours for level in np.ravel(colour).tolist()])
    wanted = Image.fromarray(to_rgb(prediction)).convert("RGB")
    nearest = wanted.quantize(palette=palette, dither=Image.Dither.NONE).convert("RGB")
    error = np.max(cv2.split(cv2.absdiff(np.asarray(wanted), np.asarray(nearest))), axis=0)
    slack = np.minimum(
        cv2.dilate(
            cv2.blur(cv2.convertScaleAbs(error, alpha=_PALETTE_MISS), (3, 3)), np.ones((2 * BLOCK + 1,) * 2, np.uint8)
        ),
        _MOST_PALETTE_ERROR,
    )
    planes = _planes(*(cv2.GaussianBlur(each, (0, 0), 1) for each in (copy, prediction)))
    return _judged(planes, _PALETTE, slack=slack)


def _judged(
    planes: Iterator[_Plane],
    allowance: Allowance,
    other_steps: Array | None = None,
    slack: Array | None = None,
    coded_bytes: int = 0,
) -> Fit:
    """Brightness comes first. The first plane that is not explained settles it."""
    for number, plane in enumerate(planes):
        other = NO_STEPS if other_steps is None else other_steps[min(number, len(other_steps) - 1)]
        blocks = residual.measured(plane.copy, plane.prediction, plane.steps, other)
        own = allowance._replace(floor=allowance.floor * _COLOUR_FACTOR, gain=np.inf) if number else allowance
        share = 1 if number else _PALETTE_BRIGHTNESS
        places = misfit.outliers(blocks, own, 0 if slack is None else share * _at_blocks(slack, blocks.peak.shape))
        found = misfit.misfit(blocks, own, places)
        if not number:
            fit, (rows, columns) = _of_brightness(blocks), places.shape
            if coded_bytes and not found and misfit.holds_more(blocks, plane.prediction, coded_bytes):
                found = Misfit.MORE
        if found:
            across, down = plane.sampling
            return fit._replace(misfit=found, places=places.repeat(down, 0).repeat(across, 1)[:rows, :columns])
    return fit


def _of_brightness(blocks: Blocks) -> Fit:
    coded, energy = float(blocks.coded.sum()), blocks.energy
    return Fit(
        None,
        exact_share=float(np.mean(energy < residual.SETTLED)),
        misses=float(blocks.missed.sum()) / coded if coded else float(energy.mean()),
        offset=float(blocks.offsets.sum()) / coded if coded else None,
    )


def _at_blocks(values: Array, shape: tuple[int, ...]) -> Array:
    return cv2.resize(values, shape[::-1], interpolation=cv2.INTER_NEAREST_EXACT)

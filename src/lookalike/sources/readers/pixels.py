"""From a file's image to upright, opaque, 8-bit grey or sRGB pixels: the steps that all formats share."""

import io
import warnings
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import cache
from typing import IO, NamedTuple

import numpy as np
from PIL import ExifTags, Image, ImageCms, PngImagePlugin, UnidentifiedImageError

from lookalike.arrays import Array
from lookalike.errors import InputError
from lookalike.limits import MAX_PIXELS
from lookalike.sources.readers.colour import in_srgb
from lookalike.sources.readers.memory import check_pixels, too_many_pixels
from lookalike.sources.readers.registry import FIRST_BYTES, HEIC, reader_of, reading_errors

_FORMATS = ("JPEG", "PNG", "BMP", "GIF", "PPM", "TIFF", "WEBP", "AVIF", "JPEG2000")
_UPRIGHT = {
    2: Image.Transpose.FLIP_LEFT_RIGHT,
    3: Image.Transpose.ROTATE_180,
    4: Image.Transpose.FLIP_TOP_BOTTOM,
    5: Image.Transpose.TRANSPOSE,
    6: Image.Transpose.ROTATE_270,
    7: Image.Transpose.TRANSVERSE,
    8: Image.Transpose.ROTATE_90,
}
FOURTEEN_BITS = 16383
_BAND_VALUES = 1 << 18
_SIDEWAYS = (5, 6, 7, 8)
_GREY_MODES = ("1", "L", "LA", "La")

# Pillow's own guards are process-wide. By default they refuse the photos of a 200-megapixel phone, and a PNG with
# a long editing history. All the text of a PNG together stays limited.
if Image.MAX_IMAGE_PIXELS is not None:
    Image.MAX_IMAGE_PIXELS = max(Image.MAX_IMAGE_PIXELS, MAX_PIXELS)
PngImagePlugin.MAX_TEXT_CHUNK = max(PngImagePlugin.MAX_TEXT_CHUNK, PngImagePlugin.MAX_TEXT_MEMORY)
warnings.filterwarnings("ignore", f".*exceeds limit of {MAX_PIXELS} ", Image.DecompressionBombWarning)
warnings.filterwarnings("ignore", ".*(EXIF|Truncated File Read|Metadata Warning|Skipping tag)", UserWarning, "PIL")


class Stored(NamedTuple):
    """A picture as its file stores it: opaque and reduced, but with its orientation and profile still to apply.

    `image` is L, RGB or CMYK, and `size` is its (width, height) before the reduction.
    """

    image: Image.Image
    size: tuple[int, int]
    orientation: int = 1
    profile: bytes | None = None

    def shown(self) -> tuple[Array, tuple[int, int]]:
        """The pixels as a viewer shows them, and the upright full size."""
        return np.asarray(self.upright()), turned_size(self.size, self.orientation)

    def upright(self) -> Image.Image:
        return turned(in_srgb(self.image, self.profile), self.orientation)


def turned(image: Image.Image, orientation: int) -> Image.Image:
    return image.transpose(_UPRIGHT[orientation]) if orientation in _UPRIGHT else image


def turned_back(image: Image.Image, orientation: int) -> Image.Image:
    """Undo `turned`. All turns but the two quarter turns undo themselves."""
    return turned(image, {6: 8, 8: 6}.get(orientation, orientation))


def turned_size(size: tuple[int, int], orientation: int) -> tuple[int, int]:
    return (size[1], size[0]) if orientation in _SIDEWAYS else size


@cache
def _heif_format() -> tuple[str, ...]:
    import pillow_heif

    pillow_heif.register_heif_opener()
    return ("HEIF",)


@contextmanager
def opened(data: bytes | IO[bytes]) -> Iterator[Image.Image]:
    """The image in a file that Pillow reads, not yet decoded. Any failure inside the block is an `InputError`."""
    file = io.BytesIO(data) if isinstance(data, bytes) else data
    reader = reader_of(file.read(FIRST_BYTES))
    reader.check_installed()
    with reading_errors():
        try:
            image = Image.open(file, formats=_heif_format() if reader is HEIC else _FORMATS)
        except UnidentifiedImageError:
            raise InputError(f"damaged image, or a kind of {reader.name} that cannot be read") from None
        except Image.DecompressionBombError:
            raise too_many_pixels("the image") from None
        check_pixels(image.size)
        yield image


def stored(image: Image.Image, side: int | None, size: tuple[int, int] | None = None) -> Stored:
    """With no side longer than `side`. `size` is the full size of an image that is decoded at a reduced scale."""
    image.load()  # This turns a TIFF upright, and removes its tag.
    size = size or image.size
    if 0 in size:
        raise InputError("the image has no pixels")
    orientation, profile = orientation_of(image), image.info.get("icc_profile")
    if not isinstance(profile, bytes):
        profile = None
    if not (profile and image.mode == "CMYK"):
        image = _opaque_8_bit(image)
    if side and max(image.size) > side:
        image = image.resize(fitted(size, side), Image.Resampling.BILINEAR, reducing_gap=2)
    return Stored(image, size, orientation, profile)


def orientation_of(image: Image.Image) -> int:
    with suppress(Exception):  # Junk in the EXIF block says nothing against the pixels.
        return int(image.getexif().get(ExifTags.Base.Orientation, 1))
    return 1


def fitted(size: tuple[int, int], side: int | None) -> tuple[int, int]:
    """The size, reduced so that no side is longer than `side`."""
    scale = min(1, side / max(size)) if side else 1
    return max(1, round(size[0] * scale)), max(1, round(size[1] * scale))


def of_samples(samples: Array, mode: str) -> Image.Image:
    """From (height, width, channels) of any depth. Channels beyond those of `mode` are left out."""
    colours = samples[..., : len(mode.removesuffix("A"))]
    is_16_bit = samples.dtype.kind == "u" and samples.itemsize == 2
    # Little ink is a pale picture, and no sign of a smaller range.
    if is_16_bit and (mode == "CMYK" or (mode.startswith("RGB") and colours.max() > FOURTEEN_BITS)):
        levels = np.right_shift(colours, 8, out=np.empty(colours.shape, np.uint8), casting="unsafe")
    else:
        levels = to_8_bit(colours)
    if mode.endswith("A"):
        levels = np.dstack([levels, to_8_bit(samples[..., colours.shape[2]])])
    return Image.frombytes(mode, (samples.shape[1], samples.shape[0]), np.ascontiguousarray(levels).data)


def pixel_cost(image: Image.Image) -> int:
    """The most bytes a pixel that `stored` holds at one time, the decoded image included."""
    if _is_deep(image):
        return 7 if image.mode.startswith("I;16") else 13
    if image.has_transparency_data:
        return 9 if image.mode in ("LA", "RGBA") else 13
    return {"L": 1, "1": 2, "RGB": 4, "P": 5}.get(image.mode, 8)


def _is_deep(image: Image.Image) -> bool:
    return image.mode == "F" or image.mode.startswith("I")


def _opaque_8_bit(image: Image.Image) -> Image.Image:
    if _is_deep(image):
        return Image.fromarray(to_8_bit(np.asarray(image)))
    if image.mode == "LAB":
        lab, srgb = ImageCms.createProfile("LAB"), ImageCms.createProfile("sRGB")
        return ImageCms.buildTransform(lab, srgb, "LAB", "RGB").apply(image)
    is_grey = image.mode in _GREY_MODES
    if image.has_transparency_data:
        return _flattened(_in_mode(image, "LA" if is_grey else "RGBA"))
    return _in_mode(image, "L" if is_grey else "RGB")


def _in_mode(image: Image.Image, mode: str) -> Image.Image:
    return image if image.mode == mode else image.convert(mode)


def _flattened(image: Image.Image) -> Image.Image:
    """On white, unless all that is visible is nearly white itself; then on black."""
    alpha = image.getchannel("A")
    visible = image.convert("L").histogram(alpha.point(lambda value: 255 * (value >= 32)))
    is_white_ink = sum(visible[200:]) > 0.98 * sum(visible)
    flat = Image.new(image.mode[:-1], image.size, "black" if is_white_ink else "white")
    flat.paste(image, mask=alpha)
    return flat


def to_8_bit(values: Array) -> Array:
    """One image's brightness as 0..255.

    Files do not say how much of a deep type they use (12 bits in 16, floats to 1 or to 255), so white is
    the smallest usual full scale that holds the brightest value. Negative values, and values that would keep
    under 16 levels, are measurements of some other kind: those are stretched from least to greatest.
    """
    if values.dtype == np.uint8:
        return values
    is_fraction = values.dtype.kind in "fb"
    # In bands of rows, as a large image in floats would take many times its own memory.
    step = max(1, _BAND_VALUES * len(values) // values.size)
    bands = [slice(start, start + step) for start in range(0, len(values), step)]
    ranges = [(float(band.min()), float(band.max())) for band in (_finite(values[rows]) for rows in bands)]
    low, high = min(ranges)[0], max(top for _, top in ranges)
    scales = (1, 255, 1023, 4095, FOURTEEN_BITS, 65535)[0 if is_fraction else 1 :]
    # Resampled floats overshoot their range a little.
    slack = 0.25 * is_fraction
    white = next((scale for scale in scales if high <= scale * (1 + slack)), high)
    is_squeezed = 0 < high - low < white / 16 and (is_fraction or white > 255)
    is_stretched = low < -slack * white or is_squeezed
    if is_stretched:
        # Halved, as the whole span may not fit the type.
        white = (high - low) / 2 or 1
    levels = np.empty(values.shape, np.uint8)
    for rows in bands:
        band = _finite(values[rows])
        if is_stretched:
            band /= 2
            band -= low / 2
        band *= 255 / white
        levels[rows] = np.rint(band.clip(0, 255, out=band), out=band)
    return levels


def _finite(values: Array) -> Array:
    """A copy in 32-bit floats, with 0 for what is not a finite number."""
    with np.errstate(over="ignore", invalid="ignore"):
        floats = values.astype(np.float32)
    return np.nan_to_num(floats, copy=False, posinf=0, neginf=0) if values.dtype.kind == "f" else floats

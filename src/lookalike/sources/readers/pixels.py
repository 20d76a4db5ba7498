"""The one image reader: any file or PIL image to upright, opaque, 8-bit grey or RGB pixels."""

import importlib.util
import io
import threading
import warnings
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import cache

import numpy as np
from PIL import ExifTags, Image, ImageCms, UnidentifiedImageError

from lookalike.arrays import Array
from lookalike.errors import InputError
from lookalike.limits import MAX_PIXELS

_FORMATS = ("JPEG", "PNG", "BMP", "GIF", "PPM", "TIFF", "WEBP", "AVIF")
_HEIF_BRANDS = (b"heic", b"heix", b"heim", b"heis", b"hevc", b"hevx", b"mif1", b"msf1")
_UPRIGHT = {
    2: Image.Transpose.FLIP_LEFT_RIGHT,
    3: Image.Transpose.ROTATE_180,
    4: Image.Transpose.FLIP_TOP_BOTTOM,
    5: Image.Transpose.TRANSPOSE,
    6: Image.Transpose.ROTATE_270,
    7: Image.Transpose.TRANSVERSE,
    8: Image.Transpose.ROTATE_90,
}
_LARGE_PIXELS = 50_000_000
_one_large_image = threading.Lock()

# Pillow's own guard is process-wide, and by default it refuses the photos of a 200-megapixel phone.
if Image.MAX_IMAGE_PIXELS is not None:
    Image.MAX_IMAGE_PIXELS = max(Image.MAX_IMAGE_PIXELS, MAX_PIXELS)
warnings.filterwarnings("ignore", f".*exceeds limit of {MAX_PIXELS} ", Image.DecompressionBombWarning)
warnings.filterwarnings("ignore", ".*(EXIF|Truncated File Read|Metadata Warning)", UserWarning, "PIL")


def reads_heif() -> bool:
    return importlib.util.find_spec("pillow_heif") is not None


@cache
def _heif_format() -> tuple[str, ...]:
    if not reads_heif():
        return ()
    import pillow_heif

    pillow_heif.register_heif_opener()
    return ("HEIF",)


@contextmanager
def opened(data: bytes, max_pixels: int = MAX_PIXELS, *, reduces: bool = False) -> Iterator[Image.Image]:
    """The image in a file's bytes, not yet decoded. Any failure inside the block is an `InputError`.

    Large images take turns, to bound memory; a baseline JPEG that the caller `reduces` needs little.
    """
    is_heif = data[4:8] == b"ftyp" and data[8:12] in _HEIF_BRANDS
    too_large = f"over the limit of {max_pixels // 1_000_000} megapixels"
    try:
        image = Image.open(io.BytesIO(data), formats=_FORMATS + (_heif_format() if is_heif else ()))
        if image.width * image.height > max_pixels:
            raise InputError(f"{image.width}×{image.height} pixels is {too_large}")
        is_light = reduces and image.format in ("JPEG", "MPO") and not image.info.get("progressive")
        if image.width * image.height > _LARGE_PIXELS and not is_light:
            with _one_large_image:
                yield image
        else:
            yield image
    except InputError:
        raise
    except UnidentifiedImageError:
        if is_heif and not _heif_format():
            raise InputError("HEIC needs the heic extra: pip install pillow-heif") from None
        raise InputError("not an image in a known format" if data else "the file is empty") from None
    except Image.DecompressionBombError:
        raise InputError(f"the image is {too_large}") from None
    except MemoryError:
        raise
    except Exception as error:  # Pillow's decoders raise a dozen unrelated types on damaged files.
        raise InputError(f"damaged image ({error})") from error


def normalised(image: Image.Image, side: int | None, *, own: bool = True) -> tuple[Array, tuple[int, int]]:
    """Pixels with no side longer than `side`, and the upright (width, height) before that reduction.

    `own` permits decoding a JPEG at a reduced scale, which alters `image`.
    """
    size = image.size
    if 0 in size:
        raise InputError("the image has no pixels")
    if own and side and max(size) >= 2 * side:
        image.draft(None, _fitted(size, side))
    drafted = image.size != size
    image.load()
    size = size if drafted else image.size  # Loading a TIFF applies its orientation.
    turn = None
    with suppress(Exception):  # Junk in the EXIF block says nothing against the pixels.
        turn = _UPRIGHT.get(image.getexif().get(ExifTags.Base.Orientation, 1))
    image = _opaque_8_bit(image)
    if side and max(image.size) > side:
        image = image.resize(_fitted(size, side), Image.Resampling.BILINEAR, reducing_gap=2)
    if turn is not None:
        image = image.transpose(turn)
        if turn.name not in ("FLIP_LEFT_RIGHT", "FLIP_TOP_BOTTOM", "ROTATE_180"):
            size = (size[1], size[0])
    return np.asarray(image), size


def _fitted(size: tuple[int, int], side: int) -> tuple[int, int]:
    scale = side / max(size)
    return max(1, round(size[0] * scale)), max(1, round(size[1] * scale))


def _opaque_8_bit(image: Image.Image) -> Image.Image:
    if image.mode == "F" or image.mode.startswith("I"):
        return Image.fromarray(to_8_bit(np.asarray(image)))
    if image.mode == "LAB":
        lab, srgb = ImageCms.createProfile("LAB"), ImageCms.createProfile("sRGB")
        return ImageCms.buildTransform(lab, srgb, "LAB", "RGB").apply(image)
    is_grey = image.mode in ("1", "L", "LA", "La")
    if image.has_transparency_data:
        return _flattened(image.convert("LA" if is_grey else "RGBA"))
    mode = "L" if is_grey else "RGB"
    return image if image.mode == mode else image.convert(mode)


def _flattened(image: Image.Image) -> Image.Image:
    """On white, unless all that is visible is nearly white itself; then on black."""
    alpha = image.getchannel("A")
    visible = image.convert("L").histogram(alpha.point(lambda value: 255 * (value >= 32)))
    is_white_ink = sum(visible[200:]) > 0.98 * sum(visible)
    flat = Image.new(image.mode[:-1], image.size, "black" if is_white_ink else "white")
    flat.paste(image.convert(flat.mode), mask=alpha)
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
    with np.errstate(over="ignore", invalid="ignore"):
        values = np.nan_to_num(values.astype(np.float32), copy=False, posinf=0, neginf=0)
    low, high = float(values.min()), float(values.max())
    scales = (1, 255, 1023, 4095, 16383, 65535)[0 if is_fraction else 1 :]
    # Resampled floats overshoot their range a little.
    slack = 0.25 * is_fraction
    white = next((scale for scale in scales if high <= scale * (1 + slack)), high)
    is_squeezed = 0 < high - low < white / 16 and (is_fraction or white > 255)
    if low < -slack * white or is_squeezed:
        # Halved, as the whole span may not fit the type.
        values /= 2
        values -= low / 2
        white = (high - low) / 2 or 1
    values *= 255 / white
    return np.rint(values.clip(0, 255, out=values), out=values).astype(np.uint8)

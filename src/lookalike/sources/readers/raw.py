"""Camera RAW files: the preview that the camera embedded, or else the sensor's data, developed by LibRaw."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import rawpy
from PIL import Image, ImageOps

from lookalike.errors import InputError
from lookalike.sources.readers.memory import room_for
from lookalike.sources.readers.original import OnDisk, Original
from lookalike.sources.readers.pixels import Stored, fitted, opened, stored

# A preview that is at least this long stands for the picture, and a shorter one is a mere thumbnail.
_PREVIEW_SIDE = 640
# A preview that is this share of the sensor's length is the whole picture, less the sensor's border.
_WHOLE_SHARE = 0.9
# Developing, in bytes for each pixel of the sensor: at full size, and at half the width and height.
_FULL_COST, _HALF_COST = 20, 7
# The EXIF orientation for each value of LibRaw's `flip`.
_ORIENTATIONS = (1, 2, 4, 3, 5, 8, 6, 7)


def is_known(original: Original) -> bool:
    """Whether LibRaw finds a sensor's data in the file."""
    try:
        with _opened(original):
            return True
    except InputError:
        return False


def decode(original: Original, part: int, side: int | None) -> Stored:
    with _opened(original) as raw:
        sensor, orientation = _sensor_size(raw.sizes), _ORIENTATIONS[raw.sizes.flip & 7]
        preview, preview_size = _preview(raw)
        size = sensor
        if preview and max(preview_size) >= min(_PREVIEW_SIDE, _WHOLE_SHARE * max(sensor)):
            is_turned = _is_tall(preview_size) != _is_tall(sensor) and orientation > 4
            size = _picture_size(sensor[::-1] if is_turned else sensor, preview_size)
            if (side or size == preview_size) and (picture := _decoded(preview, side)):
                return picture._replace(size=size, orientation=1 if is_turned else orientation)
            size = size[::-1] if is_turned else size
    return _developed(original, sensor, size, side)._replace(orientation=orientation)


@contextmanager
def _opened(original: Original) -> Iterator[Any]:
    """By its name, LibRaw reads only the parts that it needs; but it cannot open a name that is not Unicode."""
    source = original.source
    name = source.path if isinstance(source, OnDisk) and source.path.isprintable() else None
    try:
        with original.open() as file, rawpy.imread(name or file) as raw:
            yield raw
    except rawpy.LibRawFileUnsupportedError:
        raise InputError("a damaged RAW file, or one from a camera that LibRaw does not know") from None
    except rawpy.LibRawError as error:
        reason = error.args[0].decode() if error.args and isinstance(error.args[0], bytes) else error
        raise InputError(f"damaged RAW file ({reason})") from error


def _sensor_size(sizes: Any) -> tuple[int, int]:
    """In square pixels, before any turn."""
    return round(sizes.width * max(1, sizes.pixel_aspect)), round(sizes.height / min(1, sizes.pixel_aspect))


def _preview(raw: Any) -> tuple[bytes | Image.Image | None, tuple[int, int]]:
    try:
        data = raw.extract_thumb().data
        if isinstance(data, bytes):
            with opened(data) as image:
                return data, image.size
        image = Image.fromarray(data.squeeze())
        return image, image.size
    except (rawpy.LibRawError, NotImplementedError, InputError):
        return None, (0, 0)


def _decoded(preview: bytes | Image.Image, side: int | None) -> Stored | None:
    """None if it is damaged."""
    try:
        return Original(preview).decode(1, side) if isinstance(preview, bytes) else stored(preview, side)
    except InputError:
        return None


def _is_tall(size: tuple[int, int]) -> bool:
    return size[1] > size[0]


def _picture_size(sensor: tuple[int, int], preview: tuple[int, int]) -> tuple[int, int]:
    """The part of the sensor that the preview shows. A camera may have been set to another shape, such as 16:9."""
    scale = min(sensor[0] / preview[0], sensor[1] / preview[1])
    if scale * _WHOLE_SHARE <= 1:
        return preview
    width, height = round(preview[0] * scale), round(preview[1] * scale)
    is_same_shape = sensor[0] - width + sensor[1] - height <= scale
    return sensor if is_same_shape else (width, height)


def _developed(original: Original, sensor: tuple[int, int], size: tuple[int, int], side: int | None) -> Stored:
    """The middle of the sensor, in the shape of `size`."""
    is_halved = side is not None and max(size) >= 2 * side
    with room_for(sensor, _HALF_COST if is_halved else _FULL_COST, side, original.length), _opened(original) as raw:
        image = Image.fromarray(raw.postprocess(half_size=is_halved, use_camera_wb=True, user_flip=0).squeeze())
        return Stored(ImageOps.fit(image, fitted(size, side), Image.Resampling.BILINEAR), size)

"""One record of what a file holds, read from its headers, and its pixels as it stores them."""

from collections.abc import Mapping
from typing import NamedTuple

import numpy as np

from lookalike.arrays import Array
from lookalike.errors import InputError
from lookalike.sources.contents.containers import WALKS
from lookalike.sources.contents.fields import Field, exif_fields, shot_of
from lookalike.sources.picture import Picture
from lookalike.sources.readers import jpeg
from lookalike.sources.readers.colour import conversion
from lookalike.sources.readers.memory import room_for
from lookalike.sources.readers.pixels import opened, orientation_of, pixel_cost, turned
from lookalike.sources.readers.registry import RAW

_RAW_DEPTH = 12
_PLAIN_MODES = ("1", "L", "LA", "P", "PA", "RGB", "RGBA")


class Contents(NamedTuple):
    format: str = "array"
    is_understood: bool = True
    """False for a format whose container we do not walk, such as PDF or RAW."""
    is_sealed: bool = False
    """Whether the file holds more than this record and its 8-bit pixels show, such as layers, inks or depth."""
    is_plain: bool = False
    """Whether Pillow gives its pixels as grey or RGB."""
    has_frames: bool = False
    has_gap: bool = False
    """Whether the data of a JPEG holds a stretch of zeros, as a failed disk or transfer leaves."""
    is_lossy: bool = False
    has_palette: bool = False
    has_alpha: bool = False
    depth: int = 8
    coded_bytes: int = 0
    """How much of the file is the picture itself."""
    is_tagged: bool = False
    profile: bytes | None = None
    """Whether it has a colour profile, and that profile unless it is sRGB's."""
    fields: frozenset[Field] = frozenset()
    shot: Mapping[int, Field] = {}
    orientation: int = 1
    tables: jpeg.Tables | None = None


def contents_of(picture: Picture) -> Contents:
    if picture.reader is None:
        is_deep = picture.matrix is not None and picture.matrix.dtype != np.uint8
        return Contents(is_sealed=is_deep, depth=16 if is_deep else 8)
    unknown = Contents(picture.reader.name, False, True, has_frames=picture.pages > 1, is_lossy=True)
    if picture.reader is RAW:
        return unknown._replace(depth=_RAW_DEPTH)
    if picture.reader.name not in WALKS or not isinstance(picture.content, bytes):
        return unknown
    try:
        return _walked(picture.reader.name, picture.content)
    except InputError:  # The pixels may be fine, but nobody can say what else is in there.
        return unknown


def _walked(format: str, data: bytes) -> Contents:
    with opened(data) as image:
        parts = WALKS[format](data, image)
        profile = image.info.get("icc_profile")
        changes_colours = profile and conversion(profile, "L" if image.mode in ("L", "LA") else "RGB")
        return Contents(
            format,
            is_sealed=parts.is_sealed or parts.depth > 8 or image.mode not in _PLAIN_MODES,
            is_plain=image.mode in _PLAIN_MODES,
            # The further frames of a camera's JPEG are previews and gain maps, which count among its fields.
            has_frames=format != "JPEG" and getattr(image, "is_animated", False),
            has_gap=parts.has_gap,
            is_lossy=parts.is_lossy,
            has_palette=image.mode == "P",
            has_alpha=image.has_transparency_data,
            depth=parts.depth,
            coded_bytes=parts.coded_bytes or len(data),
            is_tagged=bool(profile),
            profile=profile if changes_colours else None,
            fields=frozenset({*parts.fields, *exif_fields(parts.exif)}),
            shot=shot_of(parts.exif),
            orientation=orientation_of(image) if format == "JPEG" else 1,
            tables=jpeg.tables_of(image),
        )


def raster_of(picture: Picture, contents: Contents) -> Array:
    """The upright pixels at full size, before any colour profile: grey, RGB, or RGBA if any is transparent."""
    if not contents.is_plain or not isinstance(picture.content, bytes):
        return picture.decode()[0]
    with opened(picture.content) as image, room_for(image.size, pixel_cost(image), None):
        image.load()
        mode = "RGBA" if contents.has_alpha else "L" if image.mode in ("1", "L") else "RGB"
        pixels = np.asarray(turned(image if image.mode == mode else image.convert(mode), orientation_of(image)))
    return np.ascontiguousarray(pixels[..., :3]) if mode == "RGBA" and pixels[..., 3].min() == 255 else pixels

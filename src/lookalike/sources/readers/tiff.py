"""TIFF: which of its images are pages, and the pixels of one page."""

import io
import logging
import struct
from collections.abc import Iterator
from itertools import islice
from typing import Any

import numpy as np
from PIL import Image
from PIL.ExifTags import Base as Tag
from PIL.TiffImagePlugin import ImageFileDirectory_v2 as Directory

from lookalike.errors import InputError
from lookalike.limits import MAX_PAGES
from lookalike.sources.readers.memory import room_for
from lookalike.sources.readers.original import File, Original
from lookalike.sources.readers.pixels import Stored, of_samples, opened, pixel_cost, stored, turned_back
from lookalike.sources.readers.registry import RAW

_REDUCED, _MASK = 1, 4
_MIN_IS_WHITE, _MIN_IS_BLACK, _RGB, _CMYK = 0, 1, 2, 5
_SENSOR_DATA = (32803, 34892)
# A RAW file has the sensor's data among its first few directories.
_RAW_DIRECTORIES = 8
# A first image up to this long, before one of the same shape and at least twice as long, is that one's thumbnail.
_THUMBNAIL_SIDE = 256
_READ_BYTES = 1 << 22

# It logs every oddity of a file, which would reach the terminal.
logging.getLogger("tifffile").addHandler(logging.NullHandler())


def is_raw(original: Original) -> bool:
    """Whether this is a camera's RAW file. Most say so; the others have a camera's name, and only previews in sight."""
    with original.open() as file:
        directories = list(islice(_directories(file), _RAW_DIRECTORIES))
    if any(tags.get(Tag.PhotometricInterpretation) in _SENSOR_DATA for tags in directories):
        return True
    # LibRaw would also take a deep grey scan for a sensor's data.
    has_picture = any(_is_plain(tags) and not _is_lesser(tags) for tags in directories)
    return not has_picture and any(Tag.Make in tags for tags in directories) and RAW.code.is_known(original)


def parts(original: Original) -> list[int]:
    """The offset of each page's directory."""
    with original.open() as file:
        pages = [(tags.offset or 0, _size(tags)) for tags in _directories(file) if not _is_lesser(tags)]
        first = _Header(file).first
    if len(pages) > 1 and _is_thumbnail(pages[0][1], pages[1][1]):
        del pages[0]
    return [offset for offset, _ in pages] or [first]


def decode(original: Original, part: int, side: int | None) -> Stored:
    with original.open() as file:
        tags = _Header(file).directory(part)
        if 0 in _size(tags):
            raise InputError("damaged image (the page is missing)")
        page = _StartingAt(file, part)
        if _is_plain(tags) and max(_numbers(tags, Tag.BitsPerSample), default=1) > 8:
            picture = _deep(page, side)
        else:
            picture = _shallow(page, tags, side)
        profile = tags.get(Tag.InterColorProfile)
        return picture._replace(orientation=_orientation(tags), profile=profile if isinstance(profile, bytes) else None)


def _shallow(page: Any, tags: Directory, side: int | None) -> Stored:
    # The decoder holds one strip, which may be the whole image.
    strips = max(1, len(_numbers(tags, Tag.StripOffsets) or _numbers(tags, Tag.TileOffsets)))
    is_packed = tags.get(Tag.Compression, 1) != 1
    with opened(page) as image:
        strip_cost = (len(image.getbands()) if is_packed else 0) / strips
        turning_cost = 0 if _orientation(tags) == 1 else 8
        with room_for(image.size, pixel_cost(image) + 2 * strip_cost + turning_cost, side):
            image.load()
            return stored(turned_back(image, _orientation(tags)), side)


def _deep(page: Any, side: int | None) -> Stored:
    """Pillow keeps only the high byte of deep colour, and reads no float colour."""
    import tifffile

    with tifffile.TiffFile(page, name="page.tif") as file:
        image = file.pages.first
        size = (image.imagewidth, image.imagelength)
        strip_bytes = 0 if image.is_contiguous else image.nbytes // max(1, len(image.dataoffsets))
        cost = 17 if image.extrasamples or image.photometric == _CMYK else image.samplesperpixel + 4
        with room_for(size, cost, side, image.nbytes + 2 * strip_bytes):
            # The axes are (planes, depth, height, width, interleaved samples).
            samples = image.asarray(squeeze=False, maxworkers=1, buffersize=_READ_BYTES)[:, 0]
            samples = samples[0] if len(samples) == 1 else np.moveaxis(samples[..., 0], 0, -1)
            mode = {_RGB: "RGB", _CMYK: "CMYK"}.get(image.photometric, "L")
            has_alpha = mode != "CMYK" and image.extrasamples[:1] in ((1,), (2,))
            picture = of_samples(samples, mode + "A" if has_alpha else mode)
            if image.photometric == _MIN_IS_WHITE:
                picture = Image.merge(picture.mode, [_negative(picture.getchannel(0)), *picture.split()[1:]])
            picture.info["icc_profile"] = image.iccprofile
            return stored(picture, side)


def _negative(grey: Image.Image) -> Image.Image:
    return grey.point(range(255, -1, -1))


class _Header:
    def __init__(self, file: File) -> None:
        self._file = file
        file.seek(0)
        start = file.read(16)
        is_big = b"+" in start[2:4]
        self._bytes = start if is_big else start[:8]
        self._offset_format = ("<" if start[:2] == b"II" else ">") + ("Q" if is_big else "I")
        self.first: int = struct.unpack(self._offset_format, self._bytes[len(self._bytes) // 2 :])[0]

    def pointing_to(self, offset: int) -> bytes:
        return self._bytes[: len(self._bytes) // 2] + struct.pack(self._offset_format, offset)

    def directory(self, offset: int) -> Directory:
        tags = Directory(self.pointing_to(0))
        self._file.seek(offset)
        tags.load(self._file)
        return tags


def _directories(file: File) -> Iterator[Directory]:
    """The chain of images. Below a thumbnail, the picture itself may hang as a child."""
    header = _Header(file)
    waiting, seen = [header.first], {0}
    # Each page may come with a thumbnail and a mask.
    while waiting and len(seen) <= 3 * MAX_PAGES + 1:
        offset = waiting.pop()
        if offset not in seen:
            seen.add(offset)
            tags = header.directory(offset)
            yield tags
            waiting.append(tags.next)
            if _is_lesser(tags):
                waiting.extend(reversed(_numbers(tags, Tag.SubIFDs)))


class _StartingAt(io.RawIOBase):
    """The file with a header that points to one page, so that a decoder need not walk through those before it."""

    def __init__(self, file: File, offset: int) -> None:
        self._file, self._header = file, _Header(file).pointing_to(offset)
        file.seek(0)

    def readinto(self, buffer: Any) -> int:
        patch = self._header[self._file.tell() :]
        count = self._file.readinto(buffer)
        memoryview(buffer).cast("B")[: min(count, len(patch))] = patch[:count]
        return count

    def seek(self, offset: int, whence: int = io.SEEK_SET) -> int:
        return self._file.seek(offset, whence)

    def fileno(self) -> int:
        return self._file.fileno()

    def readable(self) -> bool:
        return True

    def seekable(self) -> bool:
        return True


def _numbers(tags: Directory, tag: int) -> tuple[int, ...]:
    value = tags.get(tag, ())
    return tuple(each for each in (value if isinstance(value, tuple) else (value,)) if isinstance(each, int))


def _number(tags: Directory, tag: int) -> int:
    return next(iter(_numbers(tags, tag)), 0)


def _size(tags: Directory) -> tuple[int, int]:
    return _number(tags, Tag.ImageWidth), _number(tags, Tag.ImageLength)


def _orientation(tags: Directory) -> int:
    return _number(tags, Tag.Orientation) or 1


def _is_plain(tags: Directory) -> bool:
    return tags.get(Tag.PhotometricInterpretation) in (_MIN_IS_WHITE, _MIN_IS_BLACK, _RGB, _CMYK)


def _is_lesser(tags: Directory) -> bool:
    """Whether it is marked as a reduced version or a mask of another image."""
    return bool(_number(tags, Tag.NewSubfileType) & (_REDUCED | _MASK)) or _number(tags, Tag.SubfileType) == 2


def _is_thumbnail(small: tuple[int, int], large: tuple[int, int]) -> bool:
    if not 0 < max(small) <= min(_THUMBNAIL_SIDE, max(large) / 2):
        return False
    scale = max(small) / max(large)
    return all(abs(short - long * scale) <= 1 for short, long in zip(small, large, strict=True))

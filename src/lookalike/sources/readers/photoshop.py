"""Photoshop documents, by the flattened picture that is saved after the layers.

Pillow reads only 8 bits a channel, and takes a saved selection for transparency.
"""

import io
import struct

import numpy as np
from PIL import Image

from lookalike.arrays import Array
from lookalike.errors import InputError
from lookalike.sources.readers.boxes import Fields
from lookalike.sources.readers.memory import room_for
from lookalike.sources.readers.original import File, Original
from lookalike.sources.readers.pixels import Stored, fitted, of_samples, stored

_MODES = {0: "1", 1: "L", 2: "P", 3: "RGB", 4: "CMYK", 7: "L", 8: "L", 9: "LAB"}
_TYPES = {1: "u1", 8: "u1", 16: ">u2", 32: ">f4"}
_THUMBNAIL, _PROFILE, _VERSION_INFO = 1036, 1039, 1057
_THUMBNAIL_HEADER = 28
_RAW, _PACKED = 0, 1


def decode(original: Original, part: int, side: int | None) -> Stored:
    with original.open() as file:
        channels, height, width, depth, mode_number = struct.unpack(">12xHIIHH", file.read(26))
        mode = _MODES[mode_number]
        palette = _section(file, original.length)
        resources = _resources(_section(file, original.length))
        file.seek(int.from_bytes(file.read(4)), io.SEEK_CUR)
        if resources.get(_VERSION_INFO, b"")[4:5] == b"\0":
            return _by_thumbnail(resources, (width, height), side)
        # The picture is already laid on white, so its alpha channels are not needed.
        colours = Image.getmodebands(mode)
        with room_for((width, height), (colours + 3) * depth / 8 + 2 * colours + 8, side):
            planes = _planes(file, channels, (colours, height, (width * depth + 7) // 8)).view(_TYPES[depth])
            image = _image(planes, mode, (width, height))
            if mode == "P":
                image.putpalette(palette, "RGB;L")
            image.info["icc_profile"] = resources.get(_PROFILE)
            return stored(image, side)


def _by_thumbnail(resources: dict[int, bytes], size: tuple[int, int], side: int | None) -> Stored:
    """Without "Maximize Compatibility", the flattened picture is blank, and only a small JPEG shows the layers."""
    if _THUMBNAIL not in resources:
        raise InputError('the document has no flattened picture: save it with "Maximize Compatibility"')
    with room_for(size, 4, side):
        small = Original(resources[_THUMBNAIL][_THUMBNAIL_HEADER:]).decode(1, side)
        return Stored(small.image.resize(fitted(size, side)), size)


def _section(file: File, file_length: int) -> bytes:
    return file.read(min(int.from_bytes(file.read(4)), file_length))


def _resources(section: bytes) -> dict[int, bytes]:
    fields, resources = Fields(memoryview(section)), {}
    while len(fields.rest) >= 12:
        fields.take(4)
        id = fields.number(2)
        fields.take(fields.number(1) | 1)  # A name, padded to an even length with its count.
        resources[id] = bytes(fields.take(fields.number(4)))
        fields.rest = fields.rest[len(resources[id]) % 2 :]
    return resources


def _planes(file: File, channels: int, shape: tuple[int, int, int]) -> Array:
    """(colours, height, bytes a row), from a file that has `channels` planes."""
    import imagecodecs

    colours, height, row_bytes = shape
    compression = int.from_bytes(file.read(2))
    if compression not in (_RAW, _PACKED):
        raise InputError("the document's picture is compressed in a way that cannot be read")
    lengths = np.full((colours, height), row_bytes)
    if compression == _PACKED:
        lengths = np.frombuffer(file.read(2 * channels * height), ">u2").reshape(channels, height)
    planes = np.empty(shape, np.uint8)
    for colour, plane in enumerate(planes):
        data = file.read(min(int(lengths[colour].sum()), 2 * plane.size))
        if compression == _PACKED:
            data = imagecodecs.packbits_decode(data, out=plane.size)
        if len(data) != plane.size:
            raise ValueError("the picture is cut short")
        plane[:] = np.frombuffer(data, np.uint8).reshape(plane.shape)
    return planes


def _image(planes: Array, mode: str, size: tuple[int, int]) -> Image.Image:
    if mode == "1":
        return Image.frombytes(mode, size, planes.data, "raw", "1;I")
    if planes.dtype.kind == "f":
        return of_samples(np.moveaxis(planes, 0, -1), mode)
    # The high byte comes first.
    levels = planes.view(np.uint8)[..., :: planes.itemsize]
    if mode == "P":
        return Image.frombytes(mode, size, levels.tobytes())
    # Inks are stored as the light that they leave.
    return Image.merge(mode, [Image.fromarray(255 - plane if mode == "CMYK" else plane) for plane in levels])

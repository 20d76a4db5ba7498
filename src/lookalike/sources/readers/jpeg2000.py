"""JPEG 2000, decoded at the lowest of its resolutions that is large enough."""

from contextlib import suppress
from typing import Any

from lookalike.errors import InputError
from lookalike.sources.readers.boxes import box
from lookalike.sources.readers.memory import room_for
from lookalike.sources.readers.original import Original
from lookalike.sources.readers.pixels import Stored, opened, pixel_cost, stored

# OpenJPEG keeps each sample in 32 bits, and Pillow copies it once more. In bytes a sample.
_DECODER_COST = 7
_HEADER_BYTES = 1 << 20
_BY_PROFILE = (b"\2", b"\3")


def decode(original: Original, part: int, side: int | None) -> Stored:
    with original.open() as file, opened(file) as image:
        most_halvings = (max(image.size) // side).bit_length() - 1 if side else 0
    for halvings in range(most_halvings, 0, -1):
        with suppress(InputError):  # The file may have fewer resolutions.
            return _halved(original, halvings, side)
    return _halved(original, 0, side)


def _halved(original: Original, halvings: int, side: int | None) -> Stored:
    image: Any
    with original.open() as file, opened(file) as image:
        size = image.size
        reduced = (-(-size[0] >> halvings), -(-size[1] >> halvings))
        # OpenJPEG rounds the reduced size up. Pillow rounds it to the nearest, and fails where the two differ.
        image._size, image.reduce = (reduced[0] << halvings, reduced[1] << halvings), halvings
        with room_for(reduced, pixel_cost(image) + _DECODER_COST * len(image.getbands()), side, original.length):
            image.load()
            image.reduce = 0  # The setting hides the method of the same name.
            colours = box(box(memoryview(original.read(_HEADER_BYTES)), b"jp2h"), b"colr")
            if colours[:1] in _BY_PROFILE:
                image.info["icc_profile"] = bytes(colours[3:])
            return stored(image, side, size)

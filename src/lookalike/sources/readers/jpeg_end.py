"""Tells a JPEG that lacks only its end marker from one that has lost a part of its picture."""

import re
import zlib
from collections import defaultdict

from lookalike.sources.readers.memory import room_for
from lookalike.sources.readers.pixels import opened

_END = b"\xff\xd9"
_SCAN = 0xDA
_COEFFICIENTS = 64
# Not a stuffed byte, a restart marker or padding, which are the other uses of 0xFF.
_SEGMENT = re.compile(rb"\xff[^\x00\xd0-\xd8\xff]")
# The decoded image, its bytes, and the coefficients of a progressive file. In bytes a pixel.
_COST = 16


def with_end_marker(data: bytes) -> bytes | None:
    """None unless the marker is all that is missing.

    A decoder that has all of the picture ignores what follows. So the file is decoded with two different
    continuations, and it is whole if the pixels are the same.
    """
    data = data.removesuffix(_END[:1])
    if not _has_every_scan(data) or _checksum(data, b"\x00") != _checksum(data, b"\xa5"):
        return None
    return data + _END


def _checksum(data: bytes, filler: bytes) -> int:
    # At the end of a restart interval, a decoder skips all that comes before the next restart marker.
    more = filler * 256
    more += b"".join(bytes([0xFF, 0xD0 + number]) + more for number in range(8))
    with opened(data + more + _END) as image, room_for(image.size, _COST, None):
        return zlib.crc32(image.tobytes())


def _has_every_scan(data: bytes) -> bool:
    """Whether the scans that have begun reach the last bit of every coefficient of every colour."""
    finished: dict[int, set[int]] = defaultdict(set)
    position = 0
    while (found := _SEGMENT.search(data, position)) and found[0] != _END:
        position = found.end() + int.from_bytes(data[found.end() : found.end() + 2])
        if position > len(data):
            return False
        if found[0][1] == _SCAN:
            *colours, first, last, bits = data[found.end() + 3 : position]
            if bits & 15 == 0:
                for colour in colours[::2]:
                    finished[colour].update(range(first, last + 1))
    with opened(data) as image:
        return not found and sum(map(len, finished.values())) == _COEFFICIENTS * len(image.getbands())

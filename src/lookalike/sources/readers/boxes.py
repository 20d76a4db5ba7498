"""The boxes that HEIC, AVIF, JPEG 2000 and JPEG XL files are made of, and the items of the first two."""

import struct
from collections.abc import Iterator
from typing import NamedTuple


def boxes(data: memoryview) -> Iterator[tuple[bytes, memoryview]]:
    """The type and the content of each box. The last may be cut short."""
    while len(data) >= 8:
        length, kind = struct.unpack_from(">I4s", data)
        start = 8
        if length == 1:
            start, length = 16, int.from_bytes(data[8:16])
        length = max(length, start) if length else len(data)
        yield kind, data[start:length]
        data = data[length:]


def box(data: memoryview, kind: bytes) -> memoryview:
    """The content of the first box of a type; empty if there is none."""
    return next((content for found, content in boxes(data) if found == kind), data[:0])


class Fields:
    """Reads big-endian numbers one after another."""

    def __init__(self, data: memoryview) -> None:
        self.rest = data

    def take(self, length: int) -> memoryview:
        if length > len(self.rest):
            raise ValueError("a box is cut short")
        taken, self.rest = self.rest[:length], self.rest[length:]
        return taken

    def number(self, length: int) -> int:
        return int.from_bytes(self.take(length))


class Nclx(NamedTuple):
    """Colours, as the code points of ITU-T H.273."""

    primaries: int
    transfer: int
    matrix: int
    is_full_range: bool


class Items:
    """The images of a HEIC or AVIF file. Methods raise `ValueError` or `LookupError` on a damaged file."""

    def __init__(self, data: bytes) -> None:
        self._data = memoryview(data)
        self._meta = box(self._data, b"meta")[4:]
        self.primary = int.from_bytes(box(self._meta, b"pitm")[4:])
        self._properties = self._read_properties()

    def properties(self, item: int) -> list[tuple[bytes, memoryview]]:
        """In the order in which they apply."""
        return self._properties.get(item, [])

    def nclx(self, item: int) -> Nclx | None:
        for kind, content in self.properties(item):
            if kind == b"colr" and bytes(content[:4]) == b"nclx":
                fields = Fields(content[4:])
                return Nclx(fields.number(2), fields.number(2), fields.number(2), fields.number(1) >= 128)
        return None

    def tiles(self) -> list[int]:
        """The items that the primary image is put together from; none if it is coded as one."""
        references = box(self._meta, b"iref")
        id_length = 4 if any(references[:1]) else 2
        for kind, content in boxes(references[4:]):
            fields = Fields(content)
            if kind == b"dimg" and fields.number(id_length) == self.primary:
                return [fields.number(id_length) for _ in range(fields.number(2))]
        return []

    def kind(self, item: int) -> bytes:
        listing = box(self._meta, b"iinf")
        for _, content in boxes(listing[8 if listing[0] else 6 :]):
            fields = Fields(content[4:])
            if fields.number(4 if content[0] == 3 else 2) == item:
                return bytes(fields.take(6)[2:])
        raise KeyError(item)

    def contents(self) -> dict[int, list[memoryview]]:
        """The pieces of each item's coded data."""
        fields = Fields(box(self._meta, b"iloc"))
        version = fields.take(4)[0]
        offset_length, size_length = divmod(fields.number(1), 16)
        base_length, index_length = divmod(fields.number(1), 16)
        if not size_length:
            raise ValueError("the items have no sizes")
        id_length = 4 if version == 2 else 2
        contents: dict[int, list[memoryview]] = {}
        for _ in range(fields.number(id_length)):
            pieces = contents[fields.number(id_length)] = []
            source = box(self._meta, b"idat") if version and fields.number(2) & 15 else self._data
            fields.take(2)
            base = fields.number(base_length)
            for _ in range(fields.number(2)):
                fields.take(index_length if version else 0)
                start = base + fields.number(offset_length)
                pieces.append(Fields(source[start:]).take(fields.number(size_length)))
        return contents

    def _read_properties(self) -> dict[int, list[tuple[bytes, memoryview]]]:
        container = box(self._meta, b"iprp")
        known, fields = list(boxes(box(container, b"ipco"))), Fields(box(container, b"ipma"))
        version, flags = fields.number(1), fields.number(3)
        index_length, index_mask = (2, 0x7FFF) if flags & 1 else (1, 0x7F)
        properties = {}
        for _ in range(fields.number(4)):
            item = fields.number(4 if version else 2)
            indices = [fields.number(index_length) & index_mask for _ in range(fields.number(1))]
            properties[item] = [known[index - 1] for index in indices if index]
        return properties

"""A walk through each format's container, which must account for every part of the file."""

import re
import struct
import zlib
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field

import numpy as np
from PIL import Image, PngImagePlugin
from PIL.ExifTags import Base as Tag

from lookalike.sources.contents.fields import Field, comment_fields, iptc_fields, opaque, xmp_fields


@dataclass
class Parts:
    """What a walk found. `is_sealed` says that the file holds more than can be listed."""

    fields: set[Field] = field(default_factory=set)
    exif: Image.Exif = field(default_factory=Image.Exif)
    depth: int = 8
    coded_bytes: int | None = None
    is_lossy: bool = False
    is_sealed: bool = False
    has_gap: bool = False

    def add_trailer(self, trailer: bytes) -> None:
        if trailer.strip(b"\0\xff\r\n "):
            self.fields.add(opaque("embedded video" if b"ftyp" in trailer else "data after the picture", trailer))

    def add_exif(self, block: bytes) -> None:
        if len(self.exif):
            self.fields.add(opaque("second EXIF block", block))
        else:
            self.exif.load(block)


_JPEG_MARKER = re.compile(rb"\xff[^\0\xd0-\xd7\xff]")
_END_OF_IMAGE, _COMMENT, _APPLICATION = 0xD9, 0xFE, range(0xE0, 0xF0)
_JPEG_OF_THE_SAVING = (b"JFIF\0", b"JFXX\0", b"Adobe", b"ICC_PROFILE\0", b"MPF\0")
"""The pictures that MPF lists follow the end of the first, and count as a trailer."""
_STANDARD_CODES = bytes([0x10, 0, 2, 1, 3, 3, 2, 4, 3, 5, 5, 4, 4, 0, 0, 1, 0x7D])
"""The start of the Huffman table for brightness in Annex K of the JPEG standard."""
_GAP_BYTES = 256
_JPEG_XMP = b"http://ns.adobe.com/xap/1.0/\0"
_IPTC_RESOURCE, _PATH_RESOURCES = 0x404, range(0x7D0, 0xBB8)


def _jpeg(data: bytes, image: Image.Image) -> Parts:
    parts, at = Parts(is_lossy=True), 2
    while marker := _JPEG_MARKER.search(data, at):
        # Tables fitted to a picture may code its blank parts as zeros, but the standard ones never do.
        parts.has_gap |= (
            data.find(_STANDARD_CODES, 0, at) >= 0 and data.find(bytes(_GAP_BYTES), at, marker.start()) >= 0
        )
        kind, at = marker[0][1], marker.end()
        if kind == _END_OF_IMAGE:
            parts.add_trailer(data[at:])
            break
        stop = at + int.from_bytes(data[at : at + 2])
        payload, at = data[at + 2 : stop], stop
        if kind == _COMMENT:
            parts.fields.update(comment_fields(payload))
        elif kind not in _APPLICATION or payload.startswith((*_JPEG_OF_THE_SAVING, b"Photoshop 3.0\0")):
            continue
        elif payload.startswith(b"Exif\0\0"):
            parts.add_exif(payload)
        elif payload.startswith(_JPEG_XMP):
            parts.fields.update(xmp_fields(payload.removeprefix(_JPEG_XMP)))
        else:
            parts.fields.add(opaque("application data", payload))
    for code, resource in image.info.get("photoshop", {}).items():
        if code == _IPTC_RESOURCE:
            parts.fields.update(iptc_fields(resource))
        elif code in _PATH_RESOURCES:
            parts.fields.add(opaque("clipping path", resource))
    return parts


_PNG_OF_THE_SAVING = {b"IHDR", b"PLTE", b"IDAT", b"tRNS", b"pHYs", b"bKGD", b"sBIT", b"tIME", b"hIST", b"iDOT"}
_PNG_COLOURS = {b"sRGB", b"iCCP"}
_PNG_SRGB = {b"gAMA": (45455,), b"cHRM": (31270, 32900, 64000, 33000, 30000, 60000, 15000, 6000)}
_PNG_TEXT_OF_THE_SAVING = (b"Software", b"date:create", b"date:modify", b"date:timestamp")


def _png(data: bytes, image: Image.Image) -> Parts:
    parts, at, view = Parts(depth=max(8, data[24])), 8, memoryview(data)
    while at + 12 <= len(data):
        length, kind = struct.unpack_from(">I4s", data, at)
        chunk, at = view[at + 8 : at + 8 + length], at + 12 + length
        if kind == b"IEND":
            break
        if kind in _PNG_OF_THE_SAVING | _PNG_COLOURS:
            continue
        payload = bytes(chunk)
        if kind == b"eXIf":
            parts.add_exif(payload)
        elif kind in (b"tEXt", b"zTXt", b"iTXt"):
            parts.fields.update(_png_text(kind, payload))
        elif kind not in _PNG_SRGB:
            parts.fields.add(opaque(f"{kind.decode('latin-1')} chunk", payload))
        elif not _is_near(struct.unpack(f">{length // 4}I", payload), _PNG_SRGB[kind]):
            parts.fields.add(opaque("colour settings", payload))
    parts.add_trailer(data[at:])
    return parts


def _is_near(values: tuple[int, ...], usual: tuple[int, ...]) -> bool:
    """Programs round the last digits differently."""
    return all(abs(value - each) < 10 for value, each in zip(values, usual, strict=True))


def _png_text(kind: bytes, payload: bytes) -> Iterator[Field]:
    key, _, text = payload.partition(b"\0")
    is_packed = kind == b"zTXt" or (kind == b"iTXt" and text[0] == 1)
    if kind != b"tEXt":
        text = text[1:] if kind == b"zTXt" else text[2:].split(b"\0", 2)[2]
    if is_packed:
        text = zlib.decompressobj().decompress(text, PngImagePlugin.MAX_TEXT_MEMORY)
    if key == b"XML:com.adobe.xmp":
        yield from xmp_fields(text)
    elif key not in _PNG_TEXT_OF_THE_SAVING:
        yield from comment_fields(text, "comment" if key.lower() == b"comment" else f"text {key.decode('latin-1')}")


def _webp(data: bytes, image: Image.Image) -> Parts:
    parts, at, end = Parts(), 12, 8 + int.from_bytes(data[4:8], "little")
    while at + 8 <= end:
        kind, length = struct.unpack_from("<4sI", data, at)
        payload, at = data[at + 8 : at + 8 + length], at + 8 + length + length % 2
        if kind == b"VP8 ":
            parts.is_lossy, parts.coded_bytes = True, length
        elif kind == b"EXIF":
            parts.add_exif(payload)
        elif kind == b"XMP ":
            parts.fields.update(xmp_fields(payload))
        elif kind not in (b"VP8L", b"VP8X", b"ALPH", b"ICCP"):
            parts.fields.add(opaque(f"{kind.decode('latin-1')} chunk", payload))
    parts.add_trailer(data[end:])
    return parts


def _gif(data: bytes, image: Image.Image) -> Parts:
    def palette_bytes(flags: int) -> int:
        return 6 << (flags & 7) if flags & 0x80 else 0

    parts, at = Parts(), 13 + palette_bytes(data[10])
    while data[at : at + 1] in (b"!", b","):
        is_picture, label = data[at] == ord(","), data[at + 1]
        at += 11 + palette_bytes(data[at + 9]) if is_picture else 2
        pieces = []
        while data[at]:
            pieces.append(data[at + 1 : at + 1 + data[at]])
            at += 1 + data[at]
        at, payload = at + 1, b"".join(pieces)
        is_control = label == 0xF9 or payload.startswith(b"NETSCAPE2.0")
        if not (is_picture or is_control):
            parts.fields.update(comment_fields(payload))
    parts.add_trailer(data[at + 1 :])
    return parts


def _bmp(data: bytes, image: Image.Image) -> Parts:
    start, header, _, _, _, bits, compression = struct.unpack_from("<IIiiHHI", data, 10)
    # Pillow reads neither a profile, nor the fourth byte of a plain 32-bit pixel, which may be transparency.
    has_profile = header > 108 and data[70:74] in (b"DEBM", b"KNIL")
    end = start + (image.width * bits + 31) // 32 * 4 * image.height
    hides_alpha = bits == 32 and image.mode != "RGBA" and len(set(data[start + 3 : end : 4])) > 1
    parts = Parts(is_sealed=header < 40 or compression not in (0, 3) or has_profile or hides_alpha)
    parts.add_trailer(data[end:])
    return parts


def _pnm(data: bytes, image: Image.Image) -> Parts:
    """Only the plainest header is understood: one with no comment, before 8-bit binary samples."""
    header = re.match(rb"P[56]\s+\d+\s+\d+\s+(\d+)\s", data)
    if not header or int(header[1]) > 255:
        return Parts(depth=16 if header else 8, is_sealed=True)
    parts = Parts()
    parts.add_trailer(data[header.end() + image.width * image.height * len(image.getbands()) :])
    return parts


_TIFF_BYTES_PER_STRIP, _TIFF_DIRECTORY_BYTES = 16, 8192


def _tiff(data: bytes, image: Image.Image) -> Parts:
    exif = image.getexif()
    bits = exif.get(Tag.BitsPerSample, 1)
    samples = bits if isinstance(bits, tuple) else (bits,)
    parts = Parts(exif=exif, depth=max(8, *samples), is_lossy="jpeg" in image.info.get("compression", ""))
    # Further directories hold a RAW file's sensor data or a pyramid, and further samples hold masks or bands.
    parts.is_sealed = Tag.SubIFDs in exif or len(samples) > len(image.getbands()) or image.mode == "RGBX"
    parts.fields.update(_xmp_of(image))
    # The parts of a TIFF may lie anywhere, so they are counted and not walked.
    counts = np.ravel(exif.get(Tag.StripByteCounts) or exif.get(Tag.TileByteCounts) or 0)
    tags = sum(len(value) for value in exif.values() if isinstance(value, bytes | str))
    if len(data) > counts.sum() + _TIFF_BYTES_PER_STRIP * len(counts) + tags + _TIFF_DIRECTORY_BYTES:
        parts.fields.add(opaque("data after the picture", data))
    return parts


_HEIF_ALPHA = (b"urn:mpeg:mpegB:cicp:systems:auxiliary:alpha", b"urn:mpeg:hevc:2015:auxid:1")
_HEIF_PICTURES = (b"av01", b"hvc1")
# The code points of ITU-T H.273 that viewers show as sRGB.
_SRGB_PRIMARIES, _SRGB_TRANSFERS = (1, 2), (1, 2, 6, 13)


def _heif(data: bytes, image: Image.Image) -> Parts:
    """HEIC and AVIF. Depth maps, gain maps and HDR colours seal the file."""
    parts, at, meta = Parts(is_lossy=True), 0, b""
    while at + 8 <= len(data):
        length, kind = struct.unpack_from(">I4s", data, at)
        length = int.from_bytes(data[at + 8 : at + 16]) if length == 1 else length or len(data)
        if kind == b"meta":
            meta = data[at : at + length]
        elif kind == b"mdat":
            parts.coded_bytes = length - sum(len(image.info.get(name) or b"") for name in ("exif", "xmp"))
        elif kind not in (b"ftyp", b"free"):
            break
        at += max(8, length)
    parts.add_trailer(data[at:])
    parts.depth = max([8, *(bits[0] for bits in re.findall(rb"pixi\0{4}.(.)", meta, re.S))])
    items = re.findall(rb"infe\x02.{7}(.{4})", meta, re.S)
    auxiliaries = re.findall(rb"auxC\0{4}([^\0]*)", meta)
    colours = re.findall(rb"colrnclx(.{4})", meta, re.S)
    pictures = sum(item in _HEIF_PICTURES for item in items) - len(auxiliaries) - meta.count(b"thmb")
    parts.is_sealed = (
        not items
        or any(item not in (*_HEIF_PICTURES, b"grid", b"Exif", b"mime") for item in items)
        or any(urn not in _HEIF_ALPHA for urn in auxiliaries)
        or (pictures > 1 and b"grid" not in items)
        or any(codes[1] not in _SRGB_PRIMARIES or codes[3] not in _SRGB_TRANSFERS for codes in colours)
    )
    if image.info.get("exif"):
        parts.add_exif(image.info["exif"])
    parts.fields.update(_xmp_of(image))
    return parts


def _xmp_of(image: Image.Image) -> Iterator[Field]:
    packet = image.info.get("xmp")
    if packet:
        yield from xmp_fields(packet.encode() if isinstance(packet, str) else packet)


WALKS: dict[str, Callable[[bytes, Image.Image], Parts]] = {
    "JPEG": _jpeg,
    "PNG": _png,
    "WebP": _webp,
    "GIF": _gif,
    "BMP": _bmp,
    "PNM": _pnm,
    "TIFF": _tiff,
    "AVIF": _heif,
    "HEIC": _heif,
}
"""By the name of the format's reader."""

"""Metadata as sets of fields. A field counts unless it is known to describe only how the file was saved."""

import re
from collections.abc import Iterator
from typing import Any, NamedTuple
from xml.etree import ElementTree

from PIL import ExifTags, Image
from PIL.ExifTags import IFD
from PIL.ExifTags import Base as Tag

from lookalike.sources.picture import content_digest


class Field(NamedTuple):
    """`name` is for people."""

    name: str
    value: str


_OF_THE_SAVING = frozenset(
    """
    NewSubfileType SubfileType ImageWidth ImageLength ImageHeight BitsPerSample Compression PhotometricInterpretation
    FillOrder StripOffsets Orientation SamplesPerPixel RowsPerStrip StripByteCounts MinSampleValue MaxSampleValue
    XResolution YResolution PlanarConfiguration ResolutionUnit PageNumber Software ProcessingSoftware Predictor ColorMap
    TileWidth TileLength TileOffsets TileByteCounts ExtraSamples SampleFormat JPEGTables JpegIFOffset JpegIFByteCount
    YCbCrCoefficients YCbCrSubSampling YCbCrPositioning ReferenceBlackWhite XMLPacket InterColorProfile ExifOffset
    GPSInfo ExifVersion ComponentsConfiguration CompressedBitsPerPixel FlashPixVersion FlashpixVersion ExifImageWidth
    ExifImageHeight PixelXDimension PixelYDimension ExifInteroperabilityOffset ColorSpace GPSVersionID NativeDigest
    xmptk about CreatorTool ModifyDate MetadataDate format ColorMode ICCProfile LegacyIPTCDigest
    DocumentID InstanceID OriginalDocumentID
    """.split()  # noqa: SIM905
)
"""EXIF tags and XMP properties that every program rewrites when it saves."""
_BOILERPLATE = re.compile(r"CREATOR: gd-jpeg .*|Lavc[\d.]+|Created with (The )?GIMP|Intel\(R\) JPEG Library.*", re.S)
_OF_THE_SHOT = {
    Tag.DateTimeOriginal: "capture time",
    Tag.SubsecTimeOriginal: "capture time",
    Tag.ExposureTime: "exposure",
    Tag.ExposureBiasValue: "exposure",
    Tag.FNumber: "aperture",
    Tag.ISOSpeedRatings: "ISO speed",
}
_SHOT_DIGITS = 3
"""Programs write 1/60 s as 0.0167 or as 0.016667."""
_PLAIN_NAMES: dict[str, str] = {
    "DateTime": "date",
    "DateTimeOriginal": "capture time",
    "SubsecTimeOriginal": "capture time",
    "ImageDescription": "caption",
    "description": "caption",
    "subject": "keywords",
    "XPKeywords": "keywords",
    "Rating": "rating",
    "Make": "camera",
    "Model": "camera",
}
PLAIN_NAMES = frozenset({*_PLAIN_NAMES.values(), "place", "comment"})
"""The fields that people ask about first."""
_RDF = "{http://www.w3.org/1999/02/22-rdf-syntax-ns#}"
_IPTC_OF_THE_SAVING = {(1, 0), (1, 90), (2, 0)}
_IPTC_NAMES = {(2, 25): "keywords", (2, 120): "caption"}


def opaque(name: str, content: bytes) -> Field:
    """Something that is not understood, and so is only matched by the very same bytes."""
    return Field(name, content_digest(content).hex())


def _text(value: Any, digits: int = 10) -> str:
    """The same for one value, however a program wrote it: 1/100 is 10/1000, and padding is nothing."""
    if isinstance(value, tuple):
        return " ".join(map(_text, value))
    if isinstance(value, bytes):
        value = value.decode("latin-1")
    return value.strip("\0 \n") if isinstance(value, str) else f"{float(value):.{digits}g}"


def comment_fields(comment: bytes, name: str = "comment") -> Iterator[Field]:
    text = _text(comment)
    if text and not _BOILERPLATE.fullmatch(text):
        yield Field(name, text)


def shot_of(exif: Image.Exif) -> dict[int, Field]:
    """The fields in which two shots differ, by tag."""
    tags = {**exif, **exif.get_ifd(IFD.Exif)}
    return {tag: Field(name, _text(tags[tag], _SHOT_DIGITS)) for tag, name in _OF_THE_SHOT.items() if tag in tags}


def exif_fields(exif: Image.Exif) -> Iterator[Field]:
    tags = {**exif, **exif.get_ifd(IFD.Exif)}
    if Tag.DateTimeOriginal in tags:
        tags.pop(Tag.DateTime, None)  # It is the time of the last save, and counts only as the sole date.
    for tag, value in tags.items():
        name = ExifTags.TAGS.get(tag, f"EXIF tag {tag}")
        if name not in _OF_THE_SAVING and (text := _text(value)):
            yield Field(_PLAIN_NAMES.get(name, name), f"{tag}={text}")
    for tag, value in exif.get_ifd(IFD.GPSInfo).items():
        if tag != ExifTags.GPS.GPSVersionID:
            yield Field("place", f"{tag}={_text(value)}")


def xmp_fields(packet: bytes) -> Iterator[Field]:
    try:
        root = ElementTree.fromstring(packet.strip(b"\0 \r\n"))
    except (ElementTree.ParseError, ValueError, LookupError):
        yield opaque("XMP", packet)
        return
    for path, value in _leaves(root, ()):
        names = [name.rpartition("}")[2] for name in path] or ["XMP"]
        if names[0] not in _OF_THE_SAVING:
            yield Field(_PLAIN_NAMES.get(names[0], names[0]), f"{'/'.join(path)}={value}")


def _leaves(element: ElementTree.Element, path: tuple[str, ...]) -> Iterator[tuple[tuple[str, ...], str]]:
    """Each value with the properties above it. XMP may write one as an attribute or as an element."""
    if not element.tag.startswith((_RDF, "{adobe:ns:meta/}")):
        path = (*path, element.tag)
    for name, value in element.attrib.items():
        if not name.endswith(("}lang", "}parseType")) and value.strip():
            yield (*path, name), value.strip()
    if element.text and element.text.strip():
        yield path, element.text.strip()
    for place, child in enumerate(element):
        # The order of keywords means nothing, but that of a list of faces ties each name to its box.
        is_ordered = child.tag == _RDF + "li" and (len(child) > 0 or element.tag == _RDF + "Seq")
        yield from _leaves(child, (*path, str(place)) if is_ordered else path)


def iptc_fields(block: bytes) -> Iterator[Field]:
    at = 0
    while at + 5 <= len(block) and block[at] == 0x1C and block[at + 3] < 0x80:
        key, stop = (block[at + 1], block[at + 2]), at + 5 + int.from_bytes(block[at + 3 : at + 5])
        if key not in _IPTC_OF_THE_SAVING:
            yield Field(_IPTC_NAMES.get(key, "IPTC fields"), f"{key}={_text(block[at + 5 : stop])}")
        at = stop
    if block[at:].strip(b"\0"):
        yield opaque("IPTC fields", block[at:])

"""The one table of image formats. The scan goes by its suffixes, and a file is read by its first bytes."""

import errno
import importlib
import importlib.util
import re
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from types import ModuleType
from typing import TYPE_CHECKING

from lookalike.errors import AccessError, InputError
from lookalike.limits import MAX_HELD_BYTES, MAX_IMAGE_BYTES

if TYPE_CHECKING:
    from lookalike.sources.readers.original import Original
    from lookalike.sources.readers.pixels import Stored

FIRST_BYTES = 1024
"""How much of a file tells its format. A PDF may have this much before its signature."""


@dataclass(frozen=True)
class Reader:
    """One format. Raising `version` makes an index read its files again.

    `start` is a regular expression for the first bytes. `module`, in this folder, is imported when it is needed. It has
    `decode(original, part, side)`, and with `has_pages` also `parts(original)`: a number that locates each page.
    `extra` is the extra that installs `package`. `most_bytes` is lower where the decoder holds the whole file.
    """

    name: str
    suffixes: tuple[str, ...]
    start: bytes
    module: str = "common"
    version: int = 1
    has_pages: bool = False
    extra: str | None = None
    package: str | None = None
    most_bytes: int = MAX_IMAGE_BYTES

    def recognises(self, first_bytes: bytes) -> bool:
        return re.match(self.start, first_bytes, re.DOTALL) is not None

    @property
    def is_installed(self) -> bool:
        return self.package is None or importlib.util.find_spec(self.package.replace("-", "_")) is not None

    @property
    def how_to_install(self) -> str:
        return f"{self.name} needs the {self.extra} extra: pip install {self.package}"

    @property
    def code(self) -> ModuleType:
        return importlib.import_module(f"{__package__}.{self.module}")

    def check_installed(self) -> None:
        if not self.is_installed:
            raise InputError(self.how_to_install)

    def parts(self, original: "Original") -> Sequence[int]:
        if not self.has_pages:
            return (0,)
        with reading_errors():
            parts: Sequence[int] = self.code.parts(original)
        return parts

    def decode(self, original: "Original", part: int, side: int | None) -> "Stored":
        self.check_installed()
        with reading_errors():
            stored: Stored = self.code.decode(original, part, side)
        return stored


def _suffixes(names: str) -> tuple[str, ...]:
    return tuple(f".{name}" for name in names.split())


JPEG = Reader("JPEG", _suffixes("jpg jpeg jpe jfif"), rb"\xff\xd8\xff")
TIFF = Reader("TIFF", _suffixes("tif tiff"), rb"II[*+]\0|MM\0[*+]|II\0\*|MM\*\0", "tiff", version=2, has_pages=True)
PDF = Reader("PDF", _suffixes("pdf"), rb".*%PDF-", "pdf", has_pages=True)
HEIC = Reader(
    "HEIC",
    _suffixes("heic heif hif"),
    rb"....ftyp(hei[cxms]|hev[cx]|m[is]f1)",
    "heif",
    version=2,
    extra="heic",
    package="pillow-heif",
    most_bytes=MAX_HELD_BYTES,
)

# Most RAW files start as a TIFF does, and are told from one by their directories.
RAW = Reader(
    "Camera RAW",
    _suffixes("3fr arw cr2 cr3 crw dcr dng erf fff iiq kdc mef mos mrw nef nrw orf pef raf raw rw2 rwl sr2 srf srw"),
    rb"II\*\0....(CR\x02|IIII)|....ftypcrx |II....HEAPCCDR|FUJIFILM|IIR[OS]|MMOR|IIU\0|\0MRM",
    "raw",
)

# The first that recognises a file reads it.
READERS = (
    JPEG,
    Reader("PNG", _suffixes("png"), rb"\x89PNG\r\n\x1a\n"),
    Reader("WebP", _suffixes("webp"), rb"RIFF....WEBP", most_bytes=MAX_HELD_BYTES),
    Reader(
        "AVIF", _suffixes("avif"), rb"....ftyp(avi[fs]|m[is]f1(....){1,8}avi[fs])", "heif", most_bytes=MAX_HELD_BYTES
    ),
    HEIC,
    Reader("GIF", _suffixes("gif"), rb"GIF8[79]a"),
    Reader("BMP", _suffixes("bmp"), rb"BM"),
    Reader("PNM", _suffixes("pbm pgm ppm pnm"), rb"P[0-6fy]"),
    Reader("JPEG XL", _suffixes("jxl"), rb"\xff\x0a|\0\0\0\x0cJXL ", "jpegxl", most_bytes=MAX_HELD_BYTES),
    Reader("JPEG 2000", _suffixes("jp2 j2k j2c jpf jpx jpc"), rb"\xff\x4f\xff\x51|\0\0\0\x0cjP  ", "jpeg2000"),
    Reader("Photoshop", _suffixes("psd"), rb"8BPS\0\x01", "photoshop"),
    RAW,
    TIFF,
    PDF,
)

_BY_SUFFIX = {suffix: reader for reader in READERS for suffix in reader.suffixes}
IMAGE_SUFFIXES = tuple(_BY_SUFFIX)

_OTHER_KINDS = {
    "video": "mp4 m4v mov avi mkv webm wmv flv mpg mpeg mts m2ts m2t 3gp 3g2 vob ogv mxf dv insv lrv braw r3d crm",
    "sound recording": "wav mp3 m4a aac flac ogg opus wma aif aiff amr",
    "vector drawing": "svg svgz eps ai cdr wmf emf",
    "Photoshop large document": "psb",
    "image editor's document": "xcf kra ora afphoto pspimage pxd procreate clip",
    "Sigma or GoPro RAW file": "x3f gpr",
    "high dynamic range image": "exr hdr pfm",
    "medical or scientific image": "dcm dicom nii fits fts czi nd2 lif lsm svs ndpi",
    "DjVu document": "djvu djv",
    "icon": "ico icns cur",
    "image in another format": "tga pcx dds qoi jxr wdp hdp bpg flif pct pict pcd sgi ras xpm xbm pam dib apng mpo jps"
    " insp heics avifs jbig2 jb2 jls dpx",
}
OTHER_MEDIA = {suffix: kind for kind, names in _OTHER_KINDS.items() for suffix in _suffixes(names)}
"""What looks like media and is not read: the kind, by suffix in lower case."""


def reader_for(file_name: str) -> Reader | None:
    """By the suffix, in any case."""
    return _BY_SUFFIX.get(file_name[file_name.rfind(".") :].lower())


def reader_of(first_bytes: bytes) -> Reader:
    """By the content."""
    for reader in READERS:
        if reader.recognises(first_bytes):
            return reader
    raise InputError("not an image in a known format" if first_bytes else "the file is empty")


@contextmanager
def reading_errors() -> Iterator[None]:
    """Any failure inside the block becomes an `InputError`."""
    try:
        yield
    except (InputError, ImportError):
        raise
    except MemoryError:
        raise AccessError("not enough memory is free to decode it") from None
    except Exception as error:  # Decoders raise a dozen unrelated types on damaged files.
        if isinstance(error, OSError) and error.errno == errno.EIO:
            raise AccessError(error.strerror) from error
        raise InputError(f"damaged image ({error})") from error

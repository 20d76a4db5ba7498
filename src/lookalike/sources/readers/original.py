"""An image file: its format, its digest and its pages, each worked out once while the file stays as it is."""

import hashlib
import io
import os
import stat
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from functools import lru_cache
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

from lookalike.caching import cached
from lookalike.errors import AccessError, InputError
from lookalike.limits import MAX_PAGES
from lookalike.sources.readers.registry import FIRST_BYTES, RAW, TIFF, Reader, reader_of, reading_errors

if TYPE_CHECKING:
    from lookalike.sources.readers.pixels import Stored

File = io.BytesIO | io.BufferedReader

DIGEST_BYTES = 16
# A smaller file of one picture is read at once. The others stay on disk, where they take no memory.
_SMALL_BYTES = 1 << 20
_REMEMBERED_FILES = 8192
# A file may change again within one tick of its file system's clock, and keep its times.
_TICK_NS, _COARSE_TICK_NS = 20_000_000, 2_000_000_000


def content_digest(data: bytes | memoryview) -> bytes:
    return hashlib.sha256(data).digest()[:DIGEST_BYTES]


class OnDisk(NamedTuple):
    """A file as it was at one moment."""

    path: str
    length: int
    inode: int
    modified: int
    changed: int

    @classmethod
    def now(cls, path: str) -> "OnDisk":
        with _access():
            status = os.stat(path)
        if not stat.S_ISREG(status.st_mode):
            raise InputError("a folder, not an image" if stat.S_ISDIR(status.st_mode) else "not a regular file")
        return cls(path, status.st_size, status.st_ino, status.st_mtime_ns, status.st_ctime_ns)

    @property
    def is_settled(self) -> bool:
        """Whether any further change would show in the times."""
        tick = _TICK_NS if self.modified % 1_000_000_000 else _COARSE_TICK_NS
        return all(abs(time.time_ns() - moment) > tick for moment in (self.modified, self.changed))


class Original:
    """The bytes of an image file, in memory or on disk."""

    def __init__(self, source: bytes | OnDisk) -> None:
        self.source = source
        self.length = len(source) if isinstance(source, bytes) else source.length

    def __reduce__(self) -> tuple[Any, ...]:
        """Another machine may not have the file."""
        return Original, (self.read(),)

    @staticmethod
    def at(path: str | Path) -> "Original":
        """Refuses what is no image by its first bytes. Errors give the reason without the path."""
        file = OnDisk.now(os.path.abspath(path))
        if file.length < _SMALL_BYTES:
            with _access(), open(path, "rb", buffering=0) as small:
                start = small.read(FIRST_BYTES)
                if not reader_of(start).has_pages:
                    return Original(start + small.readall())
        original = _remembered(file) if file.is_settled else Original(file)
        if file.length > original.reader.most_bytes:
            raise InputError(f"the file is over the limit of {original.reader.most_bytes >> 20:,} MB")
        return original

    @contextmanager
    def open(self) -> Iterator[File]:
        """Raises `AccessError` if the file has changed by the end of the block."""
        if isinstance(self.source, bytes):
            yield io.BytesIO(self.source)
            return
        with _access():
            file = open(self.source.path, "rb")  # noqa: SIM115
        try:
            with file:
                yield file
        finally:
            if OnDisk.now(self.source.path) != self.source:
                raise AccessError("the file changed while it was being read")

    def read(self, length: int = -1) -> bytes:
        with self.open() as file, _access():
            return file.read(length)

    @cached
    def reader(self) -> Reader:
        reader = reader_of(self.read(FIRST_BYTES))
        with reading_errors():
            is_raw = reader is TIFF and TIFF.code.is_raw(self)
        return RAW if is_raw else reader

    @cached
    def digest(self) -> bytes:
        if isinstance(self.source, bytes):
            return content_digest(self.source)
        with self.open() as file, _access():
            return hashlib.file_digest(file, "sha256").digest()[:DIGEST_BYTES]

    @cached
    def parts(self) -> Sequence[int]:
        """Where the reader finds each page. A plain image has one."""
        parts = self.reader.parts(self)
        if len(parts) > MAX_PAGES:
            raise InputError(f"the file is over the limit of {MAX_PAGES:,} pages")
        return parts

    def decode(self, page: int, side: int | None) -> "Stored":
        return self.reader.decode(self, self.parts[page - 1], side)

    def page_digest(self, page: int) -> bytes:
        return self.digest if page == 1 else content_digest(self.digest + b"#page=%d" % page)


_remembered = lru_cache(_REMEMBERED_FILES)(Original)


@contextmanager
def _access() -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise AccessError(error.strerror) from error

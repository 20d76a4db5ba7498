"""The digest of any file's bytes as they are now, with nothing taken from its times or from the index."""

import errno
import hashlib
import os
from collections.abc import Iterable, Iterator

from lookalike.sources.readers.original import DIGEST_BYTES

_READ_BYTES = 1 << 18
_REMEMBERED_BYTES = 16 << 20
# A pipe in a file's place must not block.
_FLAGS = os.O_RDONLY | getattr(os, "O_BINARY", 0) | getattr(os, "O_NONBLOCK", 0)


class Hasher:
    """For one thread. A file with the bytes of the one before it is only compared with them, as that is quicker."""

    def __init__(self) -> None:
        self._chunks: list[bytes] | None = None
        self._digest = b""

    def read(self, path: str) -> tuple[bytes, os.stat_result]:
        """The status is from before the reading, so it shows any change since."""
        descriptor = os.open(path, _FLAGS)
        try:
            status = os.fstat(descriptor)
            if status.st_size > _REMEMBERED_BYTES:
                return _digest(_chunks(descriptor, status.st_size)), status
            chunks = list(_chunks(descriptor, status.st_size))
        finally:
            os.close(descriptor)
        if chunks != self._chunks:
            self._chunks, self._digest = chunks, _digest(chunks)
        return self._digest, status


def _chunks(descriptor: int, unread: int) -> Iterator[bytes]:
    while unread > 0:
        # One byte more is asked for, so that a file that has grown gets another digest.
        if not (chunk := os.read(descriptor, min(unread + 1, _READ_BYTES))):
            raise OSError(errno.EIO, "the file ends early")
        unread -= len(chunk)
        yield chunk


def _digest(chunks: Iterable[bytes]) -> bytes:
    digest = hashlib.sha256()
    for chunk in chunks:
        digest.update(chunk)
    return digest.digest()[:DIGEST_BYTES]

"""Files that hold a stack of equal matrices, or its labels: IDX (plain or gzipped) and .npy."""

import gzip
import io
import math
import struct
import tempfile
import zlib
from pathlib import Path

import numpy as np

from lookalike.arrays import Array
from lookalike.errors import InputError
from lookalike.limits import MAX_STACK_BYTES

_IDX_TYPES = {0x08: "u1", 0x09: "i1", 0x0B: ">i2", 0x0C: ">i4", 0x0D: ">f4", 0x0E: ">f8"}
_GZIP, _NPY = b"\x1f\x8b", b"\x93NUMPY"
_CHUNK = 1 << 24


def is_stack_file(path: Path) -> bool:
    """By content, as IDX files go by many names."""
    with path.open("rb") as file:
        start = file.read(6)
    return start.startswith((_GZIP, _NPY)) or _is_idx(start)


def is_packed(path: Path) -> bool:
    try:
        with path.open("rb") as file:
            return file.read(len(_GZIP)) == _GZIP
    except OSError as error:
        raise InputError(f"cannot read {path}: {error.strerror}") from error


def _is_idx(start: bytes) -> bool:
    return len(start) >= 4 and start[:2] == b"\0\0" and start[2] in _IDX_TYPES and 1 <= start[3] <= 4


def read_array(path: Path) -> Array:
    """The file's array, memory-mapped. A gzipped file is unpacked into a nameless temporary file."""
    try:
        with path.open("rb") as file:
            start = file.peek(6)
            if start.startswith(_NPY):
                return _mapped_npy(path)
            if not start.startswith(_GZIP):
                return _mapped_idx(file, *_idx_header(file))
            with gzip.open(file) as packed, tempfile.TemporaryFile() as unpacked:
                dtype, shape = _idx_header(packed)
                # One byte more than promised shows a surplus, and makes gzip check its CRC.
                wanted = dtype.itemsize * math.prod(shape) + 1
                while chunk := packed.read(min(_CHUNK, wanted - unpacked.tell())):
                    unpacked.write(chunk)
                unpacked.seek(0)
                return _mapped_idx(unpacked, dtype, shape)
    except (OSError, EOFError, ValueError, zlib.error) as error:
        raise InputError(f"cannot read {path}: {getattr(error, 'strerror', None) or error}") from error


def _mapped_npy(path: Path) -> Array:
    try:
        return np.asarray(np.load(path, mmap_mode="r", allow_pickle=False))
    except Exception as error:  # A damaged header reaches Python's own parser, which raises many types.
        raise ValueError(f"not a whole .npy file of numbers ({error})") from error


def _idx_header(file: io.BufferedIOBase) -> tuple[np.dtype[np.generic], tuple[int, ...]]:
    magic = file.read(4)
    if not _is_idx(magic):
        raise ValueError("not a folder of images, an IDX file or a .npy file")
    sizes = file.read(4 * magic[3])
    if len(sizes) < 4 * magic[3]:
        raise ValueError("the IDX header is cut short")
    dtype, shape = np.dtype(_IDX_TYPES[magic[2]]), struct.unpack(f">{magic[3]}I", sizes)
    if dtype.itemsize * math.prod(size or 1 for size in shape) > MAX_STACK_BYTES:
        raise ValueError(f"its shape {shape} is over the limit of {MAX_STACK_BYTES >> 30} GB")
    return dtype, shape


def _mapped_idx(file: io.BufferedIOBase, dtype: np.dtype[np.generic], shape: tuple[int, ...]) -> Array:
    start = file.tell()
    found, promised = file.seek(0, io.SEEK_END) - start, dtype.itemsize * math.prod(shape)
    if found != promised:
        raise ValueError(f"it holds {'less' if found < promised else 'more'} data than its shape {shape} needs")
    return np.asarray(np.memmap(file, dtype, "r", start, shape)) if promised else np.empty(shape, dtype)


def label_file(path: Path) -> Path | None:
    """The labels beside a stack, named as in MNIST: `t10k-labels-idx1-ubyte` for `t10k-images-idx3-ubyte`."""
    name = path.name.replace("images", "labels").replace("idx3", "idx1").removesuffix(".gz")
    beside = (path.with_name(name), path.with_name(name + ".gz"))
    return next((labels for labels in beside if labels != path and labels.is_file()), None)

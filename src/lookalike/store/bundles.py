"""Where bundles of arrays are written and mapped. Workers use a store; only the catalogue publishes."""

import errno
import os
import re
import secrets
import shutil
import sys
import threading
import zlib
from collections.abc import Callable, Mapping
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import cache, lru_cache
from pathlib import Path
from typing import Any

import numpy as np

from lookalike.arrays import Array, Arrays, frozen
from lookalike.errors import StoreError
from lookalike.store.manifest import Bundle, Manifest, Stamp

MODELS = "models"
_ALWAYS_CHECKED_BYTES = 1 << 19
_OURS = re.compile(r"(.+-)?([0-9a-f]{20}|[0-9a-f]{32})")
_READABLE_LENGTH = 12
"""Of a component's name, in that of its folder. Windows refuses paths of over 260 characters."""
_one_header = threading.Lock()
"""numpy reads a header with Python's parser, which in some releases of 3.11 fails when two threads use it at once."""


class DamagedError(StoreError):
    """What a rebuild mends."""


def new_name() -> str:
    return secrets.token_hex(10)


def damaged(root: Path | None, what: str) -> DamagedError:
    return DamagedError(
        f"the index in {root} is damaged ({what}); your images are untouched: "
        "run `lookalike index COLLECTION --rebuild`, with the same --index if you gave one"
    )


def open_private(path: str | Path, flags: int) -> int:
    return os.open(path, flags, 0o600)


def sync_folder(folder: Path) -> None:
    """Windows, and some network and virtual machine shares, cannot sync a folder. That is no failure to write."""
    try:
        descriptor = os.open(folder, os.O_RDONLY)
        try:
            os.fsync(descriptor)
        finally:
            os.close(descriptor)
    except OSError as error:
        if error.errno in (errno.ENOSPC, errno.EIO):
            raise


def replace_file(path: Path, content: bytes) -> None:
    """Whole or not at all, and on disk on return. A new file is private, and an old one keeps its permissions."""
    temporary = path.with_name(f".{path.name}.{new_name()}")
    try:
        with open(temporary, "xb", opener=open_private) as file:
            file.write(content)
            file.flush()
            os.fsync(file.fileno())
        with suppress(FileNotFoundError):
            shutil.copymode(path, temporary)
        temporary.replace(path)
    finally:
        temporary.unlink(missing_ok=True)
    with suppress(OSError):  # The file has been replaced, so the caller must not report otherwise.
        sync_folder(path.parent)


@cache
def _allow_many_mappings() -> None:
    """Each mapped file holds a descriptor, and the usual soft limit of 256 or 1,024 is too few."""
    if sys.platform != "win32":
        import resource

        soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
        with suppress(ValueError, OSError):
            wanted = hard if hard != resource.RLIM_INFINITY else 10240
            resource.setrlimit(resource.RLIMIT_NOFILE, (max(soft, wanted), hard))


class _Checksummed:
    """A writer that also keeps the CRC of all that passes."""

    def __init__(self, write: Callable[[bytes], int]) -> None:
        self._write = write
        self.checksum = 0

    def write(self, data: bytes) -> int:
        self.checksum = zlib.crc32(data, self.checksum)
        return self._write(data)


@dataclass(eq=False)
class BundleStore:
    """With no `root`, arrays stay in memory."""

    root: Path | None
    _mapped: dict[tuple[str, ...], Arrays] = field(default_factory=dict)

    def __reduce__(self) -> tuple[Any, ...]:
        return _shared_store, (self.root,)

    def write(self, parent: str, name: str, role: str, arrays: Arrays) -> Bundle:
        """Durable on return, under a name of its own, so that a repeated task harms nothing."""
        # A model's folder is where its full name is recorded.
        folder = f"{parent}/{name if parent == MODELS else name[:_READABLE_LENGTH]}-{new_name()}"
        if self.root is None:
            return Bundle(folder, role, held={key: frozen(array) for key, array in arrays.items()})
        levels = [self.root / level for level in (Path(folder), *Path(folder).parents)]
        for level in reversed(levels[:-1]):
            level.mkdir(0o700, exist_ok=True)
        files = {key: _write_array(levels[0] / f"{key}.npy", array) for key, array in arrays.items()}
        for level in levels:
            sync_folder(level)
        return Bundle(folder, role, files)

    def read(self, bundle: Bundle, *, verify: bool = False) -> Arrays:
        """Mapped for this caller alone. Kernels check no bounds, so a file must be as it was written."""
        if bundle.held is not None:
            return bundle.held
        assert self.root
        _allow_many_mappings()
        arrays = {}
        for key, stamp in bundle.files.items():
            name = f"{bundle.folder}/{key}.npy"
            try:
                if not _is_intact(self.root / name, stamp, verify):
                    raise damaged(self.root, f"{name} is not as it was written")
                with _one_header:
                    arrays[key] = np.asarray(np.load(self.root / name, mmap_mode="r"))
            except FileNotFoundError:
                raise damaged(self.root, f"{name} is missing") from None
            except ValueError:
                raise damaged(self.root, f"{name} is not an array") from None
            except OSError as error:
                raise StoreError(f"cannot read {self.root / name}: {error.strerror}") from error
        return arrays

    def mapped(self, bundle: Bundle) -> Arrays:
        """As `read`, with one mapping for all snapshots."""
        if bundle.held is not None:
            return bundle.held
        key = bundle.folder, *bundle.files
        if (arrays := self._mapped.get(key)) is None:
            arrays = self._mapped[key] = self.read(bundle)
        return arrays

    def restamped(self, bundles: Mapping[str, Bundle]) -> dict[str, Bundle]:
        """Those whose large files have new times, as after a copy: checked, and with these times."""
        renewed = {}
        for name, bundle in bundles.items():
            files = dict(bundle.files)
            for key, stamp in bundle.files.items():
                if self.root and stamp.size > _ALWAYS_CHECKED_BYTES:
                    with suppress(FileNotFoundError):  # Whoever needs the file will name it.
                        files[key] = _stamp(self.root / bundle.folder / f"{key}.npy", stamp.checksum)
            if files != bundle.files:
                self.read(bundle)
                renewed[name] = replace(bundle, files=files)
        return renewed

    def forget_others(self, manifest: Manifest) -> None:
        folders = {bundle.folder for bundle in manifest.bundles()}
        self._mapped = {key: arrays for key, arrays in self._mapped.copy().items() if key[0] in folders}

    def sweep(self, manifest: Manifest) -> None:
        """Delete the bundles that the manifest does not name. Readers keep the ones that they have mapped."""
        assert self.root
        kept = {self.root / bundle.folder for bundle in manifest.bundles()}
        kept |= {folder.parent for folder in kept}
        for pattern in ("models/*", "segments/*", "segments/*/*"):
            for folder in list(self.root.glob(pattern)):
                if folder not in kept and _OURS.fullmatch(folder.name):
                    shutil.rmtree(folder, ignore_errors=True)


@lru_cache(8)
def _shared_store(root: Path | None) -> BundleStore:
    return BundleStore(root)


def _write_array(path: Path, array: Array) -> Stamp:
    with open(path, "xb", opener=open_private) as file:
        writer = _Checksummed(file.write)
        np.lib.format.write_array(writer, np.ascontiguousarray(array), allow_pickle=False)
        file.flush()
        os.fsync(file.fileno())
    return _stamp(path, writer.checksum)


def _stamp(path: Path, checksum: int) -> Stamp:
    status = path.stat()
    return Stamp(status.st_size, checksum, status.st_mtime_ns, status.st_ctime_ns)


def _is_intact(path: Path, stamp: Stamp, verify: bool) -> bool:
    """Any write changes a file's times, so a large file that has kept them is not read through."""
    found = _stamp(path, stamp.checksum)
    if found.size != stamp.size:
        return False
    if found == stamp and not verify and stamp.size > _ALWAYS_CHECKED_BYTES:
        return True
    checksum = 0
    with path.open("rb") as file:
        while chunk := file.read(1 << 20):
            checksum = zlib.crc32(chunk, checksum)
    return checksum == stamp.checksum

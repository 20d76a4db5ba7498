"""The folder of an index: where it is by default, claiming it, and the record of whose it is."""

import atexit
import hashlib
import json
import logging
import os
import re
import shutil
import tempfile
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

import platformdirs

from lookalike.errors import StoreError
from lookalike.store.bundles import open_private, replace_file

MARKER = "lookalike-index"
ROOTS_FILE = "roots.json"
_READABLE_LENGTH = 40


def data_folder() -> Path:
    given = os.environ.get("LOOKALIKE_HOME") or platformdirs.user_data_dir("lookalike", appauthor=False)
    return Path(given).expanduser().resolve()


def folder_name(roots: Sequence[Path]) -> str:
    readable = re.sub(r"[^A-Za-z0-9]+", "-", " ".join(root.name for root in roots))[:_READABLE_LENGTH]
    digest = hashlib.sha256(b"\0".join(map(os.fsencode, roots))).hexdigest()
    return f"{readable}-{digest[:16]}"


def default_directory(roots: Sequence[Path]) -> Path:
    return data_folder() / "indexes" / folder_name(roots)


def default_directories() -> list[Path]:
    """Of all the indexes in the data folder."""
    return sorted(marker.parent for marker in data_folder().glob(f"indexes/*/{MARKER}"))


def claim(directory: Path) -> Path:
    """Make `directory` an index that only its owner can read, unless it holds anything else."""
    directory = directory.expanduser().resolve()
    try:
        directory.mkdir(0o700, parents=True, exist_ok=True)
        names = os.listdir(directory)
        if names and MARKER not in names:
            raise StoreError(f"{directory} holds other files; give --index a new or empty folder")
        if not names:
            directory.chmod(0o700)
            os.close(open_private(directory / MARKER, os.O_CREAT | os.O_WRONLY))
    except OSError as error:
        raise StoreError(f"cannot keep an index in {directory}: {error.strerror}") from error
    return directory


def claim_default(roots: Sequence[Path]) -> Path:
    """In the user's data folder or, where that cannot be written, in a folder that ends with the process."""
    with suppress(StoreError):
        directory = claim(default_directory(roots))
        if os.access(directory, os.W_OK):
            return directory
    logging.getLogger("lookalike").warning("Cannot write to %s, so this index is not kept; see --index", data_folder())
    temporary = tempfile.mkdtemp(prefix="lookalike-")
    atexit.register(shutil.rmtree, temporary, ignore_errors=True)
    return claim(Path(temporary))


def recorded_roots(directory: Path) -> list[Path]:
    """The folders that the index was last used for. An index of format version 1 names none."""
    try:
        return [Path(root) for root in json.loads((directory / ROOTS_FILE).read_bytes())]
    except (OSError, ValueError, TypeError):
        return []


def record_roots(directory: Path, roots: Sequence[Path]) -> None:
    """The record only helps to find and list indexes, so one that cannot be written is done without."""
    if recorded_roots(directory) != list(roots):
        with suppress(OSError):
            replace_file(directory / ROOTS_FILE, json.dumps(list(map(str, roots))).encode())

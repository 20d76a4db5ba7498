"""Choose and claim the folder of an index."""

import atexit
import hashlib
import logging
import os
import re
import shutil
import tempfile
from pathlib import Path

import platformdirs

from lookalike.errors import StoreError
from lookalike.store.bundles import open_private

MARKER = "lookalike-index"
_temporary_places: set[Path] = set()


def folder_name(collection: Path) -> str:
    readable = re.sub(r"[^A-Za-z0-9]+", "-", collection.name)[:40]
    return f"{readable}-{hashlib.sha256(os.fsencode(collection)).hexdigest()[:16]}"


def claim(root: Path) -> Path:
    """Make `root` an index that only its owner can read, unless it holds anything else."""
    root = root.expanduser().resolve()
    try:
        root.mkdir(0o700, parents=True, exist_ok=True)
        names = os.listdir(root)
        if names and MARKER not in names:
            raise StoreError(f"{root} holds other files; give --index a new or empty folder")
        if not names:
            root.chmod(0o700)
            os.close(open_private(root / MARKER, os.O_CREAT | os.O_WRONLY))
    except OSError as error:
        raise StoreError(f"cannot keep an index in {root}: {error.strerror}") from error
    return root


def default_place(collection: Path) -> Path:
    """In the user's data folder or, where that cannot be written, in a folder that ends with the process."""
    home = Path(os.environ.get("LOOKALIKE_HOME") or platformdirs.user_data_dir("lookalike", appauthor=False))
    try:
        root = claim(home / "indexes" / folder_name(collection))
        if os.access(root, os.W_OK):
            return root
    except StoreError:
        pass
    logging.getLogger("lookalike").warning("Cannot write to %s, so this index is not kept; see --index", home)
    temporary = tempfile.mkdtemp(prefix="lookalike-")
    atexit.register(shutil.rmtree, temporary, ignore_errors=True)
    root = claim(Path(temporary))
    _temporary_places.add(root)
    return root


def is_temporary(root: Path) -> bool:
    return root in _temporary_places

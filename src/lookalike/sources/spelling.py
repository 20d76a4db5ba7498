"""Windows and macOS open a file by other spellings than its own. Ids and indexes go by the one on disk."""

import os
import unicodedata
from functools import lru_cache
from pathlib import Path


def as_on_disk(path: Path) -> Path:
    """An absolute path, in which a name that differs from an entry only in case or accents' encoding is that entry."""
    spelled = Path(path.anchor)
    for name in path.parts[1:]:
        try:
            entries = _entries(spelled, spelled.stat().st_mtime_ns).get(_folded(name), [])
        except OSError:
            entries = []
        spelled /= entries[0] if len(entries) == 1 else name
    return spelled


def _folded(name: str) -> str:
    return unicodedata.normalize("NFC", name).casefold()


@lru_cache(64)
def _entries(folder: Path, modified: int) -> dict[str, list[str]]:
    entries: dict[str, list[str]] = {}
    for name in os.listdir(folder):
        entries.setdefault(_folded(name), []).append(name)
    return entries

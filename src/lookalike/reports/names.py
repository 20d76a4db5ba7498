"""Short names for the folders of a collection whose ids are absolute paths."""

from collections.abc import Sequence
from pathlib import Path


def short_names(roots: Sequence[Path]) -> dict[str, str]:
    """By each folder's path, the longest first: as much of its end as tells the folders apart."""
    folders = {root.parent if root.is_file() else root for root in roots} if len(roots) > 1 else set()
    depth = 1
    while len({folder.parts[-depth:] for folder in folders}) < len(folders):
        depth += 1
    named = {folder.as_posix(): Path(*folder.parts[-depth:]).as_posix() for folder in folders}
    return {path: named[path] for path in sorted(named, key=len, reverse=True)}


def shortened(text: str, names: dict[str, str]) -> str:
    for path, name in names.items():
        text = text.replace(f"{path}/", f"{name}/")
    return text

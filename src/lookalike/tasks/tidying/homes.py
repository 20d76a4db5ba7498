"""Where a file's holding folder goes: as high in the collection as a rename can reach."""

import os
from pathlib import Path

from lookalike.sources.base import Source
from lookalike.sources.holding import HOLDING_NAME


class Homes:
    """A home is a folder that has, or can have, a holding folder. All paths here are real ones."""

    def __init__(self, source: Source) -> None:
        self._tops = {root if root.is_dir() else root.parent for root in source.roots}
        self._candidates: dict[str, list[str]] = {}

    def best(self, folder: str) -> str | None:
        """For the files of a folder. None if there is nowhere to put them."""
        if folder not in self._candidates:
            self._candidates[folder] = self._find(Path(folder))
        return next(iter(self._candidates[folder]), None)

    def rule_out(self, folder: str, home: str) -> None:
        """Some limits show only when tried: a bind mount has its parent's device, and a share its own permissions."""
        self._candidates[folder] = [other for other in self._candidates[folder] if other != home]

    def _find(self, folder: Path) -> list[str]:
        upwards, found = [folder, *folder.parents], []
        highest = max((at for at, each in enumerate(upwards) if each in self._tops), default=0)
        for each in upwards[: highest + 1]:
            if _device(each) != _device(folder):
                break
            if _can_hold(each):
                found.append(str(each))
        return found[::-1] if os.access(folder, os.W_OK) else []


def _device(folder: Path) -> int | None:
    try:
        return os.stat(folder).st_dev
    except OSError:
        return None


def _can_hold(home: Path) -> bool:
    holding = home / HOLDING_NAME
    if not os.path.lexists(holding):
        return os.access(home, os.W_OK)
    return os.path.isdir(holding) and not os.path.islink(holding) and os.access(holding, os.W_OK)

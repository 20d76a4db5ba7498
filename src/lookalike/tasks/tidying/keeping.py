"""The keepers that people chose, in terms of today's images."""

import os
from contextlib import suppress
from itertools import takewhile

from lookalike.engine.index import Index
from lookalike.library import keepers
from lookalike.library.keepers import Choice
from lookalike.sources.ids import ImageId
from lookalike.tasks.recognition import Recogniser


def chosen_ids(index: Index) -> list[ImageId]:
    """The oldest choice first."""
    return list(dict.fromkeys(_today(index).values()))


def chosen_paths(*indexes: Index | None) -> set[str]:
    """A row of a stack has its address in place of a path."""
    chosen = ((index.source, id) for index in indexes if index for id in chosen_ids(index))
    return {str(source.file_of(id) or source.address(id)) for source, id in chosen}


def choose(index: Index, id: ImageId, *, undo: bool) -> None:
    index.library.check_lasts()
    choice = Choice(Recogniser.of(index).sight(id), _inode(index, id))
    earlier = [each for each, today in _today(index).items() if today == id]
    with index.library.transaction(write=True) as database:
        keepers.remove(database, earlier)
        if not undo:
            keepers.add(database, choice)


def _today(index: Index) -> dict[Choice, ImageId]:
    found = {choice: _find(index, choice) for choice in keepers.read(index.library)}
    return {choice: id for choice, id in found.items() if id is not None}


def _find(index: Index, choice: Choice) -> ImageId | None:
    """Among files of the same picture: the very same file, or else the one whose path ends most like the old one."""
    recogniser, address = Recogniser.of(index), choice.picture.address
    if recogniser.find(choice.picture) is None:
        return None

    def likeness(id: ImageId) -> tuple[bool, bool, int]:
        now = index.source.address(id)
        is_same_file = bool(choice.inode) and _inode(index, id) == choice.inode
        alike = takewhile(bool, map(str.__eq__, reversed(now), reversed(address)))
        return now == address, is_same_file, sum(alike)

    return max(recogniser.ids_of(choice.picture), key=likeness)


def _inode(index: Index, id: ImageId) -> int:
    file = index.source.file_of(id)
    with suppress(OSError):
        return os.stat(file).st_ino if file else 0
    return 0

"""What people decided, and where each file stands among equals. None of it depends on pixels."""

import os
import re
from collections import defaultdict
from collections.abc import Collection, Iterable
from typing import NamedTuple

from lookalike.sources.picture import ImageId
from lookalike.sources.source import Source
from lookalike.sources.walk import signature
from lookalike.tasks.copies.files import FileRules, is_below
from lookalike.tasks.copies.results import Compared

_COPY_NAME = re.compile(
    r"\(\d{1,3}\)$|(?<![^\W_])(copy|copie|kopie|copia|cópia|kopia|kopi|копия|コピー|副本|duplicate)(?![^\W\d_])", re.I
)
"""How file managers and browsers name a second file of one name."""


class Wishes(NamedTuple):
    """`keepers` holds content digests and absolute paths, and `prefer` real paths of folders."""

    keepers: Collection[bytes | str] = ()
    prefer: tuple[str, ...] = ()


class Dismissals:
    """Which contents must never share a group."""

    def __init__(self, pairs: Iterable[frozenset[bytes]]) -> None:
        self._from: dict[bytes, set[bytes]] = defaultdict(set)
        for pair in pairs:
            for digest in pair:
                self._from[digest] |= pair - {digest} or pair

    def __bool__(self) -> bool:
        return bool(self._from)

    def bear_on(self, digest: bytes) -> bool:
        return digest in self._from

    def part(self, first: bytes, second: bytes) -> bool:
        """Two images that were each dismissed from a third do not come back as copies of each other."""
        own, other = self._from.get(first, set()), self._from.get(second, set())
        return second in own or (first != second and not own.isdisjoint(other))


class Rank(NamedTuple):
    """Among files that are equally good, the least is kept."""

    is_unreliable: bool = False
    preference: int = 0
    can_go: bool = True
    """A file that has to stay anyway, as one with a sidecar does, makes its twin spare."""
    is_named_as_copy: bool = False
    modified: int = 0
    name_length: int = 0


class Standing(NamedTuple):
    """`identity` is equal for two names of one file, or of one row of a stack."""

    file: Compared
    identity: object
    rank: Rank
    is_chosen: bool = False
    is_chosen_by_name: bool = False

    @property
    def order(self) -> tuple[bool, Rank]:
        return not self.is_chosen_by_name, self.rank


def standing_of(source: Source, id: ImageId, digest: bytes, rules: FileRules, wishes: Wishes) -> Standing:
    """Taken before the file is read, so that any later change shows in its signature."""
    file, is_chosen = source.file_of(id), digest in wishes.keepers
    if file is None:
        is_named, row = source.address(id) in wishes.keepers, (tuple(source.roots) or source, id)
        return Standing(Compared(id, None, digest, 0), row, Rank(), is_chosen or is_named, is_named)
    path = str(file)
    try:
        status = os.stat(path)
    except OSError:
        return Standing(Compared(id, path, digest, 0), path, Rank(is_unreliable=True))
    rank = Rank(
        rules.why_unreliable(path) is not None,
        next((at for at, folder in enumerate(wishes.prefer) if is_below(path, folder)), len(wishes.prefer)),
        rules.why_pinned(path) is None,
        _COPY_NAME.search(file.stem) is not None,
        status.st_mtime_ns,
        len(file.name),
    )
    identity = (status.st_dev, status.st_ino) if status.st_ino else os.path.realpath(path)
    is_named = path in wishes.keepers
    return Standing(Compared(id, path, digest, signature(status)), identity, rank, is_chosen or is_named, is_named)

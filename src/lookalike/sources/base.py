"""The Source: where a collection's images come from.

A source lists files, and each file holds images: its only picture, or its pages. A stack lists its rows in blocks,
which play the part of files, so that an index follows changes in the same way for every source.
"""

import os
from collections.abc import Callable, Container, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, NamedTuple, Protocol

from lookalike.arrays import Array
from lookalike.sources.ids import ImageId
from lookalike.sources.picture import Picture

PathLike = str | os.PathLike[str]


class FileState(NamedTuple):
    """The `signature` changes whenever the file does."""

    signature: int
    size: int


@dataclass(frozen=True)
class Scan:
    """A source at one moment. Equal fingerprints spare a rescan all further work, so `files` and `facts` are lazy."""

    fingerprint: str
    files: Callable[[], Mapping[str, FileState]]
    facts: Callable[[], Mapping[str, str]] = dict
    unreadable: Mapping[str, str] = field(default_factory=dict)


class Contents(NamedTuple):
    """A file's images in order, and their digests if these were worked out."""

    ids: Sequence[Any]
    digests: Sequence[bytes] = ()


class Block(NamedTuple):
    """Consecutive rows of a stack: (n, height, width) integers, or (n, height, width, channels) uint8."""

    matrices: Array
    first_id: int


class Source(Protocol):
    roots: tuple[Path, ...]
    """The folders or files that the user named; none for images in memory."""
    places: tuple[Path, ...]
    """What its index is filed under: the roots, with `folder/*` for listed files, so that a changed list keeps it."""
    has_files: bool
    """Whether images are decoded from files and named by paths. Otherwise they are numbered rows."""
    is_lone: bool
    """Whether it is one picture that was handed in by itself."""
    scope: str
    """All that decides the ids, apart from the files themselves. An index that was made for another needs a scan."""

    def scan(self, added: Sequence[ImageId] = (), removed: Sequence[ImageId] = ()) -> Scan:
        """`added` and `removed` are the ids that the user brought in or left out by hand."""

    def contents(self, file: str, *, with_digests: bool) -> Contents:
        """Of one of the files of a scan. No image is decoded."""

    def files_holding(self, ids: Iterable[ImageId]) -> list[str]:
        """The file of each image, as a scan names it."""

    def offline(self, files: Iterable[str]) -> set[str]:
        """Of files that a scan no longer lists, those that were not deleted and may return."""

    def picture(self, id: ImageId) -> Picture: ...

    @property
    def images_a_task(self) -> int:
        """How many images make a piece of work that is worth giving to a thread."""

    def blocks(self, ids: Sequence[Any]) -> list[Block]:
        """These images as arrays, which extractors take much faster than pictures; none if they are not equal."""

    def id_of(self, name: ImageId | PathLike) -> ImageId:
        """From an id as text, or a path. The image need not exist."""

    def address(self, id: ImageId) -> str:
        """A name for the image that does not depend on the collection: an absolute path with the page or the row."""

    def id_at(self, address: str) -> ImageId | None:
        """The id that an image at this address would have."""

    def root_of(self, address: str) -> Path | None:
        """The root that the address lies in."""

    def file_of(self, id: ImageId) -> Path | None:
        """The image's own file, which a row does not have."""

    def page_of(self, id: ImageId, others: Container[ImageId]) -> int | None:
        """From 1, in a file that has pages. `others` are the collection's ids."""

    def matching(self, globs: Sequence[str]) -> Callable[[Any], bool]:
        """A test of whether an id fits one of the globs."""

    def link_targets(self) -> set[str]:
        """The real paths that the symbolic links of the collection point to now."""

    def own_labels(self, ids: Sequence[Any]) -> Sequence[str] | Path | None:
        """The labels that come with the images, or the file that holds them."""

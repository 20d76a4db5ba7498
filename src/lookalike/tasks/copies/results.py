"""What a search for copies gives: groups, each with the image to keep, and a reason for every other image."""

import builtins
from collections.abc import Iterator
from typing import Any, NamedTuple

from lookalike.sources.picture import ImageId
from lookalike.sources.tables.writing import readable_bytes

IDENTICAL_BYTES, IDENTICAL_PIXELS, RESIZED = "identical bytes", "identical pixels", "resized or recompressed"
CROPPED, TURNED, MIRRORED, EDITED, SIMILAR = "cropped", "turned", "mirrored", "edited", "similar"

COLUMNS = ("keep", "copy", "kind", "score", "is_spare", "bytes", "keep_bytes", "reason")


class Compared(NamedTuple):
    """An image as it was when it was compared. A stack's row has no `path`.

    `digest` is the hash of its content. While the file keeps its `signature`, it need not be hashed again.
    """

    id: ImageId
    path: str | None
    digest: bytes
    signature: int


class Copy(NamedTuple):
    """`is_spare` says that the file can go with nothing lost, and `reason` says why, or why not.

    The `cover` of a spare copy is the file that holds all that it has: the group's keeper, or a copy that stays.
    `is_better` marks an image that would lead its group if the other collection's were not the ones to keep.
    """

    id: ImageId
    kind: str
    score: float
    width: int
    height: int
    bytes: int
    is_better: bool = False
    is_spare: bool = False
    reason: str = ""
    path: str | None = None
    digest: builtins.bytes = b""
    signature: int = 0
    cover: Compared | None = None

    @property
    def is_copy(self) -> bool:
        """Whether it shows the keeper's picture and is no better. Only `is_spare` says that it can go."""
        return self.kind != SIMILAR and not self.is_better

    @property
    def compared(self) -> Compared:
        return Compared(self.id, self.path, self.digest, self.signature)

    def to_json(self) -> dict[str, Any]:
        return _public(self._asdict()) | {"covered_by": self.cover.id if self.cover else None}


class Group(NamedTuple):
    """The fields after `copies` describe the image to `keep`."""

    keep: ImageId
    copies: list[Copy]
    width: int
    height: int
    bytes: int
    path: str | None = None
    digest: builtins.bytes = b""
    signature: int = 0

    @property
    def compared(self) -> Compared:
        return Compared(self.keep, self.path, self.digest, self.signature)

    @property
    def spare_bytes(self) -> int:
        return sum(copy.bytes for copy in self.copies if copy.is_spare)

    def to_json(self) -> dict[str, Any]:
        copies = [copy.to_json() for copy in self.copies]
        return _public(self._asdict()) | {"copies": copies, "spare_bytes": self.spare_bytes}


def _public(fields: dict[str, Any]) -> dict[str, Any]:
    return {name: value for name, value in fields.items() if name not in ("digest", "signature", "cover")}


class Duplicates(list[Group]):
    @property
    def copies(self) -> list[Copy]:
        """Every copy, whether it can go or not. Similar shots are no copies."""
        return [copy for group in self for copy in group.copies if copy.kind != SIMILAR]

    @property
    def spare(self) -> list[Copy]:
        """The copies that can all go together with nothing lost."""
        return [copy for copy in self.copies if copy.is_spare]

    @property
    def spare_bytes(self) -> int:
        return sum(group.spare_bytes for group in self)

    def rows(self) -> Iterator[tuple[Any, ...]]:
        """A row of `COLUMNS` for each image beside a keeper."""
        for group in self:
            for copy in group.copies:
                yield group.keep, copy.id, copy.kind, copy.score, copy.is_spare, copy.bytes, group.bytes, copy.reason

    def to_json(self) -> list[dict[str, Any]]:
        return [group.to_json() for group in self]


def totals_of(groups: Duplicates, images: int) -> str:
    return (
        f"Images: {images:,}. Groups: {len(groups):,}. Copies: {len(groups.copies):,}. "
        f"Spare: {len(groups.spare):,}, which can free {readable_bytes(groups.spare_bytes)}."
    )

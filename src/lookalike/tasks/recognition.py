"""Find today's images for the pictures that people's data names."""

import os
from collections.abc import Iterable
from contextlib import suppress

import numpy as np

from lookalike import threads
from lookalike.engine.index import Index
from lookalike.engine.lending import DigestTable
from lookalike.errors import InputError, StoreError
from lookalike.features.base import Extractor
from lookalike.features.summary import FINGERPRINT, SUMMARY
from lookalike.library.pictures import UNKNOWN, Sighting, add_fingerprints
from lookalike.sources.ids import ImageId, split_page
from lookalike.sources.picture import pages_of
from lookalike.sources.rows import ROW_MARK
from lookalike.tasks.queries import own_picture


class Recogniser:
    """For a collection as it is now. Get one from `of`, which keeps it for as long as that holds."""

    def __init__(self, index: Index) -> None:
        self._index, self._source = index, index.source
        self.snapshot = snapshot = index.ready(extractors=self._extractors(index)).snapshot
        empty = np.empty((0, 2), np.uint64)
        columns = [snapshot.column(each, "digest") if len(snapshot) else empty for each in self._extractors(index)]
        self._digests, self._fingerprints = columns[0], columns[-1]
        self._by_digest, self._by_fingerprint = DigestTable(self._digests), DigestTable(self._fingerprints)
        self._found: dict[tuple[Sighting, bool], ImageId | None] = {}

    @staticmethod
    def _extractors(index: Index) -> list[Extractor]:
        """A row has no metadata, so its digest is its fingerprint."""
        return [SUMMARY, FINGERPRINT] if index.source.has_files else [SUMMARY]

    @classmethod
    def of(cls, index: Index) -> "Recogniser":
        return index.ready(extractors=cls._extractors(index)).snapshot.remember("recogniser", lambda: cls(index))

    def sight(self, id: ImageId) -> Sighting:
        """The image as its file is at this moment, which is what a person was shown."""
        picture, position = own_picture(self._index, id), self.snapshot.position(id)
        digest, fingerprint = self._digests[position].tobytes(), self._fingerprints[position].tobytes()
        try:
            # An index of format version 1 has only the digest in the fingerprint's place.
            if picture.digest != digest or fingerprint == digest:
                digest, fingerprint = picture.digest, picture.fingerprint
        except InputError as error:
            raise InputError(f"cannot read {id}: {error}") from error
        return Sighting(digest, fingerprint, self._source.address(id))

    def digests_of(self, picture: Sighting) -> set[bytes]:
        """Of all images that show this very picture, whatever their metadata."""
        return {picture.digest, *(self._digests[position].tobytes() for position in self._positions(picture))}

    def ids_with(self, digests: Iterable[bytes]) -> list[ImageId]:
        return self.snapshot.ids(np.array([row for each in digests for row in self._by_digest.rows(each)], np.int64))

    def ids_of(self, picture: Sighting) -> list[ImageId]:
        """All images that show this very picture. Those of the same bytes come first."""
        return self.snapshot.ids(np.array(list(dict.fromkeys(self._positions(picture))), np.int64))

    def find(self, picture: Sighting, *, in_copies: bool = False) -> ImageId | None:
        """The image that this one has become. One that is still where it was is not found `in_copies` elsewhere."""
        key = picture, in_copies
        if key not in self._found:
            self._found[key] = self._find(picture, in_copies)
        return self._found[key]

    def was_here(self, picture: Sighting) -> bool:
        return self._source.root_of(picture.address) is not None

    def complete(self, pictures: Iterable[Sighting]) -> None:
        """Record the fingerprints that format version 1 lacked, while the pictures can be found without them."""
        lacking = {each: self._positions(each) for each in pictures if each.fingerprint == UNKNOWN}
        ids = {each: self.snapshot.ids(np.array(positions))[0] for each, positions in lacking.items() if positions}
        if ids:
            with suppress(InputError, StoreError):  # The next use tries again.
                seen = threads.parallel_map(self.sight, ids.values())
                pairs = zip(ids, seen, strict=True)
                add_fingerprints(self._index.library, {old: new.fingerprint for old, new in pairs})

    def _position_at(self, address: str) -> int | None:
        id = self._source.id_at(address)
        return self.snapshot.position(id) if id is not None and id in self.snapshot else None

    def _positions(self, picture: Sighting) -> list[int]:
        """Those of the same bytes first. A picture without a fingerprint is last looked for under its name."""
        found = [*self._by_digest.rows(picture.digest), *self._by_fingerprint.rows(picture.fingerprint)]
        if not found and picture.fingerprint == UNKNOWN and (named := self._position_at(picture.address)) is not None:
            return [named]
        return found

    def _find(self, picture: Sighting, in_copies: bool) -> ImageId | None:
        positions, named = self._positions(picture), self._position_at(picture.address)
        if not positions or (named is None and not in_copies and _is_still_there(picture)):
            return None
        id: ImageId = self.snapshot.ids(np.array([named if named in positions else positions[0]]))[0]
        return id


def _is_still_there(picture: Sighting) -> bool:
    stack, is_row, _ = picture.address.rpartition(ROW_MARK)
    if is_row:
        return not stack or os.path.exists(stack)
    try:
        return picture.digest in pages_of(split_page(picture.address)[0])
    except InputError:
        return False

"""Vectors that a user computed, as features. They belong to ids, not to pixels."""

import hashlib
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any

import numpy as np

from lookalike import algorithms
from lookalike.arrays import Array, Arrays
from lookalike.errors import InputError
from lookalike.features.base import Extractor
from lookalike.sources.readers.vectors import Vectors

if TYPE_CHECKING:
    from lookalike.sources.picture import Picture


@dataclass(frozen=True)
class _Lookup(Extractor):
    """`vectors` and `energies`, for cosines. Errors arise in `finish`, where they cost no image its row."""

    follows_content = False
    vectors: Vectors
    row_of: Mapping[str, int] = field(repr=False, compare=False)

    def extract(self, picture: "Picture") -> Arrays:
        return {"ids": np.array([str(picture.id)])}

    def extract_stack(self, stack: Array, first_id: int) -> Arrays:
        return self.finish({"ids": np.arange(first_id, first_id + len(stack)).astype(str)})

    def finish(self, rows: Arrays) -> Arrays:
        ids = rows["ids"].tolist()
        vectors = np.array([self._vector(id) for id in ids], np.float64)
        if len(bad := np.flatnonzero(~np.isfinite(vectors).all(axis=1))):
            raise InputError(f"{self.vectors.name}: the vector of {ids[bad[0]] or 'the query'} is not finite")
        return algorithms.vectors.cosine.directions(vectors)

    def _vector(self, id: str) -> Any:
        raise NotImplementedError


@dataclass(frozen=True)
class QueryVectors(_Lookup):
    name = "query-vectors"
    is_lone: bool

    def _vector(self, id: str) -> Any:
        if id in self.row_of:
            return self.vectors.rows[self.row_of[id]]
        if self.is_lone and self.vectors.ids is None and len(self.vectors.rows) == 1:
            return self.vectors.rows[0]
        hint = "; rows in order serve a stack, and files need theirs by name" if self.vectors.ids is None else ""
        raise InputError(f"{self.vectors.name}: there is no vector for the query {id or 'in memory'}{hint}")


@dataclass(frozen=True)
class NoVectors(Extractor):
    """Vectors of length 0, for queries that came without any."""

    name = "no-vectors"

    def extract(self, picture: "Picture") -> Arrays:
        return algorithms.vectors.cosine.directions(np.empty((1, 0)))


@dataclass(frozen=True)
class OwnVectors(_Lookup):
    name = "own-vectors"
    order: str
    """A digest of the ids that rows in order were dealt to."""
    of_queries: Vectors | None = field(repr=False)

    def for_queries(self, is_lone: bool) -> Extractor:
        if self.of_queries is None:
            return NoVectors()
        row_of = _numbered(self.of_queries.ids or range(len(self.of_queries.rows)))
        return QueryVectors(self.of_queries, row_of, is_lone)

    def _vector(self, id: str) -> Any:
        # The rows that were removed from a stack are extracted too, and never read.
        return self.vectors.rows[self.row_of[id]] if id in self.row_of else np.zeros(self.vectors.rows.shape[1])


def own_vectors(vectors: Vectors, ids: Sequence[str] | Sequence[int], of_queries: Vectors | None) -> OwnVectors:
    """For a collection with these ids, each of which needs a vector."""
    count, length = vectors.rows.shape
    if of_queries is not None and of_queries.rows.shape[1] != length:
        raise InputError(f"the queries' vectors have length {of_queries.rows.shape[1]}, and the collection's {length}")
    # Row numbers say nothing of which stack they count, so a surplus is taken for the wrong one.
    if count != len(ids) and (vectors.ids is None or (ids and isinstance(ids[0], int))):
        raise InputError(f"{vectors.name}: there are {count:,} vectors, but {len(ids):,} images")
    row_of = _numbered(vectors.ids or ids)
    if vectors.ids and (missing := [id for id in ids if str(id) not in row_of]):
        raise InputError(f"{vectors.name}: {len(missing):,} of the images have no vector, the first being {missing[0]}")
    order = "" if vectors.ids else hashlib.sha256(ascii(ids).encode()).hexdigest()
    return OwnVectors(vectors, row_of, order, of_queries)


def _numbered(ids: Sequence[Any]) -> dict[str, int]:
    return {str(id): row for row, id in enumerate(ids)}

"""`embedding`: the cosine between the vectors of a pretrained network, or between a user's own."""

import os
from collections.abc import Mapping
from dataclasses import dataclass, fields
from typing import TYPE_CHECKING, Any

import numpy as np

from lookalike import algorithms
from lookalike.arrays import Array, Arrays, take
from lookalike.errors import InputError, UsageError
from lookalike.features.base import Extractor
from lookalike.features.neural.network import network_of
from lookalike.features.own_vectors import OwnVectors, own_vectors
from lookalike.features.summary import SUMMARY
from lookalike.methods.base import Corpus, Features, Hits, Layout, Measure, Method, Part, Selection, Traits, parameter
from lookalike.methods.vectors.whitened import Whitened
from lookalike.sources.readers.vectors import Vectors

if TYPE_CHECKING:
    from lookalike.algorithms.vectors.whitening import Whitening

DEFAULT_MODEL = "facebook/dinov2-small"
APPROXIMATE_FROM = 100_000
"""Images. Below this an exact scan takes a few milliseconds, so FAISS would not repay its loading."""
MIN_CODED_ROWS = 2048
_SPARE_CANDIDATES = 200
_SAME_VECTOR = 0.999
_WHITENED_LENGTH = 255

VectorsLike = str | os.PathLike[str] | Array | Mapping[Any, Any] | Vectors | None


@dataclass(frozen=True, kw_only=True)
class Embedding(Method):
    """The same kind of thing, by a pretrained network (the neural extra) or by your own vectors."""

    name = "embedding"
    model: str = parameter(DEFAULT_MODEL, "a Hugging Face name, or a local folder")
    revision: str | None = parameter(None, "the model's branch, tag or commit on Hugging Face")
    side: int | None = parameter(None, "the side of the square that the model sees, if not its own", 32, 1024)
    float32: bool = parameter(False, "run the model on the CPU at full precision, not in int8")
    device: str | None = parameter(None, "cpu, cuda, cuda:1, mps, ...; by default a GPU where there is one")
    vectors: VectorsLike = parameter(None, "your own, in place of a model: .npy in the order of ids, or .npz by id")  # noqa: RUF009
    query_vectors: VectorsLike = parameter(None, "your own, for queries that are not in the collection")  # noqa: RUF009
    exact: bool = parameter(False, "compare with every vector, however many there are")

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.vectors is None and self.query_vectors is not None:
            raise UsageError("query vectors need vectors for the collection too")
        for setting in fields(self):
            value = getattr(self, setting.name)
            if setting.type is VectorsLike:
                # Methods are keys of dictionaries, which arrays cannot be.
                object.__setattr__(self, setting.name, value if isinstance(value, Vectors | None) else Vectors(value))
            elif self.vectors is not None and setting.name != "exact" and value != setting.default:
                raise UsageError(f"{setting.name} is for a model; it does not go with your own vectors")

    def adapted(self, traits: Traits) -> Method:
        if isinstance(self.vectors, Vectors):
            assert isinstance(self.query_vectors, Vectors | None)
            return Nearest(extractor=own_vectors(self.vectors, traits.ids(), self.query_vectors), exact=self.exact)
        precision = "float32" if self.float32 else "int8"
        network = network_of(os.fspath(self.model), self.revision, self.side, precision, self.device)
        return Nearest(extractor=network, exact=self.exact)


@dataclass(frozen=True)
class VectorCodes(Layout):
    """`index`, the bytes of a FAISS index; empty for a segment too small to gain from one."""

    name = "vector-codes"

    def build(self, features: Arrays, model: Arrays) -> Arrays:
        vectors = features["vectors"]
        return {
            "index": algorithms.vectors.shortlist.build(vectors)
            if len(vectors) >= MIN_CODED_ROWS
            else np.empty(0, "u1")
        }


@dataclass(frozen=True, kw_only=True)
class Nearest(Measure):
    """Scores are always exact. In a large collection, only each segment's likely candidates get one."""

    name = "embedding"
    extractor: Extractor
    exact: bool

    @property
    def extractors(self) -> tuple[Extractor, ...]:
        return (self.extractor, SUMMARY) if isinstance(self.extractor, OwnVectors) else (self.extractor,)

    @property
    def layouts(self) -> tuple[Layout, ...]:
        return () if self.exact else (VectorCodes(self.extractor),)

    def encode(self, corpus: Corpus, queries: Features) -> tuple[Arrays, bool]:
        vectors = queries[self.extractor]
        if not vectors["vectors"].size:
            vectors = self._of_same_images(corpus, queries[SUMMARY]["digest"])
        return vectors, not self.exact and len(corpus) >= APPROXIMATE_FROM

    def _of_same_images(self, corpus: Corpus, digests: Array) -> Arrays:
        """Queries that came without vectors get those of the collection's images with the same content."""
        known = corpus.remember("digests", lambda: corpus.take(SUMMARY, np.arange(len(corpus)))["digest"][:, 0].copy())
        positions = []
        for digest in digests[:, 0]:
            same = np.flatnonzero(known == digest)
            if not len(same):
                raise InputError("a query is not one of the collection's images, so it needs --query-vectors")
            copies = corpus.take(self.extractor, same)
            if (algorithms.vectors.cosine.cosines(take(copies, np.arange(1)), copies) < _SAME_VECTOR).any():
                raise InputError("a query equals several images whose vectors differ, so it needs --query-vectors")
            positions.append(same[0])
        return corpus.take(self.extractor, np.array(positions))

    def score(self, part: Part, queries: Arrays) -> Array:
        return algorithms.vectors.cosine.cosines(queries, part[self.extractor])

    def scan(self, part: Part, queries: tuple[Arrays, bool], selection: Selection) -> list[Hits]:
        (vectors, is_large), count = queries, 2 * selection.k + _SPARE_CANDIDATES
        # Gathering a row costs several times what scanning it does.
        if not is_large or len(part.live) < max(MIN_CODED_ROWS, 8 * count):
            return super().scan(part, vectors, selection)
        (codes,) = self.layouts
        index = part.remember(codes, lambda: algorithms.vectors.shortlist.Shortlister(part[codes]["index"]))
        shortlists = [index.candidates(vectors["vectors"], count, mask) for mask in selection.masks(part)]
        found = []
        for query, lists in enumerate(zip(*shortlists, strict=True)):
            rows = np.unique(np.concatenate(lists))
            candidates = take(part[self.extractor], rows)
            (scores,) = algorithms.vectors.cosine.cosines(take(vectors, np.array([query])), candidates)
            found.append(selection.best(Hits(part.positions[rows], scores).at(~np.isnan(scores))))
        return found


@dataclass(frozen=True, kw_only=True)
class WhitenedNearest(Whitened):
    """Whitening keeps images that are a little like everything from being everyone's neighbours."""

    name = "embedding"
    plain: Nearest

    @property
    def extractors(self) -> tuple[Extractor, ...]:
        return self.plain.extractors

    def fit(self, sample: Array) -> "Whitening":
        return algorithms.vectors.whitening.fit(sample, [sample.shape[1]], _WHITENED_LENGTH)

    def encode(self, corpus: Corpus, queries: Features) -> tuple["Whitening | None", Arrays]:
        vectors, _ = self.plain.encode(corpus, queries)
        return super().encode(corpus, {self.plain.extractor: vectors})

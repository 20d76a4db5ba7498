"""The Method: parameters and arithmetic. It never sees a file or a worker."""

from collections.abc import Callable, Hashable, Iterable, Mapping
from dataclasses import dataclass, field, fields
from numbers import Integral, Real
from typing import TYPE_CHECKING, Any, ClassVar, NamedTuple, Protocol, TypeVar, get_args

import numpy as np

from lookalike import algorithms
from lookalike.arrays import Array, Arrays
from lookalike.errors import UsageError
from lookalike.features.base import Extractor, Recipe

if TYPE_CHECKING:
    from lookalike.sources.picture import Picture

Result = TypeVar("Result")
Features = Mapping[Extractor, Arrays]


@dataclass(frozen=True)
class Trainer(Recipe):
    """A model learnt from a sample of the collection, and shared by the layouts that name it."""

    extractor: Extractor
    sample_images: ClassVar[int] = 1024

    def fit(self, sample: Arrays) -> Arrays:
        raise NotImplementedError


@dataclass(frozen=True)
class Layout(Recipe):
    """One segment's features, rearranged for scanning: an inverted file, say."""

    extractor: Extractor
    trainer: Trainer | None = None

    def build(self, features: Arrays, model: Arrays) -> Arrays:
        """`model` is the trainer's, or empty without one."""
        raise NotImplementedError


class Part(Protocol):
    """One segment of a snapshot. Its rows are in the order of their ids."""

    @property
    def positions(self) -> Array:
        """Each row's place among the live images of the snapshot, by id; −1 for a deleted row."""

    @property
    def live(self) -> Array: ...

    def __getitem__(self, recipe: Recipe) -> Arrays:
        """The arrays of an extractor or a layout, or the model of a trainer."""

    def remember(self, key: Hashable, compute: Callable[[], Result]) -> Result:
        """`compute()`, once for this snapshot."""


class Corpus(Protocol):
    """A snapshot, as a method sees it."""

    def __len__(self) -> int: ...

    def model(self, trainer: Trainer) -> Arrays: ...

    def map(self, function: Callable[..., Result], *arguments: Any) -> Iterable[Result]:
        """`function(part, *arguments)` for every part, wherever the executor runs it."""

    def take(self, extractor: Extractor, positions: Array) -> Arrays:
        """The stored features of a few images."""

    def remember(self, key: Hashable, compute: Callable[[], Result]) -> Result:
        """`compute()`, once for this snapshot."""


class Hits(NamedTuple):
    """One query's results. `details` maps a position to further fields of its public `Hit`."""

    positions: Array
    scores: Array
    details: Mapping[int, Mapping[str, Any]] = {}

    def best(self, k: int, lower_is_better: bool = False) -> "Hits":
        """The first k, best first and ties by id."""
        order = np.lexsort((self.positions, self.scores if lower_is_better else -self.scores))[:k]
        return Hits(self.positions[order], self.scores[order], self.details)


NO_HITS = Hits(np.empty(0, np.int64), np.empty(0))


@dataclass(frozen=True)
class Traits:
    """What a method may know of a collection before its features exist."""

    shape: tuple[int, int] | None
    """(height, width) of a stack's matrices; None for a folder."""
    ids: Callable[[], list[str] | list[int]]
    glyph_share: Callable[[], float]


def parameter(default: Any, help: str, low: float | None = None, high: float | None = None) -> Any:
    """A field that users set, as a flag and as a keyword argument."""
    return field(default=default, metadata={"help": help, "low": low, "high": high})


def parameter_type(annotation: Any) -> type:
    """`int` for `int | None`."""
    kind: type = (get_args(annotation) or (annotation,))[0]
    return kind


@dataclass(frozen=True, kw_only=True)
class Method:
    """The first line of a subclass's docstring is its summary in `lookalike methods`."""

    name: ClassVar[str]
    lower_is_better: ClassVar[bool] = False

    def __post_init__(self) -> None:
        for setting in fields(self):
            value = getattr(self, setting.name)
            if not setting.metadata or (value is None and setting.default is None):
                continue
            kind = parameter_type(setting.type)
            if kind in (int, float) and not isinstance(value, Integral if kind is int else Real):
                raise UsageError(f"{setting.name} must be a{' whole' * (kind is int)} number, not {value!r}")
            low, high = setting.metadata["low"], setting.metadata["high"]
            if (low is not None and not value >= low) or (high is not None and not value <= high):
                bounds = f"at least {low}" if high is None else f"from {low} to {high}"
                raise UsageError(f"{setting.name} must be {bounds}, not {value}")

    @property
    def label(self) -> str:
        """What to call the method in output."""
        return self.name

    def adapted(self, traits: Traits) -> "Method":
        """The method with every choice that depends on the collection made."""
        return self

    @property
    def extractors(self) -> tuple[Extractor, ...]:
        """What to extract from the collection's images and from queries."""
        raise NotImplementedError

    @property
    def layouts(self) -> tuple[Layout, ...]:
        return ()

    def search(self, corpus: Corpus, queries: Features, k: int) -> list[Hits]:
        """Each query's best k images. Images with no evidence are left out."""
        raise NotImplementedError

    def for_pair(self) -> "Method":
        """The variant to use where the collection is just two images."""
        return self

    def for_prediction(self) -> "Method":
        """The variant to use where many weighted neighbours stand in for the query. It needs no other features."""
        return self

    def compare(self, a: "Picture", b: "Picture") -> float | None:
        """The score of a pair, for a method that needs no collection to give it."""
        return None

    def common_squares(self, a: "Picture", b: "Picture") -> tuple[Array, Array, Array] | None:
        """For a submatrix measure: both matrices, and the side of the square at each cell of the first."""
        return None


@dataclass(frozen=True, kw_only=True)
class Measure(Method):
    """A method that scores every row of a segment on its own. Most methods need only `score`."""

    def encode(self, corpus: Corpus, queries: Features) -> Any:
        """Work on the queries that all segments share."""
        return queries[self.extractors[0]]

    def score(self, part: Part, queries: Any) -> Array:
        """Floats of shape (queries, rows); NaN where there is no evidence."""
        raise NotImplementedError

    def best_rows(self, part: Part, scores: Array, k: int) -> list[Array]:
        return algorithms.kernels.topk.best_columns(scores, part.live, k, self.lower_is_better)

    def scan(self, part: Part, queries: Any, k: int) -> list[Hits]:
        scores = self.score(part, queries)
        best = self.best_rows(part, scores, k)
        return [Hits(part.positions[rows], line[rows]) for line, rows in zip(scores, best, strict=True)]

    def search(self, corpus: Corpus, queries: Features, k: int) -> list[Hits]:
        partials = corpus.map(self.scan, self.encode(corpus, queries), k)
        return [merged(pieces).best(k, self.lower_is_better) for pieces in zip(*partials, strict=True)]


def merged(pieces: Iterable[Hits]) -> Hits:
    positions, scores, details = zip(*pieces, strict=True)
    return Hits(
        np.concatenate(positions),
        np.concatenate(scores, dtype=np.float64),
        {position: detail for piece in details for position, detail in piece.items()},
    )

"""The Method: parameters and arithmetic. It never sees a file or a worker."""

from collections.abc import Callable, Hashable, Iterable, Mapping
from dataclasses import dataclass, field, fields
from numbers import Integral, Real
from typing import Any, ClassVar, NamedTuple, Protocol, TypeVar, get_args

import numpy as np

from lookalike import algorithms
from lookalike.arrays import Array, Arrays
from lookalike.errors import UsageError
from lookalike.features.base import Extractor, Recipe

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

    def at(self, places: Array | slice) -> "Hits":
        return Hits(self.positions[places], self.scores[places], self.details)

    def in_order(self, lower_is_better: bool = False) -> "Hits":
        """Best first, and ties by id."""
        return self.at(np.lexsort((self.positions, self.scores if lower_is_better else -self.scores)))


NO_HITS = Hits(np.empty(0, np.int64), np.empty(0))


class Selection(NamedTuple):
    """The hits that a method must give: the best k of all images, and also the best k of those `within` a filter.

    Methods that weigh a hit against its rivals thus see the same rivals with any filter, and give the same scores.
    """

    k: int
    within: Array | None = None
    """One bool for each position."""

    def at_least(self, k: int) -> "Selection":
        return self._replace(k=max(k, self.k))

    def admits(self, positions: Array) -> Array:
        return np.ones(len(positions), np.bool_) if self.within is None else self.within[positions]

    def masks(self, part: Part) -> list[Array]:
        """For each of the sets to take the best k of, which rows of the part are in it."""
        return [part.live] if self.within is None else [part.live, part.live & self.within[part.positions]]

    def best_rows(self, part: Part, scores: Array, lower_is_better: bool = False) -> list[Array]:
        """For each line of `scores`, the selected rows of the part, in no order."""
        best_columns = algorithms.kernels.topk.best_columns
        overall, *admitted = (best_columns(scores, mask, self.k, lower_is_better) for mask in self.masks(part))
        return list(map(np.union1d, overall, *admitted)) if admitted else overall

    def best(self, hits: Hits, lower_is_better: bool = False) -> Hits:
        """The selected hits, best first."""
        hits = hits.in_order(lower_is_better)
        if self.within is None:
            return hits.at(slice(self.k))
        is_admitted = self.within[hits.positions]
        return hits.at((np.arange(len(is_admitted)) < self.k) | (is_admitted & (is_admitted.cumsum() <= self.k)))

    def answer(self, selected: Hits) -> Hits:
        """What the user is shown of a method's hits."""
        return selected if self.within is None else selected.at(self.within[selected.positions])


@dataclass(frozen=True)
class Traits:
    """What a method may know of a collection before its features exist."""

    shape: tuple[int, int] | None
    """(height, width) of a stack's matrices; None for a folder."""
    ids: Callable[[], list[str] | list[int]]
    glyph_share: Callable[[], float]
    has_pages: Callable[[], bool]
    """Whether any image is a page. Finding that out may decode images, so ask only to index them at full detail."""
    holds_words: Callable[[], bool]
    """Whether the images are words that were cut out of pages."""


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
                raise UsageError(
                    f"{setting.name} must be {'a whole number' if kind is int else 'a number'}, not {value!r}"
                )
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

    def search(self, corpus: Corpus, queries: Features, selection: Selection) -> list[Hits]:
        """Each query's selected hits, best first. Images with no evidence are left out."""
        raise NotImplementedError


@dataclass(frozen=True, kw_only=True)
class Measure(Method):
    """A method that scores every row of a segment on its own. Most methods need only `score`."""

    def encode(self, corpus: Corpus, queries: Features) -> Any:
        """Work on the queries that all segments share."""
        return queries[self.extractors[0]]

    def score(self, part: Part, queries: Any) -> Array:
        """Floats of shape (queries, rows); NaN where there is no evidence."""
        raise NotImplementedError

    def scan(self, part: Part, queries: Any, selection: Selection) -> list[Hits]:
        scores = self.score(part, queries)
        best = selection.best_rows(part, scores, self.lower_is_better)
        return [Hits(part.positions[rows], line[rows]) for line, rows in zip(scores, best, strict=True)]

    def search(self, corpus: Corpus, queries: Features, selection: Selection) -> list[Hits]:
        partials = corpus.map(self.scan, self.encode(corpus, queries), selection)
        return [selection.best(merged(pieces), self.lower_is_better) for pieces in zip(*partials, strict=True)]


def merged(pieces: Iterable[Hits]) -> Hits:
    positions, scores, details = zip(*pieces, strict=True)
    return Hits(
        np.concatenate(positions),
        np.concatenate(scores, dtype=np.float64),
        {position: detail for piece in details for position, detail in piece.items()},
    )

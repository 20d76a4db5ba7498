"""`bov`: the cosine between tf-idf vectors of visual words (Sivic and Zisserman, 2003).

Word w weighs (n_wd / n_d) · log(N / n_w) in image d, where n_w counts the live images that hold w.
"""

from dataclasses import dataclass
from functools import partial

import numpy as np

from lookalike import algorithms
from lookalike.arrays import Array, Arrays, offsets_of
from lookalike.features.base import Extractor
from lookalike.features.local import LOCAL
from lookalike.methods.base import Corpus, Features, Layout, Measure, Part, parameter
from lookalike.methods.photos.words import WORDS_HELP, vocabulary, word_counts


@dataclass(frozen=True)
class WordCounts(Layout):
    """An inverted file of raw counts."""

    name = "counts"

    def build(self, features: Arrays, model: Arrays) -> Arrays:
        rows, words, counts = word_counts(features, model)
        order, starts = algorithms.local.inverted.by_word(words, len(model["words"]))
        return {"starts": starts, "rows": rows[order], "counts": counts[order]}


@dataclass(frozen=True, kw_only=True)
class Bov(Measure):
    """Bag of visual words: tf-idf and cosine, through an inverted file."""

    name = "bov"
    words: int | None = parameter(None, WORDS_HELP, 1, 65536)
    uses_idf: bool = True

    @property
    def extractors(self) -> tuple[Extractor, ...]:
        return (LOCAL,)

    @property
    def layouts(self) -> tuple[Layout, ...]:
        return (WordCounts(LOCAL, vocabulary(self.words)),)

    def _holders(self, part: Part) -> Array:
        """How many live images hold each word."""
        file = part[self.layouts[0]]
        return np.diff(offsets_of(part.live[file["rows"]])[file["starts"]])

    def _idf(self, corpus: Corpus) -> Array:
        holders = np.sum(list(corpus.map(self._holders)), axis=0)
        return np.where(holders > 0, np.log(len(corpus) / holders.clip(1)), 0)

    def encode(self, corpus: Corpus, queries: Features) -> Arrays:
        count = len(queries[LOCAL]["offsets"]) - 1
        rows, words, counts = word_counts(queries[LOCAL], corpus.model(vocabulary(self.words)))
        idf = corpus.remember(("idf", self.words), partial(self._idf, corpus))
        # Where every word of a query is in every image, idf would erase it: its words then weigh the same.
        is_weighted = (np.bincount(rows, idf[words], count) > 0) & self.uses_idf
        weights = np.where(is_weighted[rows], idf[words], 1)
        lengths = np.sqrt(np.bincount(rows, (counts * weights) ** 2, count))
        return {
            "offsets": algorithms.local.inverted.row_offsets(rows, count),
            "words": words,
            "weights": counts * weights**2 / lengths[rows],
            "is_weighted": is_weighted,
            "idf": idf,
        }

    def _lengths(self, part: Part, idf: Array) -> Array:
        """Of each image's vector: without idf, and with."""
        file, count = part[self.layouts[0]], len(part.live)
        weights = (1.0, np.repeat(idf, np.diff(file["starts"])))
        return np.sqrt([np.bincount(file["rows"], (file["counts"] * each) ** 2, count) for each in weights])

    def score(self, part: Part, queries: Arrays) -> Array:
        lengths = part.remember(("lengths", self.words), partial(self._lengths, part, queries["idf"]))
        sums = algorithms.local.inverted.weighted_sums(
            queries["offsets"],
            queries["words"],
            queries["weights"],
            **part[self.layouts[0]],
            width=len(part.live),
        )
        sums[sums == 0] = np.nan
        cosines: Array = sums / lengths[queries["is_weighted"].astype(np.intp)]
        return cosines

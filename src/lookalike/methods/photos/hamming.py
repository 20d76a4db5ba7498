"""`hamming`: visual words, where only descriptors with close 64-bit signatures vote (Jégou et al., 2008)."""

from dataclasses import dataclass
from functools import partial

import numpy as np

from lookalike import algorithms, threads
from lookalike.arrays import Array, Arrays, join
from lookalike.features.base import Extractor
from lookalike.features.local import LOCAL
from lookalike.methods.base import Corpus, Features, Hits, Layout, Measure, Part, Selection, parameter
from lookalike.methods.photos.words import Vocabulary, projected

# A signature tells descriptors apart only within a word that many share.
VOCABULARY = Vocabulary(LOCAL, descriptors_a_word=48)
_VOTES = np.exp(-((np.arange(28) / 14) ** 2))
_MIRROR_SHARE = 0.85
_FEW_FEATURES = 50
"""Added to an image's count, so that one chance match of a nearly blank image scores low."""


def inverted_signatures(features: Arrays, model: Arrays, *, mirrored: bool = False) -> Arrays:
    vectors = projected(features["descriptors"], model, mirrored=mirrored)
    words, signatures = algorithms.local.vocabulary.quantise(vectors, model)
    order, starts = algorithms.local.inverted.by_word(words[:, 0], len(model["words"]))
    rows = algorithms.local.inverted.owners(features["offsets"])
    return {"starts": starts, "rows": rows[order], "signatures": signatures[order, 0]}


@dataclass(frozen=True)
class Signatures(Layout):
    name = "signatures"

    def build(self, features: Arrays, model: Arrays) -> Arrays:
        return inverted_signatures(features, model)


SIGNATURES = Signatures(LOCAL, VOCABULARY)


def _scales(features: Arrays) -> Array:
    scales: Array = (np.diff(features["offsets"]) + _FEW_FEATURES) ** -0.5
    return scales


@dataclass(frozen=True, kw_only=True)
class Hamming(Measure):
    """The same object or scene, also mirrored: visual words with binary signatures."""

    name = "hamming"
    visits: int = parameter(3, "how many words each descriptor of the query visits", 1, 16)
    mirrors: bool = True

    @property
    def extractors(self) -> tuple[Extractor, ...]:
        return (LOCAL,)

    @property
    def layouts(self) -> tuple[Layout, ...]:
        return (SIGNATURES,)

    def _visits(self, model: Arrays, features: Arrays, mirrored: bool) -> Arrays:
        vectors = projected(features["descriptors"], model, mirrored=mirrored)
        words, codes = algorithms.local.vocabulary.quantise(vectors, model, self.visits)
        rows = np.broadcast_to(algorithms.local.inverted.owners(features["offsets"])[:, None], words.shape)
        rows, codes, words = rows[words >= 0], codes[words >= 0], words[words >= 0]
        # In the order of words, the scan moves forward through memory.
        keys = rows.astype(np.int64) << 16 | words
        order = np.argsort(keys, kind="stable")
        bursts = np.unique(keys, return_counts=True)[1]
        return {
            "offsets": algorithms.local.inverted.row_offsets(rows, len(features["offsets"]) - 1),
            "words": words[order],
            "codes": codes[order],
            "weights": np.repeat(bursts**-0.5, bursts) * _scales(features)[rows],
        }

    def encode(self, corpus: Corpus, queries: Features) -> Arrays:
        """The queries, and after them their mirror images."""
        visits = partial(self._visits, corpus.model(VOCABULARY), queries[LOCAL])
        return join(list(threads.parallel_map(visits, (False, True)[: 1 + self.mirrors])))

    def scan(self, part: Part, queries: Arrays, selection: Selection) -> list[Hits]:
        votes = algorithms.local.inverted.signature_votes(queries, part[SIGNATURES], _VOTES, len(part.live))
        votes *= part.remember("scales", lambda: _scales(part[LOCAL]))
        direct, mirrored = np.split(votes, 2) if self.mirrors else (votes, np.zeros_like(votes))
        scores = np.maximum(direct, _MIRROR_SHARE * mirrored)
        scores[scores == 0] = np.nan
        found = []
        for line, own, rows in zip(scores, direct, selection.best_rows(part, scores), strict=True):
            flipped = part.positions[rows[line[rows] > own[rows]]].tolist()
            found.append(Hits(part.positions[rows], line[rows], dict.fromkeys(flipped, _MIRRORED)))
        return found


_MIRRORED = {"mirrored": True}

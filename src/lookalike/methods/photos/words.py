"""The vocabulary of visual words, which a collection trains on its own descriptors."""

from dataclasses import dataclass

import numpy as np

from lookalike import algorithms
from lookalike.arrays import Array, Arrays
from lookalike.features import local
from lookalike.features.local import LOCAL
from lookalike.methods.base import Trainer

_PIECE = 1 << 15
WORDS_HELP = "the size of the vocabulary (default: half the descriptors, up to about 65,000)"


@dataclass(frozen=True)
class Vocabulary(Trainer):
    """One word for every `descriptors_a_word` of the sample, unless `words` gives their number."""

    name = "vocabulary"
    descriptors_a_word: int = 2
    words: int | None = None

    def fit(self, sample: Arrays) -> Arrays:
        descriptors = sample["descriptors"]
        projection = fit_projection(descriptors)
        vectors = projected(descriptors, projection)
        count = self.words or len(vectors) // self.descriptors_a_word
        return {**projection, **algorithms.local.vocabulary.fit_words(vectors, count)}


def vocabulary(words: int | None) -> Vocabulary:
    return Vocabulary(LOCAL, words=words)


def fit_projection(descriptors: Array) -> Arrays:
    return algorithms.local.vocabulary.fit_projection(local.values(descriptors[:: 1 + len(descriptors) // _PIECE]))


def projected(descriptors: Array, model: Arrays, *, mirrored: bool = False) -> Array:
    """In pieces, as unpacked descriptors take twice the room."""
    vectors = np.empty((len(descriptors), algorithms.local.vocabulary.DIMENSIONS), np.int8)
    for start in range(0, len(descriptors), _PIECE):
        values = local.values(descriptors[start : start + _PIECE], mirrored=mirrored)
        vectors[start : start + _PIECE] = algorithms.local.vocabulary.project(values, model)
    return vectors


def word_counts(features: Arrays, model: Arrays) -> tuple[Array, Array, Array]:
    """Each image's distinct words in order: their rows, the words, and how often each occurs."""
    words, _ = algorithms.local.vocabulary.quantise(projected(features["descriptors"], model), model)
    return algorithms.local.inverted.counted(features["offsets"], words[:, 0])

import numpy as np
from scipy.spatial.distance import cdist

from lookalike.algorithms.local import vocabulary

VALUES = np.random.default_rng(0).integers(0, 16, (3000, 128), np.uint8)


def test_projection_is_the_rounded_matrix_product():
    model = vocabulary.fit_projection(VALUES)
    matrix = model["projection"].reshape(4, 64, 16, 2).transpose(0, 2, 1, 3).reshape(64, 128).astype(np.int64)
    expected = ((VALUES @ matrix.T - model["origin"] + 16) >> 5).clip(-127, 127)
    assert (vocabulary.project(VALUES, model) == expected).all()


def test_probing_every_coarse_centre_gives_the_nearest_words_and_their_signatures():
    vectors = vocabulary.project(VALUES, vocabulary.fit_projection(VALUES))
    model = vocabulary.fit_words(vectors, 90)
    words, signatures = vocabulary.quantise(vectors, model, 16)
    distances = cdist(vectors, model["words"], "sqeuclidean")
    assert (np.take_along_axis(distances, words, 1) == np.sort(distances)[:, :16]).all()
    bits = np.packbits(vectors[:, None] > model["words"][words], axis=2, bitorder="little")
    assert (bits.view(np.uint64)[..., 0] == signatures).all()


def test_a_vocabulary_of_one_word_marks_the_other_visits():
    vectors = vocabulary.project(VALUES[:2], vocabulary.fit_projection(VALUES[:0]))
    assert vocabulary.quantise(vectors, vocabulary.fit_words(vectors[:0], 5), 2)[0].tolist() == [[0, -1]] * 2

import numpy as np
import pytest
from scipy.spatial.distance import cdist

from lookalike.algorithms.vectors.cosine import cosines, directions, with_energies


@pytest.mark.parametrize("kind", [np.uint8, np.int8])
def test_equals_the_definition_and_is_exact_for_equal_vectors(kind):
    vectors = np.random.default_rng(0).integers(0, 256, (9, 392)).astype(kind)
    scores = cosines(with_energies(vectors[:4]), with_energies(vectors))
    assert scores == pytest.approx(1 - cdist(vectors[:4], vectors, "cosine"))
    assert (scores.diagonal() == 1).all()


def test_a_zero_vector_gives_no_evidence():
    vectors = with_energies(np.array([[0, 0], [3, 4]], np.uint8))
    assert np.isnan(cosines(vectors, vectors)).tolist() == [[True, True], [True, False]]


def test_directions_keep_the_cosines_of_floats_even_at_the_extremes():
    vectors = np.vstack([np.random.default_rng(0).standard_normal((3, 4096)), np.ones(4096), -np.eye(1, 4096)])
    units, rows = vectors / np.linalg.norm(vectors, axis=1, keepdims=True), directions(vectors)
    assert np.abs(cosines(rows, rows) - units @ units.T).max() < 1e-4

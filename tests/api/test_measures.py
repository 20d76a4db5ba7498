import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.spatial.distance import jensenshannon
from scipy.stats import entropy

import lookalike
from lookalike.algorithms.matrices import doubling
from tests import oracles

A = np.array([[2, 1, 2, 3, 2], [1, 3, 3, 1, 3], [3, 2, 2, 2, 3], [1, 3, 2, 3, 2], [3, 3, 2, 1, 3]])
B = np.array([[2, 1, 2, 3, 2], [1, 1, 3, 1, 1], [1, 1, 2, 2, 3], [1, 3, 2, 3, 2], [3, 3, 2, 1, 3]])

shapes = st.tuples(st.integers(1, 9), st.integers(1, 9))
seeds, alphas, steps = st.integers(0, 2**32), st.sampled_from([0, 1, 4, 5, 9.5, 100]), st.integers(1, 5)
types = st.sampled_from([np.uint8, np.int8, np.uint16, np.int64, np.uint64])


def symbols(seed, *shapes, dtype=np.uint8):
    """One symbol is common, so that large squares match."""
    random = np.random.default_rng(seed)
    alphabet = np.array([np.iinfo(dtype).max, np.iinfo(dtype).min, 7], dtype)
    chances = random.dirichlet([2, 0.4, 0.2])
    return [random.choice(alphabet, shape, p=chances) for shape in shapes]


def test_the_worked_example():
    assert lookalike.acsm(A, B, alpha=4) == pytest.approx(1.8)
    assert lookalike.eacsm(A, B, alpha=4) == pytest.approx(1.48)


@given(seeds, shapes, alphas, types)
def test_eacsm_is_its_definition(seed, shape, alpha, dtype):
    a, b = symbols(seed, shape, shape, dtype=dtype)
    assert lookalike.eacsm(a, b, alpha) == oracles.submatrix(a, b, alpha, same_place=True)


@given(seeds, shapes, shapes, alphas, types)
def test_acsm_is_its_definition(seed, first, second, alpha, dtype):
    a, b = symbols(seed, first, second, dtype=dtype)
    assert lookalike.acsm(a, b, alpha) == oracles.submatrix(a, b, alpha)


@given(seeds, shapes, shapes, alphas, steps, steps, types)
def test_aacsm_is_its_definition_by_both_algorithms(seed, first, second, alpha, row_step, col_step, dtype):
    a, b = symbols(seed, first, second, dtype=dtype)
    expected = oracles.submatrix(a, b, alpha, row_step=row_step, col_step=col_step)
    assert lookalike.aacsm(a, b, alpha, row_step, col_step) == expected
    assert (doubling.sides(a, b, row_step, col_step) == oracles.common_sides(a, b, row_step, col_step)).all()


@pytest.mark.parametrize("steps", [(1, 1), (1, 4), (3, 2), (200, 7)])
@pytest.mark.parametrize("noise", [0, 0.001, 0.02, 0.5])
def test_both_algorithms_agree_on_larger_repetitive_pairs(steps, noise):
    random = np.random.default_rng(0)
    tile = random.integers(0, 2, (3, 5))
    a, b = (np.tile(tile, reps) ^ (random.random((3 * reps[0], 5 * reps[1])) < noise) for reps in ((30, 20), (41, 13)))
    sides = doubling.sides(a, b, *steps)
    assert lookalike.aacsm(a, b, 5, *steps) == (sides[sides > 2] ** 2).sum() / a.size


def test_totals_do_not_overflow_on_large_images():
    flat = np.zeros((600, 700), np.uint8)
    expected = (np.minimum.outer(np.arange(1, 601), np.arange(1, 701)) ** 2).mean()
    assert lookalike.eacsm(flat, flat, 0) == lookalike.acsm(flat, flat, 0) == pytest.approx(expected)
    assert lookalike.eacsm(flat, flat, normalize=True) == 1


def test_values_that_share_their_bits_are_different_symbols():
    negative, huge = np.full((4, 4), -1), np.full((4, 4), 2**64 - 1, np.uint64)
    assert lookalike.eacsm(negative, huge) == lookalike.acsm(negative, huge) == lookalike.acsm(huge, negative) == 0


@given(seeds, shapes, st.sampled_from([2, 5, 256]), st.sampled_from([0, 1e-9, 0.01]))
def test_histogram_measures_are_their_definitions(seed, shape, levels, smoothing):
    random = np.random.default_rng(seed)
    a, b, other = (random.integers(0, levels, each) for each in (shape, shape, (7, 3)))
    assert lookalike.joint_entropy(a, b) == pytest.approx(oracles.joint_entropy(a, b), abs=1e-12)
    for name in ("kl", "js", "agm"):
        for second in (b, other):
            found = getattr(lookalike, f"{name}_divergence")(a, second, smoothing=smoothing)
            assert found == pytest.approx(getattr(oracles, name)(a, second, smoothing), abs=1e-12)


def test_divergences_agree_with_scipy():
    a, b = np.random.default_rng(0).integers(0, 9, (2, 30, 30))
    p, q = np.bincount(a.ravel()), np.bincount(b.ravel())
    assert lookalike.kl_divergence(a, b, smoothing=0) == pytest.approx(entropy(q, p, base=2))
    assert lookalike.js_divergence(a, b) == pytest.approx(2 * jensenshannon(p, q, base=2) ** 2)


@pytest.mark.parametrize(
    ("function", "a", "b", "message"),
    [
        (lookalike.eacsm, A, B[:3], "equal shapes"),
        (lookalike.acsm, A[0], B, "shape"),
        (lookalike.acsm, A / 7, B, "whole numbers"),
        (lookalike.js_divergence, A * 100, B, "0 to 255"),
        (lambda a, b: lookalike.aacsm(a, b, row_step=0), A, B, "at least 1"),
    ],
)
def test_bad_input_is_named(function, a, b, message):
    with pytest.raises(ValueError, match=message):
        function(a, b)


PAIR_MEASURES = {
    "eacsm": lookalike.eacsm,
    "acsm": lookalike.acsm,
    "aacsm": lookalike.aacsm,
    "joint-entropy": lookalike.joint_entropy,
    "kl": lookalike.kl_divergence,
    "js": lookalike.js_divergence,
    "agm": lookalike.agm_divergence,
    "pixels": lambda a, b: np.linalg.norm(a.astype(float) - b),
}


@pytest.mark.parametrize("name", PAIR_MEASURES)
@pytest.mark.parametrize("shape", [(28, 28), (3, 70), (90, 50)])
def test_search_gives_the_scores_of_the_functions_with_ties_by_id(name, shape):
    (stack,) = symbols(3, (70, *shape))
    stack[5], stack[66] = 255, stack[9]
    for query, hits in zip(
        stack[[5, 9]], lookalike.Collection(stack).search_many(stack[[5, 9]], 70, name), strict=True
    ):
        expected = [PAIR_MEASURES[name](query, image) for image in stack]
        assert [hit.score for hit in hits] == pytest.approx([expected[hit.id] for hit in hits], abs=1e-9)
        sign = 1 if lookalike.METHODS[name].lower_is_better else -1
        assert len(hits) == 70
        assert hits == sorted(hits, key=lambda hit: (sign * hit.score, hit.id))


def test_a_stack_of_deep_integers_keeps_its_values():
    stack = np.array([A, B, A + 256]) + 1000
    hits = lookalike.Collection(stack).search(stack[0], method="eacsm", alpha=4)
    assert [hit.score for hit in hits] == pytest.approx([lookalike.eacsm(A, A, 4), 1.48, 0])


def test_levels_quantise_before_comparing():
    dark, darker = np.full((2, 5, 5), [[[100]], [[30]]], np.uint8)
    assert lookalike.compare(dark, darker).score == 0
    assert lookalike.compare(dark, darker, levels=2, normalize=True).score == 1

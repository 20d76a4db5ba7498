import numpy as np
import pytest
from scipy.stats import rankdata

from lookalike.algorithms.glyphs.diffusion import DAMPING, LINK_RANKS, SEED_RANKS, STEPS, support


def similarities(points):
    return -np.linalg.norm(points, axis=1), -np.linalg.norm(points[:, None] - points, axis=2)


def test_equals_the_power_series():
    to_query, between = similarities(np.random.default_rng(0).normal(size=(40, 3)))
    ranks = rankdata(-between, "min", axis=1) - 1
    links = np.exp(-(ranks + ranks.T) / 2 / LINK_RANKS) - np.eye(40)
    step = DAMPING * links / np.sqrt(np.outer(links.sum(1), links.sum(1)))
    seeds = np.exp(-(rankdata(-to_query, "min") - 1) / SEED_RANKS)
    flow = sum(np.linalg.matrix_power(step, power) @ seeds for power in range(STEPS + 1))
    assert support(to_query, between) == pytest.approx(flow / flow.max())


def test_the_far_end_of_the_nearest_cluster_beats_a_nearer_stranger():
    line = np.concatenate([np.linspace(1, 3, 30), np.linspace(-2.5, -3, 30)])
    shares = support(*similarities(line[:, None]))
    assert shares[:30].min() > shares[30:].max()


@pytest.mark.parametrize("count", [1, 5])
def test_copies_share_full_support(count):
    assert support(np.ones(count), np.ones((count, count))).tolist() == [1] * count

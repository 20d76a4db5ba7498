import numpy as np
import pytest
from scipy import sparse, stats

import lookalike
from lookalike.algorithms.kemeny.solver import strengths_of
from lookalike.tasks.judgements.asking import informative_pair
from tests.drawings import characters

NONE_SKIPPED = np.empty((0, 2), np.int64)


def simulated(count, rounds, choose, random):
    """The votes of a judge who prefers the higher number, with slips between near ones."""
    votes = np.empty((0, 3), np.int64)
    for _ in range(rounds):
        pair = sorted(choose(votes), key=lambda image: -image + random.normal(0, count / 20))
        votes = np.vstack([votes, [*pair, 0]])
    return sparse.csr_array((np.ones(rounds), votes.T[:2]), (count, count))


def test_chosen_pairs_order_better_than_random_ones():
    random = np.random.default_rng(0)

    def accuracy(choose):
        orders = (strengths_of(simulated(30, 120, choose, random)) for _ in range(6))
        return np.mean([stats.kendalltau(order, range(30)).statistic for order in orders])

    chosen = accuracy(lambda votes: informative_pair(30, votes, NONE_SKIPPED, random))
    assert chosen > accuracy(lambda votes: random.permutation(30)[:2]) + 0.02


def test_few_votes_on_many_images_are_connected():
    random = np.random.default_rng(0)
    wins = simulated(5000, 40, lambda votes: informative_pair(5000, votes, NONE_SKIPPED, random), random)
    sizes = np.bincount(sparse.csgraph.connected_components(wins, directed=False)[1])
    assert np.count_nonzero(sizes > 1) == 1
    assert sizes.max() >= 15


def test_no_pair_is_repeated_while_its_image_has_others_to_meet(tmp_path):
    judging, seen = lookalike.judging(characters(6), tmp_path / "votes.csv"), set()
    for turn in range(12):
        pair = judging.next_pair()
        assert pair == judging.next_pair()
        assert frozenset(pair) not in seen
        seen.add(frozenset(pair))
        judging.vote(*sorted(pair)) if turn % 4 else judging.skip(*pair)


def test_votes_outlast_a_rebuild_and_feed_rank(tmp_path):
    np.save(tmp_path / "glyphs.npy", characters(3))
    glyphs = lookalike.Collection(tmp_path / "glyphs.npy")
    judging = lookalike.judging(glyphs)
    assert judging.consensus().ranking == []
    judging.vote(2, 0)
    judging.vote(0, 1)
    judging.vote(2, 1)
    glyphs.update(rebuild=True)
    assert lookalike.judging(glyphs).consensus().ranking == [(2, 1), (0, 2), (1, 3)]
    new = list(characters(3)[[1, 2]])
    ranking = lookalike.rank(new, glyphs, judging.path, method="pixels", one_to_one=True).ranking
    assert [image.id for image in ranking] == [1, 0]
    glyphs.remove(0)
    assert set(judging.next_pair()) == {1, 2}
    glyphs.remove(1)
    assert judging.next_pair() is None


def test_votes_never_go_to_a_temporary_folder(tmp_path, monkeypatch):
    (tmp_path / "home").write_text("a file, so no index can go below it")
    monkeypatch.setenv("LOOKALIKE_HOME", str(tmp_path / "home"))
    for collection in (tmp_path, characters(2)):
        with pytest.raises(lookalike.StoreError, match="--votes"):
            lookalike.judging(collection)

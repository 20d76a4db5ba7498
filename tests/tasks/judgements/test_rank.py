import json
from itertools import permutations

import numpy as np
import pytest
from scipy.stats import kendalltau

from lookalike.errors import InputError
from lookalike.tasks.judgements.rank import MAX_NEW_IMAGES, Neighbour, prepare, rank_matches

JUDGED, NEW = ["a.jpg", "b.jpg", "c.jpg", "d.jpg"], ["p.jpg", "q.jpg", "r.jpg", "s.jpg"]
SCORES = [("image", "score"), ("a", 4), ("b", 3), ("c", 2), ("d", 1)]
HEADER = ("judge", "image", "score")


def nearest(*pairs):
    return {f"{new}.jpg": [Neighbour(f"{judged}.jpg", 0.5, 1.0)] for new, judged in pairs}


def ratings(seed, judges, images):
    random = np.random.default_rng(seed)
    return [(judge, image, int(random.integers(5))) for judge in judges for image in images]


def random_matches(seed):
    random = np.random.default_rng(seed)
    return {new: [Neighbour(JUDGED[i], 0, random.random()) for i in random.permutation(4)[:2]] for new in NEW}


@pytest.mark.parametrize("judges", ["x", "xyz"])
@pytest.mark.parametrize("seed", range(8))
def test_equals_literal_votes_and_brute_force(seed, judges):
    rows, matches = ratings(seed, judges, JUDGED), random_matches(seed)
    score = {(judge, image): value for judge, image, value in rows}
    total = {new: sum(match.weight for match in matches[new]) for new in NEW}

    def votes(first, second):
        pairs = [(a, b, judge) for a in matches[first] for b in matches[second] for judge in judges]
        won = sum(a.weight * b.weight for a, b, judge in pairs if score[judge, a.id] > score[judge, b.id])
        return won / total[first] / total[second]

    def cost(order):
        return sum(votes(later, image) for place, image in enumerate(order) for later in order[place + 1 :])

    result = rank_matches(prepare([HEADER, *rows], JUDGED, NEW), matches)
    assert result.cost == pytest.approx(min(map(cost, permutations(NEW))))
    assert result.cost == pytest.approx(cost([image.id for image in result.ranking]))


def test_groups_truth_and_json(tmp_path):
    groups = tmp_path / "groups.csv"
    groups.write_text("image;configuration\na.jpg;old\np.jpg;one\nq.jpg;two\nR.JPG;one \ns;Two\n")
    truth = [("image", "rank"), ("a", 0), ("q", 1), ("p", 2), ("r", 3), ("s", 9)]
    result = rank_matches(prepare(SCORES, JUDGED, NEW), nearest("pa", "qb", "rc", "sd"), groups=groups, truth=truth)
    output = json.loads(json.dumps(result.to_json()))
    matches = [{"id": "a.jpg", "score": 0.5, "weight": 1}]
    assert output["ranking"][0] == {"id": "p.jpg", "rank": 1, "matches": matches, "evidence": True}
    assert output["groups"] == [
        {"group": "one", "mean_rank": 2, "size": 2, "spread": 1},
        {"group": "Two", "mean_rank": 3, "size": 2, "spread": 1},
    ]
    tau = kendalltau([1, 2, 3, 4], [2, 1, 3, 4]).statistic
    assert output["truth"]["images"] == pytest.approx({"size": 4, "share_of_pairs": 5 / 6, "kendall_tau": tau})
    assert output["truth"]["groups"] == {"size": 2, "share_of_pairs": None, "kendall_tau": None}


def test_the_same_match_shares_a_rank_and_no_match_is_marked():
    result = rank_matches(prepare(SCORES, JUDGED, NEW), nearest("pd", "qa", "sa"))
    assert [(image.id[0], image.rank, image.evidence) for image in result.ranking] == [
        ("q", 1, True),
        ("s", 1, True),
        ("r", 3, False),
        ("p", 4, True),
    ]


def test_no_matches_and_no_new_images():
    assert {image.rank for image in rank_matches(prepare(SCORES, JUDGED, NEW), {}).ranking} == {1}
    assert rank_matches(prepare(SCORES, JUDGED, []), {}).ranking == []


@pytest.mark.parametrize("judges", [None, "strong", "weak", "v,w"])
def test_the_new_images_own_judgements_never_change_the_prediction(judges):
    old, matches = [HEADER, *ratings(0, "vwxyz", JUDGED)], random_matches(0)
    plain = rank_matches(prepare(old, JUDGED, NEW, judges=judges), matches)
    scores = set()
    for seed in range(1, 6):
        both = [HEADER, *ratings(seed, "tuvwxyz", NEW), *old[1:]]
        result = rank_matches(prepare(both, JUDGED, NEW, judges=judges), matches, truth=both)
        assert (result.ranking, result.cost) == (plain.ranking, plain.cost)
        scores.add(result.truth)
    assert len(scores) > 1


def test_the_chosen_judges_also_score():
    rows = [HEADER, ("x", "a", 2), ("x", "b", 1), ("x", "p", 2), ("x", "q", 1), ("y", "p", 1), ("y", "q", 2)]
    ballots = prepare(rows, JUDGED, NEW, judges="x")
    assert rank_matches(ballots, nearest("pa", "qb"), truth=rows).truth.images == (2, 1, 1)


def test_a_vote_against_a_new_image_is_no_judgement():
    ballots = prepare([("a", "b"), ("c", "p"), ("b", "a")], JUDGED, NEW)
    assert ballots.has_judgements.tolist() == [True, True, False, False]


def test_stacks_are_named_by_row_number():
    ballots = prepare(np.triu(np.ones((3, 3))), range(3), range(2))
    matches = {0: [Neighbour(2, 0, 1)], 1: [Neighbour(0, 0, 1)]}
    assert [image.id for image in rank_matches(ballots, matches).ranking] == [1, 0]


def test_preflib_alternatives_are_found_by_name(tmp_path):
    path = tmp_path / "orders.soc"
    path.write_text("# ALTERNATIVE NAME 1: d.jpg\n# ALTERNATIVE NAME 2: a.jpg\n1: 1,2\n")
    assert prepare(path, JUDGED, NEW).has_judgements.tolist() == [True, False, False, True]


def test_mistakes_are_named():
    assert "in neither set are set aside: 'e'" in prepare([*SCORES, ("e", 1)], JUDGED, NEW).notes[0]
    with pytest.raises(InputError, match="line 2: unknown image 'e'"):
        prepare([SCORES[0], ("e", 1), ("f", 2)], JUDGED, NEW)
    with pytest.raises(InputError, match="compares two of the judged images"):
        prepare([("p", "q")], JUDGED, NEW)
    with pytest.raises(InputError, match="compares two of the new images"):
        rank_matches(prepare(SCORES, JUDGED, NEW), {}, truth=SCORES)
    with pytest.raises(InputError, match="at most"):
        prepare(SCORES, JUDGED, range(MAX_NEW_IMAGES + 1))

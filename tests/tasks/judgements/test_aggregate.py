import csv
import json

import numpy as np
import pytest

from lookalike.errors import InputError, UsageError
from lookalike.tasks.judgements.aggregate import aggregate


def panel(**orders):
    rows = [(judge, image, rank) for judge, order in orders.items() for rank, image in enumerate(order)]
    return [("judge", "image", "rank"), *rows]


PANEL = panel(ann="abcd", bob="abcd", cy="bacd", dee="dcba", eve="abdc")


def test_the_result_as_json():
    assert json.loads(json.dumps(aggregate(PANEL).to_json())) == {
        "ranking": [{"id": image, "rank": rank} for rank, image in enumerate("abcd", 1)],
        "cost": 8,
        "lower_bound": 8,
        "optimal": True,
        "agreement": {"ann": 1, "bob": 1, "cy": 5 / 6, "dee": 0, "eve": 5 / 6},
        "notes": [],
    }


@pytest.mark.parametrize(
    ("judges", "chosen"),
    [
        ("all", "ann bob cy dee eve"),
        ("strong", "ann bob cy"),
        ("Weak", "dee eve"),
        ("Dee, ann", "ann dee"),
        (["cy"], "cy"),
    ],
)
def test_choosing_judges(judges, chosen):
    consensus = aggregate(PANEL, judges=judges)
    assert list(consensus.agreement) == chosen.split()
    assert consensus == aggregate([row for row in PANEL if row[0] in ["judge", *chosen.split()]])


def test_wrong_options():
    with pytest.raises(UsageError, match="no judge 'zed'"):
        aggregate(PANEL, judges="ann,zed")
    with pytest.raises(InputError, match="no judge column"):
        aggregate([("a", "b")], judges="strong")
    for seconds in (-1, float("nan"), float("inf")):
        with pytest.raises(UsageError, match="time limit"):
            aggregate(PANEL, time_limit=seconds)


@pytest.mark.parametrize("judges", ["x", "xy"])
def test_items_that_every_judge_tied_share_a_rank(judges):
    scores = {"a": 9, "b": 5, "c": 5, "d": 5, "e": 1}
    rows = [{"judge": judge, "image": image, "score": scores[image]} for judge in judges for image in scores]
    assert aggregate(rows).ranking == [("a", 1), ("b", 2), ("c", 2), ("d", 2), ("e", 5)]


def test_only_ties():
    consensus = aggregate([("winner", "loser", "tie", "judge"), ("a", "b", 1, "x"), ("b", "c", 1, "x")])
    assert [item.rank for item in consensus.ranking] == [1, 1, 1]
    assert (consensus.cost, consensus.optimal, consensus.agreement) == (0, True, {})


def test_sets_never_compared_are_noted():
    (note,) = aggregate([("a", "b"), ("b", "c"), ("x", "y")]).notes
    assert "the order between the sets is unknown" in note


def test_one_long_list_of_scores():
    consensus = aggregate([("image", "score"), *((number, number) for number in range(100_000))])
    assert consensus.ranking[0] == ("99999", 1)


def test_preflib_references(data):
    with (data("preflib") / "reference.csv").open() as file:
        proven = [row for row in csv.DictReader(file) if row["proven_optimal"] == "True"]
    for row in proven:
        consensus = aggregate(data("preflib") / row["file"], time_limit=30)
        assert (consensus.cost, consensus.optimal) == (int(row["best_cost"]), True), row["file"]
        assert sorted(item.id for item in consensus.ranking) == list(range(1, int(row["items"]) + 1))


def test_lolib_optima(data):
    with (data("lolib") / "published.csv").open() as file:
        rows = [row for row in csv.DictReader(file) if row["file"].startswith(("IO", "MB"))]
    for row in rows:
        size, *weights = (data("lolib") / row["file"]).read_text().split()
        wins = np.array(weights, float).reshape(int(size), -1)
        consensus = aggregate(wins, time_limit=30)
        order = [item.id for item in consensus.ranking]
        assert np.tril(wins[np.ix_(order, order)], -1).sum() == consensus.cost == int(row["published_cost"])


@pytest.mark.parametrize("size", [0, 1, 3])
def test_no_votes(size):
    assert aggregate(np.zeros((size, size))).ranking == [(item, 1) for item in range(size)]

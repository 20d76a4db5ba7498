"""evaluate, match and rank, from files to results."""

import csv
from collections import defaultdict
from itertools import permutations

import numpy as np
import pytest
from PIL import Image
from scipy.stats import kendalltau

import lookalike
from tests.drawings import characters, digits
from tests.indexing import photo, write_photos


def tones(*values):
    return np.array(values, np.uint8)[:, None, None].repeat(4, 1).repeat(4, 2)


def test_evaluate_leaves_each_image_out_of_its_own_results():
    (result,) = lookalike.evaluate(tones(0, 10, 30, 100), method="pixels", k=2, labels=["a", "a", "b", "b"])
    assert result.precision_at == pytest.approx({1: 3 / 4, 2: 3 / 8})
    assert result.map == pytest.approx((1 + 1 + 1 / 3 + 1) / 4)
    assert result.seconds_per_query > 0


def test_ties_do_not_favour_the_first_class():
    (result,) = lookalike.evaluate(tones(5, 5, 5, 5), tones(5), "eacsm", 1, labels=[0, 1, 1, 1], query_labels=[0])
    assert result.precision_at[1] == 0.25


def test_labels_come_from_folders_or_a_table(tmp_path):
    for number, glyph in enumerate(characters(24)):
        (tmp_path / "glyphs" / str(number % 6)).mkdir(parents=True, exist_ok=True)
        Image.fromarray(glyph).save(tmp_path / "glyphs" / str(number % 6) / f"{number}.png")
    (result,) = lookalike.evaluate(tmp_path / "glyphs", k=2, classes=[0, 1], per_class=3)
    assert (result.picked, result.images, result.precision_at[2]) == ("glyphs", 6, 1)
    table = tmp_path / "labels.csv"
    table.write_text("Image;Label\n" + "".join(f"{number}.png;{number // 12}\n" for number in range(24)))
    assert lookalike.evaluate(tmp_path / "glyphs", k=3, labels=table)[0].precision_at[3] == pytest.approx(1 / 3)
    table.write_text("image,label\n0.png,a\n")
    with pytest.raises(lookalike.InputError, match="no label for the image 0/12"):
        lookalike.evaluate(tmp_path / "glyphs", labels=table)


def test_auto_reaches_its_precision_on_digits(data):
    images, labels = digits(data("mnist"))
    (result,) = lookalike.evaluate(
        images[:1000], images[1000:2000], labels=labels[:1000], query_labels=labels[1000:2000]
    )
    assert result.precision_at[10] >= 0.965


@pytest.mark.parametrize("method", ["pixels", "eacsm"])
@pytest.mark.parametrize(("queries", "images"), [(3, 5), (5, 3)])
def test_match_equals_brute_force(method, queries, images):
    stack = characters(queries + images)
    first, second = stack[:queries], stack[queries:]
    scores = np.array([[lookalike.compare(a, b, method).score for b in second] for a in first])
    small = scores if queries < images else scores.T
    totals = [small[np.arange(3), list(columns)].sum() for columns in permutations(range(5), 3)]
    matching = lookalike.match(first, second, method)
    assert sum(each.score or 0 for each in matching) == pytest.approx((min if method == "pixels" else max)(totals))
    assert sum(each.match is None for each in matching) + len(matching.unmatched) == 2


@pytest.mark.parametrize("method", ["auto", "bov", "minhash", "ldm"])
def test_match_gives_tilted_copies_to_their_originals(tmp_path, method):
    folder = write_photos(tmp_path, range(6))
    matching = lookalike.match([photo(seed).rotate(8, Image.Resampling.BICUBIC) for seed in (4, 1, 2)], folder, method)
    assert [each.match for each in matching] == ["04.bmp", "01.bmp", "02.bmp"]
    assert matching.unmatched == ["00.bmp", "03.bmp", "05.bmp"]


def test_a_query_without_evidence_stays_unmatched_and_is_marked_in_a_ranking(tmp_path):
    folder, new = write_photos(tmp_path, range(3)), [photo(0), Image.new("L", (50, 50)), photo(2)]
    assert [each.match for each in lookalike.match(new, folder, "bov")] == ["00.bmp", None, "02.bmp"]
    ratings = [("image", "score"), ("00.bmp", 1), ("01.bmp", 2), ("02.bmp", 3)]
    for choice in ({"one_to_one": True}, {"neighbours": 1}, {}):
        ranking = lookalike.rank(new, folder, ratings, method="bov", **choice).ranking
        assert [image.id for image in ranking if image.evidence] == [2, 0]
        assert len(ranking) == 3


@pytest.mark.parametrize("one_to_one", [False, True])
def test_an_unreadable_new_image_takes_no_rank(tmp_path, one_to_one):
    judged, new = write_photos(tmp_path / "judged", range(3)), write_photos(tmp_path / "new", (0, 2), "new{}.bmp")
    (new / "bad.jpg").touch()
    ratings = [("image", "score"), ("00.bmp", 1), ("01.bmp", 2), ("02.bmp", 3)]
    groups = {"new0.bmp": "a", "bad.jpg": "a", "new2.bmp": "b"}
    result = lookalike.rank(new, judged, ratings, method="pixels", groups=groups, one_to_one=one_to_one)
    assert [(image.id, image.rank) for image in result.ranking] == [("new2.bmp", 1), ("new0.bmp", 2)]
    assert [group.size for group in result.groups] == [1, 1]


def test_a_chain_of_votes_orders_matches_that_never_met():
    votes = [("2", "0"), ("0", "1")]
    ranking = lookalike.rank(tones(100, 200), tones(0, 100, 200), votes, method="pixels", one_to_one=True).ranking
    assert [(image.id, image.rank) for image in ranking] == [(1, 1), (0, 2)]


def test_rank_follows_the_ratings_of_real_photos(data, tmp_path):
    ratings, ids = defaultdict(list), lookalike.Collection(data("oasis") / "images").ids
    with open(data("oasis") / "ratings.csv") as file:
        for row in csv.DictReader(file):
            ratings[row["image"]].append(float(row["beauty"]))
    for place, id in enumerate(np.random.default_rng(0).permutation(ids)):
        (tmp_path / str(place % 2)).mkdir(exist_ok=True)
        (tmp_path / str(place % 2) / id).symlink_to(data("oasis") / "images" / id)
    ranking = lookalike.rank(tmp_path / "0", tmp_path / "1", data("oasis") / "ratings.csv").ranking
    assert kendalltau([-image.rank for image in ranking], [np.mean(ratings[image.id]) for image in ranking])[0] > 0.33

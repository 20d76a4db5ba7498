import csv
from collections import defaultdict

import numpy as np
import pytest
from scipy.stats import kendalltau

import lookalike
from lookalike.arrays import join, take
from lookalike.features.appearance import APPEARANCE
from lookalike.methods.vectors import whitened
from lookalike.methods.vectors.appearance import Appearance
from lookalike.sources.picture import Picture
from tests.split_corpus import assert_independent_of_parts_and_batches, search


def score(a, b):
    return lookalike.compare(a, b, "appearance").score


def mosaics(count, seed=0):
    """Every third one is grey."""
    random = np.random.default_rng(seed)
    shapes = [(*random.integers(1, 30, 2), 3 if n % 3 else 1) for n in range(count)]
    return [Picture.of_array(random.integers(0, 256, shape, np.uint8)) for shape in shapes]


def described(pictures):
    return join([APPEARANCE.extract(picture) for picture in pictures])


@pytest.fixture(scope="module")
def collection():
    return described(mosaics(40))


@pytest.mark.parametrize("sample", [16, 4096])
def test_segments_and_batches_change_nothing(collection, monkeypatch, sample):
    monkeypatch.setattr(whitened, "MAX_SAMPLE", sample)
    assert_independent_of_parts_and_batches(Appearance(), collection, described(mosaics(3, seed=1)), 40)


@pytest.mark.parametrize("count", [1, 2, 7, 8, 40])
def test_an_identical_image_comes_first(collection, count):
    images = take(collection, np.arange(count))
    for position, hits in enumerate(search(Appearance(), images, images, count)):
        assert (hits.positions[0], hits.scores[0], len(hits.scores)) == (position, 1, count)


def test_a_collection_of_copies_still_answers(collection):
    for hits in search(Appearance(), take(collection, np.zeros(10, int)), collection, 10):
        assert hits.positions.tolist() == list(range(10))


def test_compare():
    a, b = mosaics(2)
    assert score(a, a) == 1
    assert 0 < score(a, b) == score(b, a) < 1


def mean_tau(folder, ratings):
    """Of the mean rating of the 4√n nearest, weighted by squared margin, over random half splits."""
    features = described(Picture.of_file(folder / "images" / name) for name in ratings)
    truth = np.array([np.mean(values) for values in ratings.values()])
    random, taus = np.random.default_rng(0), []
    for _ in range(10):
        judged, new = np.array_split(random.permutation(len(truth)), 2)
        found = search(Appearance(), take(features, judged), take(features, new), int(4 * len(judged) ** 0.5))
        predicted = [
            np.average(truth[judged[hits.positions]], weights=(hits.scores - hits.scores[-1]) ** 2) for hits in found
        ]
        taus.append(kendalltau(predicted, truth[new]).statistic)
    return np.mean(taus)


def test_neighbours_predict_the_beauty_of_photos(data):
    ratings = defaultdict(list)
    for row in csv.DictReader((data("oasis") / "ratings.csv").read_text().splitlines()):
        ratings[row["image"]].append(float(row["beauty"]))
    assert mean_tau(data("oasis"), ratings) > 0.36


def test_neighbours_predict_the_wins_of_websites(data):
    wins = defaultdict(list)
    for row in csv.DictReader((data("websites") / "votes.csv").read_text().splitlines()):
        wins[row["winner"]] += [1] * int(row["count"])
        wins[row["loser"]] += [0] * int(row["count"])
    assert mean_tau(data("websites"), wins) > 0.4

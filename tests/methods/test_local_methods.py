"""The published methods on local features, against plain oracles."""

import math
from collections import Counter

import numpy as np
import pytest
from scipy.spatial.distance import cdist

import lookalike
from lookalike.algorithms.local.vocabulary import quantise
from lookalike.features import local
from lookalike.methods.photos.hamming import VOCABULARY
from lookalike.methods.photos.words import projected, vocabulary
from lookalike.sources.source import read_picture
from tests.indexing import photo

IMAGES = [photo(seed) for seed in range(7)] + [photo(0).crop((10, 10, 120, 120))]
QUERY = photo(0).rotate(10)


@pytest.fixture(scope="module")
def collection(tmp_path_factory):
    folder = tmp_path_factory.mktemp("photos")
    for number, image in enumerate(IMAGES):
        image.save(folder / f"{number}.png")
    return lookalike.Collection(folder, tmp_path_factory.mktemp("index"))


def descriptors(image):
    return local.LOCAL.extract(read_picture(image))["descriptors"]


def words(image, model):
    return quantise(projected(descriptors(image), model), model)[0][:, 0].tolist()


def scores(collection, method, **parameters):
    found = {hit.id: hit.score for hit in collection.search(QUERY, 99, method, **parameters)}
    return [found.get(f"{number}.png", 0) for number in range(len(IMAGES))]


def test_bov_is_the_cosine_of_tf_idf_vectors(collection):
    model = collection.ready("bov", words=200).snapshot.model(vocabulary(200))
    documents = [words(image, model) for image in IMAGES]
    holders = Counter(word for document in documents for word in set(document))

    def vector(document):
        weights = np.zeros(len(model["words"]))
        for word, count in Counter(document).items():
            weights[word] = count / len(document) * math.log(len(documents) / holders[word]) if holders[word] else 0
        return weights / np.linalg.norm(weights)

    expected = [vector(words(QUERY, model)) @ vector(document) for document in documents]
    assert scores(collection, "bov", words=200) == pytest.approx(expected)


def test_minhash_scores_its_candidates_by_jaccard_over_the_threshold(collection):
    model = collection.ready("minhash").snapshot.model(vocabulary(None))
    own = set(words(QUERY, model))
    jaccards = np.array([len(own & other) / len(own | other) for other in (set(words(each, model)) for each in IMAGES)])
    threshold = np.median(jaccards)
    found = scores(collection, "minhash", sketch_size=1, sketches=2000, threshold=threshold)
    assert found == pytest.approx(np.where(jaccards > threshold, jaccards, 0))


def test_exact_ldm_is_brute_force_voting_and_approximate_is_near(collection):
    own, others = local.values(descriptors(QUERY)), [local.values(descriptors(image)) for image in IMAGES]
    owners = np.repeat(np.arange(len(others)), [len(each) for each in others])
    votes = np.zeros(len(others))
    for distances in cdist(own, np.concatenate(others)) / local.NORM:
        nearest, voted = np.argsort(distances, kind="stable")[:5], set()
        for neighbour in nearest:
            if owners[neighbour] not in voted:
                votes[owners[neighbour]] += max(distances[nearest[-1]], 0.25) - distances[neighbour]
                voted.add(owners[neighbour])
    expected = votes / np.sqrt(len(own) * np.bincount(owners))
    assert scores(collection, "ldm", nearest=5, exact=True) == pytest.approx(expected)
    assert np.corrcoef(scores(collection, "ldm", nearest=5), expected)[0, 1] > 0.98


def test_hamming_lets_each_images_closest_signature_vote(collection):
    model = collection.ready("hamming").snapshot.model(VOCABULARY)

    def score(image, mirrored):
        visited, codes = (
            each.ravel() for each in quantise(projected(descriptors(QUERY), model, mirrored=mirrored), model, 3)
        )
        own_words, signatures = (each.ravel() for each in quantise(projected(descriptors(image), model), model))
        total = 0
        for word, code in zip(visited, codes, strict=True):
            distance = np.bitwise_count(signatures[own_words == word] ^ code).min(initial=64)
            total += (distance < 28) * math.exp(-((distance / 14) ** 2)) / math.sqrt((visited == word).sum())
        return total / math.sqrt((len(visited) / 3 + 50) * (len(own_words) + 50))

    expected = [max(score(image, False), 0.85 * score(image, True)) for image in IMAGES]
    assert scores(collection, "hamming") == pytest.approx(expected)


@pytest.mark.parametrize("method", ["bov", "minhash", "ldm", "hamming", "auto"])
def test_identical_images_find_each_other_where_every_idf_is_zero(tmp_path, method):
    for number in range(20):
        IMAGES[0].save(tmp_path / f"{number:02}.png")
    hits = lookalike.Collection(tmp_path).search(IMAGES[0], 3, method)
    assert [hit.id for hit in hits] == ["00.png", "01.png", "02.png"]


@pytest.mark.parametrize("method", ["bov", "minhash", "ldm", "hamming"])
def test_a_featureless_query_matches_nothing(collection, method):
    assert collection.search(np.full((200, 200), 128, np.uint8), method=method) == []


@pytest.mark.parametrize("method", sorted(lookalike.METHODS.keys() - {"embedding"} | {"hamming+js"}))
def test_compare_prefers_a_near_copy_with_every_method(method):
    copy = IMAGES[0].copy()
    copy.paste("white", (0, 0, 20, 20))
    near, far = (lookalike.compare(IMAGES[0], other, method) for other in (copy, IMAGES[1]))
    assert near.score < far.score if near.lower_is_better else near.score > far.score

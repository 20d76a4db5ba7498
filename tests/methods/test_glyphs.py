"""`glyphs`, and beside it the `strokes` that it re-ranks."""

import numpy as np
import pytest
from PIL import Image

import lookalike
from benchmarks.handwriting import alphabet, one_example_errors
from lookalike.arrays import take
from lookalike.features.strokes import BITMAPS, STROKES
from lookalike.methods.glyphs.glyphs import Glyphs
from lookalike.methods.glyphs.strokes import Strokes
from tests.drawings import character, characters, digits
from tests.split_corpus import as_lists, assert_independent_of_parts_and_batches, search

both_methods = pytest.mark.parametrize("method", [Strokes(), Glyphs()], ids=lambda method: method.name)


def described(stack):
    return {**STROKES.extract_stack(stack, 0), **BITMAPS.extract_stack(stack, 0)}


@pytest.fixture(scope="module")
def collection():
    return described(characters(250))


@pytest.fixture(scope="module")
def queries():
    return described(characters(6, seed=1))


@both_methods
def test_segments_and_batches_change_nothing(method, collection, queries):
    assert_independent_of_parts_and_batches(method, collection, queries, 120)


@both_methods
def test_a_longer_list_only_adds_to_a_shorter_one(method, collection, queries):
    whole = search(method, collection, queries, 250)
    assert as_lists(search(method, collection, queries, 10)) == as_lists(hits.at(slice(10)) for hits in whole)
    for hits in whole:
        assert sorted(hits.positions) == list(range(250))
        assert (np.diff(hits.scores) <= 0).all()


@both_methods
@pytest.mark.parametrize("count", [1, 2, 250])
def test_an_identical_image_comes_first(method, collection, count):
    images = take(collection, np.arange(count))
    for position, hits in enumerate(search(method, images, images, 1)):
        assert np.array_equal(images["vectors"][hits.positions[0]], images["vectors"][position])
        assert hits.scores[0] == 1


@both_methods
@pytest.mark.parametrize("count", [20, 50])
def test_copies_tie_in_the_order_of_ids(method, collection, queries, count):
    for hits in search(method, take(collection, np.tile(np.arange(count), 2)), queries, 2 * count):
        assert np.array_equal(hits.positions[::2] + count, hits.positions[1::2])
        assert np.array_equal(hits.scores[::2], hits.scores[1::2])


@both_methods
def test_blank_images_give_no_evidence(method):
    images = described(np.concatenate([np.zeros((1, 28, 28), np.uint8), characters(1)]))
    assert as_lists(search(method, images, images, 2)) == [([], []), ([1], [1])]


def precision_at_10(method, features, labels, collection, queries):
    found = search(method, take(features, collection), take(features, queries), 10)
    return np.mean(labels[collection][[hits.positions for hits in found]] == labels[queries, None])


def test_precision_on_digits(data):
    images, labels = digits(data("mnist"))
    features = described(images)
    draws = np.random.default_rng(0).permutation(10_000).reshape(5, 2000)
    for method, floor in ((Strokes(), 0.955), (Glyphs(), 0.97)):
        precisions = [precision_at_10(method, features, labels, draw[:1000], draw[1000:]) for draw in draws]
        assert np.mean(precisions) > floor


def test_precision_on_letters(data):
    classes = ["A_u", "E_u", "I_u", "O_u", "U_u", "a_l", "e_l"]
    paths = [path for name in classes for path in sorted((data("letters") / name).iterdir())[::3]]
    features = described(np.stack([Image.open(path).convert("L") for path in paths]))
    labels = np.array([path.parent.name for path in paths])
    rows = np.random.default_rng(0).permuted(np.arange(len(paths)).reshape(7, -1), axis=1)
    for method, floor in ((Strokes(), 0.9), (Glyphs(), 0.94)):
        assert precision_at_10(method, features, labels, rows[:, :30].ravel(), rows[:, 30:].ravel()) > floor


@pytest.mark.parametrize("name", ["Korean", "Latin"])
def test_one_example_of_each_character(data, name):
    ours, plain = one_example_errors(alphabet(data("omniglot") / name), ("auto", "strokes"), 15)
    assert ours < min(0.1, 0.7 * plain)


@pytest.fixture(scope="module")
def drawings(data):
    return np.concatenate([alphabet(data("omniglot") / name) for name in ("Japanese_(katakana)", "Sanskrit")])


@pytest.mark.parametrize(("classes", "members"), [(3, 1), (10, 1), (10, 3), (89, 1), (89, 4)])
def test_glyphs_is_no_worse_than_strokes_in_collections_of_any_shape(drawings, classes, members):
    known, asked = drawings[:classes, :members], drawings[:classes, members : members + 200 // classes]
    collection = lookalike.Collection(known.reshape(-1, 105, 105))

    def precision(method):
        found = collection.search_many(asked.reshape(-1, 105, 105), members, method)
        return np.mean([[hit.id // members == row // asked.shape[1] for hit in hits] for row, hits in enumerate(found)])

    assert precision("glyphs") >= precision("strokes")


def test_compare_bends_one_glyph_onto_the_other():
    query = character("R")
    itself, slanted, other = (
        lookalike.compare(query, b, "auto") for b in (query, character("R", slant=0.3), character("B"))
    )
    assert itself.method == "glyphs"
    assert 1 == itself.score > slanted.score > other.score

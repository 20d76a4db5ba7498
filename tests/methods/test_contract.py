"""What every method of the registry promises, whatever it computes."""

import itertools
import os
import shutil
import tempfile
from fnmatch import fnmatch
from pathlib import Path

import numpy as np
import pytest
from hypothesis import settings
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, initialize, rule, run_state_machine_as_test
from PIL import Image

from lookalike import Collection
from lookalike.engine import building, writer
from lookalike.features.neural import network
from lookalike.methods.registry import METHODS
from lookalike.methods.vectors import embedding
from tests.drawings import characters
from tests.indexing import answers, decoded_files, photo, write_photos

SEEDS = range(8)
NAMES = ["a.bmp", "b.bmp", "c.bmp", "d/a.bmp", "d/e.bmp", "f.bmp"]


@pytest.fixture(params=METHODS)
def method(request, monkeypatch):
    # A random projection stands in for the pretrained network, which would need torch and a download.
    weights = np.random.default_rng(0).integers(-9, 10, (8 * 8 * 3, 32))
    monkeypatch.setattr(embedding, "network_of", lambda *choices: network.Network("projection", 8, "float32"))
    monkeypatch.setattr(network, "_runner", lambda _: lambda pixels: pixels.reshape(len(pixels), -1) @ weights / 255)
    monkeypatch.setattr(os, "fsync", lambda descriptor: None)
    return request.param


@pytest.fixture
def folder(tmp_path):
    return write_photos(tmp_path / "photos", SEEDS)


@pytest.fixture
def fixed_model(method, folder, monkeypatch):
    """Every training gives the model of the first."""
    train, first = writer._train, {}

    def same_again(snapshot, trainer):
        if trainer not in first:
            first[trainer] = snapshot.store.read(train(snapshot, trainer))
        monkeypatch.setattr(type(trainer), "fit", lambda self, sample: first[self])
        return train(snapshot, trainer)

    monkeypatch.setattr(writer, "_train", same_again)
    Collection(folder).update(method)


def assert_same(found, expected):
    """Sums in another order may differ in their last bits."""
    assert [[hit.id for hit in hits] for hits in found] == [[hit.id for hit in hits] for hits in expected]
    for hits, others in zip(found, expected, strict=True):
        assert [hit.score for hit in hits] == pytest.approx([hit.score for hit in others], rel=1e-5, abs=1e-6)


def test_reopened_equals_fresh_and_decodes_nothing(method, folder):
    fresh = answers(Collection(folder), method)
    with decoded_files() as decoded:
        assert answers(Collection(folder), method) == fresh
    assert all(fresh)
    assert not decoded


def test_many_segments_equal_one(method, folder, tmp_path, monkeypatch):
    shutil.copy(folder / "00.bmp", folder / "tie.bmp")
    one = Collection(folder, tmp_path / "one")
    expected = [answers(one, method, k=k) for k in (1, 100)]
    monkeypatch.setattr(building, "SEGMENT_ROWS", 2)
    many = Collection(folder, tmp_path / "many")
    assert_same(answers(many, method, k=1), expected[0])
    assert_same(answers(many, method), expected[1])
    assert (one.info().segments, many.info().segments) == (1, 5)


def test_a_stack_in_many_stored_segments_equals_one_in_memory(method, tmp_path, monkeypatch):
    stack = characters(7)
    expected = Collection(stack).search_many(stack[:2], 5, method)
    np.save(tmp_path / "stack.npy", stack)
    monkeypatch.setattr(building, "SEGMENT_ROWS", 3)
    assert_same(Collection(tmp_path / "stack.npy").search_many(stack[:2], 5, method), expected)


def test_deleted_equals_never_added(method, folder, fixed_model, tmp_path):
    for name in ("00.bmp", "05.bmp"):
        (folder / name).unlink()
    assert_same(answers(Collection(folder), method), answers(Collection(folder, tmp_path / "fresh"), method))


@pytest.mark.parametrize("count", [0, 1, 2])
def test_tiny_collections(method, count, tmp_path):
    (tmp_path / "photos").mkdir()
    (hits,) = answers(Collection(write_photos(tmp_path / "photos", range(count))), method, [0])
    assert len(hits) <= count
    assert ("00.bmp" in [hit.id for hit in hits]) == bool(count)


@pytest.mark.parametrize("photos", [0, 2])
def test_blank_and_one_pixel_images(method, photos, tmp_path):
    odd = [Image.new("L", (40, 30)), Image.new("RGB", (64, 64), "white"), Image.new("RGB", (1, 1), "red")]
    odd.append(Image.linear_gradient("L").resize((1, 700)))
    folder = write_photos(tmp_path, range(photos))
    for number, image in enumerate(odd):
        image.save(folder / f"odd{number}.png")
    collection = Collection(folder)
    for hits in collection.search_many([*odd, photo(0)], 10, method):
        assert len({hit.id for hit in hits} & set(collection.ids)) == len(hits)
        assert not np.isnan([hit.score for hit in hits]).any()
    assert len(collection) == photos + len(odd)


def test_an_identical_image_is_found_and_a_batch_equals_single_queries(method, folder):
    collection = Collection(folder)
    batch = collection.search_many(folder, 4, method)
    assert [hits[0].id for hits in batch] == [hits.query for hits in batch] == collection.ids
    assert_same([collection.search(folder / id, 4, method) for id in collection.ids], batch)


def assert_filtered_equals_unfiltered(collection, queries, method, globs, **parameters):
    whole = collection.search_many(queries, len(collection), method, **parameters)
    for glob, k in itertools.product(globs, (1, 5)):
        expected = [[hit for hit in hits if fnmatch(str(hit.id), glob)][:k] for hits in whole]
        assert_same(collection.search_many(queries, k, method, within=glob, **parameters), expected)


def test_a_filtered_search_equals_the_unfiltered_one_filtered(method, tmp_path, monkeypatch):
    """More images than any short list holds, and more views of the query than are verified by default."""
    folder = tmp_path / "photos"
    folder.mkdir()
    for number in range(130):
        image = photo(0).rotate(number / 3) if number % 7 == 0 else photo(number, 48)
        image.save(folder / f"{number}.bmp")
    monkeypatch.setattr(building, "SEGMENT_ROWS", 50)
    assert_filtered_equals_unfiltered(Collection(folder), [photo(0), photo(1, 48)], method, ["*9.bmp", "1*", "none"])


@pytest.mark.parametrize(("name", "parameters"), [("glyphs+pixels", {}), ("pixels", {"verify": True}), ("auto", {})])
def test_filters_on_fusions_and_glyphs(name, parameters):
    stack = characters(400)
    assert_filtered_equals_unfiltered(Collection(stack), stack[:3], name, ["?9", "*1"], **parameters)


class Edits(RuleBasedStateMachine):
    """After any changes to its files, an index answers as a fresh one does."""

    def __init__(self, method, scratch):
        super().__init__()
        self.method, self.root = method, Path(tempfile.mkdtemp(dir=scratch))
        self.folder = self.root / "photos"
        (self.folder / "d").mkdir(parents=True)
        self.collection = Collection(self.folder, self.root / "index")

    @initialize()
    def start(self):
        for seed, name in enumerate(NAMES[:4]):
            photo(seed).save(self.folder / name)
        self.collection.update(self.method)

    def _present(self, number):
        paths = sorted(self.folder.rglob("*.bmp"))
        return paths[number % len(paths) :][:1] if paths else []

    @rule(name=st.sampled_from(NAMES), seed=st.sampled_from(SEEDS))
    def add_or_edit(self, name, seed):
        photo(seed).save(self.folder / name)

    @rule(number=st.integers(0, 5), name=st.sampled_from(NAMES))
    def rename(self, number, name):
        for path in self._present(number):
            path.replace(self.folder / name)

    @rule(number=st.integers(0, 5))
    def delete(self, number):
        for path in self._present(number):
            path.unlink()

    @rule(number=st.integers(0, 5))
    def damage(self, number):
        for path in self._present(number):
            path.write_bytes(path.read_bytes()[:500])

    @rule(reopen=st.booleans(), other=st.sampled_from([None, "colour"]))
    def update(self, reopen, other):
        if reopen:
            self.collection = Collection(self.folder, self.root / "index")
        self.collection.update(other)
        fresh = Collection(self.folder, tempfile.mkdtemp(dir=self.root))
        assert_same(answers(self.collection, self.method, [0, 5]), answers(fresh, self.method, [0, 5]))
        assert self.collection.info().skipped == fresh.info().skipped

    def teardown(self):
        self.update(reopen=True, other=None)


def test_any_changes_equal_a_fresh_index(method, fixed_model, tmp_path, monkeypatch):
    monkeypatch.setattr(writer, "_MAX_SMALL_SEGMENTS", 2)
    examples = int(os.environ.get("LOOKALIKE_EXAMPLES", 3))
    run_state_machine_as_test(
        lambda: Edits(method, tmp_path), settings=settings(max_examples=examples, stateful_step_count=12)
    )

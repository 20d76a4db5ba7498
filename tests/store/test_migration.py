"""`version-1.zip` has an index of the first release for every method that needs no model, with people's data."""

import itertools
import json
import multiprocessing
import shutil
import signal
from pathlib import Path

import numpy as np
import pytest

import lookalike
from lookalike import Collection
from lookalike.engine import building, writer
from lookalike.features.local import LOCAL
from lookalike.features.matrices import Matrices
from lookalike.features.strokes import StrokeDirections
from lookalike.store.directory import default_directory
from lookalike.tasks.dismissing import dismissed_digests
from tests.engine.test_crashes import fail_at, kill
from tests.indexing import decoded_files, photo, tree
from tests.library.test_following import swap
from tests.store.make_version_1 import PHOTO_VOTES, STACK_VOTES, answers

pytestmark = pytest.mark.filterwarnings("ignore:.*fork.*:DeprecationWarning")
IDS = [".hidden/added.jpg", "0.jpg", "1.jpg", "3.jpg", "coarse.jpg", "trip/2.jpg", "twin.jpg"]


def unpack(folder):
    shutil.unpack_archive(Path(__file__).with_name("version-1.zip"), folder)
    return folder


@pytest.fixture
def old(tmp_path):
    return unpack(tmp_path / "old")


def opened(old, **options):
    return Collection(old / "photos", old / "photos-index", **options), Collection(
        old / "glyphs.npy", old / "glyphs-index", **options
    )


def assert_decisions_hold(photos):
    assert photos.ids == IDS
    assert lookalike.judging(photos).votes() == PHOTO_VOTES
    assert [{group.keep, group.copies[0].id} for group in photos.duplicates()] == [{"0.jpg", "twin.jpg"}]


@pytest.mark.parametrize("update", [False, True])
def test_every_method_answers_as_it_did_and_nothing_is_extracted_or_trained(old, update, monkeypatch):
    expected = json.loads((old / "answers.json").read_text())
    # `glyphs` now also compares bitmaps of the ink, which that release did not store. The next test has it.
    del expected["photos"]["glyphs"], expected["glyphs"]["auto"]
    for _ in range(2):
        with monkeypatch.context() as patch, decoded_files() as decoded:
            patch.setattr(writer, "_train", None)
            patch.setattr(building, "extract", None)
            photos, glyphs = opened(old, update=update)
            found = answers(photos, glyphs, expected)
        assert not decoded
        for kind, name in [(each, method) for each, methods in expected.items() for method in methods]:
            ids, scores = zip(*expected[kind][name], strict=True)
            assert [id for id, _ in found[kind][name]] == list(ids), name
            assert [score for _, score in found[kind][name]] == pytest.approx(scores, abs=1e-4), name
    assert photos.info(verify=True).verified
    assert_decisions_hold(photos)
    assert [vote[:2] for vote in lookalike.judging(glyphs).votes()] == [(str(a), str(b)) for a, b, *_ in STACK_VOTES]
    assert glyphs.add(2) == [2]


def test_glyphs_keeps_the_old_strokes_and_finds_the_same_character(old, monkeypatch):
    expected = json.loads((old / "answers.json").read_text())["glyphs"]["auto"]
    monkeypatch.setattr(StrokeDirections, "extract_stack", None)
    found = answers(*opened(old), {"photos": [], "glyphs": ["auto"]})["glyphs"]["auto"]
    assert found[0][0] == expected[0][0]
    assert {id for id, _ in found} == {id for id, _ in expected}


def test_a_reader_writes_nothing_to_the_catalogue_and_the_old_files_are_never_changed(old):
    before = tree(old / "photos-index")
    photos, _ = opened(old, update=False)
    photos.search(photo(1))
    assert tree(old / "photos-index").items() >= before.items()
    lookalike.judging(photos).undo(*PHOTO_VOTES[0][:2], judge="ann")
    photos.update(rebuild=True)
    assert lookalike.judging(opened(old)[0]).votes() == PHOTO_VOTES[1:]
    for name in ("votes.csv", "decisions.sqlite"):
        assert tree(old / "photos-index")[old / "photos-index" / name] == before[old / "photos-index" / name]


def test_old_votes_follow_changes_from_before_and_after_the_upgrade(old):
    swap(old / "photos/0.jpg", old / "photos/3.jpg")
    with (old / "photos/1.jpg").open("ab") as file:
        file.write(b"a tag")
    assert [vote[:2] for vote in lookalike.judging(opened(old)[0]).votes()] == [
        ("3.jpg", "1.jpg"),
        ("1.jpg", "trip/2.jpg"),
        ("3.jpg", "0.jpg"),
    ]
    (old / "photos/1.jpg").rename(old / "photos/one.jpg")
    new = [photo(2, 64), photo(1, 64), photo(0, 64)]
    for judgements in (None, old / "photos-index/votes.csv"):
        ranking = lookalike.rank(new, opened(old)[0], judgements, method="pixels", neighbours=1).ranking
        assert [image.id for image in ranking] == [2, 1, 0]


def test_a_default_index_serves_a_collection_of_more_folders(old, tmp_path):
    shutil.copytree(old / "photos-index", default_directory([old / "photos"]))
    (tmp_path / "drive").mkdir()
    with decoded_files() as decoded:
        both = Collection([old / "photos", tmp_path / "drive"])
        both.update("auto")
    assert (both.ids, decoded) == ([str(old / "photos" / id) for id in IDS], [])
    assert len(lookalike.judging(both).votes()) == len(lookalike.judging(old / "photos").votes()) == 3


def test_a_default_index_is_found_after_its_folder_was_renamed_and_not_for_a_copy(old):
    photos = Collection(old / "photos", old / "photos-index")
    photos.update("pixels")
    shutil.rmtree(photos.engine.library.folder)
    (old / "photos-index/roots.json").unlink()
    shutil.copytree(old / "photos-index", default_directory([old / "photos"]))
    assert "removed.jpg" in Collection(shutil.copytree(old / "photos", old / "copy")).ids
    assert_decisions_hold(Collection((old / "photos").rename(old / "renamed")))


def test_a_kill_at_every_step_loses_nothing(tmp_path, monkeypatch):
    def migrate(old, step):
        fail_at(step, kill)
        Collection(old / "photos", old / "photos-index").update("pixels")

    for step in itertools.count(0, 2):
        old = unpack(tmp_path / str(step))
        monkeypatch.setenv("LOOKALIKE_HOME", str(old / "home"))
        process = multiprocessing.get_context("fork").Process(target=migrate, args=(old, step))
        process.start()
        process.join()
        with decoded_files() as decoded:
            photos = Collection(old / "photos", old / "photos-index")
            assert (photos.search(photo(1, 64), 1, "pixels")[0].id, photos.ids) == ("1.jpg", IDS)
        assert not decoded
        assert lookalike.judging(photos).votes() == PHOTO_VOTES
        assert len(dismissed_digests(photos.engine)) == 1
        if process.exitcode != -signal.SIGKILL:
            break
    assert (process.exitcode, step > 20) == (0, True)


def test_keys_hold_the_settings_and_not_the_names_of_classes():
    renamed = type("Renamed", (Matrices,), {})
    assert renamed((28, np.int64(28))).key == Matrices((28, 28)).key != Matrices((28, 28), levels=2).key
    assert (LOCAL.key, Matrices((28, 28)).key) == ("local-v1-44136fa355b3", "matrices-v1-d017ebba3430")

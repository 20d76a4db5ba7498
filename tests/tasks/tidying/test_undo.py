import os
import shutil
import time
from pathlib import Path

import pytest

import lookalike
from lookalike import Collection, StoreError, UsageError
from lookalike.sources.holding import HOLDING_NAME
from tests.indexing import decoded_files, photo, write_photos
from tests.tidying import SPARE, copy, files_in, moved, reasons, write_copies


@pytest.fixture
def folder(tmp_path):
    return write_copies(tmp_path / "photos")


def two_runs(folder):
    first = lookalike.tidy(folder, apply=True)
    copy(folder / "03.bmp", folder / "03 copy.bmp")
    return first, lookalike.tidy(folder, apply=True)


def test_undo_brings_back_names_and_dates_and_leaves_no_trace(folder):
    names = [os.fsdecode(b"caf\xe9 copy.bmp"), "two\nlines copy.bmp"]
    for name in names:
        copy(folder / "03.bmp", folder / name)
    before = files_in(folder)
    done = lookalike.tidy(folder, apply=True)
    assert set(moved(done)) == {*SPARE, *names}
    assert lookalike.tidy(folder, undo=True).to_json() == done.to_json()
    assert files_in(folder) == before
    assert not (folder / HOLDING_NAME).exists()
    assert lookalike.tidy(folder, undo=True) == type(done)()


def test_each_undo_takes_the_run_before_even_if_the_clock_went_back(folder, monkeypatch):
    lookalike.tidy(folder, apply=True)
    copy(folder / "03.bmp", folder / "03 copy.bmp")
    photos = Collection(folder)
    found = photos.duplicates()
    with monkeypatch.context() as patch:
        patch.setattr(time, "time", lambda: 1e9)
        photos.tidy(apply=True, found=found)
    assert [(run.number, len(run.files)) for run in photos.tidy_runs()] == [(2, 1), (1, 3)]
    assert moved(photos.undo_tidy()) == {"03 copy.bmp": "03.bmp"}
    assert moved(photos.undo_tidy()) == SPARE


def test_an_earlier_run_and_single_files(folder, monkeypatch):
    first, _ = two_runs(folder)
    photos = Collection(folder)
    monkeypatch.chdir(folder / "old")
    result = photos.undo_tidy(files=["02 copy.bmp", "00 copy.bmp", "00.bmp"])
    assert set(moved(result)) == {"02 copy.bmp", "old/00 copy.bmp"}
    assert list(reasons(result)) == ["00.bmp"]
    assert list(moved(photos.undo_tidy(first.run))) == ["old/deep/01 copy.bmp"]
    with pytest.raises(UsageError, match="run 1 holds no files"):
        photos.undo_tidy(first.run)
    (held,) = photos.files_set_aside()
    assert list(moved(photos.undo_tidy(files=held.held))) == ["03 copy.bmp"]


def test_one_name_in_two_runs(folder):
    lookalike.tidy(folder, apply=True)
    copy(folder / "03.bmp", folder / "02 copy.bmp")
    lookalike.tidy(folder, apply=True)
    assert moved(Collection(folder).undo_tidy(files="02 copy.bmp")) == {"02 copy.bmp": "03.bmp"}


def test_a_taken_name_loses_neither_file(folder):
    before = files_in(folder)
    lookalike.tidy(folder, apply=True)
    (folder / "02 copy.bmp").write_text("mine")
    shutil.rmtree(folder / "old")
    result = lookalike.tidy(folder, undo=True)
    assert len(result.files) == 2
    assert "Another file has its name" in reasons(result)["02 copy.bmp"]
    assert (folder / "02 copy.bmp").read_text() == "mine"
    (folder / "02 copy.bmp").unlink()
    assert lookalike.tidy(folder, undo=True).refused == []
    assert files_in(folder) == before


def test_a_file_in_the_place_of_a_folder(folder):
    lookalike.tidy(folder, apply=True)
    shutil.rmtree(folder / "old")
    (folder / "old").write_text("mine")
    assert set(reasons(lookalike.tidy(folder, undo=True))) == {"old/00 copy.bmp", "old/deep/01 copy.bmp"}
    assert len(Collection(folder).files_set_aside()) == 2


def test_an_emptied_run_is_reported_once(folder):
    _, second = two_runs(folder)
    shutil.rmtree(folder / HOLDING_NAME / f"run-{second.run}")
    assert [len(run.missing) for run in Collection(folder).tidy_runs()] == [1, 0]
    result = lookalike.tidy(folder, undo=True)
    assert result.files == []
    assert "no longer in the holding folder" in reasons(result)["03 copy.bmp"]
    assert moved(lookalike.tidy(folder, undo=True)) == SPARE


def test_a_deleted_holding_folder_is_reported_and_works_again_if_it_is_rescued(folder, tmp_path):
    lookalike.tidy(folder, apply=True)
    binned = (folder / HOLDING_NAME).rename(tmp_path / "binned")
    assert "was emptied" in reasons(lookalike.tidy(folder, undo=True))[str(folder / HOLDING_NAME)]
    assert lookalike.tidy(folder, undo=True).refused == []
    binned.rename(folder / HOLDING_NAME)
    assert moved(lookalike.tidy(folder, undo=True)) == SPARE


def test_a_file_that_was_moved_back_by_hand_is_not_missing(folder):
    file = lookalike.tidy(folder, apply=True).files[0]
    os.rename(file.held, file.path)
    result = lookalike.tidy(folder, undo=True)
    assert (len(result.files), result.refused) == (2, [])
    assert not (folder / HOLDING_NAME).exists()


@pytest.mark.parametrize("damage", [Path.unlink, lambda path: path.write_bytes(path.read_bytes()[:90] + b"\xff\n7\n")])
def test_files_come_back_without_their_journal(folder, damage):
    before = files_in(folder)
    lookalike.tidy(folder, apply=True)
    damage(folder / HOLDING_NAME / "run-1.jsonl")
    result = lookalike.tidy(folder, undo=True)
    assert (moved(result), result.refused) == (dict.fromkeys(SPARE), [])
    assert files_in(folder) == before


def test_the_journal_of_a_newer_release_is_left_alone(folder):
    lookalike.tidy(folder, apply=True)
    (folder / HOLDING_NAME / "run-1.jsonl").write_text('{"format": 2}')
    with pytest.raises(StoreError, match="newer"):
        lookalike.tidy(folder, undo=True)


def test_undo_needs_neither_the_index_nor_the_data_folder_nor_the_same_roots(folder, tmp_path):
    before = files_in(folder)
    lookalike.tidy(folder, apply=True)
    shutil.rmtree(os.environ["LOOKALIKE_HOME"])
    (tmp_path / "all").mkdir()
    folder = folder.rename(tmp_path / "all" / "renamed")
    assert list(moved(lookalike.tidy(folder / "old" / "deep", undo=True))) == ["01 copy.bmp"]
    expected = {"renamed/02 copy.bmp": "renamed/02.bmp", "renamed/old/00 copy.bmp": "renamed/00.bmp"}
    assert moved(lookalike.tidy(tmp_path / "all", undo=True)) == expected
    assert files_in(folder) == before


def test_a_renamed_subfolder_with_a_holding_folder_is_not_taken_for_an_emptied_one(folder, tmp_path):
    lookalike.tidy(folder, apply=True)
    folder.rename(tmp_path / "renamed")
    result = lookalike.tidy(tmp_path, undo=True)
    assert (len(result.files), result.refused) == (3, [])


def test_restored_files_are_not_extracted_again(tmp_path):
    folder = write_photos(tmp_path / "photos", [5])
    for seed in range(3):
        photo(seed, 256).save(folder / f"{seed}.png")
        photo(seed, 256).save(folder / f"{seed} copy.bmp")
        copy(folder / f"{seed}.png", folder / f"{seed} (2).png")
    photos = Collection(folder)
    assert len(photos.tidy(apply=True).files) == 6
    assert len(photos) == 4
    photos.undo_tidy()
    with decoded_files() as decoded:
        assert photos.update("auto").images == 10
    assert decoded == []

import errno
import os
import shutil
from pathlib import Path

import numpy as np
import pytest

import lookalike
from lookalike import Collection, UsageError
from lookalike.sources.holding import HOLDING_NAME
from lookalike.tasks.copies import files as file_rules
from lookalike.tasks.copies import standing
from lookalike.tasks.tidying import checking, homes, moving
from tests.indexing import photo, tree, write_photos
from tests.tidying import SPARE, by_own_path, copy, files_in, moved, reasons, write_copies


@pytest.fixture
def folder(tmp_path):
    return write_copies(tmp_path / "photos")


def test_the_plan_changes_nothing(folder):
    before = tree(folder)
    plan = lookalike.tidy(folder)
    size = (folder / "00.bmp").stat().st_size
    files = [{"id": id, "keep": keep, "bytes": size} for id, keep in sorted(SPARE.items())]
    assert plan.to_json() == {"files": files, "bytes": 3 * size}
    assert (plan.folders, plan.run) == ([str(folder / HOLDING_NAME)], None)
    assert tree(folder) == before


def test_files_move_under_their_own_paths_and_scans_pass_over_them(folder):
    photos, before = Collection(folder), files_in(folder)
    inode, plan = (folder / "02 copy.bmp").stat().st_ino, photos.tidy()
    result = photos.tidy(apply=True)
    assert (result.to_json(), result.folders, result.refused) == (plan.to_json(), plan.folders, [])
    run = folder / HOLDING_NAME / f"run-{result.run}"
    assert set(files_in(run)) == set(SPARE)
    assert {file.held for file in result.files} == {str(run / id) for id in SPARE}
    assert (run / "02 copy.bmp").stat().st_ino == inode
    assert by_own_path(folder) == before
    assert (folder / "old" / "deep").is_dir()
    assert photos.ids == Collection(folder).ids == ["00.bmp", "01.bmp", "02.bmp", "03.bmp"]
    assert photos.tidy(apply=True).files == []
    assert [run.number for run in photos.tidy_runs()] == [result.run]


def test_each_root_has_its_holding_folder(tmp_path):
    first, second = write_photos(tmp_path / "first", [0]), write_photos(tmp_path / "second", [1])
    spare = {copy(first / "00.bmp", second / "00 copy.bmp"), copy(second / "01.bmp", first / "01 copy.bmp")}
    result = Collection([first, second]).tidy(apply=True)
    assert set(moved(result)) == set(map(str, spare))
    assert result.folders == [str(first / HOLDING_NAME), str(second / HOLDING_NAME)]
    assert set(moved(Collection(first).undo_tidy())) == {"01 copy.bmp"}
    assert set(moved(Collection([first, second]).undo_tidy())) == {str(second / "00 copy.bmp")}


def test_a_list_of_files(folder):
    before, listed = files_in(folder), [folder / "00.bmp", folder / "old/00 copy.bmp"]
    assert lookalike.tidy(listed, apply=True).folders == [str(folder / HOLDING_NAME)]
    assert len(lookalike.tidy(listed, undo=True).files) == 1
    assert files_in(folder) == before


def test_a_subfolder_on_another_drive_has_its_own_holding_folder(folder, monkeypatch):
    monkeypatch.setattr(homes, "_device", lambda path: path.is_relative_to(folder / "old"))
    before, expected = files_in(folder), [str(folder / HOLDING_NAME), str(folder / "old" / HOLDING_NAME)]
    assert lookalike.tidy(folder).folders == lookalike.tidy(folder, apply=True).folders == expected
    assert by_own_path(folder) == before
    assert moved(lookalike.tidy(folder, undo=True)) == SPARE


def test_a_mount_that_shows_only_when_a_rename_fails(folder, monkeypatch):
    rename, mount = os.rename, folder / "old" / "deep"

    def within_mounts(source, target):
        if Path(source).is_relative_to(mount) != Path(target).is_relative_to(mount):
            raise OSError(errno.EXDEV, "Invalid cross-device link")
        rename(source, target)

    monkeypatch.setattr(os, "rename", within_mounts)
    result = lookalike.tidy(folder, apply=True)
    assert (moved(result), result.refused) == (SPARE, [])
    assert result.folders == [str(folder / HOLDING_NAME), str(mount / HOLDING_NAME)]
    assert not (folder / "old" / HOLDING_NAME).exists()
    assert [(len(run.files), run.missing) for run in Collection(folder).tidy_runs()] == [(3, [])]


@pytest.mark.parametrize("is_foreseen", [True, False])
def test_a_read_only_root_leaves_its_own_files_and_tidies_its_subfolders(folder, monkeypatch, is_foreseen):
    mkdir, access = os.mkdir, os.access

    def refusing(path, *mode):
        if Path(path).parent == folder and not os.path.exists(path):
            raise OSError(errno.EROFS, "Read-only file system")
        mkdir(path, *mode)

    monkeypatch.setattr(os, "mkdir", refusing)
    monkeypatch.setattr(os, "access", lambda path, mode: access(path, mode) and not (is_foreseen and path == folder))
    result = lookalike.tidy(folder, apply=True)
    assert result.folders == [str(folder / "old" / HOLDING_NAME)]
    assert list(reasons(result)) == ["02 copy.bmp"]
    assert len(result.files) == 2


def test_a_link_in_the_place_of_the_holding_folder_is_not_used(folder, tmp_path):
    (tmp_path / "elsewhere").mkdir()
    (folder / HOLDING_NAME).symlink_to(tmp_path / "elsewhere")
    assert list(reasons(lookalike.tidy(folder, apply=True))) == ["02 copy.bmp"]
    assert not os.listdir(tmp_path / "elsewhere")


def edit_in_place(path):
    status = path.stat()
    photo(9).save(path)
    os.utime(path, ns=(status.st_atime_ns, status.st_mtime_ns))


def link_to_copy(path):
    path.unlink()
    path.symlink_to("02 copy.bmp")


@pytest.mark.parametrize(
    ("change", "name", "reason"),
    [
        (edit_in_place, "02 copy.bmp", "It has changed"),
        (edit_in_place, "02.bmp", "Its match, 02.bmp, has changed"),
        (Path.unlink, "02.bmp", "no longer there"),
        (link_to_copy, "02.bmp", "the target of a link"),
        (Path.touch, "02 copy.xmp", "belongs with 02 copy.xmp"),
        (lambda path: path.symlink_to("02 copy.bmp"), "best.bmp", "the target of a link"),
    ],
)
def test_what_changed_since_the_comparison_stays(folder, monkeypatch, change, name, reason):
    for module in (standing, file_rules, checking):  # As on a card, where an edit need not show in a file's times.
        monkeypatch.setattr(module, "signature", lambda status: status.st_size)
    photos = Collection(folder)
    found = photos.duplicates()
    change(folder / name)
    result = photos.tidy(apply=True, found=found)
    assert reason in reasons(result)["02 copy.bmp"]
    assert (folder / "02 copy.bmp").exists()
    assert len(result.files) == 2


def test_a_file_that_another_run_took_is_no_failure_but_one_that_vanished_is(folder):
    photos = Collection(folder)
    found = photos.duplicates()
    photos.set_aside("02 copy.bmp", found=found)
    (folder / "old/00 copy.bmp").unlink()
    assert reasons(photos.tidy(apply=True, found=found)) == {"old/00 copy.bmp": "It is no longer there."}


def test_a_sidecar_that_appears_during_the_run_counts(tmp_path, monkeypatch):
    monkeypatch.setattr(moving, "BATCH_FILES", 1)
    folder = write_photos(write_photos(tmp_path / "photos", [0, 1]), [0, 1], "{:02} copy.bmp")

    def add_sidecar(stage, done, total):
        if (stage, done) == ("Setting files aside", 1):
            (folder / "01 copy.xmp").touch()
            os.utime(folder, ns=(0, 0))  # The clock may not have ticked.

    with lookalike.watch_progress(add_sidecar):
        assert list(reasons(lookalike.tidy(folder, apply=True))) == ["01 copy.bmp"]


def test_a_keeper_that_is_to_move_too_holds_its_copy_back(tmp_path):
    folder = write_photos(write_photos(tmp_path / "photos", [0], "a/0.bmp"), [0], "b/0.bmp")
    photos = Collection(folder)
    opposite = photos.duplicates(prefer=folder / "a") + photos.duplicates(prefer=folder / "b")
    result = photos.tidy(apply=True, found=opposite)
    assert (result.files, len(result.refused)) == ([], 2)


@pytest.mark.parametrize("place", [f"{HOLDING_NAME}/run-1", "$Recycle.Bin/S-1", ".Trash-1000/files"])
def test_a_file_that_is_due_to_go_is_never_the_one_to_keep(tmp_path, place):
    live = write_photos(tmp_path / "live", [0], "00 copy.bmp")
    doomed = write_photos(tmp_path / place, [0])
    assert Collection([live, doomed]).tidy(apply=True, prefer=doomed).files == []
    assert Collection(live).tidy(apply=True, against=doomed).files == []


def test_against_a_library(folder, tmp_path):
    card = write_photos(tmp_path / "card", [0, 3])
    library, cards = tree(folder), Collection(card)
    result = cards.tidy(apply=True, against=folder)
    assert moved(result) == {"00.bmp": "00.bmp", "03.bmp": "03.bmp"}
    assert (tree(folder), cards.ids) == (library, [])
    assert lookalike.tidy(card, undo=True).to_json() == result.to_json()


def test_a_variant_goes_only_on_purpose_and_a_group_keeps_one_file(tmp_path):
    folder = write_photos(tmp_path / "photos", [1])
    photo(0, 256).save(folder / "whole.png")
    photo(0, 256).crop((20, 20, 220, 200)).save(folder / "crop.png")
    photos = Collection(folder)
    assert photos.tidy(apply=True).files == []
    result = photos.set_aside(["whole.png", "crop.png", "01.bmp"])
    assert moved(result) == {"crop.png": "whole.png"}
    assert reasons(result) == {
        "whole.png": "A group always keeps one file.",
        "01.bmp": "It is in no group of copies or similar shots.",
    }
    photos.undo_tidy()
    found = photos.duplicates()
    assert moved(photos.set_aside("whole.png", found=found)) == {"whole.png": "crop.png"}
    assert "no longer there" in reasons(photos.set_aside("crop.png", found=found))["crop.png"]


def test_a_file_of_pages_does_not_go_for_the_sake_of_its_first_page(tmp_path):
    folder = write_photos(tmp_path / "photos", [0])
    photo(0).save(folder / "book.tif", save_all=True, append_images=[photo(1)])
    assert Collection(folder).set_aside("book.tif").files == []
    copy(folder / "book.tif", folder / "book copy.tif")
    assert moved(lookalike.tidy(folder, apply=True))["book copy.tif"] == "book.tif"


def test_wrong_use(folder):
    with pytest.raises(UsageError, match="stack"):
        Collection(np.zeros((2, 8, 8), np.uint8)).tidy()
    with pytest.raises(UsageError, match="either"):
        lookalike.tidy(folder, apply=True, undo=True)


def test_a_chosen_keeper_leads_and_outlasts_renames(folder, tmp_path):
    photos = Collection(folder)
    found = photos.duplicates()
    photos.choose_keeper("old/00 copy.bmp")
    assert "old/00 copy.bmp" not in moved(photos.tidy(found=found))
    assert reasons(photos.set_aside("old/00 copy.bmp")) == {"old/00 copy.bmp": "You chose to keep it."}
    (folder / "old/00 copy.bmp").rename(folder / "old/z (2).bmp")
    renamed = Collection(folder.rename(tmp_path / "renamed"))
    assert renamed.chosen_keepers() == ["old/z (2).bmp"]
    assert moved(renamed.tidy())["00.bmp"] == "old/z (2).bmp"
    renamed.choose_keeper("old/z (2).bmp", undo=True)
    assert (renamed.chosen_keepers(), moved(renamed.tidy())["old/z (2).bmp"]) == ([], "00.bmp")


def test_a_chosen_keeper_is_found_on_a_new_drive_but_not_in_a_backup(folder, tmp_path):
    Collection(folder).choose_keeper("old/00 copy.bmp")
    backup = shutil.copytree(folder, tmp_path / "backup")
    assert Collection(backup).chosen_keepers() == []
    shutil.rmtree(folder)
    assert Collection(backup).chosen_keepers() == ["old/00 copy.bmp"]


def test_a_row_of_a_stack_can_be_chosen():
    rows = Collection(np.stack([np.asarray(photo(seed).convert("L")) for seed in (0, 0, 1)]))
    rows.choose_keeper(1)
    assert [(group.keep, group.copies[0].id) for group in rows.duplicates()] == [(1, 0)]


def test_dismissed_pairs_are_listed_by_todays_ids(folder, tmp_path):
    photos, card = Collection(folder), Collection(write_photos(tmp_path / "card", [3], "new.bmp"))
    photos.dismiss("02.bmp", "02 copy.bmp")
    card.dismiss("03.bmp", "new.bmp", against=photos)
    (folder / "02 copy.bmp").rename(folder / "twin.bmp")
    photos.update()
    assert photos.dismissed() == [("02.bmp", "twin.bmp")]
    assert card.dismissed(against=photos) == [("03.bmp", "new.bmp")]
    photos.dismiss(*photos.dismissed()[0], undo=True)
    assert photos.dismissed() == []

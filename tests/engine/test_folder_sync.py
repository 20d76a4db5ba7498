import os
import shutil

import pytest

from lookalike import Collection
from lookalike.engine import building, index
from lookalike.errors import AccessError, InputError
from lookalike.sources.source import Folder
from tests.indexing import Trained, answers, best, decoded_files, encoded, photo, tree, write_photos


@pytest.fixture
def folder(tmp_path):
    return write_photos(tmp_path / "photos", range(6))


def test_only_new_content_is_decoded_and_once_for_all_methods(folder):
    methods = ["pixels", "colour", Trained()]
    Collection(folder).update(methods)
    (folder / "00.bmp").rename(folder / "renamed.bmp")
    shutil.copy(folder / "01.bmp", folder / "copy.bmp")
    (folder / "02.bmp").touch()
    photo(9).save(folder / "03.bmp")
    with decoded_files() as decoded:
        Collection(folder).update(methods)
    assert decoded == ["03.bmp"]


def test_an_unchanged_folder_writes_nothing(folder, tmp_path):
    (folder / "broken.png").touch()
    expected = answers(Collection(folder, tmp_path / "index"), Trained())
    before = tree(tmp_path)
    again = Collection(folder, tmp_path / "index")
    assert answers(again, Trained()) == expected
    assert again.info(verify=True).verified
    assert tree(tmp_path) == before


@pytest.mark.parametrize("in_place", [False, True])
def test_results_follow_renumbered_files_of_equal_size_and_mtime(folder, in_place):
    paths = sorted(folder.iterdir())
    for path in paths:
        os.utime(path, (1e9, 1e9))
    Collection(folder).update("pixels")
    moved = [path.read_bytes() if in_place else path.rename(path.with_suffix(".old")) for path in paths]
    for path, old in zip(paths[1:] + paths[:1], moved, strict=True):
        path.write_bytes(old) if in_place else old.rename(path)
        os.utime(path, (1e9, 1e9))
    with decoded_files() as decoded:
        assert [best(Collection(folder), photo(seed)) for seed in (0, 5)] == ["01.bmp", "00.bmp"]
    assert not decoded


def test_an_absent_drive_costs_no_extraction(folder, tmp_path):
    expected = answers(Collection(folder), Trained())
    folder.rename(tmp_path / "drive")
    with pytest.raises(InputError, match="no such folder"):
        Collection(folder)
    folder.mkdir()
    assert answers(Collection(folder, update=False), "colour") == [[], [], []]
    for method in (Trained(), "auto"):
        assert answers(Collection(folder), method) == [[], [], []]
    shutil.copytree(tmp_path / "drive", folder, dirs_exist_ok=True)
    with decoded_files() as decoded:
        assert answers(Collection(folder), Trained()) == expected
    assert not decoded


def test_a_moved_folder_reuses_its_index(folder, tmp_path):
    expected = answers(Collection(folder, tmp_path / "index"))
    shutil.copytree(folder, tmp_path / "elsewhere")
    shutil.rmtree(folder)
    with decoded_files() as decoded:
        assert answers(Collection(tmp_path / "elsewhere", tmp_path / "index")) == expected
    assert not decoded


def test_a_read_only_collection_is_left_as_it_is(folder):
    for path in [*folder.iterdir(), folder]:
        path.chmod(0o555)
    before = tree(folder)
    assert best(Collection(folder), photo(4)) == "04.bmp"
    assert tree(folder) == before


def test_bad_files_are_skipped_and_named(folder, monkeypatch, caplog):
    jpeg = encoded(photo(8), "JPEG")
    (folder / "01-half.jpg").write_bytes(jpeg[: len(jpeg) // 2])
    (folder / "02-empty.png").touch()
    list_folder = index.list_folder

    def list_then_vanish(*arguments):
        listing = list_folder(*arguments)
        (folder / "03.bmp").unlink(missing_ok=True)
        return listing

    monkeypatch.setattr(index, "list_folder", list_then_vanish)
    collection = Collection(folder)
    assert [best(collection, photo(seed)) for seed in (0, 2, 4, 5)] == ["00.bmp", "02.bmp", "04.bmp", "05.bmp"]
    assert list(collection.info().skipped) == ["01-half.jpg", "02-empty.png", "03.bmp"]
    assert all(caplog.text.count(f"Skipped {name}") == 1 for name in collection.info().skipped)
    (folder / "01-half.jpg").write_bytes(jpeg)
    assert list(collection.update().skipped) == ["02-empty.png"]
    assert best(collection, photo(8)) == "01-half.jpg"


def test_a_file_that_could_not_be_opened_is_tried_again(folder, monkeypatch):
    def refuse(self, id):
        raise AccessError("Permission denied")

    with monkeypatch.context() as patch:
        patch.setattr(Folder, "picture", refuse)
        assert len(Collection(folder).info().skipped) == 6
    assert len(Collection(folder)) == 6


def test_files_that_change_before_a_second_method_reads_them_are_named(folder, caplog):
    collection = Collection(folder)
    collection.update("colour")
    (folder / "00.bmp").unlink()
    photo(9).save(folder / "01.bmp")
    assert sorted(hit.id for hit in answers(collection)[0]) == collection.ids == [f"0{n}.bmp" for n in range(2, 6)]
    assert "Skipped 00.bmp" in caplog.text
    assert "Skipped 01.bmp: it changed" in caplog.text
    assert not collection.update().skipped
    assert best(collection, photo(9)) == "01.bmp"


@pytest.mark.parametrize("first", [None, "colour"])
def test_long_work_is_committed_in_pieces(tmp_path, monkeypatch, first):
    folder = write_photos(tmp_path / "photos", range(40))
    if first:
        Collection(folder).update(first)
    monkeypatch.setattr(building, "SEGMENT_SECONDS", 0)
    collection = Collection(folder)
    assert answers(collection) == answers(Collection(folder, tmp_path / "fresh"))
    assert len(collection.engine.catalog.manifest().segments) >= 3
    with decoded_files() as decoded:
        assert len(answers(collection, first or "pixels")[0]) == 40
    assert not decoded


def test_compaction_bounds_the_segments_and_frees_space(folder):
    collection = Collection(folder)
    for seed in range(6, 24):
        write_photos(folder, [seed])
        full = collection.update("pixels")
        assert full.segments <= 9
    for path in sorted(folder.iterdir())[2:]:
        path.unlink()
    assert collection.update().bytes < full.bytes / 4
    assert best(collection, photo(1)) == "01.bmp"


def test_an_outgrown_model_is_retrained_from_stored_features(folder, tmp_path):
    Collection(folder).update(Trained())
    write_photos(folder, range(6, 20))
    grown = Collection(folder)
    with decoded_files() as decoded:
        found = answers(grown, Trained())
    assert len(decoded) == 14
    assert found == answers(Collection(folder, tmp_path / "fresh"), Trained())
    assert len(list((grown.index_path / "models").iterdir())) == 1


def test_auto_decodes_a_photo_once(tmp_path):
    folder = write_photos(tmp_path, range(4))
    with decoded_files() as decoded:
        Collection(folder).update("auto")
    assert sorted(decoded[1:]) == ["00.bmp", "01.bmp", "02.bmp", "03.bmp"]

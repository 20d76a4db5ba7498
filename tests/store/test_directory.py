import os

import pytest

from lookalike import Collection
from lookalike.errors import StoreError
from tests.indexing import Trained, best, photo, tree, write_photos


@pytest.fixture
def folder(tmp_path):
    return write_photos(tmp_path / "photos", range(3))


@pytest.mark.parametrize("name", ["notes.txt", "catalog.sqlite", "segments/" + "0" * 32 + "/a.npy"])
def test_a_folder_of_other_files_is_refused_and_untouched(folder, tmp_path, name):
    other = tmp_path / "other"
    (other / name).parent.mkdir(parents=True)
    (other / name).write_text("mine")
    before, mode = tree(tmp_path), other.stat().st_mode
    for place in (other, other / name, folder):
        with pytest.raises(StoreError, match=r"holds other files|cannot keep an index"):
            Collection(folder, place).update("pixels", rebuild=True)
    assert (tree(tmp_path), other.stat().st_mode) == (before, mode)


def test_files_put_into_an_index_survive_a_rebuild(folder):
    collection = Collection(folder)
    collection.update("pixels")
    mine = [collection.index_path / "notes.txt", collection.index_path / "segments" / "notes.txt"]
    for path in mine:
        path.write_text("mine")
    collection.update(rebuild=True)
    assert [path.read_text() for path in mine] == ["mine", "mine"]


@pytest.mark.parametrize("exists", [False, True])
def test_only_the_owner_can_read_an_index(folder, tmp_path, exists):
    index, mask = tmp_path / "index", os.umask(0)
    try:
        if exists:
            index.mkdir()
        collection = Collection(folder, index)
        collection.update(Trained())
        collection.remove("00.bmp")
    finally:
        os.umask(mask)
    assert {path.stat().st_mode & 0o077 for path in [index, *index.rglob("*")]} == {0}


def test_folders_of_one_name_have_their_own_indexes(folder, tmp_path):
    twin = write_photos(tmp_path / "twin" / "photos", [5])
    (tmp_path / "link").symlink_to(folder)
    assert Collection(twin).index_path != Collection(folder).index_path == Collection(tmp_path / "link").index_path
    assert Collection(folder).index_path.is_relative_to(os.environ["LOOKALIKE_HOME"])


def test_a_home_that_cannot_be_written_still_searches(folder, monkeypatch, caplog):
    monkeypatch.setenv("LOOKALIKE_HOME", str(folder / "00.bmp" / "home"))
    assert best(Collection(folder), photo(1)) == "01.bmp"
    assert "this index is not kept" in caplog.text

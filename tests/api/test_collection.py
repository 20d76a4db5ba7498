from pathlib import Path

import numpy as np
import pytest

from lookalike import Collection
from lookalike.errors import InputError, UsageError
from tests.drawings import characters
from tests.indexing import best, encoded, photo, tree, write_photos


@pytest.fixture
def folder(tmp_path):
    return write_photos(tmp_path / "photos", range(4))


def test_changes_show_after_update_and_not_before(folder):
    collection = Collection(folder)
    assert best(collection, photo(1)) == "01.bmp"
    (folder / "01.bmp").rename(folder / "new.bmp")
    assert best(collection, photo(1)) == best(Collection(folder, update=False), photo(1)) == "01.bmp"
    collection.update()
    assert best(collection, photo(1)) == "new.bmp"


def test_removal_lasts_through_a_rebuild_and_touches_no_file(folder):
    before, collection = tree(folder), Collection(folder)
    collection.remove([folder / "00.bmp", "02.bmp"])
    collection.remove("02.bmp")
    Collection(folder).update(rebuild=True)
    assert Collection(folder).ids == collection.ids == ["01.bmp", "03.bmp"]
    assert collection.add("00.bmp") == ["00.bmp"]
    assert best(collection, photo(0)) == "00.bmp"
    assert tree(folder) == before


@pytest.mark.parametrize("name", ["new.png", "scan.dat", ".hidden/a.png", "@eaDir/a.png", "../outside.png"])
def test_any_image_file_can_be_added_and_removed(folder, name):
    collection, path = Collection(folder), folder / name
    assert len(collection) == 4
    path.parent.mkdir(exist_ok=True)
    path.write_bytes(encoded(photo(9)))
    (id,) = collection.add(path)
    assert id == (str(path.resolve()) if ".." in name else name)
    assert best(collection, photo(9)) == best(Collection(folder), photo(9)) == id
    path.unlink()
    if collection.update().skipped:
        collection.remove(id)
    info = Collection(folder).info()
    assert (info.images, info.skipped) == (4, {})


def test_a_second_name_for_an_image_adds_nothing(folder, tmp_path):
    (tmp_path / "link.bmp").symlink_to(folder / "00.bmp")
    collection = Collection(folder)
    assert collection.add(tmp_path / "link.bmp") == []
    assert len(collection) == 4


def test_a_bad_request_changes_nothing(folder, tmp_path):
    collection, outside = Collection(folder), write_photos(tmp_path, [9]) / "09.bmp"
    with pytest.raises(InputError, match="No such file"):
        collection.add([outside, "absent.png"])
    with pytest.raises(UsageError, match="no image 'absent"):
        collection.remove(["00.bmp", "absent.png"])
    for image in (photo(0), np.asarray(photo(0)), encoded(photo(0))):
        with pytest.raises(UsageError, match="are paths"):
            collection.add(image)
    assert collection.update().images == 4


def test_ids_from_paths(folder, tmp_path, monkeypatch):
    (tmp_path / "link").symlink_to(folder)
    monkeypatch.chdir(tmp_path)
    names = ["01.bmp", "./01.bmp", "photos/01.bmp", Path("link/01.bmp"), folder / "01.bmp", "../photos/01.bmp"]
    assert set(map(Collection("link").id_of, names)) == {"01.bmp"}


@pytest.mark.parametrize("id", ["../09.bmp", "", "00.bmp\0", "\ud800", 0, -1, None, 1.5, 10**30])
def test_only_the_collections_own_ids_give_pictures(folder, tmp_path, id):
    write_photos(tmp_path, [9])
    for collection in (Collection(folder), *([Collection(characters(3))] if id != 0 else [])):
        with pytest.raises(UsageError, match="has no image"):
            collection.picture(id)


def test_an_array_grows_and_shrinks_with_its_row_numbers_kept():
    stack = characters(8)
    collection = Collection(stack[:4])
    assert best(collection, stack[2]) == 2
    collection.remove([0, np.int64(2)])
    assert [collection.add(stack[4]), collection.add(list(stack[5:]))] == [[4], [5, 6, 7]]
    assert collection.ids == [1, 3, 4, 5, 6, 7]
    collection.add([0, 2])
    assert collection.search_many(stack, method="pixels") == Collection(stack).search_many(stack, method="pixels")
    for wrong in (stack[:, :9], stack / 255, [stack[0], stack[0, :9]]):
        with pytest.raises(InputError, match="shape"):
            collection.add(wrong)


def test_update_notices_an_array_that_was_edited_in_place():
    stack = characters(4)
    collection, query = Collection(stack), stack[0].copy()
    assert best(collection, query) == 0
    stack[:] = stack[::-1].copy()
    collection.update()
    assert best(collection, query) == 3


def test_rows_of_a_stack_file_can_leave_and_return(tmp_path):
    np.save(tmp_path / "stack.npy", stack := characters(4))
    Collection(tmp_path / "stack.npy").remove(range(4))
    collection = Collection(tmp_path / "stack.npy")
    assert collection.search(stack[0], method="pixels") == []
    collection.add("2")
    assert best(collection, stack[0]) == 2
    for wrong in (stack[0], 7):
        with pytest.raises(UsageError, match=r"saving it again|was not removed"):
            collection.add(wrong)

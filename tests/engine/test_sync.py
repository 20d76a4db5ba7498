import errno
import os
import shutil
from dataclasses import dataclass, replace
from unittest import mock

import pytest

from lookalike import Collection, StoreError, watch_progress
from lookalike.engine import building
from lookalike.errors import AccessError, InputError
from lookalike.sources import folders
from lookalike.sources.readers.registry import Reader
from tests.drawings import characters
from tests.indexing import Corner, Mean, Trained, answers, best, decoded_files, encoded, photo, tree, write_photos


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
    list_folder = folders.walk

    def list_then_vanish(*arguments):
        listing = list_folder(*arguments)
        (folder / "03.bmp").unlink(missing_ok=True)
        return listing

    monkeypatch.setattr(folders, "walk", list_then_vanish)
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
        patch.setattr(folders.Folders, "picture", refuse)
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


@dataclass(frozen=True)
class Fussy(Corner):
    name = "fussy"

    def extract(self, picture):
        return super().extract(picture) if picture.id not in ("02.bmp", 2) else 1 / 0


@pytest.mark.parametrize("first", [None, "pixels"])
def test_an_image_that_an_extractor_fails_on_is_named_and_serves_other_methods(folder, first, caplog):
    if first:
        Collection(folder).update(first)
    for _ in range(2):
        assert len(answers(Collection(folder), Trained(extractor=Fussy()))[0]) == 5
    assert "Skipped 02.bmp: fussy failed on it (ZeroDivisionError" in caplog.text
    assert best(Collection(folder), photo(2)) == "02.bmp"


def test_a_row_that_an_extractor_fails_on_is_named():
    stack = Collection(characters(5))
    assert list(stack.update(Trained(extractor=Fussy())).skipped) == ["2"]
    assert stack.ids == [0, 1, 3, 4]


def write_pages(path, seeds):
    first, *rest = (photo(seed).copy() for seed in seeds)
    first.save(path, save_all=True, append_images=rest)


@pytest.mark.parametrize("name", ["book.tif", "book.pdf"])
def test_each_page_is_an_image_and_a_query(folder, name):
    write_pages(folder / name, range(10, 22))
    photo(30).save(folder / "single.tif")
    collection, ids = Collection(folder), [name, *(f"{name}#page={page}" for page in range(2, 13))]
    assert collection.ids[6:] == [*ids, "single.tif"]
    for seed, id, page in ((10, name, 1), (20, ids[10], 11), (30, "single.tif", None)):
        (hit,) = collection.search(photo(seed), 1, "pixels")
        assert (hit.id, hit.page, hit.path) == (id, page, str(folder / id.partition("#")[0]))
    assert [hits[0].id for hits in collection.search_many(folder / name, 1, "pixels")] == ids
    assert best(collection, f"{folder / name}#page=3") == best(collection, ids[2]) == ids[2]
    assert len(Collection(folder / name)) == 12
    collection.remove(ids[4])
    (folder / name).touch()
    assert Collection(folder).ids[6:-1] == ids[:4] + ids[5:]
    with decoded_files() as decoded:
        assert collection.add(ids[4]) == [ids[4]]
        (folder / name).rename(folder / f"a {name}")
        assert best(Collection(folder), photo(12)) == f"a {ids[2]}"
    assert len(decoded) <= 1  # `add` checks that the image can be read.
    write_pages(folder / f"a {name}", [12, 11])
    assert (len(Collection(folder)), best(Collection(folder), photo(12))) == (9, f"a {name}")


def test_a_long_file_resumes_where_it_was_stopped(tmp_path, monkeypatch):
    write_pages(tmp_path / "book.tif", range(12))
    monkeypatch.setattr(building, "SEGMENT_ROWS", 4)

    def stop(stage, done, total):
        if stage == "Reading images" and done > 8:
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt), watch_progress(stop):
        Collection(tmp_path).update("pixels")
    with decoded_files() as decoded:
        assert Collection(tmp_path).update("pixels").images == 12
    assert set(decoded) == {f"book.tif#page={page}" for page in range(9, 13)}


def test_media_that_is_not_read_is_counted_by_type(folder, caplog):
    for name in ("a.MP4", "b.mp4", "c.mov", "notes.txt", ".hidden.mp4"):
        (folder / name).touch()
    assert Collection(folder).info().other_media == {".mp4": 2, ".mov": 1}
    assert "2 .mp4 (video), 1 .mov (video)" in caplog.text
    (folder / "d.svg").touch()
    assert Collection(folder, exclude="*.mp4").info().other_media == {".mov": 1, ".svg": 1}


def test_files_are_taken_up_once_their_extra_is_installed(folder, monkeypatch):
    pytest.importorskip("pillow_heif").from_pillow(photo(9)).save(folder / "phone.heic")
    with monkeypatch.context() as patch:
        patch.setattr(Reader, "is_installed", property(lambda reader: reader.extra is None))
        assert "pip install" in Collection(folder).info().skipped["phone.heic"]
    with decoded_files() as decoded:
        assert (len(Collection(folder)), decoded) == (7, ["phone.heic"])


def test_a_newer_reader_reads_its_own_files_again(folder, monkeypatch):
    photo(9).save(folder / "scan.png")
    Collection(folder).update("pixels")
    readers = [replace(reader, version=reader.version + (reader.name == "PNG")) for reader in folders.READERS]
    monkeypatch.setattr(folders, "READERS", readers)
    with decoded_files() as decoded:
        assert [Collection(folder).update("pixels").images for _ in range(2)] == [7, 7]
    assert decoded == ["scan.png"]


@pytest.mark.parametrize("fault", [KeyboardInterrupt(), OSError(errno.ENOSPC, "No space left on device")])
def test_the_old_index_answers_after_a_rebuild_that_failed(folder, monkeypatch, fault):
    expected = answers(Collection(folder), Trained())
    with monkeypatch.context() as patch:
        patch.setattr(Mean, "fit", mock.Mock(side_effect=fault))
        with pytest.raises((KeyboardInterrupt, StoreError)):
            Collection(folder).update(Trained(), rebuild=True)
    with decoded_files() as decoded:
        assert (answers(Collection(folder, update=False), Trained()), decoded) == (expected, [])

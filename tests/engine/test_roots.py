"""Several folders as one collection, and indexes that follow their folders."""

import json
import os
import shutil

import pytest

import lookalike
from lookalike import Collection, InputError, UsageError
from lookalike.cli.main import main
from tests.indexing import Trained, answers, best, decoded_files, photo, tree, write_photos


@pytest.fixture
def laptop(tmp_path):
    return write_photos(write_photos(tmp_path / "laptop", range(3)), [3], "previews/{:02}.bmp")


@pytest.fixture
def drive(tmp_path):
    return write_photos(tmp_path / "drive", range(4, 7))


def test_ids_are_absolute_with_several_folders_and_hits_have_paths(laptop, drive):
    both = Collection([laptop, drive])
    assert both.ids == sorted(map(str, [*laptop.rglob("*.bmp"), *drive.iterdir()]))
    for collection, id in ((both, str(drive / "05.bmp")), (Collection([drive, drive]), "05.bmp")):
        (hit,) = collection.search(photo(5), 1, "pixels")
        assert (hit.id, hit.path, hit.page) == (id, str(drive / "05.bmp"), None)
    assert Collection([drive, laptop]).index_path == both.index_path


def test_nested_folders_give_each_file_once(laptop):
    assert len(Collection([laptop / "previews", laptop])) == 4


def test_lists_of_files_of_one_folder_do_not_disturb_each_other(laptop):
    files = sorted(laptop.glob("*.bmp"))
    first, second = Collection(files[:2]), Collection(files[1:])
    for method in ("pixels", "colour"):
        assert {hit.path for hit in first.search(photo(2), 9, method)} == set(map(str, files[:2]))
        assert {hit.path for hit in second.search(photo(0), 9, method)} == set(map(str, files[1:]))
    assert Collection(files[:1]).ids == [str(files[0])]


@pytest.mark.parametrize("chosen", [False, True])
def test_adding_and_dropping_a_folder_extracts_nothing_again(laptop, drive, tmp_path, chosen):
    def decoded_for(*folders):
        with decoded_files() as decoded:
            collection = Collection(folders, tmp_path / "index" if chosen else None)
            assert best(collection, photo(1), "auto").endswith("01.bmp") == (laptop in folders)
        return {os.path.basename(id) for id in decoded}

    assert len(decoded_for(laptop)) == 4
    assert decoded_for(laptop, drive) == set(os.listdir(drive))
    for folders in ([drive], [laptop, drive], [laptop], [drive, laptop]):
        assert not decoded_for(*folders)


def test_a_method_that_was_indexed_for_a_larger_collection_serves_a_subfolder(laptop):
    Collection(laptop / "previews").update("pixels")
    Collection(laptop).update("colour")
    with decoded_files() as decoded:
        assert best(Collection(laptop / "previews"), photo(3), "colour") == "03.bmp"
    assert not decoded


@pytest.mark.parametrize("is_mount_point", [False, True])
@pytest.mark.parametrize("unplugged", ["drive", "laptop/previews"])
def test_an_unplugged_drive_is_left_out_and_costs_nothing(laptop, drive, tmp_path, unplugged, is_mount_point):
    write_photos(tmp_path / unplugged, range(10, 30))
    expected = answers(Collection([laptop, drive]), Trained())
    (tmp_path / unplugged).rename(tmp_path / "away")
    if is_mount_point:
        (tmp_path / unplugged).mkdir()
    for method in (Trained(), "colour"):
        assert not [hit for hit in answers(Collection([laptop, drive]), method)[0] if f"/{unplugged}/" in hit.id]
    (tmp_path / "away").replace(tmp_path / unplugged)
    with decoded_files() as decoded:
        found = answers(Collection([laptop, drive]), Trained())
    assert ([hit.id for hit in found[0]], decoded) == ([hit.id for hit in expected[0]], [])


def test_a_folder_that_was_never_seen_is_a_mistake(laptop, tmp_path):
    with pytest.raises(InputError, match=r"no such folder or file: .*drvie"):
        Collection([laptop, tmp_path / "drvie"])
    with pytest.raises(InputError, match="empty"):
        Collection([])


@pytest.mark.parametrize("chosen", [False, True])
def test_a_moved_folder_finds_its_index_and_what_was_removed_by_hand(laptop, tmp_path, chosen):
    index = tmp_path / "index" if chosen else None
    Collection(laptop, index).remove("01.bmp")
    expected = answers(Collection(laptop, index))
    shutil.copytree(laptop, tmp_path / "elsewhere")
    shutil.rmtree(laptop)
    write_photos(laptop, [9])
    with decoded_files() as decoded:
        assert answers(Collection(tmp_path / "elsewhere", index)) == expected
    assert not decoded
    assert [each.folders for each in lookalike.indexes()] == ([] if chosen else [[tmp_path / "elsewhere"]])


def test_other_pictures_of_the_same_names_do_not_take_an_index_over(laptop, tmp_path):
    Collection(laptop).update("pixels")
    laptop.rename(tmp_path / "away")
    other = tmp_path / "other"
    other.mkdir()
    for number in range(3):
        photo(20 + number).save(other / f"0{number}.bmp")
    assert best(Collection(other), photo(21)) == "01.bmp"
    assert {each.folders[0]: each.offline for each in lookalike.indexes()} == {laptop: [laptop], other: []}


def test_a_renamed_subfolder_leaves_no_features_behind(laptop):
    write_photos(laptop / "trip", range(10, 30))
    before = Collection(laptop).update("pixels").bytes
    (laptop / "trip").rename(laptop / "Rome")
    assert Collection(laptop).update("pixels").bytes < 1.2 * before


@pytest.mark.parametrize("glob", ["previews/*", "previews", "./Previews/", "*/03.bmp", "**/03.*", "{laptop}/previews"])
def test_exclude(laptop, drive, glob):
    glob = glob.format(laptop=laptop)
    Collection(laptop).update("pixels")
    with decoded_files() as decoded:
        assert Collection(laptop, exclude=glob, update=False).ids == ["00.bmp", "01.bmp", "02.bmp"]
        assert best(Collection(laptop, update=False), photo(3)) == "previews/03.bmp"
    assert not decoded
    assert len(Collection([laptop, drive], exclude=[glob])) == 6


def test_brackets_in_a_glob_may_be_part_of_a_name(laptop):
    (laptop / "previews").rename(laptop / "[2024] Rome")
    assert [hit.id for hit in Collection(laptop).search(photo(0), 9, "pixels", within="[2024] Rome")] == [
        "[2024] Rome/03.bmp"
    ]


def test_own_images_are_never_decoded_again_as_queries(laptop, drive):
    photos, other = Collection(laptop), Collection(drive)
    expected, of_other = photos.search_many([photo(seed) for seed in range(4)]), photos.search_many(other)
    with decoded_files() as decoded:
        for queries in (
            photos,
            laptop,
            photos.ids,
            [laptop / id for id in photos.ids],
            map(photos.picture, photos.ids),
        ):
            assert photos.search_many(queries) == expected
        assert photos.search_many(other) == of_other
        assert [pair.match for pair in lookalike.match(photos, photos)] == photos.ids
        (laptop / "01.bmp").unlink()
        assert photos.search("01.bmp") == expected[1]
    assert not decoded
    assert [hits.query for hits in of_other] == other.ids


def test_every_command_takes_several_folders(laptop, drive, tmp_path, capsys):
    def run(*arguments):
        assert main([*map(str, arguments), "--json"]) == 0
        return json.loads(capsys.readouterr().out)

    shutil.copy(laptop / "00.bmp", drive / "copy.bmp")
    (found,) = run("search", "previews/03.bmp", laptop, "-k", 9, drive, "--within", "0[45].*", "--method", "pixels")
    assert {hit["path"] for hit in found["hits"]} == {str(drive / "04.bmp"), str(drive / "05.bmp")}
    assert run("info", laptop, drive, "--exclude", "previews", "--exclude", "copy.*", "--jobs", 1)["images"] == 6
    (group,) = run("duplicates", laptop, drive)
    assert {group["keep"], group["copies"][0]["id"]} == {str(laptop / "00.bmp"), str(drive / "copy.bmp")}
    assert len(run("match", drive, laptop, drive, "--method", "pixels")) == 4
    assert run("evaluate", laptop, drive, "--method", "pixels")[0]["images"] == 8


def test_indexes_are_listed_and_removed_without_the_decisions(laptop, drive, capsys):
    photos = Collection(laptop)
    photos.remove("02.bmp")
    lookalike.judging(photos).vote("00.bmp", "01.bmp")
    Collection(drive).update("auto")
    assert [(each.folders, each.images) for each in lookalike.indexes()] == [([drive], 3), ([laptop], 3)]
    before = tree(laptop)
    assert main(["indexes", "--remove", str(laptop)]) == main(["indexes"]) == 0
    assert capsys.readouterr().out.count(str(laptop)) == 1
    assert not photos.index_path.exists()
    assert (len(Collection(laptop)), len(lookalike.judging(laptop).votes()), tree(laptop)) == (3, 1, before)
    with pytest.raises(UsageError, match="is no index"):
        lookalike.remove_index(laptop / "previews")

"""People's data follows the pictures."""

import os
import shutil
from pathlib import Path

import pytest
from PIL import ExifTags, Image

import lookalike
from lookalike import Collection, StoreError
from lookalike.library.votes_file import read_votes
from tests.indexing import photo, write_photos


@pytest.fixture
def folder(tmp_path):
    return write_photos(tmp_path / "photos", range(4), "{}.png")


@pytest.fixture(params=["library", "file"])
def file(request, tmp_path):
    return tmp_path / "votes.csv" if request.param == "file" else None


@pytest.fixture
def table(folder, file):
    """After votes for the order 0, 1, 2."""
    judging = lookalike.judging(folder, file)
    for winner, loser in ("01", "12", "02"):
        judging.vote(f"{winner}.png", f"{loser}.png")
    return judging.path


def tag(path):
    exif = Image.Exif()
    exif[ExifTags.Base.ImageDescription], exif[ExifTags.Base.Orientation] = "our trip", 1
    Image.open(path).copy().save(path, exif=exif)


def swap(first, second):
    first.rename(first.with_name("between"))
    second.rename(first)
    first.with_name("between").rename(second)


def rename(folder):
    (folder / "sub").mkdir()
    (folder / "0.png").rename(folder / "sub" / "best.png")
    return folder, ["sub/best.png", "1.png", "2.png"]


def swap_names(folder):
    swap(folder / "0.png", folder / "2.png")
    return folder, ["2.png", "1.png", "0.png"]


def tag_and_swap(folder):
    tag(folder / "0.png")
    return swap_names(folder)


def move_and_delete_the_index(folder):
    shutil.rmtree(Collection(folder).index_path)
    return tag_and_swap(folder.rename(folder.with_name("elsewhere")))


def move_and_put_others_in_its_place(folder):
    moved = folder.rename(folder.with_name("elsewhere"))
    folder.mkdir()
    for number in range(4):
        photo(10 + number).save(folder / f"{number}.png")
    return moved, ["0.png", "1.png", "2.png"]


CHANGES = [rename, swap_names, tag_and_swap, move_and_delete_the_index, move_and_put_others_in_its_place]


def predicted(folder, judgements):
    new = [photo(2), photo(0), photo(1)]
    ranking = lookalike.rank(new, folder, judgements, method="pixels", neighbours=1)
    return [image.id for image in ranking.ranking], ranking.notes


@pytest.mark.parametrize("change", CHANGES)
def test_votes_follow(folder, file, table, change, tmp_path):
    (tmp_path / "export.csv").write_bytes(lookalike.judging(folder, file).export())
    folder, order = change(folder)
    for judgements in (table, tmp_path / "export.csv", file):
        assert predicted(folder, judgements)[0] == [1, 2, 0]
    judging = lookalike.judging(folder, file)
    assert [item.id for item in judging.consensus().ranking] == order
    assert [item.id for item in lookalike.aggregate(judging.path).ranking] == order
    judging.vote(order[2], "3.png")
    judging.undo(order[0], order[2])
    assert [item.id for item in lookalike.aggregate(judging.path).ranking] == [*order, "3.png"]


def test_votes_on_an_absent_picture_are_set_aside_until_it_returns(folder, file, table):
    content = (folder / "1.png").read_bytes()
    photo(9).save(folder / "1.png")
    judging = lookalike.judging(folder, file)
    assert [vote[:2] for vote in judging.votes()] == [("0.png", "2.png")]
    assert "set aside: 2" in judging.consensus().notes[0]
    assert b"1.png" not in judging.export()
    order, notes = predicted(folder, table)
    assert order.index(1) < order.index(0)
    assert any("set aside" in note for note in notes)
    (folder / "back.png").write_bytes(content)
    assert read_votes(lookalike.judging(folder, file).path)[0][:2] == ("0.png", "back.png")


def test_a_copy_of_a_folder_has_votes_of_its_own_and_a_wider_collection_has_all(folder, tmp_path):
    lookalike.judging(folder).vote("0.png", "1.png")
    copy = shutil.copytree(folder, tmp_path / "second study")
    assert lookalike.judging(copy).votes() == []
    lookalike.judging(copy).vote("3.png", "2.png")
    assert [vote.winner for vote in lookalike.judging(folder).votes()] == ["0.png"]
    assert [vote.winner for vote in lookalike.judging([folder, copy]).votes()] == [f"{folder}/0.png", f"{copy}/3.png"]


def test_identical_files_keep_their_own_votes(folder, file):
    shutil.copy(folder / "0.png", folder / "twin.png")
    lookalike.judging(folder, file).vote("twin.png", "1.png")
    assert lookalike.judging(folder, file).votes()[0].winner == "twin.png"
    (folder / "twin.png").unlink()
    assert lookalike.judging(folder, file).votes()[0].winner == "0.png"


@pytest.mark.parametrize("change", CHANGES)
def test_dismissals_follow(folder, change):
    photo(0).reduce(2).save(folder / "small.png")
    assert len(Collection(folder).duplicates()) == 1
    Collection(folder).dismiss("0.png", "small.png")
    tag(folder / "small.png")
    folder, order = change(folder)
    assert Collection(folder).duplicates() == []
    Collection(folder).dismiss(order[0], "small.png", undo=True)
    assert len(Collection(folder).duplicates()) == 1


def test_an_index_that_is_deleted_under_an_open_collection_is_made_again(folder):
    shutil.copy(folder / "0.png", folder / "twin.png")
    photos = Collection(folder)
    expected = photos.search(photo(1))
    for step in (lambda: photos.dismiss("0.png", "twin.png"), photos.update, photos.duplicates):
        shutil.rmtree(photos.index_path)
        step()
        assert photos.search(photo(1)) == expected
    assert Collection(folder).duplicates() == []


def test_a_decision_that_cannot_be_stored_is_refused_unless_a_chosen_index_takes_it(folder, tmp_path, monkeypatch):
    monkeypatch.setenv("LOOKALIKE_HOME", str(folder / "0.png" / "home"))
    with pytest.raises(StoreError, match="would be lost"):
        Collection(folder).dismiss("0.png", "1.png")
    with pytest.raises(StoreError, match="would be lost"):
        Collection(folder).remove("0.png")
    Collection(folder, tmp_path / "index").remove("0.png")
    assert len(Collection(folder, tmp_path / "index")) == 3


def test_a_damaged_library_is_never_discarded(folder):
    Collection(folder).remove("0.png")
    path = Path(os.environ["LOOKALIKE_HOME"]) / "library" / "library.sqlite"
    path.write_bytes(b"junk" * 100)
    with pytest.raises(StoreError, match="restore it or move it away"):
        len(Collection(folder))
    assert path.read_bytes() == b"junk" * 100

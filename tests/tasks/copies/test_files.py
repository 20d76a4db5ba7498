"""The rules on files: links, sidecars, applications' folders, and changes since the comparison."""

import os

import pytest

import lookalike
from benchmarks.savings import encoded
from lookalike.tasks.copies.files import FileRules
from tests.sample_photos import sample

PHOTO = encoded(sample("coffee.png", 96))


def write(folder, *names):
    """Images get the same bytes. The first is the oldest."""
    for age, name in enumerate(names):
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(PHOTO if name.lower().endswith(".jpg") else b"[img_7.jpg]\nstar=yes")
        os.utime(folder / name, (age, age))
    return folder


def spare(folder, **options):
    return {copy.id for copy in lookalike.Collection(folder).duplicates(**options).spare}


@pytest.mark.parametrize(
    "partner",
    [
        *("IMG_7.xmp", "img_7.JPG.XMP", "IMG_7.AAE", "IMG_O7.aae", "IMG_7.MOV", "IMG_7.CR2", "IMG_7.txt"),
        *("IMG_7.jpg.supplemental-metadata.json", ".picasa.ini"),
    ],
)
def test_a_file_with_a_partner_stays_and_makes_a_lone_twin_spare(tmp_path, partner):
    write(tmp_path, "lone/IMG_7.jpg", "a/IMG_7.jpg", f"a/{partner}", "b/IMG_7.jpg", f"b/{partner}", "lone/IMG_77.xmp")
    groups = lookalike.Collection(tmp_path).duplicates()
    assert {copy.id: copy.reason for copy in groups.copies} == {
        "lone/IMG_7.jpg": "It has the same bytes as a/IMG_7.jpg.",
        "b/IMG_7.jpg": f"It belongs with {partner}.",
    }
    assert [copy.id for copy in groups.spare] == ["lone/IMG_7.jpg"]


def test_takeout_sidecars_are_known_by_their_odd_names(tmp_path):
    long = "a" * 50
    write(tmp_path, "first.jpg", "first.json", "b(1).jpg", "b.jpg(1).json", f"{long}.jpg", f"{long[:46]}.json")
    assert spare(tmp_path) == set()


@pytest.mark.parametrize(
    "owned",
    ["My.photoslibrary/originals", "Cat Previews.LRDATA/0", "iPhoto Library/Masters", "page_files", "shoot/Capture"],
)
def test_nothing_in_an_application_s_folder_goes_or_stands_in_for_a_loose_file(tmp_path, owned):
    write(tmp_path, f"{owned}/a.jpg", f"{owned}/b.jpg", "loose.jpg", "page.html", "shoot/shoot.cosessiondb")
    assert spare(tmp_path) == spare(tmp_path / owned) == set()


def test_links_keep_their_targets_and_are_never_the_keeper(tmp_path):
    write(tmp_path, "outside/old.jpg", "photos/a.jpg", "photos/a.xmp", "photos/target.jpg", "photos/hard.jpg")
    photos = tmp_path / "photos"
    (photos / "shortcut.jpg").symlink_to(tmp_path / "outside" / "old.jpg")
    (photos / "album").mkdir()
    (photos / "album" / "best.jpg").symlink_to("../target.jpg")
    os.link(photos / "hard.jpg", tmp_path / "backup.jpg")
    (group,) = lookalike.Collection(photos).duplicates()
    assert (group.keep, len(group.copies), group.spare_bytes) == ("a.jpg", 3, 0)


def test_a_linked_folder_is_outside_the_collection(tmp_path):
    write(tmp_path, "backup/a.jpg", "photos/a.jpg")
    (tmp_path / "photos" / "backup").symlink_to("../backup")
    assert spare(tmp_path / "photos") == set()


def test_a_library_that_only_links_to_a_file_does_not_hold_it(tmp_path):
    write(tmp_path, "card/a.jpg", "card/b.jpg")
    (tmp_path / "library").mkdir()
    (tmp_path / "library" / "a.jpg").symlink_to("../card/a.jpg")
    assert spare(tmp_path / "card", against=tmp_path / "library") == set()


def become_link(path):
    path.unlink()
    path.symlink_to("b.jpg")


@pytest.mark.parametrize(
    "change",
    [
        os.remove,
        become_link,
        lambda keeper: keeper.write_bytes(PHOTO[:-9]),
        lambda keeper: keeper.with_name("b.jpg").write_bytes(PHOTO + b"more"),
        lambda keeper: keeper.with_name("b.xmp").touch(),
    ],
)
def test_a_list_that_is_checked_again_drops_what_can_no_longer_go(tmp_path, change):
    collection = lookalike.Collection(write(tmp_path, "a.jpg", "b.jpg"))
    groups = collection.duplicates()
    os.utime(tmp_path / "a.jpg")
    assert [copy.id for copy in FileRules(collection.source).rechecked(groups).spare] == ["b.jpg"]
    change(tmp_path / "a.jpg")
    assert FileRules(collection.source).rechecked(groups).spare == []
    unchecked = lookalike.Collection(tmp_path, update=False).duplicates()
    assert "b.jpg" not in {copy.id for copy in unchecked.spare}


def test_a_library_that_links_to_a_folder_of_the_card_does_not_hold_its_files(tmp_path):
    write(tmp_path, "card/x/a.jpg", "card/b.jpg")
    (tmp_path / "library").mkdir()
    (tmp_path / "library" / "import").symlink_to("../card/x")
    assert spare(tmp_path / "card", against=tmp_path / "library") == set()

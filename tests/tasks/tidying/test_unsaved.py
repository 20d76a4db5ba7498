import errno
import os
from pathlib import Path

import pytest

from lookalike import Collection, UsageError
from lookalike.sources.holding import HOLDING_NAME
from tests.indexing import decoded_files, encoded, photo, tree

PHOTO = encoded(photo(0, 512), "JPEG", quality=95)
SMALL = encoded(photo(0, 512).resize((256, 256)), "JPEG", quality=85)


def write(folder, files):
    for name, content in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(content)
    return folder


def new(card, library, **options):
    return {Path(file.path).relative_to(card).as_posix() for file in Collection(card, **options).new_files(library)}


@pytest.fixture
def card(tmp_path):
    return tmp_path / "card"


@pytest.fixture
def library(tmp_path):
    return write(tmp_path / "library", {"2020/photo.jpg": PHOTO})


def test_every_kind_of_file_is_new_until_the_library_has_its_bytes(card, library):
    names = ["clip.mp4", "a.xmp", "notes", "broken.jpg", ".hidden/x.txt", ".Trashes/501/old.jpg", "previews/p.jpg"]
    files = {name: bytes(20_000) + name.encode().ljust(30) for name in names}
    write(card, files | {"other.png": encoded(photo(1))})
    write(library, {"near miss.mp4": bytes(20_030)})
    before = tree(card)
    assert new(card, library, exclude="previews") == {*names, "other.png"}
    write(library, {f"saved/{number}": content for number, content in enumerate(files.values())})
    assert new(card, library, exclude="previews") == {"other.png"}
    assert tree(card) == before


def test_an_image_is_saved_only_by_a_file_that_has_all_of_it(card, library, tmp_path):
    write(card, {"same.jpg": PHOTO, "same.xmp": b"5 stars", "small.jpg": SMALL, "small.mov": b"live"})
    photo(0, 512).crop((40, 40, 400, 400)).save(card / "crop.png")
    assert new(card, library) == {"same.xmp", "small.mov", "crop.png"}
    poor = write(tmp_path / "poor", {"small.jpg": SMALL})
    assert new(card, poor) == {"same.jpg", "same.xmp", "small.mov", "crop.png"}


def test_a_file_of_pages_needs_all_of_them(card, library):
    write(library, {"first.png": encoded(photo(1)), "two.tif": encoded(photo(1), "TIFF")})
    write(card, {"book.tif": encoded(photo(1), "TIFF", save_all=True, append_images=[photo(2)])})
    assert new(card, library) == {"book.tif"}


@pytest.mark.parametrize("place", [f"{HOLDING_NAME}/run-1/a.jpg", "$RECYCLE.BIN/a.jpg", ".trashed-17-a.jpg"])
def test_a_file_that_is_due_to_go_saves_nothing(card, tmp_path, place):
    write(card, {"same.jpg": PHOTO, "small.jpg": SMALL})
    library = write(tmp_path / "library", {place: PHOTO, "other.png": encoded(photo(1))})
    assert new(card, library) == new(card, (library / place).parent) == {"same.jpg", "small.jpg"}


def test_a_library_file_that_changed_since_the_scan_saves_nothing(card, library):
    write(card, {"same.jpg": PHOTO, "small.jpg": SMALL})
    scanned = Collection(library)
    assert new(card, scanned) == set()
    write(library, {"2020/photo.jpg": PHOTO[:-100] + bytes(100)})
    assert new(card, scanned) == {"same.jpg", "small.jpg"}


def test_links(card, library, tmp_path):
    write(card, {"linked.mp4": b"one", "hard.mp4": b"two"})
    (library / "linked.mp4").symlink_to(card / "linked.mp4")
    (library / "card").symlink_to(card)
    os.link(card / "hard.mp4", library / "hard.mp4")
    (card / "second card").symlink_to(write(tmp_path / "second", {"clip.mp4": b"three"}))
    for name, target in {"up": "..", "again.mp4": "linked.mp4", "library": library, "dangling": "gone"}.items():
        (card / name).symlink_to(target)
    assert new(card, library) == {"linked.mp4", "second card/clip.mp4", "dangling"}


def test_a_card_inside_the_library_does_not_vouch_for_itself(library):
    only = encoded(photo(1))
    card = write(library / "[new]", {"same.jpg": PHOTO, "small.jpg": SMALL, "a.png": only, "b.png": only})
    assert new(card, library) == {"a.png", "b.png"}
    assert len(Collection(library)) == 5
    with pytest.raises(UsageError, match="both sides"):
        new(card, card)


def test_a_library_inside_the_card_is_not_listed(library, tmp_path, caplog):
    write(tmp_path, {"same.jpg": PHOTO, "clip.mp4": b"clip"})
    assert new(tmp_path, library) == {"clip.mp4"}
    assert "lies inside" in caplog.text


def test_system_litter_is_left_out_and_saved_cards_need_no_index(card, library):
    bare = b"\0\5\x16\7".ljust(4096, b"\0")
    litter = {".DS_Store": b"1", "DCIM/Thumbs.db": b"2", ".fseventsd/0a": b"3", "._same.jpg": bare}
    write(card, litter | {"same.jpg": PHOTO, "._tagged": bare[:99] + b"com.apple.metadata:", "._mine": b"text"})
    with decoded_files() as decoded:
        assert new(card, library) == {"._tagged", "._mine"}
    assert decoded == []


def test_what_cannot_be_read_is_new(card, library, monkeypatch):
    write(card, {"locked/a.mp4": b"a", "bad sector.mp4": b"b"})
    write(library, {"a.mp4": b"a", "b.mp4": b"b"})

    def refusing(function, name):
        def guarded(path, *more):
            if os.path.basename(path) == name:
                raise OSError(errno.EIO, "Input/output error")
            return function(path, *more)

        return guarded

    monkeypatch.setattr(os, "listdir", refusing(os.listdir, "locked"))
    monkeypatch.setattr(os, "open", refusing(os.open, "bad sector.mp4"))
    assert new(card, library) == {"locked", "bad sector.mp4"}


def test_an_empty_mount_point_does_not_pass_for_a_saved_card_in_silence(card, library, caplog):
    card.mkdir()
    assert new(card, library) == set()
    assert "is the card mounted?" in caplog.text

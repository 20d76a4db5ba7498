"""`search` within pages, and what full detail may cost a collection without any."""

import shutil

import numpy as np
import pytest
from PIL import Image

import lookalike
from lookalike import Collection
from lookalike.engine import building
from lookalike.features import detail
from lookalike.methods.photos.photos import Photos
from tests.indexing import decoded_files, photo, write_photos
from tests.methods.test_contract import assert_filtered_equals_unfiltered, assert_same
from tests.pages import overlap
from tests.stamps import box_of, large_page, stamp_on

PRINTS = [photo(seed, 300) for seed in (100, 101, 102)]


@pytest.fixture(scope="module")
def archive(tmp_path_factory):
    """Three pages with a print each, among photos; and the boxes."""
    folder, boxes = write_photos(tmp_path_factory.mktemp("archive"), range(6)), []
    for number, picture in enumerate(PRINTS):
        page = large_page(number)
        boxes.append(stamp_on(page, picture, (400 + 200 * number, 1500 - 500 * number), 20 * number - 20, 0.8))
        page.save(folder / f"page{number}.jpg", quality=80)
    return folder, boxes


def large_photo(seed):
    return photo(seed, 512).resize((1500, 1200), Image.Resampling.BICUBIC)


def assert_is_at(hit, id, box):
    assert hit.id == id
    assert overlap(box_of(hit.outline), box) > 0.85


@pytest.fixture
def described(monkeypatch):
    """The ids of the images that are read at full detail."""
    ids, read = [], detail._working_grey
    monkeypatch.setattr(detail, "_working_grey", lambda picture: ids.append(picture.id) or read(picture))
    return ids


def test_a_print_a_region_and_a_whole_page_find_their_page_after_one_pass(archive, described):
    folder, boxes = archive
    with decoded_files() as decoded:
        collection = Collection(folder)
        collection.update("auto")
    assert sorted(described) == ["page0.jpg", "page1.jpg", "page2.jpg"]
    assert decoded.count("05.bmp") == 1
    for number, hits in enumerate(collection.search_many(PRINTS, 3)):
        assert_is_at(hits[0], f"page{number}.jpg", boxes[number])
        assert not hits[1].inliers
    region = (700, 1200, 420, 260)
    assert_is_at(collection.search(folder / "page1.jpg", region=region)[0], "page1.jpg", region)
    assert_is_at(collection.search("page2.jpg")[0], "page2.jpg", (0, 0, 1300, 1900))
    assert collection.search(photo(3))[0].id == "03.bmp"
    assert len(described) == 3


def test_segments_filters_and_deletions_change_no_answer(archive, tmp_path, monkeypatch):
    folder = shutil.copytree(archive[0], tmp_path / "archive")
    queries = [*PRINTS[:2], large_page(1).crop((100, 100, 600, 400))]
    one = Collection(folder, tmp_path / "one")
    expected = one.search_many(queries, 9)
    assert_filtered_equals_unfiltered(one, queries, "auto", ["page[12]*", "0*"])
    monkeypatch.setattr(building, "SEGMENT_ROWS", 2)
    assert_same(Collection(folder, tmp_path / "many").search_many(queries, 9), expected)
    (folder / "page0.jpg").unlink()
    assert "page0.jpg" not in [hit.id for hit in Collection(folder, tmp_path / "one").search(PRINTS[0])]


def test_a_panel_in_a_long_strip(tmp_path):
    strip = Image.new("RGB", (300, 4800))
    for number in range(16):
        strip.paste(photo(number, 300), (0, 300 * number))
    strip.save(write_photos(tmp_path, [20, 21]) / "strip.jpg")
    assert_is_at(Collection(tmp_path).search(photo(11, 300))[0], "strip.jpg", (0, 3300, 300, 300))


@pytest.mark.parametrize("suffix", ["pdf", "tif"])
def test_a_print_on_the_second_page_of_a_file(suffix, tmp_path):
    first, second = large_page(0), large_page(1)
    box = stamp_on(second, PRINTS[0], (600, 900), 10)
    first.save(tmp_path / f"book.{suffix}", save_all=True, append_images=[second], resolution=200)
    assert_is_at(Collection(tmp_path).search(PRINTS[0])[0], f"book.{suffix}#page=2", box)


def test_photos_get_full_detail_only_when_asked(tmp_path, described):
    folder = write_photos(tmp_path, range(3))
    large = large_photo(7)
    large.paste(PRINTS[0].resize((110, 110), Image.Resampling.LANCZOS), (900, 300))
    large.save(folder / "large.jpg", quality=90)
    collection = Collection(folder)
    collection.search(PRINTS[0])
    assert not described
    assert_is_at(collection.search(PRINTS[0], full_detail=True)[0], "large.jpg", (900, 300, 110, 110))


def test_duplicates_pays_for_no_detail_and_a_later_search_finds_the_pages(archive, tmp_path, described):
    collection = Collection(archive[0], tmp_path / "index")
    collection.duplicates()
    assert not described
    assert_is_at(collection.search(PRINTS[1])[0], "page1.jpg", archive[1][1])


def test_photos_that_were_indexed_without_detail_are_not_decoded_again(tmp_path):
    for seed in range(3):
        large_photo(seed).save(tmp_path / f"{seed}.jpg")
    Collection(tmp_path).update(Photos())
    with decoded_files() as decoded:
        Collection(tmp_path).search(PRINTS[0])
        large_page(0).save(tmp_path / "page.png")
        assert Collection(tmp_path).search(large_page(0).crop((200, 200, 600, 500)))[0].id == "page.png"
    assert set(decoded) == {"page.png"}


def test_a_plain_photo_is_decoded_once_to_see_that_it_is_no_page(tmp_path):
    sky = np.random.default_rng(0).normal([120, 180, 250], 2, (900, 1200, 3)).clip(0, 255).astype(np.uint8)
    Image.fromarray(sky).save(write_photos(tmp_path, range(2)) / "sky.jpg")
    Collection(tmp_path).update(Photos())
    for expected in (["sky.jpg"], []):
        with decoded_files() as decoded:
            Collection(tmp_path).search(PRINTS[0])
        assert decoded == expected


def test_compare_finds_a_print_on_a_page(archive):
    folder, boxes = archive
    right, wrong = (lookalike.compare(PRINTS[0], folder / name, "auto") for name in ("page0.jpg", "page1.jpg"))
    assert right.score > 0.5 > wrong.score
    assert overlap(box_of(right.evidence().outline), boxes[0]) > 0.85

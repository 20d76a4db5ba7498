import numpy as np
import pytest
from PIL import Image, ImageOps

from lookalike.algorithms.local import codes, tiles
from lookalike.features import detail, local
from lookalike.features.detail import OTHER_DETAIL, PAGE_DETAIL
from lookalike.features.pages import is_page
from lookalike.sources.picture import Picture
from tests.indexing import photo
from tests.stamps import large_page, round_stamp, stamp_on


def sheet_with_a_stamp():
    sheet = Image.new("L", (1300, 1900), 240)
    stamp_on(sheet, round_stamp(), (600, 600))
    return sheet


def unevenly_lit(page):
    return Image.fromarray((np.asarray(page) * np.linspace(0.7, 1, page.width)).astype(np.uint8))


@pytest.mark.parametrize(
    ("make", "expected"),
    [
        (lambda: large_page(0), True),
        (lambda: ImageOps.colorize(large_page(0), "#402000", "#f0dcb4"), True),
        (lambda: ImageOps.invert(large_page(0)), True),
        (lambda: ImageOps.expand(large_page(0), 200, 10), True),
        (lambda: unevenly_lit(large_page(0)), True),
        (sheet_with_a_stamp, True),
        (lambda: photo(0).resize((500, 8000)), True),
        (lambda: Image.new("L", (1, 5000)), True),
        (lambda: large_page(0).reduce(3), False),
        (lambda: photo(0, 512).resize((2000, 1500)), False),
        (lambda: Image.new("RGB", (2000, 1500), "deepskyblue"), False),
    ],
)
def test_which_images_are_pages(make, expected):
    assert is_page(Picture(make())) is expected


def test_real_pages_and_photos(data):
    assert all(is_page(Picture.of_file(path)) for path in (data("washington") / "pages").iterdir())
    assert not any(is_page(Picture.of_file(path)) for path in data("camera").iterdir())


def test_each_image_has_features_from_one_extractor():
    for image, own, other in ((large_page(0), PAGE_DETAIL, OTHER_DETAIL), (photo(0), OTHER_DETAIL, PAGE_DETAIL)):
        assert len(own.extract(Picture(image))["codes"]) > 50
        assert other.extract(Picture(image))["offsets"].tolist() == [0, 0]


def test_a_faint_print_is_not_crowded_out_and_blank_paper_costs_nothing():
    counts = []
    for page in (large_page(0), Image.new("L", (1300, 1900), 225)):
        page.paste(photo(0, 300).convert("L").point(lambda tone: 150 + tone / 3), (200, 200))
        x, y = detail.places(PAGE_DETAIL.extract(Picture(page)), slice(None))[:, :2].T * 1900
        counts.append(np.sum((abs(x - 350) < 130) & (abs(y - 350) < 130)))
    assert counts[0] > 0.9 * counts[1] > 30
    assert y.max() < 700


def test_a_huge_scan_is_reduced(monkeypatch):
    monkeypatch.setattr(detail, "MAX_DETAIL_PIXELS", 500_000)
    assert detail._working_grey(Picture(large_page(0))).shape == (475, 325)


def test_tiles_leave_no_seams(monkeypatch):
    grey = np.asarray(photo(0, 512).convert("L"))
    whole = tiles.describe(grey, local.NORM)[0]
    monkeypatch.setattr(tiles, "_TILE", 96)
    tiled = tiles.describe(grey, local.NORM)[0]
    assert len(tiled) == pytest.approx(len(whole), rel=0.01)
    assert np.mean(np.linalg.norm(whole[:, None] - tiled, axis=2).min(axis=1) < 0.01) > 0.99


def test_codes_stay_near_their_descriptors_and_the_scan_finds_the_nearest():
    values = local.values(local.LOCAL.extract(Picture(photo(0, 512)))["descriptors"])
    stored = codes.encode(values)
    distances = ((codes.decode(stored)[:, None].astype(np.int16) - values[:200]) ** 2).sum(axis=2)
    assert np.mean(distances.argmin(axis=0) == np.arange(200)) > 0.95

    query, file = codes.coefficients(values[:50]), codes.one_list(len(stored))
    found, partners, nearness = codes.nearest(query, np.zeros((50, 1), np.int32), file, stored, 700)
    levels = codes._LEVELS[np.arange(64), (stored[:, :, None] >> np.arange(0, 8, 2) & 3).reshape(-1, 64)]
    oracle = ((levels[:, None] - query) ** 2).sum(axis=2)
    assert found.tolist() == np.flatnonzero(oracle.min(axis=1) < 700).tolist()
    assert partners.tolist() == oracle.argmin(axis=1)[found].tolist()
    assert nearness == pytest.approx(oracle.min(axis=1)[found], rel=1e-4)

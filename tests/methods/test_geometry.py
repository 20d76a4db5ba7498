"""`spot` for stamps and prints, and the choice of its means."""

import itertools

import numpy as np
import pytest
from PIL import Image, ImageDraw, ImageOps

from lookalike import Collection
from lookalike.engine import building
from lookalike.methods.spotting.base import Sought
from lookalike.methods.spotting.choice import means_for
from lookalike.sources.picture import Picture
from tests.indexing import photo
from tests.pages import overlap, word_image
from tests.stamps import large_page, lettered_stamp, round_stamp, stamp_on

QUERIES = {"round": round_stamp(), "lettered": lettered_stamp(), "print": photo(100, 280)}


@pytest.fixture(scope="module")
def stamped(tmp_path_factory):
    """Two pages with each query twice on each, and the places of each."""
    folder, places = tmp_path_factory.mktemp("stamped"), {name: [] for name in QUERIES}
    random = np.random.default_rng(0)
    for number in range(2):
        page = large_page(number)
        for name, centre in zip(itertools.cycle(QUERIES), itertools.product((330, 950), (350, 950, 1550))):
            box = stamp_on(page, QUERIES[name], centre, random.uniform(-25, 25), random.uniform(0.9, 1.3))
            places[name].append((f"{number}.jpg", box))
        page.save(folder / f"{number}.jpg", quality=80)
    return folder, places


def assert_come_first(hits, places, least_overlap=0.7):
    for id, box in places:
        assert any(hit.id == id and overlap(hit.box, box) > least_overlap for hit in hits[: len(places)]), (id, box)
    for first, second in itertools.combinations(hits[: len(places) + 3], 2):
        assert first.id != second.id or overlap(first.box, second.box) < 0.5


@pytest.mark.parametrize("name", QUERIES)
def test_every_place_comes_first_and_once(name, stamped):
    folder, places = stamped
    assert_come_first(Collection(folder).spot(QUERIES[name]), places[name])


def test_a_region_of_a_page_is_a_query(stamped):
    folder, places = stamped
    id, box = places["print"][0]
    assert_come_first(Collection(folder).spot(folder / id, region=box), places["print"], 0.5)


def test_segments_a_filter_and_k_change_no_place(stamped, tmp_path, monkeypatch):
    query, collection = QUERIES["print"], Collection(stamped[0])
    every = collection.spot(query, k=50)
    assert collection.spot(query, k=1) == every[:1]
    assert collection.spot(query, k=50, within="1*") == [hit for hit in every if hit.id == "1.jpg"]
    monkeypatch.setattr(building, "SEGMENT_ROWS", 1)
    assert Collection(stamped[0], tmp_path / "many").spot(query, k=50) == every


def test_a_border_of_many_ornaments(tmp_path):
    page, ornament = Image.new("L", (1500, 1200), 230), photo(5, 120)
    boxes = [stamp_on(page, ornament, (x, y)) for x in range(150, 1400, 120) for y in (100, 600, 1100)]
    page.save(tmp_path / "border.png")
    assert_come_first(Collection(tmp_path).spot(ornament, k=50), [("border.png", box) for box in boxes])


def test_a_logo_in_photos_and_a_box_that_the_edge_cuts(tmp_path):
    logo, large, small = photo(9, 200), photo(1, 512).resize((2000, 1500)), photo(2, 512)
    large.paste(logo.resize((150, 150)), (300, 1000))
    small.paste(logo, (380, 100))
    large.save(tmp_path / "large.jpg", quality=90)
    small.save(tmp_path / "small.png")
    places = [("large.jpg", (300, 1000, 150, 150)), ("small.png", (380, 100, 132, 200))]
    assert_come_first(Collection(tmp_path).spot(logo), places, 0.9)


def test_a_picture_without_features_is_nowhere(stamped):
    assert Collection(stamped[0]).spot(Image.linear_gradient("L")) == []


def silhouette():
    image = Image.new("L", (300, 200), 255)
    ImageDraw.Draw(image).polygon([(10, 190), (150, 10), (290, 190), (150, 90)], 0)
    return image


@pytest.mark.parametrize(
    ("image", "expected"),
    [
        (word_image("captain"), "ink"),
        (ImageOps.invert(word_image("journey", 80)), "ink"),
        (word_image("g"), "ink"),
        (Image.new("L", (200, 80), 255), "ink"),
        (round_stamp(), "geometry+ink"),
        (lettered_stamp("Paid", boldness=0), "geometry+ink"),
        (lettered_stamp(framed=False).rotate(15, expand=True, fillcolor=255), "geometry+ink"),
        (ImageOps.colorize(word_image("captain"), "red", "white"), "geometry+ink"),
        (silhouette(), "geometry+ink"),
        (photo(0), "geometry"),
    ],
)
def test_the_choice_of_means(image, expected):
    assert means_for(Sought(Picture(image))).label == expected

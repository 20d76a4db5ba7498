import numpy as np
import pytest
from PIL import Image, ImageOps

import lookalike
from lookalike.algorithms.local.geometry import mapped
from lookalike.methods.combine.fusion import standardised
from tests.drawings import character
from tests.sample_photos import sample

NAMES = ("astronaut.png", "coffee.png", "chelsea.png", "rocket.jpg", "motorcycle_left.png", "page.png", "coins.png")


@pytest.fixture(scope="module")
def mixed(tmp_path_factory):
    folder = tmp_path_factory.mktemp("mixed")
    for name in NAMES:
        sample(name, 500).save(folder / name)
    for letter in "AEOS47":
        Image.fromarray(255 - character(letter)).save(folder / f"glyph-{letter}.png")
    Image.new("RGB", (300, 200), "white").save(folder / "blank.png")
    return lookalike.Collection(folder, tmp_path_factory.mktemp("index"))


def test_a_mirrored_part_is_found_with_its_outline(mixed):
    best, *others = mixed.search(ImageOps.mirror(sample("astronaut.png", 500).crop((100, 50, 400, 300))))
    assert (best.id, best.mirrored) == ("astronaut.png", True)
    assert np.array(best.outline) == pytest.approx(np.array([[400, 50], [100, 50], [100, 300], [400, 300]]), abs=2)
    assert not any(hit.inliers for hit in others)


def test_a_region_chooses_what_to_look_for(mixed):
    collage = Image.new("RGB", (1000, 340))
    collage.paste(sample("coffee.png", 500), (0, 0))
    collage.paste(sample("chelsea.png", 500), (500, 0))
    assert mixed.search(collage, region=(0, 0, 500, 330))[0].id == "coffee.png"
    assert mixed.search(collage, region=(520, 0, 400, 300))[0].id == "chelsea.png"
    with pytest.raises(lookalike.UsageError, match="not inside"):
        mixed.search(collage, region=(900, 0, 200, 100))


@pytest.mark.parametrize("letter", "AEOS47")
def test_a_glyph_finds_its_like_among_photos(mixed, letter):
    assert mixed.search(character(letter, 28, slant=0.2))[0].id == f"glyph-{letter}.png"


def test_a_blank_query_verifies_nothing(mixed):
    hits = mixed.search(Image.new("RGB", (90, 90), "white"))
    assert hits[0].id == "blank.png"
    assert not any(hit.inliers for hit in hits)


def test_any_method_can_be_verified(mixed):
    assert mixed.search(sample("coffee.png").rotate(30), method="bov", verify=True)[0].inliers > 20


def test_the_first_hits_do_not_depend_on_k(mixed):
    assert mixed.search(sample("coffee.png"), 3) == mixed.search(sample("coffee.png"), 500)[:3]


def test_fused_evidence_ignores_a_methods_scale():
    scores = np.sort(np.random.default_rng(0).random(300))[::-1]
    values = standardised(scores, True)
    assert values == pytest.approx(standardised(scores * 40 - 99, True))
    assert (np.diff(values) < 0).all()
    assert values[[10, 100]] == pytest.approx([1, 0], abs=1e-5)


@pytest.mark.parametrize("scene", ["bikes", "boat", "graf", "leuven"])
def test_outlines_agree_with_the_true_homographies(data, scene):
    folder = data("affine") / scene
    width, height = Image.open(folder / "img1.jpg").size
    hits = {hit.id: hit for hit in lookalike.Collection(folder).search(folder / "img1.jpg")}
    for view in (2, 3, 4):
        true = mapped(np.loadtxt(folder / f"H1to{view}p"), np.array([[0, 0], [1, 0], [1, 1], [0, 1]]) * [width, height])
        assert np.linalg.norm(hits[f"img{view}.jpg"].outline - true, axis=1).mean() < 0.01 * width


def test_quality_on_views_of_objects(data):
    floors = {"auto": 3.97, "bov": 3.6, "ldm": 3.88}
    for result in lookalike.evaluate(data("ukbench"), method=list(floors), k=3):
        assert 1 + 3 * result.precision_at[3] >= floors[result.method]


def test_camera_photos_find_their_covers(data):
    (result,) = lookalike.evaluate(data("dvd") / "covers", data("dvd") / "photos", k=1)
    assert result.precision_at[1] >= 0.99

import io

import numpy as np
import pytest
from PIL import Image, ImageDraw, ImageEnhance, ImageFont, ImageOps

from lookalike.tasks.review.alignment import align
from tests.sample_photos import sample

EDITS = {
    "saved again": lambda image: image,
    "smaller": lambda image: image.resize((image.width * 3 // 4, image.height * 3 // 4), Image.Resampling.LANCZOS),
    "cropped": lambda image: image.crop((51, 37, image.width - 40, image.height - 20)),
    "mirrored": ImageOps.mirror,
    "mirrored crop": lambda image: ImageOps.mirror(image.crop((51, 37, image.width - 40, image.height - 20))),
    "on its side": lambda image: image.rotate(90, expand=True),
    "tilted": lambda image: ImageOps.crop(image.rotate(6, Image.Resampling.BICUBIC), 50),
    "darker": lambda image: ImageEnhance.Brightness(image).enhance(0.7),
    "black and white": lambda image: image.convert("L"),
}


def saved(image):
    file = io.BytesIO()
    image.save(file, "jpeg", quality=80)
    return np.asarray(Image.open(file))


def photo(is_changed):
    image = sample("astronaut.png", 512)
    if is_changed:
        ImageDraw.Draw(image).text((330, 120), "2019", "black", ImageFont.load_default(11))
    return image, (340, 127)


def invoice(is_changed):
    image, font, random = Image.new("RGB", (600, 700), "white"), ImageFont.load_default(15), np.random.default_rng(0)
    for line in range(22):
        text = f"Item {random.integers(1e9)} of order {random.integers(1e9)} costs"
        ImageDraw.Draw(image).text((70, 60 + 26 * line), text, "black", font)
    ImageDraw.Draw(image).text((420, 320), "185.00" if is_changed else "135.00", "black", font)
    return image, (433, 329)


@pytest.mark.parametrize("make", [photo, invoice])
@pytest.mark.parametrize("edit", EDITS)
def test_a_small_change_is_the_one_place_through_any_edit(make, edit):
    (original, _), (changed, (x, y)) = make(False), make(True)
    plain = align(np.asarray(original), saved(EDITS[edit](original)))
    assert plain.is_aligned
    assert not plain.places
    assert plain.has_other_tones == (edit == "darker" or (edit, make) == ("black and white", photo))
    ((left, top, width, height),) = align(np.asarray(original), saved(EDITS[edit](changed))).places
    assert left <= x <= left + width < left + 50
    assert top <= y <= top + height < top + 30


def test_the_map_of_a_crop_is_exact_either_way_round():
    whole = np.asarray(sample("coffee.png", 600))
    crop = saved(Image.fromarray(whole[40:340, 70:520]))
    corners = np.array([[0, 0, 1], [450, 300, 1]]).T
    for matrix in (align(whole, crop).matrix, np.linalg.inv(align(crop, whole).matrix)):
        assert pytest.approx(np.array([[70, 40], [520, 340]]), abs=0.2) == (matrix @ corners)[:2].T


def test_another_colour_of_the_same_brightness_is_a_place():
    first, second = np.full((2, 200, 200, 3), 128, np.uint8)
    first[::20] = second[::20] = 0
    first[84:96, 84:96], second[84:96, 84:96] = (200, 90, 90), (90, 146, 90)
    assert len(align(first, second).places) == 1


def test_unrelated_images_are_only_centred():
    found = align(np.asarray(sample("coffee.png")), np.asarray(sample("coins.png")))
    assert (found.is_aligned, found.places) == (False, [])


@pytest.mark.parametrize("shape", [(1, 1), (1, 900), (900, 2, 3), (40, 40)])
def test_blank_and_tiny_images(shape):
    blank = np.zeros(shape, np.uint8)
    assert align(blank, blank).to_json()["places"] == []
    assert np.isfinite(align(blank, np.asarray(sample("coffee.png"))).matrix).all()

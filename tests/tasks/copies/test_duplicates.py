import os
import shutil

import numpy as np
import pytest
from PIL import ExifTags, Image, ImageDraw, ImageFont

import lookalike
from benchmarks.edits import EDITS, save_edit
from tests.drawings import characters
from tests.sample_photos import sample

KINDS = {
    "halved": "resized or recompressed",
    "JPEG quality 20": "resized or recompressed",
    "squeezed": "resized or recompressed",
    "cropped to 70%": "cropped",
    "cropped to 30%": "cropped",
    "tilted": "turned",
    "turned": "turned",
    "mirrored": "mirrored",
}
PHOTO, OTHER = sample("astronaut.png", 512), sample("coffee.png", 600)


def saved(folder, **images):
    """As PNG files, the first the oldest."""
    folder.mkdir(exist_ok=True)
    for age, (name, image) in enumerate(images.items()):
        image.save(folder / f"{name}.png")
        os.utime(folder / f"{name}.png", (age, age))
    return folder


def groups(folder, **options):
    found = lookalike.Collection(folder).duplicates(**options)
    return {group.keep: {copy.id: copy.kind for copy in group.copies} for group in found}


def page(seed, changed_line=None):
    image, font = Image.new("L", (900, 1200), 255), ImageFont.load_default(22)
    draw = ImageDraw.Draw(image)
    draw.rectangle((60, 40, 200, 110), outline=0, width=4)
    draw.text((230, 50), "Quarterly report of the society", 0, ImageFont.load_default(36))
    for line in range(28):
        random = np.random.default_rng([seed, line, line == changed_line])
        words = ("".join(random.choice(list("etaoinshrdlu"), random.integers(2, 9))) for _ in range(11))
        draw.text((60, 170 + 34 * line), " ".join(words), 0, font)
    return image


def test_every_edit_is_found_with_its_kind_and_the_original_is_kept(tmp_path):
    saved(tmp_path, z_original=PHOTO, unrelated=OTHER)
    for seed, name in enumerate(EDITS):
        save_edit(tmp_path / "z_original.png", name, tmp_path / f"{name}.jpg", seed)
    shutil.copy(tmp_path / "z_original.png", tmp_path / "bytes.png")
    PHOTO.save(tmp_path / "pixels.bmp")
    expected = {f"{name}.jpg": KINDS.get(name, "edited") for name in EDITS}
    expected |= {"bytes.png": "identical bytes", "pixels.bmp": "identical pixels"}
    assert groups(tmp_path) == {"z_original.png": expected}


def test_the_original_beats_older_lesser_copies(tmp_path):
    crop = PHOTO.crop((60, 60, 400, 400)).resize((700, 700), Image.Resampling.BICUBIC)
    saved(tmp_path, enlarged_crop=crop, grey=PHOTO.convert("L"), half=PHOTO.reduce(2))
    PHOTO.save(tmp_path / "coarse.jpg", quality=30)
    PHOTO.save(tmp_path / "original.jpg", quality=80)
    Image.open(tmp_path / "original.jpg").save(tmp_path / "saved_again.jpg", quality=95)
    assert (tmp_path / "half.png").stat().st_size > (tmp_path / "original.jpg").stat().st_size
    assert {keep: len(copies) for keep, copies in groups(tmp_path).items()} == {"original.jpg": 5}


def test_plain_images_are_compared_by_their_pixels(tmp_path):
    solids = {name: Image.new("RGB", (80, 60), name) for name in ("blue", "white", "black")}
    ramp = Image.linear_gradient("L")
    others = {"same_grey_as_blue": solids["blue"].convert("L"), "small_blue": solids["blue"].reduce(2)}
    saved(tmp_path, **solids, **others, ramp=ramp, small_ramp=ramp.reduce(2), disc=Image.radial_gradient("L"))
    resized = "resized or recompressed"
    assert groups(tmp_path) == {"blue.png": {"small_blue.png": resized}, "ramp.png": {"small_ramp.png": resized}}


def test_pages_with_one_layout_and_other_words_are_not_copies(tmp_path):
    saved(tmp_path, first=page(0), second=page(1), one_line_changed=page(0, 12))
    page(0).reduce(2).save(tmp_path / "small.jpg", quality=70)
    assert groups(tmp_path) == {"first.png": {"small.jpg": "resized or recompressed"}}


def test_screens_with_other_messages_above_one_keyboard_are_not_copies(tmp_path):
    screens = {}
    for seed in range(2):
        screens[f"chat{seed}"] = screen = Image.new("RGB", (900, 1200), "steelblue")
        screen.paste(page(seed).crop((0, 160, 900, 280)), (0, 20))
        screen.paste(PHOTO.resize((900, 600)), (0, 600))
    assert groups(saved(tmp_path, **screens)) == {}


def test_faint_unrelated_images_are_not_copies():
    stack = characters(6)
    for faint in (stack // 128, (stack - 33.0) / 78, stack / 255_000, stack.astype(np.uint16) + 30_000):
        assert lookalike.Collection(faint).duplicates() == []


def test_files_that_share_only_their_first_frame_are_not_copies(tmp_path):
    for number in range(2):
        PHOTO.save(tmp_path / f"{number}.tif", save_all=True, append_images=[page(number)])
    assert groups(saved(tmp_path, still=PHOTO)) == {}


def test_other_hues_are_an_edit(tmp_path):
    saved(tmp_path, photo=OTHER, swapped=Image.fromarray(np.asarray(OTHER)[..., ::-1]))
    assert groups(tmp_path) == {"photo.png": {"swapped.png": "edited"}}


def test_a_shared_logo_makes_no_copy(tmp_path):
    logo, first, second = sample("coins.png", 150), PHOTO.copy(), OTHER.resize(PHOTO.size)
    first.paste(logo, (10, 10))
    second.paste(logo, (10, 10))
    assert groups(saved(tmp_path, first=first, second=second)) == {}


def test_a_collage_replaces_no_picture_in_it_and_hides_no_copy(tmp_path):
    collage = OTHER.resize((1200, 800))
    collage.paste(PHOTO, (100, 100))
    saved(tmp_path, original=PHOTO, collage=collage, tilted=PHOTO.rotate(25, Image.Resampling.BICUBIC))
    assert groups(tmp_path) == {"original.png": {"tilted.png": "turned"}}


def test_the_ends_of_a_cross_fade_never_share_a_group(tmp_path):
    steps = {f"{step:02}": Image.blend(PHOTO, OTHER.resize(PHOTO.size), step / 19) for step in range(20)}
    members = [{keep, *copies} for keep, copies in groups(saved(tmp_path, **steps)).items()]
    assert members
    assert not any({"00.png", "19.png"} <= group for group in members)


def test_alpha_and_orientation_are_read_before_comparing(tmp_path):
    random = np.random.default_rng(0)
    drawings = [Image.new("RGBA", (64, 64)) for _ in range(2)]
    for drawing, glyph in zip(drawings, characters(2), strict=True):
        drawing.putalpha(Image.fromarray(glyph).resize((64, 64)))
    sprites = [np.array(PHOTO.resize((64, 64)).convert("RGBA")) for _ in range(2)]
    for sprite in sprites:
        sprite[:20, :, :3], sprite[:20, :, 3] = random.integers(0, 256, (20, 64, 3)), 0
    saved(tmp_path, a=drawings[0], b=drawings[1], c=Image.fromarray(sprites[0]), d=Image.fromarray(sprites[1]), e=OTHER)
    exif = Image.Exif()
    exif[ExifTags.Base.Orientation] = 6
    OTHER.rotate(90, expand=True).save(tmp_path / "f.jpg", exif=exif, quality=95)
    assert groups(tmp_path) == {"c.png": {"d.png": "identical pixels"}, "e.png": {"f.jpg": "resized or recompressed"}}


def test_links_are_not_copies(tmp_path):
    saved(tmp_path, a=PHOTO)
    os.link(tmp_path / "a.png", tmp_path / "hard.png")
    (tmp_path / "soft.png").symlink_to("a.png")
    (tmp_path / "up").symlink_to("..")
    assert groups(tmp_path) == {}


def test_thousands_of_copies_are_one_group(tmp_path):
    content = (saved(tmp_path, a=PHOTO.reduce(16)) / "a.png").read_bytes()
    for number in range(2000):
        (tmp_path / f"{number}.png").write_bytes(content)
    assert {keep: len(copies) for keep, copies in groups(tmp_path).items()} == {"a.png": 2000}


@pytest.mark.parametrize("count", [0, 1, 2])
def test_tiny_collections_have_no_groups(tmp_path, count):
    assert groups(saved(tmp_path, **dict([("a", PHOTO), ("b", Image.new("L", (1, 1)))][:count]))) == {}


def test_against_lists_only_what_is_shared_and_keeps_the_other(tmp_path):
    cat = sample("chelsea.png", 451)
    library = saved(tmp_path / "library", a=PHOTO, a_again=PHOTO.reduce(2), small=OTHER.reduce(2))
    new = saved(tmp_path / "new", mirror=PHOTO.transpose(0), same=PHOTO, large=OTHER, cat=cat, cat_again=cat)
    os.link(library / "a_again.png", new / "linked.png")
    found = lookalike.Collection(new).duplicates(library)
    assert {group.keep: {copy.id: copy.is_copy for copy in group.copies} for group in found} == {
        "a.png": {"same.png": True, "mirror.png": True},
        "small.png": {"large.png": False},
    }


def test_against_never_lists_a_file_of_the_other_collection(tmp_path):
    library = saved(tmp_path / "library", a=PHOTO, b=PHOTO, c=PHOTO.reduce(2))
    saved(tmp_path, outside=PHOTO.reduce(3))
    assert groups(tmp_path, against=library) == {"a.png": {"outside.png": "resized or recompressed"}}
    assert groups(library, against=library) == {}


def test_glyphs_that_leaked_into_another_stack_are_found():
    train, test = characters(300), characters(60, seed=1)[:, ::-1].copy()
    test[7], test[20] = train[100], train[200] * 0.8
    found = lookalike.Collection(test).duplicates(train)
    assert {copy.id: copy.kind for group in found for copy in group.copies} == {7: "identical bytes", 20: "edited"}


def test_handwritten_digits_are_not_copies_of_each_other(data):
    assert lookalike.Collection(data("mnist") / "t10k-images-idx3-ubyte.gz").duplicates() == []


def test_other_shots_are_listed_only_on_request(tmp_path):
    saved(tmp_path, left=sample("motorcycle_left.png", 640), right=sample("motorcycle_right.png", 640), other=OTHER)
    assert groups(tmp_path) == {}
    assert groups(tmp_path, similar=True) == {"left.png": {"right.png": "similar"}}


def test_a_dismissed_pair_stays_so_through_renames_and_rebuilds(tmp_path):
    collection = lookalike.Collection(saved(tmp_path, a=PHOTO, b=PHOTO.reduce(2), c=OTHER, d=OTHER))
    collection.dismiss("a.png", "b.png")
    collection.dismiss("c.png", "d.png")
    (tmp_path / "b.png").rename(tmp_path / "renamed.png")
    collection.update(rebuild=True)
    assert groups(tmp_path) == {}
    collection.dismiss("a.png", "renamed.png", undo=True)
    assert list(groups(tmp_path)) == ["a.png"]


def test_a_file_that_changed_since_indexing_is_not_called_a_copy(tmp_path):
    collection = lookalike.Collection(saved(tmp_path, a=PHOTO, b=PHOTO, c=PHOTO.reduce(2)))
    assert len(collection.duplicates()[0].copies) == 2
    saved(tmp_path, b=OTHER, c=OTHER.reduce(2))
    assert not [copy for group in collection.duplicates() if group.keep == "a.png" for copy in group.copies]

"""What may go, and what never may."""

import os
import struct

import numpy as np
import pytest
from PIL import ExifTags, Image, ImageCms, ImageFilter, PngImagePlugin

import lookalike
from benchmarks import hazards
from benchmarks.savings import (
    LESSER,
    PLAIN,
    camera_exif,
    encoded,
    scaled,
    shown,
    stripped,
    with_segment,
    write_shuffled,
)
from lookalike.tasks.copies.find import find_duplicates
from tests.sample_photos import sample

PHOTOS = [sample(name, 384) for name in ("astronaut.png", "coffee.png", "chelsea.png", "motorcycle_left.png")]
PHOTO = PHOTOS[0]
ORIGINAL = encoded(PHOTO, quality=92, exif=camera_exif())
SMALL = encoded(scaled(shown(ORIGINAL), 0.5), quality=80)


def write(folder, files):
    """The first is the oldest."""
    for age, (name, data) in enumerate(files.items()):
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(data)
        os.utime(folder / name, (age, age))
    return folder


def found(folder, **options):
    return lookalike.Collection(folder).duplicates(**options)


def spare(folder, **options):
    """Each spare copy with the file that covers it."""
    return {copy.id: copy.cover.id for copy in found(folder, **options).spare}


@pytest.mark.parametrize("kind", [kind for kind in [*PLAIN, *LESSER] if kind != "identical"])
def test_the_original_leads_whatever_the_names_and_dates(tmp_path, kind):
    seed = len(kind)
    exif = camera_exif(orientation=6) if seed % 2 else Image.Exif()
    original = encoded(PHOTOS[seed % 4], quality=90, exif=exif)
    copy = {**PLAIN, **LESSER}[kind](original, np.random.default_rng(seed))
    names = write_shuffled(tmp_path / "photos", [original, copy], seed)
    (group,) = found(tmp_path / "photos")
    assert (group.keep, group.copies[0].id) == tuple(names)
    if kind in PLAIN or kind in ("watermarked", "damaged"):
        assert group.copies[0].is_spare == (kind in PLAIN), group.copies[0].reason


@pytest.mark.parametrize("seed", range(2 * (len(hazards.IN_PIXELS) + len(hazards.IN_FILES))))
def test_a_copy_that_has_something_of_its_own_is_never_spare(tmp_path, seed):
    rng = np.random.default_rng(seed)
    changes, photo = [*hazards.IN_PIXELS, *hazards.IN_FILES], PHOTOS[rng.integers(4)]
    change = changes[seed % len(changes)]
    if change in hazards.IN_PIXELS:
        pair = hazards.IN_PIXELS[change](photo, rng, hazards.SAVINGS[rng.choice(list(hazards.SAVINGS))])
    else:
        pair = hazards.IN_FILES[change](photo, rng)
    names = write_shuffled(tmp_path / "photos", pair, seed)
    assert names[1] not in spare(tmp_path / "photos"), change


def test_a_stripped_copy_goes_and_never_the_one_with_the_tags(tmp_path):
    assert spare(write(tmp_path, {"bare.jpg": stripped(ORIGINAL), "tagged.jpg": ORIGINAL})) == {
        "bare.jpg": "tagged.jpg"
    }


def test_where_each_has_something_both_stay_and_the_reason_names_it(tmp_path):
    exif = camera_exif()
    exif.get_ifd(ExifTags.IFD.GPSInfo)[ExifTags.GPS.GPSLatitudeRef] = "N"
    write(tmp_path, {"large.jpg": ORIGINAL, "small.jpg": with_segment(SMALL, 0xE1, exif.tobytes())})
    (copy,) = found(tmp_path).copies
    assert (copy.id, copy.is_spare, copy.reason) == ("small.jpg", False, "It holds what large.jpg lacks: place.")


def test_metadata_that_both_have_or_that_only_describes_the_saving_keeps_nothing(tmp_path):
    rating, exif, text = hazards.xmp("<xmp:Rating>4</xmp:Rating>"), camera_exif(), PngImagePlugin.PngInfo()
    original = encoded(PHOTO, quality=92, exif=exif, xmp=rating)
    exif[ExifTags.Base.Software], exif[ExifTags.Base.DateTime] = "An editor", "2024:01:01 00:00:00"
    text.add_text("Software", "An editor")
    text.add_itxt("XML:com.adobe.xmp", rating.decode(), zip=True)
    files = {"a.webp": encoded(shown(original), "WEBP", exif=exif, xmp=rating), "original.jpg": original}
    files["b.png"] = encoded(shown(original), "PNG", exif=exif, pnginfo=text)
    assert spare(write(tmp_path, files)) == {"a.webp": "original.jpg", "b.png": "original.jpg"}


def wide_profile():
    """sRGB's, with a purer red and green."""
    profile = bytearray(ImageCms.ImageCmsProfile(ImageCms.createProfile("sRGB")).tobytes())
    for tag, colour in ((b"rXYZ", (0.61, 0.31, 0.02)), (b"gXYZ", (0.21, 0.63, 0.06))):
        (start,) = struct.unpack_from(">I", profile, profile.index(tag) + 4)
        struct.pack_into(">3i", profile, start + 8, *(int(value * 65536) for value in colour))
    return bytes(profile)


def test_a_profile_is_kept_and_a_copy_may_keep_or_apply_it(tmp_path):
    wide = encoded(PHOTO, quality=92, icc_profile=wide_profile())
    applied = Image.fromarray(lookalike.Collection(write(tmp_path, {"wide.jpg": wide})).picture("wide.jpg").decode()[0])
    files = {
        "kept.jpg": encoded(scaled(shown(wide), 0.5), icc_profile=wide_profile()),
        "applied.jpg": encoded(scaled(applied, 0.6)),
    }
    assert spare(write(tmp_path, files)) == {"kept.jpg": "wide.jpg", "applied.jpg": "wide.jpg"}
    (tmp_path / "wide.jpg").write_bytes(stripped(wide))
    assert "kept.jpg" not in spare(tmp_path)


def test_a_fine_webp_does_not_go_for_a_poor_jpeg_of_the_same_picture(tmp_path):
    files = {
        "poor.jpg": encoded(PHOTO, quality=30),
        "fine.webp": encoded(PHOTO.point(lambda v: v ^ 1), "WEBP", quality=92),
    }
    assert "fine.webp" not in spare(write(tmp_path, files))


def test_two_saves_of_one_master_are_copies(tmp_path):
    files = {"coarse.jpg": encoded(PHOTO, quality=70), "fine.jpg": encoded(PHOTO, quality=92)}
    assert spare(write(tmp_path, files)) == {"coarse.jpg": "fine.jpg"}


def test_a_copy_that_stays_covers_its_own_copies(tmp_path):
    crop = encoded(PHOTO.crop((40, 40, 330, 330)), quality=92)
    rated = with_segment(SMALL, 0xFE, b"the one for the card")
    files = {"original.jpg": ORIGINAL, "crop.jpg": crop, "crop (2).jpg": crop, "rated.jpg": rated}
    files["small crop.jpg"] = encoded(scaled(shown(crop), 0.7), quality=80)
    files["rated again.jpg"] = encoded(shown(rated), quality=60, comment="the one for the card")
    (group,) = found(write(tmp_path, files))
    covers = {"crop (2).jpg": "crop.jpg", "small crop.jpg": "crop.jpg", "rated again.jpg": "rated.jpg"}
    assert (group.keep, spare(tmp_path)) == ("original.jpg", covers)
    assert all(covers[copy.id] in copy.reason for copy in group.copies if copy.is_spare)
    assert group.spare_bytes == sum(len(files[name]) for name in covers)


def test_a_file_of_pages_goes_only_whole_and_is_listed_once(tmp_path):
    pages = encoded(PHOTO, "TIFF", save_all=True, append_images=[PHOTOS[1].copy(), PHOTOS[1].copy()])
    groups = found(write(tmp_path, {"a.tif": pages, "b.tif": pages, "page.png": encoded(PHOTOS[1], "PNG")}))
    assert ([copy.id for copy in groups.copies], groups.spare_bytes) == (["b.tif"], len(pages))


def test_among_equals_a_preferred_folder_wins_then_the_name_then_the_age(tmp_path):
    write(tmp_path, dict.fromkeys(["b/x - Copy.jpg", "b/x (1).jpg", "b/x.jpg", "c/x.jpg", "a/x (2).jpg"], ORIGINAL))
    assert found(tmp_path)[0].keep == "b/x.jpg"
    assert found(tmp_path, prefer=tmp_path / "a")[0].keep == "a/x (2).jpg"
    assert found(tmp_path, prefer=[tmp_path / "c", tmp_path / "a"])[0].keep == "c/x.jpg"
    with pytest.raises(lookalike.InputError, match="no such folder"):
        found(tmp_path, prefer=tmp_path / "d")


def test_a_preferred_folder_does_not_make_a_lesser_copy_the_keeper(tmp_path):
    write(tmp_path, {"web/a.jpg": SMALL, "a.jpg": ORIGINAL})
    assert spare(tmp_path, prefer=tmp_path / "web") == {"web/a.jpg": "a.jpg"}


def test_a_chosen_keeper_leads_and_costs_nothing_better(tmp_path):
    collection = lookalike.Collection(write(tmp_path, {"a.jpg": ORIGINAL, "b.jpg": ORIGINAL, "small.jpg": SMALL}))
    groups = find_duplicates(collection.engine, None, False, keepers={collection.picture("small.jpg").digest})
    assert (groups[0].keep, {copy.id: copy.cover.id for copy in groups.spare}) == ("small.jpg", {"b.jpg": "a.jpg"})
    groups = find_duplicates(collection.engine, None, False, keepers={str(tmp_path / "b.jpg")})
    assert (groups[0].keep, {copy.id for copy in groups.spare}) == ("b.jpg", {"a.jpg", "small.jpg"})


def test_against_a_poorer_library_the_originals_are_better_and_stay(tmp_path):
    other = encoded(PHOTOS[1], quality=92)
    library = write(tmp_path / "library", {"a.jpg": encoded(shown(ORIGINAL), quality=40), "b.jpg": other})
    card = write(tmp_path / "card", {"a.jpg": ORIGINAL, "b.jpg": other, "b.webp": encoded(shown(other), "WEBP")})
    copies = {copy.id: (copy.is_better, copy.is_spare) for copy in found(card, against=library).copies}
    assert copies == {"a.jpg": (True, False), "b.jpg": (False, True), "b.webp": (False, True)}


def test_against_any_file_of_the_library_may_cover(tmp_path):
    noted = with_segment(SMALL, 0xFE, b"a note")
    library = write(tmp_path / "library", {"a.jpg": ORIGINAL, "noted.jpg": noted})
    assert spare(write(tmp_path / "card", {"same.jpg": noted}), against=library) == {"same.jpg": "noted.jpg"}


def test_a_dismissed_pair_does_not_meet_again_through_a_third_copy(tmp_path):
    tiny = encoded(scaled(shown(ORIGINAL), 0.4), quality=80)
    collection = lookalike.Collection(write(tmp_path, {"a.jpg": SMALL, "b.jpg": tiny}))
    collection.dismiss("a.jpg", "b.jpg")
    (group,) = found(write(tmp_path, {"original.jpg": ORIGINAL}))
    assert (group.keep, len(group.copies)) == ("original.jpg", 1)


def test_copies_that_were_each_dismissed_are_no_copies_of_each_other(tmp_path):
    tiny = encoded(scaled(shown(ORIGINAL), 0.4), quality=80)
    collection = lookalike.Collection(write(tmp_path, {"original.jpg": ORIGINAL, "a.jpg": SMALL, "b.jpg": tiny}))
    collection.dismiss("original.jpg", "a.jpg")
    collection.dismiss("original.jpg", "b.jpg")
    assert found(tmp_path) == []


@pytest.mark.parametrize("has_tags", [True, False])
def test_a_burst_is_similar_at_most_and_its_sharpest_frame_leads(tmp_path, has_tags):
    rng, files = np.random.default_rng(0), {}
    for number, blur in enumerate((0.7, 0, 0.5)):
        frame = hazards.exposed(PHOTO.filter(ImageFilter.GaussianBlur(blur)), rng)
        files[f"{number}.jpg"] = encoded(frame, quality=92, exif=camera_exif(0, f"{number}0") if has_tags else b"")
    (group,) = found(write(tmp_path, files), similar=True)
    assert (group.keep, [copy.kind for copy in group.copies]) == ("1.jpg", ["similar"] * 2)
    assert group.spare_bytes == 0


def test_screens_of_one_form_are_no_copies_but_their_copies_are_found(tmp_path):
    screens = {f"{digit}.png": hazards.receipt(0, f"4{digit}.50") for digit in range(10)}
    files = {name: encoded(screen, "PNG") for name, screen in screens.items()}
    files["small.jpg"] = encoded(scaled(screens["8.png"], 0.6), quality=80)
    groups = found(write(tmp_path, files))
    assert [(copy.id, copy.cover.id) for copy in groups.copies] == [("small.jpg", "8.png")]


def test_real_brackets_and_focus_pairs_are_never_spare(data):
    pairs = [(copy.id, copy.cover.id) for copy in found(data("shots")).spare]
    # The set holds one pair twice, under two names.
    assert all(id.rpartition("_")[2] == cover.rpartition("_")[2] for id, cover in pairs)


def test_each_shot_of_a_burst_keeps_its_own_copy(tmp_path):
    rng = np.random.default_rng(0)
    shots = {name: encoded(hazards.exposed(PHOTO, rng), quality=92) for name in ("a.jpg", "b.jpg")}
    write(tmp_path, shots | {f"coarse {name}": encoded(shown(data), quality=75) for name, data in shots.items()})
    assert spare(tmp_path) == {"coarse a.jpg": "a.jpg", "coarse b.jpg": "b.jpg"}


def test_a_jpeg_whose_end_is_zeros_does_not_lead(tmp_path):
    lost = len(ORIGINAL) // 10
    write(tmp_path, {"a.jpg": ORIGINAL[:-lost] + bytes(lost) + ORIGINAL[-2:], "b.jpg": ORIGINAL})
    assert [(group.keep, group.spare_bytes) for group in found(tmp_path)] == [("b.jpg", 0)]


def test_a_photo_does_not_go_for_a_cut_out_that_hides_its_background(tmp_path):
    cut_out = np.array(PHOTO.convert("RGBA"))
    cut_out[:40, :40, 3] = 0
    PHOTO.save(tmp_path / "photo.png")
    Image.fromarray(cut_out).save(tmp_path / "cut-out.png")
    assert not spare(tmp_path)


@pytest.mark.parametrize("suffix", ["webp", "gif"])
def test_a_slightly_warmer_conversion_stays(tmp_path, suffix):
    (tmp_path / "original.jpg").write_bytes(ORIGINAL)
    warmer = (np.asarray(shown(ORIGINAL)) * [1.025, 1, 0.975]).clip(0, 255).round().astype(np.uint8)
    Image.fromarray(warmer).save(tmp_path / f"warmer.{suffix}")
    assert not spare(tmp_path)

import io

import imagecodecs
import numpy as np
import pytest
from PIL import Image, ImageCms

from lookalike.sources.picture import Picture
from lookalike.sources.readers.colour import matrix_profile, profile_of_code_points
from tests.indexing import encoded, photo
from tests.sources.readers.comparing import distance

PHOTO = photo(0).resize((256, 256), Image.Resampling.BICUBIC)
SRGB = ImageCms.ImageCmsProfile(ImageCms.createProfile("sRGB"))
LEVELS = np.linspace(0, 1, 1024)
PROFILES = {
    "Display P3": profile_of_code_points(12, 13),
    "Adobe RGB": matrix_profile((0.64, 0.33, 0.21, 0.71, 0.15, 0.06), LEVELS**2.2),
    "ProPhoto": matrix_profile((0.7347, 0.2653, 0.1596, 0.8404, 0.0366, 0.0001), LEVELS**1.8),
}
LOSSLESS = {
    "PNG": {},
    "TIFF": {},
    "WEBP": {"lossless": True},
    "JPEG": {"quality": 100, "subsampling": 0},
    "AVIF": {"quality": 100, "subsampling": "4:4:4", "speed": 10},
}


def converted(profile, mode="RGB"):
    return ImageCms.profileToProfile(PHOTO, SRGB, ImageCms.ImageCmsProfile(io.BytesIO(profile)), outputMode=mode)


@pytest.mark.parametrize("format", LOSSLESS)
@pytest.mark.parametrize("name", PROFILES)
def test_a_wide_version_has_the_same_colours(name, format):
    wide = converted(PROFILES[name])
    picture = Picture(encoded(wide, format, icc_profile=PROFILES[name], **LOSSLESS[format]))
    assert distance(picture.pixels, PHOTO) < 2.5 < 4 < distance(wide, PHOTO)


def test_display_p3_has_its_published_red():
    red = Image.new("RGB", (8, 8), (234, 51, 35))
    assert np.abs(Picture(encoded(red, icc_profile=PROFILES["Display P3"])).pixels[0, 0] - [255, 0, 0]).max() < 6


def test_a_heic_that_names_its_colours_by_number():
    pytest.importorskip("pillow_heif").register_heif_opener()
    wide = Image.fromarray(np.asarray(converted(PROFILES["Display P3"])))
    heic = encoded(wide, "HEIF", quality=-1, chroma=444, color_primaries=12, transfer_characteristics=13)
    assert distance(Picture(heic).pixels, PHOTO) < 2


def test_an_hdr_avif_shows_paper_white_as_nearly_white():
    # By ITU-R BT.2408, white is at 58% of the PQ signal, and an 18% grey card at 38%.
    for signal, level in ((0.58, 250), (0.38, 101)):
        flat = np.full((16, 16, 3), round(255 * signal), np.uint8)
        avif = imagecodecs.avif_encode(flat, 100, primaries=9, transfer=16, matrix=9)
        assert distance(Picture(bytes(avif)).pixels, level) < 5


def test_a_jpeg_xl_keeps_the_profile_of_its_jpeg():
    jpeg = encoded(converted(PROFILES["ProPhoto"]), "JPEG", icc_profile=PROFILES["ProPhoto"], **LOSSLESS["JPEG"])
    assert distance(Picture(bytes(imagecodecs.jpegxl_encode_jpeg(jpeg))).pixels, PHOTO) < 2


def test_a_grey_profile_is_applied():
    profile = bytes(imagecodecs.cms_profile("gray", gamma=1.0))
    assert distance(Picture(encoded(Image.new("L", (8, 8), 128), icc_profile=profile)).pixels, 188) < 2


def test_inks_are_shown_as_they_print(data):
    samples = data("more-formats") / "cmyk_layers.jxl"
    profile = Picture.of_file(samples)._stored_working.profile
    inks = converted(profile, "CMYK")
    printed = ImageCms.profileToProfile(inks, io.BytesIO(profile), SRGB, outputMode="RGB")
    assert distance(Picture(encoded(inks, "TIFF", icc_profile=profile)).pixels, printed) < 1
    # One word of this sample is in black ink alone.
    assert (Picture.of_file(samples).pixels.max(axis=2) < 50).sum() > 1000


@pytest.mark.parametrize(
    "profile",
    [SRGB.tobytes(), b"junk" * 50, PROFILES["Adobe RGB"][:200], bytes(imagecodecs.cms_profile("gray", gamma=1.0))],
    ids=["sRGB", "junk", "cut short", "of another mode"],
)
def test_srgb_and_useless_profiles_change_nothing(profile):
    assert np.array_equal(Picture(encoded(PHOTO.copy(), icc_profile=profile)).pixels, PHOTO)


def test_a_profile_is_no_part_of_the_fingerprint():
    plain, tagged = (Picture(encoded(PHOTO.copy(), icc_profile=each)) for each in (None, PROFILES["ProPhoto"]))
    assert plain.fingerprint == tagged.fingerprint
    assert distance(plain.pixels, tagged.pixels) > 4

import re
import struct
import zlib

import numpy as np
import pytest
from PIL import ExifTags, Image, ImageCms, PngImagePlugin

from lookalike import Collection
from lookalike.errors import InputError
from lookalike.sources.picture import Picture
from lookalike.sources.readers import registry
from lookalike.sources.source import read_picture
from lookalike.sources.walk import IMAGE_SUFFIXES
from tests.drawings import character
from tests.indexing import best, encoded, photo, python, write_photos
from tests.sources.readers.comparing import distance

WIDE = photo(0).crop((0, 0, 128, 80))
GREY = np.asarray(WIDE.convert("L"))


def in_lab(image):
    srgb, lab = ImageCms.createProfile("sRGB"), ImageCms.createProfile("LAB")
    return ImageCms.buildTransform(srgb, lab, "RGB", "LAB").apply(image)


VERSIONS = {
    "16-bit": (Image.fromarray(GREY.astype(np.uint16) * 257), "PNG"),
    "16-bit big-endian": (Image.fromarray((GREY.astype(np.uint16) * 257).astype(">u2")), "TIFF"),
    "16-bit PGM": (Image.fromarray(GREY.astype(np.uint16) * 257), "PPM"),
    "12 in 16": (Image.fromarray(GREY.astype(np.uint16) * 16), "TIFF"),
    "32-bit": (Image.fromarray(GREY.astype(np.int32)), "TIFF"),
    "float to 1": (Image.fromarray(GREY.astype(np.float32) / 255), "TIFF"),
    "float to 255": (Image.fromarray(GREY.astype(np.float32)), "TIFF"),
    "palette": (WIDE.quantize(), "GIF"),
    "1-bit": (WIDE.resize((1280, 800)).convert("1"), "PNG"),
    "CMYK": (WIDE.convert("CMYK"), "JPEG"),
    "Lab": (in_lab(WIDE), "TIFF"),
    "WebP": (WIDE, "WEBP"),
    "AVIF": (WIDE, "AVIF"),
    "PPM": (WIDE, "PPM"),
}


@pytest.mark.parametrize("name", VERSIONS)
def test_every_depth_and_mode_finds_the_8_bit_version(name, tmp_path):
    image, format = VERSIONS[name]
    WIDE.save(write_photos(tmp_path, range(1, 5)) / "plain.png")
    for query in (image, encoded(image, format)):
        assert best(Collection(tmp_path), query) == "plain.png"
        assert distance(Image.fromarray(read_picture(query).grey).resize(WIDE.size), GREY) < 6


@pytest.mark.parametrize(("ink", "paper"), [("black", "white"), ("white", "black")])
@pytest.mark.parametrize("mode", ["RGBA", "LA"])
def test_strokes_in_alpha_are_found_by_their_opaque_copies(ink, paper, mode, tmp_path):
    strokes = {text: Image.fromarray(character(text)) for text in "AS4"}
    for text, alpha in strokes.items():
        drawing = Image.new(mode, alpha.size, ink)
        drawing.putalpha(alpha)
        drawing.save(tmp_path / f"{text}.png")
    for text, alpha in strokes.items():
        opaque = Image.composite(Image.new("L", alpha.size, ink), Image.new("L", alpha.size, paper), alpha)
        assert [best(Collection(tmp_path), opaque, method) for method in ("auto", "pixels")] == [f"{text}.png"] * 2


def test_colours_under_transparent_pixels_do_not_count():
    mask = Image.fromarray(character("O", 128) > 0)
    sprites = [Image.composite(photo(0), hidden, mask) for hidden in (photo(1), Image.new("RGB", mask.size, "white"))]
    for sprite in sprites:
        sprite.putalpha(mask)
    assert np.array_equal(*(Picture(encoded(sprite)).decode(50)[0] for sprite in sprites))


@pytest.mark.parametrize("format", ["JPEG", "PNG", "TIFF", "WEBP", "AVIF"])
@pytest.mark.parametrize(
    ("orientation", "stored"),
    list(
        enumerate(
            [
                GREY,
                GREY[:, ::-1],
                GREY[::-1, ::-1],
                GREY[::-1],
                GREY.T,
                GREY.T[::-1],
                GREY.T[::-1, ::-1],
                GREY.T[:, ::-1],
            ],
            1,
        )
    ),
)
def test_orientation(format, orientation, stored):
    exif = Image.Exif()
    exif[ExifTags.Base.Orientation] = orientation
    picture = Picture(encoded(Image.fromarray(stored), format, exif=exif))
    assert picture.size == picture.decode(32)[1] == (128, 80)
    assert picture.decode(32)[0].shape[:2] == (20, 32)
    assert distance(picture.grey, GREY) < 5


@pytest.mark.filterwarnings("ignore::UserWarning:PIL")
@pytest.mark.parametrize("format", ["JPEG", "PNG", "WEBP"])
@pytest.mark.parametrize("junk", [b"Exif\0\0junk" * 5, b"Exif\0\0II*\0\x08\0\0\0\xff\xff" + bytes(range(60))])
def test_junk_in_the_exif_block(format, junk):
    assert distance(Picture(encoded(WIDE, format, exif=junk)).grey, GREY) < 5


@pytest.mark.parametrize("format", ["JPEG", "PNG", "BMP", "GIF", "PPM", "TIFF", "WEBP", "AVIF"])
def test_half_a_file_is_refused(format):
    whole = encoded(WIDE, format)
    with pytest.raises(InputError, match=r"damaged|not an image"):
        read_picture(whole[: len(whole) // 2])


JPEG_KINDS = [{}, {"progressive": True}, {"restart_marker_rows": 1}, {"optimize": True, "subsampling": 0}]


@pytest.mark.parametrize("options", JPEG_KINDS, ids=str)
@pytest.mark.parametrize("mode", ["L", "RGB", "CMYK"])
def test_a_jpeg_may_lack_its_end_marker_but_nothing_more(mode, options):
    whole = encoded(WIDE.convert(mode), "JPEG", **options)
    for lost in (1, 2):
        assert np.array_equal(Picture(whole[:-lost]).decode(32)[0], Picture(whole).decode(32)[0])
    markers = [found.start() for found in re.finditer(rb"\xff[\xc4\xd0-\xd7\xda]", whole)]
    for length in [len(whole) - 8, len(whole) * 4 // 5, *markers, *(start + 2 for start in markers)]:
        with pytest.raises(InputError):
            Picture(whole[:length]).decode(32)


def test_a_png_with_a_long_history_is_read():
    text = PngImagePlugin.PngInfo()
    text.add_itxt("XML:com.adobe.xmp", "<edit/>" * 500_000, zip=True)
    assert np.array_equal(Picture(encoded(WIDE.copy(), pnginfo=text)).pixels, WIDE)


@pytest.mark.filterwarnings("ignore::PIL.Image.DecompressionBombWarning")
@pytest.mark.parametrize("side", [16_000, 100_000])
def test_too_many_pixels_are_refused_from_the_header(side):
    header = b"IHDR" + struct.pack(">2I5B", side, side, 8, 0, 0, 0, 0)
    png = encoded(Image.new("L", (1, 1)))
    with pytest.raises(InputError, match="limit of 250 megapixels"):
        read_picture(png[:12] + header + struct.pack(">I", zlib.crc32(header)) + png[33:])


def test_a_200_megapixel_jpeg_needs_little_memory(tmp_path):
    Image.fromarray(GREY).resize((16320, 12240), Image.Resampling.NEAREST).save(tmp_path / "phone.jpg")
    script = """
import re, sys
from lookalike.sources.source import read_picture
print(*read_picture(sys.argv[1]).size, re.search(r"VmHWM:\\s+(\\d+)", open("/proc/self/status").read())[1])
"""
    if not (tmp_path / "/proc/self/status").exists():
        pytest.skip("peak memory is read from /proc")
    result = python("-c", script, tmp_path / "phone.jpg")
    width, height, peak_kilobytes = map(int, result.stdout.split())
    assert (width, height, result.stderr) == (16320, 12240, "")
    assert peak_kilobytes < 150_000


def test_heic_without_the_extra_says_how_to_get_it_and_is_read_once_it_is_there(tmp_path, monkeypatch):
    pytest.importorskip("pillow_heif").from_pillow(WIDE).save(tmp_path / "phone.heic")
    with monkeypatch.context() as patch:
        patch.setattr(registry.importlib.util, "find_spec", lambda name: None)
        assert "pip install pillow-heif" in Collection(tmp_path).info().skipped["phone.heic"]
    assert best(Collection(tmp_path), WIDE) == "phone.heic"


def test_every_file_of_the_format_suites(data):
    pytest.importorskip("pillow_heif")
    folder = data("formats")
    collection = Collection(folder)
    info = collection.update(["auto", "eacsm"])
    files = {collection.source.file_of(id) for id in collection.ids}
    assert len(files) + len(info.skipped) == sum(path.suffix in IMAGE_SUFFIXES for path in folder.rglob("*"))
    for id in info.skipped:
        with pytest.raises((OSError, SyntaxError, RuntimeError)), Image.open(folder / id) as image:
            image.load()
    for name in ("Landscape_", "Portrait_", "hopper"):
        family = [id for id in collection.ids if f"/{name}" in id]
        for hits in collection.search_many([folder / id for id in family], len(family), "pixels"):
            assert {hit.id for hit in hits} == set(family), hits.query

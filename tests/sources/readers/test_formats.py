"""RAW, JPEG XL, JPEG 2000, Photoshop, HEIC, and deep colour."""

import io
import re
import struct
from pathlib import Path

import imagecodecs
import numpy as np
import pytest
import tifffile
from PIL import ExifTags, Image

from benchmarks.raw_files import write_dng
from lookalike.errors import InputError
from lookalike.sources.picture import Picture, pages_of
from lookalike.sources.readers import heif, jpegxl
from lookalike.sources.readers.registry import IMAGE_SUFFIXES, OTHER_MEDIA, READERS, reader_for
from tests.indexing import encoded, photo
from tests.sources.readers.comparing import distance

WIDE = photo(0).crop((0, 0, 128, 80))
RGB = np.asarray(WIDE)
LARGE = WIDE.resize((1536, 960), Image.Resampling.BICUBIC)


def tiff(samples, **options):
    file = io.BytesIO()
    tifffile.imwrite(file, samples, **options)
    return file.getvalue()


def psd(planes, mode, packed=False, resources=b""):
    header = struct.pack(">4sH6xHIIHH", b"8BPS", 1, *planes.shape, 8 * planes.itemsize, mode)
    rows = [row.astype(row.dtype.newbyteorder(">")).tobytes() for plane in planes for row in plane]
    if packed:
        rows = [imagecodecs.packbits_encode(row) for row in rows]
        rows.insert(0, struct.pack(f">{len(rows)}H", *map(len, rows)))
    return header + struct.pack(">II", 0, len(resources)) + resources + struct.pack(">IH", 0, packed) + b"".join(rows)


def test_the_docs_list_the_table_of_readers():
    page = (Path(__file__).parents[3] / "docs" / "formats.md").read_text()
    rows = re.findall(r"^\| ([^|]+) \| (`\.[^|]+) \|", page, re.MULTILINE)
    assert {name: tuple(re.findall(r"\.\w+", suffixes)) for name, suffixes in rows} == {
        reader.name: reader.suffixes for reader in READERS
    }


def test_a_suffix_has_one_meaning():
    assert len(IMAGE_SUFFIXES) == sum(len(reader.suffixes) for reader in READERS)
    assert not OTHER_MEDIA.keys() & set(IMAGE_SUFFIXES)
    assert reader_for("a.b/IMG.Cr3").name == "Camera RAW"
    assert [reader_for(name) for name in ("jpg", "a.jpg.txt", "")] == [None] * 3


PLANES = np.moveaxis(RGB, -1, 0)
DEEP = RGB.astype(np.uint16)
LINEAR = (65535 * ((RGB / 255 + 0.055) / 1.055) ** 2.4).astype(np.uint16)
JPEG = encoded(WIDE.copy(), "JPEG", quality=99, subsampling=0)
VERSIONS = {
    "TIFF, 10 bits in 16": lambda: tiff(DEEP * 4),
    "TIFF, 12 bits in 16": lambda: tiff(DEEP * 16, compression="lzw", predictor=True),
    "TIFF, 16 bits": lambda: tiff(DEEP * 257, byteorder=">", tile=(32, 32)),
    "TIFF, 16 bits with alpha": lambda: tiff(np.dstack([DEEP * 16, np.full((80, 128), 65535, np.uint16)])),
    "TIFF, planes": lambda: tiff(PLANES * np.uint16(257), photometric="rgb", planarconfig="separate"),
    "TIFF, floats": lambda: tiff(RGB.astype(np.float32) / 255, photometric="rgb", compression="zlib"),
    "TIFF, half floats": lambda: tiff(RGB.astype(np.float16) / 255, photometric="rgb"),
    "PNG, 12 bits in 16": lambda: imagecodecs.png_encode(DEEP * 16),
    "PNG, 16 bits": lambda: imagecodecs.png_encode(DEEP * 257),
    "PPM, 10 bits in 16": lambda: b"P6 128 80 65535\n" + (DEEP * 4).astype(">u2").tobytes(),
    "JPEG XL": lambda: imagecodecs.jpegxl_encode(RGB, distance=0.3),
    "JPEG XL, 16 bits of linear light": lambda: imagecodecs.jpegxl_encode(LINEAR, lossless=True, usecontainer=True),
    "JPEG XL, from a JPEG": lambda: imagecodecs.jpegxl_encode_jpeg(JPEG),
    "JPEG XL, animated": lambda: imagecodecs.jpegxl_encode(np.stack([RGB, ~RGB]), lossless=True),
    "JPEG 2000": lambda: encoded(WIDE.copy(), "JPEG2000"),
    "JPEG 2000, bare": lambda: encoded(WIDE.copy(), "JPEG2000", no_jp2=True),
    "Photoshop": lambda: psd(PLANES, 3, packed=True),
    "Photoshop, 16 bits": lambda: psd(PLANES * np.uint16(257), 3),
    "Photoshop, floats": lambda: psd(PLANES.astype(np.float32) / 255, 3),
    "Photoshop, a saved selection": lambda: psd(np.concatenate([PLANES, 0 * PLANES[:1]]), 3, packed=True),
    "Photoshop, CMYK": lambda: psd(np.concatenate([PLANES, 0 * PLANES[:1] + 255]), 4),
}


@pytest.mark.parametrize("name", VERSIONS)
def test_every_version_is_the_picture(name):
    picture = Picture(bytes(VERSIONS[name]()))
    assert distance(picture.pixels, RGB) < 3
    assert picture.size == picture.decode(30)[1] == WIDE.size
    assert picture.decode(32)[0].shape == (20, 32, 3)


@pytest.mark.filterwarnings("ignore::UserWarning:PIL")
@pytest.mark.parametrize("name", VERSIONS)
def test_a_damaged_file_is_read_or_refused(name):
    whole, random = bytes(VERSIONS[name]()), np.random.default_rng(0)
    with pytest.raises(InputError):
        Picture(whole[: len(whole) // 3]).decode()
    for _ in range(10):
        damaged = np.frombuffer(whole, np.uint8).copy()
        damaged[random.integers(4, 300, 3)] = random.integers(0, 256, 3)
        try:
            pixels = Picture(damaged.tobytes()).pixels
        except InputError:
            continue
        assert pixels.dtype == np.uint8


def test_16_bit_min_is_white_is_no_negative():
    grey = np.asarray(WIDE.convert("L"))
    assert distance(Picture(tiff((255 - grey) * np.uint16(257), photometric="miniswhite")).pixels, grey) < 1


@pytest.mark.parametrize("size", [(1001, 1003), (1025, 770), (900, 2)])
@pytest.mark.parametrize("resolutions", [1, 2])
def test_jpeg_2000_of_any_size_is_reduced(size, resolutions):
    grey = WIDE.convert("L").resize(size)
    pixels, full = Picture(encoded(grey, "JPEG2000", num_resolutions=resolutions)).decode(200)
    assert full == size
    assert distance(pixels, Picture(grey).decode(200)[0]) < 8


@pytest.mark.parametrize("shape", [(8, 8), (256, 64), (30, 40), (90, 160), (1, 9000), (777, 3)])
def test_the_size_of_a_jpeg_xl_is_known_before_it_is_decoded(shape):
    assert jpegxl._size(bytes(imagecodecs.jpegxl_encode(np.zeros(shape, np.uint8), effort=1))) == shape[::-1]


def test_a_photoshop_file_without_a_flattened_picture_shows_its_thumbnail():
    def resource(id, content):
        return struct.pack(">4sH2xI", b"8BIM", id, len(content)) + content + bytes(len(content) % 2)

    blank, unflattened = 0 * PLANES + 255, resource(1057, b"\0\0\0\1\0")
    with pytest.raises(InputError, match="Maximize Compatibility"):
        Picture(psd(blank, 3, resources=unflattened)).decode()
    thumbnail = resource(1036, bytes(28) + encoded(WIDE.reduce(2), "JPEG"))
    assert distance(Picture(psd(blank, 3, resources=unflattened + thumbnail)).pixels, RGB) < 15


@pytest.mark.parametrize("preview", [None, 160, 768, 1536])
@pytest.mark.parametrize(("orientation", "turns"), [(1, 0), (3, 2), (6, -1), (8, 1)])
def test_a_raw_file_is_upright(preview, orientation, turns, tmp_path):
    small = preview and LARGE.resize((preview, preview * 5 // 8))
    picture = Picture.of_file(write_dng(tmp_path / "named-wrongly.tif", LARGE, small, orientation))
    expected = Picture.of_array(np.rot90(LARGE, turns))
    assert (picture.reader.name, picture.size, picture.pages) == ("Camera RAW", expected.size, 1)
    assert distance(picture.pixels, expected.pixels) < (3 if small and preview > 640 else 20)
    if orientation == 6:
        assert distance(picture.decode()[0], expected.decode()[0]) < 20


def test_a_preview_in_another_shape_or_already_upright_is_what_the_camera_showed(tmp_path):
    square = LARGE.crop((288, 0, 1248, 960))
    picture = Picture.of_file(write_dng(tmp_path / "square.dng", LARGE, square.resize((700, 700))))
    assert distance(picture.decode()[0], square) < 20
    upright = LARGE.transpose(Image.Transpose.ROTATE_270)
    picture = Picture.of_file(write_dng(tmp_path / "upright.dng", LARGE, upright.reduce(2), 6))
    assert distance(picture.pixels, Picture(upright).pixels) < 3
    assert distance(picture.decode()[0], upright) < 20


@pytest.mark.parametrize("dtype", [np.uint8, np.uint16])
def test_a_scan_that_names_its_scanner_is_no_raw_file(dtype):
    file = io.BytesIO()
    with tifffile.TiffWriter(file) as pages:
        for _ in range(2):
            pages.write(RGB[..., 0].astype(dtype), extratags=[("Make", "s", 0, "Canon")])
    assert (Picture(file.getvalue()).reader.name, Picture(file.getvalue()).pages) == ("TIFF", 2)


@pytest.mark.parametrize(
    ("orientation", "options"),
    [
        (1, {}),
        (6, {"tile_size": 256}),
        (8, {"tile_size": 512, "matrix_coefficients": 1, "full_range_flag": 0}),
        (3, {"chroma": 444, "color_primaries": 12}),
        (5, {}),
    ],
)
def test_ffmpeg_gives_the_heic_photo_that_libheif_gives(orientation, options, monkeypatch):
    pillow_heif = pytest.importorskip("pillow_heif")
    if not heif._has_ffmpeg():
        pytest.skip("PyAV is not in use")
    pillow_heif.register_heif_opener()
    exif = Image.Exif()
    exif[ExifTags.Base.Orientation] = orientation
    small = LARGE.reduce(2)
    data = encoded(small, "HEIF", exif=exif.tobytes(), enc_params={"preset": "ultrafast"}, **options)
    assert (heif._by_ffmpeg(data, Picture(data).size, 160) is None) == (orientation == 5)
    pixels, size = Picture(data).decode(160)
    monkeypatch.setattr(heif, "_has_ffmpeg", lambda: False)
    assert size == Picture(data).decode(160)[1]
    assert distance(pixels, Picture(data).decode(160)[0]) < 2.5


def test_every_real_sample_is_read_alike_at_every_size(data):
    pytest.importorskip("pillow_heif")
    for path in data("more-formats").iterdir():
        picture = Picture.of_file(path, page=len(pages_of(path)))
        whole, size = picture.decode()
        assert picture.reader is reader_for(path.name)
        assert picture.size == size == whole.shape[1::-1]
        assert distance(Picture(Image.fromarray(whole)).pixels, picture.pixels) < 25, path.name

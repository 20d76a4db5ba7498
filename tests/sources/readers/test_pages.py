import os
import pickle
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
import tifffile
from PIL import ExifTags, Image

from lookalike.errors import AccessError, InputError
from lookalike.sources.picture import Picture, content_digest, pages_of
from lookalike.sources.readers import pdf
from lookalike.sources.readers.original import Original
from tests.indexing import encoded, photo
from tests.sources.readers.comparing import distance


def write_pages(path, seeds, **options):
    first, *rest = (photo(seed).copy() for seed in seeds)
    first.save(path, save_all=True, append_images=rest, **options)
    return path


@pytest.mark.parametrize(
    ("name", "options"),
    [
        ("a.pdf", {"resolution": 300, "quality": 95, "subsampling": 0}),
        ("a.tif", {}),
        ("a.tif", {"compression": "tiff_lzw"}),
        ("a.tif", {"big_tiff": True}),
    ],
)
def test_each_page_is_a_picture(name, options, tmp_path):
    path = write_pages(tmp_path / name, range(5), **options)
    with ThreadPoolExecutor(3) as pool:
        pictures = list(pool.map(lambda page: Picture.of_file(path, page=page), range(1, 6)))
        pixels = list(pool.map(lambda picture: picture.pixels, pictures))
    for seed, picture in enumerate(pictures):
        assert distance(pixels[seed], photo(seed)) < 3
        assert (picture.page, picture.pages, picture.size) == (seed + 1, 5, photo(seed).size)
        assert picture.length == path.stat().st_size
    assert pages_of(path) == [picture.digest for picture in pictures]
    assert len(set(pages_of(path))) == 5
    assert pictures[0].digest == content_digest(path.read_bytes())
    assert np.array_equal(Picture(path.read_bytes()).pixels, pixels[0])
    assert pickle.loads(pickle.dumps(Picture.of_file(path, page=3))).fingerprint == pictures[2].fingerprint
    with pytest.raises(InputError, match="no page 6: the file has 5"):
        Picture.of_file(path, page=6)


@pytest.mark.parametrize(("name", "page"), [("a.pdf", 1), ("a.tif", None), ("a.gif", None), ("a.mpo", None)])
def test_what_has_one_image(name, page, tmp_path):
    path = write_pages(tmp_path / name, [0] if name in ("a.pdf", "a.tif") else [0, 1])
    picture = Picture.of_file(path)
    assert (picture.page, picture.pages, len(pages_of(path))) == (page, 1, 1)
    assert isinstance(picture.content, bytes) == (page is None)


@pytest.mark.parametrize("layout", ["marked", "unmarked", "child", "pyramid"])
def test_a_thumbnail_or_a_level_is_no_page(layout, tmp_path):
    full, small = np.asarray(photo(0)), np.asarray(photo(0).reduce(4))
    with tifffile.TiffWriter(tmp_path / "a.tif") as file:
        if layout != "pyramid":
            file.write(small, subfiletype=int(layout != "unmarked"), subifds=int(layout == "child"))
        file.write(full)
        if layout == "pyramid":
            file.write(small, subfiletype=1)
    picture = Picture.of_file(tmp_path / "a.tif")
    assert (picture.pages, picture.page) == (1, None)
    assert np.array_equal(picture.pixels, full)


@pytest.mark.parametrize("name", ["a.pdf", "a.tif"])
def test_a_changed_file_is_not_served_from_memory(name, tmp_path):
    path = write_pages(tmp_path / name, [0, 1])
    os.utime(path, ns=(10**18 + 1,) * 2)
    before, waiting = Picture.of_file(path, page=2).pixels, Picture.of_file(path, page=2)
    write_pages(path, [1, 0])
    os.utime(path, ns=(10**18 + 1,) * 2)
    assert np.array_equal(Picture.of_file(path).pixels, before)
    with pytest.raises(AccessError, match="changed"):
        waiting.decode()


def test_a_damaged_pdf_is_named_and_the_next_is_read():
    with pytest.raises(InputError, match="damaged PDF"):
        Picture(b"%PDF-1.7\nnothing").decode()
    assert Picture(encoded(photo(0).copy(), "PDF")).size == photo(0).size


def drawn_pdf(trailer=b"", background=b""):
    """A black square in the lower left quarter of a page of two inches by one."""
    drawing = background + b"0 0 72 36 re f"
    objects = [
        b"<< /Type /Catalog /Pages 2 0 R >>",
        b"<< /Type /Pages /Kids [3 0 R] /Count 1 >>",
        b"<< /Type /Page /Parent 2 0 R /MediaBox [0 0 144 72] /Contents 4 0 R >>",
        b"<< /Length %d >> stream\n%s\nendstream" % (len(drawing), drawing),
    ]
    body = b"".join(b"%d 0 obj %s endobj\n" % each for each in enumerate(objects, 1))
    return b"%PDF-1.4\n" + body + b"trailer << /Root 1 0 R " + trailer + b" >>\n%%EOF"


ONE_WHITE_PIXEL = b"q 144 0 0 72 0 0 cm BI /W 1 /H 1 /BPC 8 /CS /G ID \xff EI Q "


@pytest.mark.parametrize("background", [b"", ONE_WHITE_PIXEL])
def test_a_drawn_page_has_200_dots_an_inch_on_white(background):
    expected = np.full((200, 400, 3), 255)
    expected[100:, :200] = 0
    assert np.array_equal(Picture(drawn_pdf(background=background)).decode()[0], expected)


def test_a_pdf_that_needs_a_password_says_so():
    lock = b"/Encrypt << /Filter /Standard /V 1 /R 2 /P -4 /O (%s) /U (%s) >> /ID [(a) (a)]" % (b"o" * 32, b"u" * 32)
    with pytest.raises(InputError, match="needs a password"):
        Picture(drawn_pdf(lock)).decode()


def test_a_renderer_that_dies_costs_one_page():
    original = Original(drawn_pdf())
    with pdf._borrowed(original) as worker:
        worker._process.kill()
        with pytest.raises(InputError, match="damaged PDF, or a page that takes more than 60 seconds"):
            worker.ask("close")
    assert Picture(original).size == (400, 200)


def test_the_pages_before_a_cut_are_read(tmp_path):
    path = write_pages(tmp_path / "a.tif", range(3))
    path.write_bytes(path.read_bytes()[: path.stat().st_size // 2])
    assert np.array_equal(Picture.of_file(path).pixels, photo(0))
    for page in range(2, len(pages_of(path)) + 1):
        with pytest.raises(InputError, match="damaged"):
            Picture.of_file(path, page=page).decode()
    assert page == 3


@pytest.mark.parametrize("byteorder", "<>")
@pytest.mark.parametrize("bigtiff", [False, True])
def test_pages_may_differ_in_depth_and_size(byteorder, bigtiff, tmp_path):
    pages = [np.asarray(photo(0)), np.asarray(photo(1))[:50], np.asarray(photo(2).convert("L"))]
    with tifffile.TiffWriter(tmp_path / "a.tif", byteorder=byteorder, bigtiff=bigtiff) as file:
        for samples in (pages[0], pages[1] * np.uint16(257), pages[2]):
            file.write(samples)
    for page, expected in enumerate(pages, 1):
        assert np.array_equal(Picture.of_file(tmp_path / "a.tif", page=page).pixels, expected)


@pytest.mark.parametrize("format", ["JPEG", "PNG", "TIFF", "WEBP"])
def test_the_fingerprint_outlasts_an_edit_of_the_metadata(format):
    exif = Image.Exif()
    exif[ExifTags.Base.Orientation], exif[ExifTags.Base.Artist] = 6, "someone"
    large = photo(0).resize((1500, 900))
    plain, tagged = Picture(encoded(large, format)), Picture(encoded(large, format, exif=exif))
    assert plain.digest != tagged.digest
    assert plain.fingerprint == tagged.fingerprint != Picture(encoded(photo(1), format)).fingerprint


def test_the_fingerprint_of_an_array_is_its_digest():
    picture = Picture.of_array(np.asarray(photo(0)))
    assert (picture.fingerprint, picture.length, picture.pages, picture.page) == (picture.digest, 0, 1, None)

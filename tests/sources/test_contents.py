import numpy as np
import pytest
from PIL import Image, PngImagePlugin

from benchmarks.hazards import xmp
from benchmarks.savings import camera_exif, encoded, with_segment
from lookalike.sources.contents.fields import xmp_fields
from lookalike.sources.contents.record import contents_of
from lookalike.sources.picture import Picture
from tests.sample_photos import sample

PHOTO = sample("coffee.png", 64)


def contents(data):
    return contents_of(Picture(data))


def names(data):
    return {field.name for field in contents(data).fields}


@pytest.mark.parametrize("format", ["JPEG", "PNG", "WEBP", "AVIF", "GIF", "BMP", "PPM", "TIFF"])
def test_a_plain_file_holds_nothing_more(format):
    found = contents(encoded(PHOTO, format))
    assert (found.is_sealed, found.fields) == (False, frozenset())


@pytest.mark.parametrize("format", ["JPEG", "PNG", "WEBP", "AVIF", "GIF", "BMP", "PPM", "TIFF"])
def test_what_follows_the_picture_is_noticed(format):
    assert names(encoded(PHOTO, format) + b"PK\3\4 an archive of other things" * 999) == {"data after the picture"}


@pytest.mark.parametrize("format", ["PNG", "WEBP", "AVIF", "TIFF"])
def test_exif_reads_the_same_in_every_format(format):
    expected = contents(encoded(PHOTO, exif=camera_exif()))
    found = contents(encoded(PHOTO, format, exif=camera_exif().tobytes()))
    assert (found.fields, found.shot) == (expected.fields, expected.shot)
    assert len(expected.fields) == 3


def test_text_and_parts_that_are_not_understood_count():
    info = PngImagePlugin.PngInfo()
    info.add_text("parameters", "a prompt", zip=True)
    info.add(b"mkBF", b"an editor's layers", after_idat=True)
    assert names(encoded(PHOTO, "PNG", pnginfo=info)) == {"text parameters", "mkBF chunk"}
    assert names(with_segment(encoded(PHOTO), 0xEB, b"JP signed")) == {"application data"}
    assert names(encoded(PHOTO, "GIF", comment="a note")) == {"comment"}
    assert names(encoded(PHOTO, xmp=b"<broken")) == {"XMP"}


def test_keywords_are_a_set_and_a_property_may_be_an_attribute():
    def keywords(*words):
        items = "".join(f"<rdf:li>{word}</rdf:li>" for word in words)
        return set(xmp_fields(xmp(f"<dc:subject><rdf:Bag>{items}</rdf:Bag></dc:subject>")))

    assert keywords("dog") < keywords("sea", "dog") == keywords("dog", "sea")
    as_attribute = xmp("").replace(b"<rdf:Description ", b'<rdf:Description xmp:Rating="3" ')
    assert set(xmp_fields(as_attribute)) == set(xmp_fields(xmp("<xmp:Rating>3</xmp:Rating>"))) != set()


def test_deep_samples_inks_and_other_formats_are_sealed():
    deep = Image.fromarray(np.asarray(PHOTO.convert("L")).astype(np.uint16) * 200)
    files = [encoded(deep, "PNG"), encoded(deep, "TIFF"), encoded(PHOTO.convert("CMYK")), encoded(PHOTO, "PDF")]
    assert all(contents(data).is_sealed for data in [*files, encoded(PHOTO, "JPEG2000")])


def test_every_valid_file_has_a_record(data):
    records = [
        contents_of(Picture.of_file(path)) for path in data("formats").rglob("*") if path.suffix in (".png", ".gif")
    ]
    assert np.mean([record.is_understood for record in records]) > 0.95

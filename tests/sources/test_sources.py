import io

import numpy as np
import pytest
from PIL import Image

from lookalike import Collection
from lookalike.cli.main import main
from lookalike.errors import InputError
from lookalike.sources.source import read_picture
from tests.indexing import encoded, photo, write_photos


def test_every_form_of_a_query_gives_the_same_hits(tmp_path):
    folder, pixels = write_photos(tmp_path / "photos", range(3)), np.asarray(photo(1))
    np.save(tmp_path / "query.npy", pixels)
    forms = [str(folder / "01.bmp"), encoded(photo(1)), photo(1), pixels, pixels / 255, tmp_path / "query.npy"]
    collection = Collection(folder)
    expected = collection.search(folder / "01.bmp", method="pixels")
    assert [collection.search(form, method="pixels") for form in forms] == [expected] * len(forms)


@pytest.mark.parametrize("mode", Image.MODES)
def test_a_pil_image_of_any_mode(mode):
    pixels = read_picture(Image.new(mode, (3, 2))).pixels
    assert (pixels.shape[:2], pixels.dtype) == ((2, 3), np.uint8)


def test_a_given_pil_image_is_not_altered():
    image = Image.open(io.BytesIO(encoded(photo(0).resize((2000, 1500)), "JPEG")))
    assert read_picture(image).size == image.size == (2000, 1500)


def closed_image():
    image = photo(0).copy()
    image.close()
    return image


@pytest.mark.parametrize(
    "query",
    [b"", b"junk", None, [[1], [1, 2]], np.zeros(5), np.zeros((0, 4)), Image.new("L", (0, 3)), closed_image()],
    ids=lambda query: type(query).__name__,
)
def test_what_is_not_an_image_is_a_clear_error(query):
    with pytest.raises(InputError, match="cannot read the image"):
        read_picture(query)


@pytest.mark.parametrize(
    ("arguments", "status", "message"),
    [
        ("notes.txt photos", 1, "cannot read notes.txt: not an image"),
        ("absent.png photos", 1, "cannot read absent.png: No such file"),
        ("photos/00.bmp absent", 1, "no such folder or file: absent"),
        ("photos/00.bmp notes.txt", 1, "notes.txt is not a folder of images"),
        ("photos/00.bmp photos -k 0", 2, "k must be"),
        ("photos/00.bmp photos --region 0,0,500,5", 2, "not inside the 128×128 query"),
    ],
)
def test_a_mistake_on_the_command_line_is_one_line(arguments, status, message, tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(write_photos(tmp_path / "photos", [0]).parent)
    (tmp_path / "notes.txt").write_text("notes")
    assert main(["search", *arguments.split()]) == status
    (line,) = capsys.readouterr().err.splitlines()
    assert message in line

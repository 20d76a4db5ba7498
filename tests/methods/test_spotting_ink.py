import numpy as np
import pytest
from PIL import Image, ImageOps

import lookalike
from lookalike import Collection
from lookalike.engine import building
from lookalike.features.writing import WRITING
from lookalike.sources.picture import Picture
from tests.pages import overlap, printed_page, share_found, word_image, write_pages


@pytest.fixture(scope="module")
def printed(tmp_path_factory):
    folder = tmp_path_factory.mktemp("printed")
    truth = write_pages(folder / "pages")
    return Collection(folder / "pages", folder / "index"), truth


@pytest.mark.parametrize("size", [18, 29, 36, 45, 90])
def test_a_query_may_be_of_any_resolution(printed, size):
    pages, truth = printed
    for word in ("harbour", "morning"):
        assert share_found(pages.spot(word_image(word, size), k=30), truth, word) == 1


@pytest.mark.parametrize("margin", [0, 60])
def test_the_box_may_be_tight_or_loose(printed, margin):
    pages, truth = printed
    assert share_found(pages.spot(word_image("letter", margin=margin), k=30), truth, "letter", 0.25) == 1


def test_writing_may_be_a_quarter_larger_or_smaller_on_one_page(tmp_path):
    truth = write_pages(tmp_path / "pages", 4, size=lambda random: int(random.choice([27, 36, 45])))
    pages = Collection(tmp_path / "pages")
    for word in ("regiment", "village", "journey"):
        assert share_found(pages.spot(word_image(word), k=30), truth, word) == 1


def test_pages_may_differ_in_resolution_and_polarity(tmp_path):
    truth = []
    for seed, factor in enumerate((0.5, 1, 2.5, 1)):
        image, boxes = printed_page(seed)
        image = image.resize([round(side * factor) for side in image.size], Image.Resampling.LANCZOS)
        (ImageOps.invert(image) if seed == 3 else image).save(tmp_path / f"{seed}.png")
        truth += [(f"{seed}.png", word, np.multiply(box, factor)) for word, box in boxes]
    assert len({id for id, word, _ in truth if word == "captain"}) > 2
    for query in (word_image("captain"), ImageOps.invert(word_image("captain"))):
        assert share_found(Collection(tmp_path).spot(query, k=30), truth, "captain") == 1


def test_a_single_character(tmp_path):
    truth = write_pages(tmp_path / "pages", 1, words=list("AgkeRs47wQ"))
    pages = Collection(tmp_path / "pages")
    for character in "gR4e":
        id, _, box = next(each for each in truth if each[1] == character)
        for hits in (pages.spot(id, k=60, region=box), pages.spot(word_image(character), k=60)):
            assert share_found(hits, truth, character, 0.4) > 0.9, character


def test_a_whole_word_comes_before_the_same_letters_in_a_longer_one(tmp_path):
    truth = write_pages(tmp_path / "pages", 2, words=["order", "disorderly", "borders", "castle", "market"])
    assert share_found(Collection(tmp_path / "pages").spot(word_image("order"), k=60), truth, "order") == 1


def test_queries_without_ink_have_no_hits(printed):
    pages, _ = printed
    paper = np.random.default_rng(0).normal(220, 3, (60, 200)).astype(np.uint8)
    for query in (paper, np.zeros((1, 1), np.uint8), np.full((40, 2), 255, np.uint8)):
        assert pages.spot(query) == []
    assert pages.spot("0.png", region=(0, 0, 300, 20)) == pages.spot("0.png", region=(5, 5, 1, 1)) == []


def test_odd_queries_give_boxes_inside_the_pages(printed):
    random = np.random.default_rng(0)
    specks = [random.integers(0, 2, shape, np.uint8) * 255 for shape in ((3, 3), (1, 40), (40, 1), (9, 3000))]
    for query in [*specks, word_image("harbour " * 14)]:
        for hit in printed[0].spot(query):
            assert overlap(hit.box, (0, 0, 900, 700)) == pytest.approx(hit.box[2] * hit.box[3] / 630_000)


def test_scores_depend_neither_on_a_small_k_nor_on_a_filter_nor_on_segments(printed, tmp_path, monkeypatch):
    pages, query = printed[0], word_image("garden")
    hits = pages.spot(query, k=45)
    assert pages.spot(query, k=8) == hits[:8]
    assert pages.spot(query, k=3, within="2*") == [hit for hit in hits if hit.id == "2.png"][:3]
    monkeypatch.setattr(building, "SEGMENT_BYTES", 1)
    monkeypatch.setattr(building, "SEGMENT_ROWS", 1)
    lookalike.set_jobs(1)
    split = Collection(pages.path, tmp_path / "split")
    assert split.spot(query, k=45) == hits
    assert len(split.engine.ready().snapshot.segments) > 1


def test_photos_and_blank_pages_cost_next_to_nothing(tmp_path):
    from skimage import data

    sheet = Image.new("L", (2000, 3000), 225)
    for name, image in {"blank": sheet, "coffee": Image.fromarray(data.coffee())}.items():
        image.save(tmp_path / f"{name}.jpg")
        assert len(WRITING.extract(Picture.of_file(tmp_path / f"{name}.jpg"))["keys"]) == 1
    pages = Collection(tmp_path)
    assert pages.spot(word_image("winter")) == []
    sheet.paste(word_image("winter"), (1500, 200))
    sheet.save(tmp_path / "note.jpg")
    assert sum(array.nbytes for array in WRITING.extract(Picture(sheet)).values()) < 1000
    pages.update()
    best = pages.spot(word_image("winter"))[0]
    assert best.id == "note.jpg"
    assert overlap(best.box, (1500, 200, *word_image("winter").size)) > 0.7


def test_handwriting(data):
    folder = data("washington")
    (result,) = lookalike.evaluate(
        folder / "pages", boxes=folder / "words.csv", classes=["orders", "company", "which"], max_queries=16
    )
    assert result.map > 0.75

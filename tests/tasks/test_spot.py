import json

import pytest

from lookalike import Collection, UsageError
from lookalike.cli.main import main
from tests.pages import overlap, printed_page, share_found, word_image, write_pages


@pytest.fixture(scope="module")
def pages(tmp_path_factory):
    folder = tmp_path_factory.mktemp("spot") / "pages"
    return folder, write_pages(folder)


def test_a_region_finds_every_place_of_its_word(pages):
    folder, truth = pages
    id, word, box = next(each for each in truth if each[1] == "regiment")
    hits = Collection(folder).spot(id, k=30, region=box)
    assert (hits.query, hits.method, hits[0].path) == (id, "ink", str(folder / hits[0].id))
    assert (hits[0].id, hits[0].box, hits[0].score) == (id, box, 1)
    assert share_found(hits, truth, word) == 1


def test_a_region_must_lie_inside_the_query(pages):
    with pytest.raises(UsageError, match="not inside"):
        Collection(pages[0]).spot("0.png", region=(880, 10, 100, 40))


def test_the_command_answers_each_query_of_a_folder(pages, tmp_path, capsys):
    for word in ("harbour", "village"):
        word_image(word).save(tmp_path / f"{word}.png")
    assert main(["spot", str(tmp_path), str(pages[0]), "-k", "2", "--within", "1*", "--json"]) == 0
    results = json.loads(capsys.readouterr().out)
    assert [each["query"] for each in results] == ["harbour.png", "village.png"]
    assert [(hit["id"], len(hit["box"])) for each in results for hit in each["hits"]] == [("1.png", 4)] * 4


def test_the_pages_of_a_pdf_are_queries_and_hits(tmp_path):
    (first, boxes), (second, _) = printed_page(0), printed_page(1)
    (tmp_path / "books").mkdir()
    second.save(tmp_path / "books" / "book.pdf", save_all=True, append_images=[first], resolution=150, quality=90)
    book = Collection(tmp_path / "books")
    factor = book.picture("book.pdf#page=2").size[0] / first.width
    region = tuple(round(factor * value) for value in next(box for word, box in boxes if word == "regiment"))
    hits = book.spot("book.pdf#page=2", k=20, region=region)
    assert any(hit.page == 2 and overlap(hit.box, region) > 0.8 for hit in hits[:8])
    assert {(hit.id, hit.page) for hit in hits} == {("book.pdf", 1), ("book.pdf#page=2", 2)}


def test_the_report_shows_each_hit_and_keeps_names_as_text(pages, tmp_path):
    query, report = tmp_path / "a&b.png", tmp_path / "hits.html"
    word_image("harbour").save(query)
    for region in ([], ["--region", "0,0,120,30"]):
        assert main(["spot", str(query), str(pages[0]), "-k", "4", "--html", str(report), *region]) == 0
        page = report.read_text()
        assert page.count('src="data:image/jpeg') == 5
        assert "a&amp;b.png" in page
        assert str(tmp_path) not in page

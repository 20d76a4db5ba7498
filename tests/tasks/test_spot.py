import json

import pytest

from lookalike import Collection, UsageError
from lookalike.cli.main import main
from tests.pages import share_found, word_image, write_pages


@pytest.fixture(scope="module")
def pages(tmp_path_factory):
    folder = tmp_path_factory.mktemp("spot") / "pages"
    return folder, write_pages(folder)


def test_a_region_finds_every_place_of_its_word(pages):
    folder, truth = pages
    id, word, box = next(each for each in truth if each[1] == "regiment")
    hits = Collection(folder).spot(id, k=30, region=box)
    assert (hits.query, hits.method, hits[0].path) == (id, "ink", str(folder / hits[0].id))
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

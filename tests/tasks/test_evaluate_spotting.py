import json

import numpy as np
import pytest

import lookalike
from lookalike.cli.main import main
from lookalike.tasks import evaluate_spotting
from lookalike.tasks.spot import Spot, Spots
from tests.pages import write_pages

HEADER = "page,x,y,width,height,word\n"


@pytest.fixture(scope="module")
def pages(tmp_path_factory):
    folder = tmp_path_factory.mktemp("boxes") / "pages"
    return folder, write_pages(folder, 2)


def table(tmp_path, text):
    (tmp_path / "words.csv").write_text(text)
    return tmp_path / "words.csv"


def test_the_command_scores_printed_words(pages, tmp_path, capsys):
    rows = "".join(f"{id},{','.join(map(str, box))},{word}\n" for id, word, box in pages[1])
    arguments = ["evaluate", str(pages[0]), "--boxes", str(table(tmp_path, HEADER + rows)), "--max-queries", "6"]
    assert main([*arguments, "--json", "--html", str(tmp_path / "report.html")]) == 0
    (result,) = json.loads(capsys.readouterr().out)
    assert (result["method"], result["queries"], result["images"]) == ("spot", 6, 2)
    assert result["map"] > 0.95


def test_the_protocol_worked_out_by_hand(pages, tmp_path, monkeypatch):
    """The own place and the unlisted page are left out; a second hit on a box and a slight overlap are wrong."""
    boxes = table(tmp_path, HEADER + "".join(f"0.png,0,{y},100,50,a\n" for y in (0, 100, 200, 300)))

    def spot(index, picture, name, k, region):
        first, second, third = (y for y in (0, 100, 200, 300) if y != region[1])
        places = [("0.png", 0, region[1]), ("1.png", 0, first), ("0.png", 0, first), ("0.png", 10, first)]
        places += [("0.png", 61, second), ("0.png", 60, third)]
        return Spots([Spot(id, -rank, (x, y, 100, 50)) for rank, (id, x, y) in enumerate(places)], name, "ink")

    monkeypatch.setattr(evaluate_spotting, "spot", spot)
    (result,) = lookalike.evaluate(pages[0], boxes=boxes, k=4)
    assert list(result.precision_at.values()) == pytest.approx([1, 1 / 2, 1 / 3, 2 / 4])
    assert result.map == pytest.approx((1 + 2 / 4) / 3)


def test_a_query_without_hits_scores_nothing(pages, tmp_path):
    boxes = table(tmp_path, "Label;Left;Top;W;H;File name\nA;0;0;50;10;0\nA;0;0;50;10;1\n")
    (result,) = lookalike.evaluate(pages[0], boxes=boxes)
    assert (result.map, result.queries, np.max(list(result.precision_at.values()))) == (0, 2, 0)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("page,x,y,x2,y2,word\n0.png,1,1,9,9,a\n", "no column holds the width"),
        (HEADER + "0.png,1,1,9,9,a\n7.png,1,1,9,9,a\n", "line 3: unknown image '7.png'"),
        (HEADER + "0.png,0.1,0.1,0.2,0.2,a\n", "line 2: '0.2' in the column 'width' is not a number of pixels"),
        (HEADER + "0.png,850,1,90,9,a\n", "line 2: the box 850,1,90,9 is not inside the 900×700 image"),
        (HEADER + "0.png,1,1,9,9,a\n0.png,1,1,9,9,a\n", "line 3: .* also on line 2"),
        (HEADER + "0.png,1,1,9,9,a\n1.png,1,1,9,9,b\n", "no box has the label of another"),
    ],
)
def test_a_faulty_table_is_refused(pages, tmp_path, text, message):
    with pytest.raises(lookalike.InputError, match=message):
        lookalike.evaluate(pages[0], boxes=table(tmp_path, text))


def test_boxes_do_not_go_with_a_method(pages):
    with pytest.raises(lookalike.UsageError, match="only k, classes and max_queries"):
        lookalike.evaluate(pages[0], method="bov", boxes="words.csv")

import base64
from html.parser import HTMLParser

import numpy as np
import pytest

import lookalike
from lookalike.reports import html, layout
from lookalike.reports.plots import precision_plot, save_precision_plot
from tests.drawings import characters
from tests.sample_photos import AWKWARD_NAMES, PLACE, sample, write_photos

SHOWN_NAMES = {name.replace("\udce9", "\\udce9") for name in AWKWARD_NAMES}


class Page(HTMLParser):
    """A report's texts and pictures. Reading one checks that it is self-contained and has no script."""

    def __init__(self, source):
        super().__init__()
        self.texts, self.pictures = [], []
        self.feed(source.encode().decode())
        self.text = " ".join(self.texts)

    def handle_starttag(self, tag, attributes):
        attributes = dict(attributes)
        assert tag != "script"
        assert not {"href", "onerror"} & attributes.keys()
        if tag == "img":
            assert attributes["src"].startswith("data:image/")
            self.pictures.append(base64.b64decode(attributes["src"].partition(",")[2]))

    def handle_data(self, data):
        self.texts.append(data.strip())


@pytest.fixture(scope="module")
def photos(tmp_path_factory):
    root = tmp_path_factory.mktemp("reports")
    return lookalike.Collection(write_photos(root / "photos"), root / "index")


def test_search_keeps_names_as_text_and_leaks_nothing(photos):
    query = photos.path / "astronaut.jpg"
    page = Page(html.search_report(photos.search_many(query, method="pixels"), query, photos))
    assert set(page.texts) >= SHOWN_NAMES
    assert len(page.pictures) == 9
    assert not any(PLACE.encode() in picture or b"Exif" in picture for picture in page.pictures)
    assert str(photos.path) not in page.text


def test_huge_results_are_cut_and_say_so(monkeypatch):
    monkeypatch.setattr(layout, "MAX_PICTURES", 10)
    monkeypatch.setattr(layout, "MAX_TABLE_ROWS", 4)
    queries, glyphs = characters(7), lookalike.Collection(characters(20))
    page = Page(html.match_report(lookalike.match(queries, glyphs, "pixels"), queries, glyphs))
    assert len(page.pictures) == 10
    assert "first 5 of 7 queries" in page.text
    assert "9 more rows are not shown" in page.text


def test_a_large_group_is_cut_and_says_so():
    copies = lookalike.Collection(characters(1).repeat(80, axis=0))
    page = Page(html.duplicates_report(copies.duplicates(), copies, None))
    assert len(page.pictures) == 51
    assert "29 more are not shown" in page.text
    assert "Groups: 0" in Page(html.duplicates_report([], copies, None)).text


def test_aggregate_finds_pictures_by_loose_names(photos):
    consensus = lookalike.aggregate([("Astronaut", "small.jpg"), ("small.jpg", "<b>gone</b>")])
    page = Page(html.aggregate_report(consensus, photos.path))
    assert len(page.pictures) == 2
    assert {"no picture", "<b>gone</b>"} < set(page.texts)
    assert not Page(html.aggregate_report(consensus, None)).pictures


def test_rank_shows_matches_groups_and_truth(photos):
    new = [photos.path / name for name in ("collage.jpg", "copy.jpg")]
    votes, groups = [("astronaut.jpg", AWKWARD_NAMES[1])], {str(path): "<i>" for path in new}
    truth = [tuple(map(str, new))]
    ranking = lookalike.rank(new, photos, votes, method="pixels", one_to_one=True, groups=groups, truth=truth)
    page = Page(html.rank_report(ranking, new, photos))
    assert len(page.pictures) == 4
    assert {"<i>", "Against the truth"} < set(page.texts)


def test_evaluation_has_a_line_and_a_row_for_each_method(tmp_path):
    results = lookalike.evaluate(characters(18), method="pixels,eacsm", k=3, labels=np.arange(18) % 6)
    lines = precision_plot(results).axes[0].lines
    assert [list(line.get_ydata()) for line in lines] == [list(each.precision_at.values()) for each in results]
    save_precision_plot(results, tmp_path / "plot.png")
    page = Page(html.evaluate_report(results))
    assert page.pictures == [(tmp_path / "plot.png").read_bytes()]
    assert {"pixels", "eacsm", "P@3"} < set(page.texts)


def test_a_report_on_several_folders_names_them_and_not_their_place(tmp_path):
    for folder in ("laptop", "drive"):
        (tmp_path / folder / "2019").mkdir(parents=True)
        sample("coffee.png", 128).save(tmp_path / folder / "2019" / "a.png")
    photos = lookalike.Collection([tmp_path / "laptop", tmp_path / "drive"])
    page = html.duplicates_report(photos.duplicates(), photos)
    assert "laptop/2019/a.png" in page
    assert "drive/2019/a.png" in page
    assert tmp_path.name not in page

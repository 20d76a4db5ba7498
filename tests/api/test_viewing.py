import pytest
from PIL import Image

import lookalike
from lookalike.web.paper import glyph_paper
from tests.drawings import character, characters


@pytest.mark.parametrize("parameters", [{}, {"levels": 2, "align": True, "size": 20}])
@pytest.mark.parametrize("method", ["eacsm", "acsm"])
def test_the_squares_of_a_hit_add_up_to_its_score(tmp_path, method, parameters):
    Image.fromarray(character("E", 90)).save(tmp_path / "e.png")
    query, folder = character("F", 200), lookalike.Collection(tmp_path)
    (hit,) = folder.search(query, method=method, **parameters)
    squares = lookalike.explain(query, folder, hit.id, method, **parameters)
    assert (squares.sides.astype(int) ** 2).mean() == pytest.approx(hit.score)


def test_paper():
    glyphs = characters(4)
    papers = [glyph_paper(lookalike.Collection(each)) for each in (glyphs, 255 - glyphs, glyphs[:0])]
    assert papers == ["dark", "light", None]

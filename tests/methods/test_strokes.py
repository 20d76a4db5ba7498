import numpy as np

import lookalike
from lookalike.features.strokes import STROKES
from lookalike.methods.glyphs.strokes import Strokes
from lookalike.sources.picture import Picture
from tests.drawings import character, on_paper
from tests.split_corpus import search


def score(a, b):
    return lookalike.compare(a, b, "strokes").score


def test_a_slanted_scan_finds_its_letter():
    letters = "ABCEKRSX"
    collection = np.stack([character(text, 28) for text in letters])
    scans = np.stack([on_paper(character(text, 300, 0.4, (0.4, 0.6), slant=0.3)) for text in letters])
    found = search(Strokes(), STROKES.extract_stack(collection, 0), STROKES.extract_stack(scans, 0), 1)
    assert [hits.positions[0] for hits in found] == list(range(len(letters)))


def test_compare():
    a, b, blank = (Picture.of_array(character(text)) for text in "AB ")
    assert score(a, a) == 1
    assert 0 < score(a, b) == score(b, a) < 0.9
    assert score(a, blank) == 0

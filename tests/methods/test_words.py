"""`words`, and when `auto` picks it."""

from collections import Counter

import numpy as np
import pytest
from PIL import Image, ImageOps

import lookalike
from benchmarks.handwriting import average_precisions, cut_out_words, word_queries
from lookalike import Collection
from tests.drawings import character, on_paper, word
from tests.indexing import decoded_files, photo

TEXTS = ("a", "to", "cat", "bat", "home", "come", "orders", "borders", "winter", "dinner", "company", "regiment")


@pytest.fixture
def folder(tmp_path):
    (tmp_path / "words").mkdir()
    for seed, text in enumerate(TEXTS):
        Image.fromarray(word(text, seed=seed)).save(tmp_path / "words" / f"{text}.png")
    return tmp_path / "words"


def picked(images):
    return lookalike.evaluate(images, labels=dict.fromkeys(Collection(images).ids, "all"), k=1)[0].picked


@pytest.mark.parametrize(
    "change",
    [{}, {"size": 24}, {"size": 160}, {"margin": 0}, {"margin": 0.8}, {"slant": 0.4}],
    ids=str,
)
def test_a_word_is_found_in_another_size_margin_or_slant(folder, change):
    found = Collection(folder).search_many([word(text, seed=99, **change) for text in TEXTS[2:]], 1)
    assert [hits[0].id for hits in found] == [f"{text}.png" for text in TEXTS[2:]]


def test_light_ink_and_neighbours_do_not_hide_a_word(folder):
    line = word("being winter home", margin=0.3)
    with_scraps = line[:, round(0.27 * line.shape[1]) : round(0.71 * line.shape[1])]
    found = Collection(folder).search_many([255 - word("winter"), with_scraps], 1)
    assert [hits[0].id for hits in found] == ["winter.png"] * 2


def test_a_blank_gives_no_evidence_and_a_copy_scores_1(folder):
    Image.new("L", (200, 60), 220).save(folder / "blank.png")
    blank, copy = Collection(folder).search_many([folder / "blank.png", folder / "come.png"], 20)
    assert (len(blank), len(copy)) == (0, len(TEXTS))
    assert (copy[0].id, copy[0].score) == ("come.png", pytest.approx(1, abs=1e-3))


def test_a_few_stray_files_do_not_change_the_choice(folder):
    photo(0).save(folder / "photo.png")
    Image.new("L", (900, 1200), 220).save(folder / "page.png")
    assert picked(folder) == "words"


def test_only_a_sample_of_new_words_is_decoded_twice_and_none_again(folder):
    for number in range(48):
        Image.fromarray(word("orders", seed=100 + number)).save(folder / f"more{number}.png")
    with decoded_files() as decoded:
        Collection(folder).update("auto")
    assert Counter(Counter(decoded).values())[1] >= 47
    with decoded_files() as decoded:
        Collection(folder).update("auto")
    assert not decoded


def test_wide_photos_and_characters_on_a_wide_ground_are_no_words(data):
    frames = sorted((data("walks") / "day_left").iterdir())[::10]
    assert picked([ImageOps.fit(Image.open(path), (360, 120)) for path in frames]) == "hamming+colour/verified"
    assert picked([on_paper(np.pad(character(text), ((0, 0), (50, 50)))) for text in "AEOSW47m"]) == "glyphs"


def test_compare_tells_one_word_from_another():
    same, other = (
        lookalike.compare(word("orders"), word(text, size=60, seed=1), "auto") for text in ("orders", "winter")
    )
    assert same.method == other.method == "words"
    assert same.score > 0.8 > other.score


def test_precision_on_washingtons_letters(data, tmp_path):
    rows = cut_out_words(data("washington"), tmp_path / "words")
    names = word_queries(rows)[::8]
    assert average_precisions(Collection(tmp_path / "words"), tmp_path / "words", names, rows).mean() > 0.83

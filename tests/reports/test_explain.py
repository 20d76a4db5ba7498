import re

import numpy as np
import pytest

import lookalike
from lookalike.reports.explain import explanation, save_explanation
from tests.drawings import character
from tests.sample_photos import sample


def drawn(a, b, method):
    comparison = lookalike.compare(a, b, method)
    return explanation(comparison.a, comparison.b, comparison.evidence())


@pytest.mark.parametrize("name", ["map.png", "map.JPG", "map.svg", "map.pdf"])
def test_every_format_is_marked(tmp_path, name):
    save_explanation(lookalike.compare(character("E", 28), character("F", 28)), tmp_path / name)
    content = (tmp_path / name).read_bytes()
    assert b"made by lookalike" in content[:4096]
    if name.endswith("pdf"):
        offsets = re.findall(rb"(\d{10}) 00000 n", content)
        assert {re.match(rb"\d+( 0 obj)", content[int(offset) :])[1] for offset in offsets} == {b" 0 obj"}


def test_an_unknown_suffix_writes_nothing(tmp_path):
    with pytest.raises(lookalike.UsageError, match=r"must end in one of \.png"):
        save_explanation(lookalike.compare(character("E"), character("F")), tmp_path / "map.txt")
    assert not list(tmp_path.iterdir())


def test_the_planted_squares_are_outlined():
    a = np.arange(144, dtype=np.uint8).reshape(12, 12)
    b = np.full_like(a, 255)
    b[1:6, 2:7], b[8:11, 7:10] = a[1:6, 2:7], a[8:11, 7:10]
    for panel in drawn(a, b, "eacsm").axes[:2]:
        assert [(*patch.get_xy(), patch.get_width()) for patch in panel.patches] == [(2, 1, 5), (7, 8, 3)]


def test_the_outline_of_a_crop_is_at_full_size():
    whole = sample("astronaut.png", 512).resize((1024, 1024))
    (outline,) = drawn(whole.crop((200, 100, 800, 600)), whole, "colour").axes[1].patches
    assert outline.get_xy()[[0, 2]].ravel() == pytest.approx([200, 100, 800, 600], abs=8)


@pytest.mark.parametrize(
    ("a", "b", "method", "caption"),
    [
        (np.zeros((1, 1), np.uint8), np.ones((1, 1), np.uint8), "eacsm", "no square in common"),
        (character("E", 28), character("O", 28), "pixels", "usual for characters"),
        (sample("chelsea.png"), sample("coffee.png"), "colour", "No details match in"),
    ],
)
def test_no_evidence_is_said(a, b, method, caption):
    figure = drawn(a, b, method)
    figure.draw_without_rendering()
    assert caption in figure.get_supxlabel()

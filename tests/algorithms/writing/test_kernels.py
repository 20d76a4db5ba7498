"""The kernels of word spotting, against literal versions."""

import cv2
import numpy as np
import pytest

from lookalike.algorithms.writing import descriptors, ink, scan, tiles
from lookalike.algorithms.writing.alignment import MARGINS, Aligner
from lookalike.algorithms.writing.word import word_in
from lookalike.arrays import frozen
from tests.pages import printed_page, word_image


def ink_of(image):
    return ink.ink_map(np.asarray(image), 0.5)


@pytest.fixture(scope="module")
def page():
    return ink_of(printed_page(0)[0])


def test_tiles_give_back_any_part_of_the_map_to_two_bits():
    random = np.random.default_rng(0)
    levels = (random.integers(0, 4, (45, 61)) * (random.random((45, 61)) < 0.02) * 85).astype(np.uint8)
    keys, packed = map(frozen, tiles.packed(levels))
    assert len(keys) < 6 * 8
    for left, top in random.integers(-30, 70, (50, 2)).tolist():
        patch = np.ones((20, 27), np.uint8)
        tiles.cut(keys, packed, left, top, patch)
        assert (patch == np.pad(levels, 60)[60 + top : 80 + top, 60 + left : 87 + left]).all()


def test_descriptors_equal_the_literal_formula(page):
    image, basis = page[:60, :90], descriptors.fit([page], 32, 2, is_signed=True)
    smooth = cv2.sepFilter2D(image.astype(np.float32), -1, np.array([1.0, 3, 1]), np.array([1.0, 3, 1]))
    dy, dx = (2 * each for each in np.gradient(smooth))
    taps, planes = np.array([1.0, 5, 10, 10, 5, 1]), []
    for degrees in [each + turn for each in range(0, 180, 30) for turn in (180, 0)]:
        off = np.abs(np.angle((dx + 1j * dy) * np.exp(-1j * np.radians(degrees))))
        share = np.where(off < np.pi / 6, 2 * np.sin(np.pi / 6 - off), 0) * np.hypot(dx, dy)
        planes.append(np.sqrt(cv2.sepFilter2D(share, -1, taps, taps, anchor=(2, 2)).clip(0)[::2, ::2]))
    found = descriptors.described(image[None], basis)[0]
    for y, x in [(12, 20), (15, 31), (20, 12)]:
        whitened = basis.matrix @ np.stack(planes, -1)[y - 2 : y + 3 : 2, x - 2 : x + 3 : 2].ravel() - basis.centre
        expected = descriptors.LENGTH * whitened / np.hypot(np.linalg.norm(whitened), basis.weak)
        assert found[:, y - descriptors.BORDER, x].ravel() == pytest.approx(expected, abs=2)


def test_the_scan_peaks_where_the_word_was_put(page):
    word, basis = word_in(ink_of(word_image("regiment"))), descriptors.fit([page], 8, 1, is_signed=False)
    sheet = np.zeros((200, 300), np.uint8)
    sheet[40 : 40 + len(word.ink), 120 : 120 + word.ink.shape[1]] = word.ink
    sheet[100:] = page[10:110, :300]
    blocks = scan.blocks_of(sheet, basis)
    blocks["offsets"] = np.array([0, len(blocks["keys"])])
    ((_, scores, corners),) = scan.peaks([scan.template_of(word, basis)], basis, blocks, np.array([0]))
    assert corners[scores.argmax()].tolist() == [120, 40]
    assert scores.max() == pytest.approx(1, abs=0.1)


def test_alignment_follows_a_word_that_is_shifted_and_stretched(page):
    word, basis = word_in(ink_of(word_image("regiment"))), descriptors.fit([page], 32, 2, is_signed=True)
    (height, width), (left, top) = word.ink.shape, MARGINS
    patch = np.zeros((height + 2 * top, width + 2 * left), np.uint8)
    patch[top + 4 : top + 4 + height, left - 6 : left + 8 + width] = cv2.resize(word.ink, (width + 14, height))
    aligner = Aligner(word)
    query = aligner.vector(word.descriptors(basis))
    (vector,), (shifts,) = aligner.align(query, descriptors.described(patch[None], basis))
    assert shifts == pytest.approx([-6, 8, 4], abs=2.1)
    assert vector @ query / np.linalg.norm(vector) / np.linalg.norm(query) > 0.85


def test_the_size_of_writing_follows_the_resolution():
    sizes = [ink.size_of_writing(np.asarray(printed_page(0, size)[0])) / size for size in (20, 36, 60)]
    assert max(sizes) / min(sizes) < 1.1


def test_a_query_loses_what_its_box_cuts_from_its_neighbours():
    own = np.pad(ink_of(word_image("winter")), 12)
    crowded = own.copy()
    crowded[:6, 30:33] = crowded[16:28, :2] = 255
    assert np.array_equal(word_in(crowded).ink, word_in(own).ink)

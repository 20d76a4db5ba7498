import numpy as np
import pytest
from PIL import Image, ImageDraw
from scipy import ndimage

from lookalike.algorithms.glyphs.ink import bitmaps
from lookalike.algorithms.glyphs.skeleton import SIDE, skeletons
from lookalike.algorithms.glyphs.warping import mismatches
from tests.drawings import character

ZIGZAG = np.array([(0.1, 0.9), (0.2, 0.1), (0.5, 0.7), (0.8, 0.1), (0.9, 0.9)])


def drawn(corners, pen, side=200):
    image = Image.new("L", (side, side))
    ImageDraw.Draw(image).line([tuple(corner) for corner in corners * side], 255, pen, "curve")
    return np.asarray(image)


def of_images(*images):
    return skeletons(np.concatenate([bitmaps(image[None], SIDE) for image in images]))


def test_thinning_keeps_the_pieces_and_loops_that_scipy_counts():
    noise = np.random.default_rng(0).normal(size=(30, SIDE, SIDE))
    marks = np.array([ndimage.gaussian_filter(each, number / 10) > 0 for number, each in enumerate(noise)])
    found = skeletons(np.packbits(marks, axis=2, bitorder="little"))
    assert found.pieces.tolist() == [ndimage.label(each, np.ones((3, 3)))[1] for each in marks]
    assert found.loops.tolist() == [ndimage.label(~np.pad(each, 1))[1] - 1 for each in marks]


def test_a_hairline_in_a_large_image_stays_in_one_piece():
    assert of_images(drawn(ZIGZAG, 1, 640), drawn(ZIGZAG, 3, 640)).pieces.tolist() == [1, 1]


def test_a_solid_shape_keeps_its_outline():
    (points,) = of_images(np.pad(np.full((40, 40), 255, np.uint8), 5)).points
    assert np.abs(points).max(axis=0).min() > 1


def test_bending_forgives_a_pen_and_a_warp_but_not_another_stroke():
    bent = ZIGZAG + np.array([(0, 0), (0.1, 0), (0.15, -0.15), (0.05, 0.1), (0, 0)])
    points = of_images(drawn(ZIGZAG, 4), drawn(ZIGZAG, 16), drawn(bent, 4), drawn(ZIGZAG[:4], 4)).points
    same, bold, warped, other = mismatches(points[0], points)
    assert same[1] < bold[1] < other[1] / 3
    assert warped[1] < min(warped[0], other[1]) / 1.5


def test_the_costs_are_the_same_both_ways_and_in_any_company():
    points = of_images(*map(character, "AB8-")).points
    costs = np.array([mismatches(first, points) for first in points])
    assert np.array_equal(costs, costs.swapaxes(0, 1))
    assert np.array_equal(costs[0, 2], mismatches(points[0], points[2:3])[0])


@pytest.mark.parametrize("shape", [(1, 1), (1, 2), (3, 3), (1, 640), (640, 2)])
def test_specks_and_blanks_give_finite_costs(shape):
    speck = np.zeros(shape, np.uint8)
    speck[0, 0] = 255
    points = of_images(speck, np.zeros(shape, np.uint8), character("A")).points
    assert all(np.isfinite(mismatches(first, points)).all() for first in points)

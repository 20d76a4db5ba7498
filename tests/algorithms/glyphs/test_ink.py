import numpy as np
import pytest
from hypothesis import given
from hypothesis.extra.numpy import array_shapes, arrays
from PIL import Image, ImageDraw

from lookalike.algorithms.glyphs.ink import aligned, are_glyphs
from tests.drawings import character, digits, on_paper


def frame(image, shape=(28, 28)):
    return aligned(image[None], shape)[0].astype(float)


def correlation(a, b):
    return np.corrcoef(a.ravel(), b.ravel())[0, 1]


@pytest.mark.parametrize("shape", [(28, 28), (20, 40), (100, 100)])
def test_ink_is_centred_upright_and_fills_the_frame(shape):
    ink = frame(character("E", 200, 0.3, (0.3, 0.6), slant=0.4), shape)
    places = np.indices(shape).reshape(2, -1)
    assert np.average(places, 1, ink.ravel()) == pytest.approx((np.array(shape) - 1) / 2, abs=0.3)
    moments = np.cov(places, aweights=ink.ravel(), ddof=0)
    assert abs(moments[0, 1]) < 0.03 * np.sqrt(moments[0, 0] * moments[1, 1])
    assert np.sqrt(moments[0, 0]) == pytest.approx(shape[0] / 4.2, rel=0.05)
    assert (ink.min(), ink.max()) == (0, 255)


def test_polarity_makes_no_difference():
    assert np.array_equal(frame(character("A")), frame(255 - character("A")))


def test_place_size_slant_and_paper_make_little_difference():
    plain = frame(character("R", 128))
    assert correlation(plain, frame(character("R", 640, 0.3, (0.7, 0.3), slant=0.3))) > 0.95
    assert correlation(plain, frame(on_paper(character("R", 640, 0.3)))) > 0.95
    assert correlation(plain, frame(character("S", 128))) < 0.7


def test_a_hairline_survives_reduction():
    image = Image.new("L", (640, 640), 255)
    ImageDraw.Draw(image).ellipse((60, 60, 580, 580), outline=0)
    ring = frame(np.asarray(image))
    assert (ring[5:23].max(axis=1) > 60).all()
    assert are_glyphs(np.asarray(image)[None]).all()


@pytest.mark.parametrize("tone", [0, 130, 255])
def test_blank_stays_blank(tone):
    assert not frame(np.full((9, 5), tone, np.uint8)).any()


@given(arrays(np.uint8, array_shapes(min_dims=3, max_dims=3, max_side=9)))
def test_each_image_of_any_stack_is_treated_on_its_own(stack):
    assert np.array_equal(aligned(stack, (6, 7)), [frame(image, (6, 7)) for image in stack])
    assert are_glyphs(stack).tolist() == [are_glyphs(image[None])[0] for image in stack]


def test_an_empty_stack():
    stack = np.empty((0, 28, 28), np.uint8)
    assert aligned(stack, (8, 8)).shape == (0, 8, 8)
    assert are_glyphs(stack).shape == (0,)


@pytest.mark.parametrize("side", [12, 28, 128, 640])
def test_characters_are_glyphs(side):
    stack = np.stack([character(text, side, 0.9) for text in "AB7&x"])
    assert are_glyphs(np.concatenate([stack, 255 - stack, on_paper(stack)])).all()


def test_text_noise_and_shading_are_not_glyphs():
    page = Image.new("L", (400, 400), 255)
    ImageDraw.Draw(page).text((20, 20), "the quick brown fox jumps over the lazy dog again\n" * 25, 0)
    noise = np.random.default_rng(0).integers(0, 256, (400, 400))
    ball = (255 - 1.5 * np.hypot(*(np.indices((400, 400)) - 200))).clip(0)
    assert not are_glyphs(np.stack([page, noise, ball]).astype(np.uint8)).any()


def test_digits_are_glyphs(data):
    assert are_glyphs(digits(data("mnist"))[0]).mean() > 0.995


@pytest.mark.parametrize(
    ("name", "pattern", "low", "high"),
    [("letters", "*/*", 0.99, 1), ("caltech", "*/*", 0, 0.06), ("websites", "images/*", 0, 0.03)],
)
def test_the_share_of_glyphs_in_real_folders(data, name, pattern, low, high):
    paths = sorted(data(name).glob(pattern))
    images = (np.asarray(Image.open(path).convert("L")) for path in paths[:: max(1, len(paths) // 200)])
    assert low <= np.mean([are_glyphs(image[None]) for image in images]) <= high

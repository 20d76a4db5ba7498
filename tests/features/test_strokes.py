import numpy as np
import pytest

from lookalike.arrays import join
from lookalike.features.strokes import STROKES
from lookalike.sources.picture import Picture
from tests.drawings import character, characters

GLYPHS = characters(4)
COLOURED = (GLYPHS[..., None] * [1, 0.5, 0.2]).astype(np.uint8)
STACKS = {
    "8 bits": GLYPHS,
    "8 bits in 64": GLYPHS.astype(np.int64),
    "mixed depths": GLYPHS.astype(np.uint16) * np.array([1, 4, 16, 257], np.uint16)[:, None, None],
    "signed": (GLYPHS - 128).view(np.int8),
    "colour": COLOURED,
    "deep colour": COLOURED.astype(np.uint16) * 257,
    "strided": GLYPHS.transpose(0, 2, 1)[:, 2:],
    "one pixel": GLYPHS[:, :1, :1],
    "large": character("G", 700)[None],
}


@pytest.mark.parametrize("stack", STACKS.values(), ids=STACKS)
def test_a_stack_gives_the_rows_of_its_single_images(stack):
    singly = join([STROKES.extract(Picture.of_array(image)) for image in stack])
    np.testing.assert_equal(STROKES.extract_stack(stack, 0), singly)

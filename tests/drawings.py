"""Glyphs to test with: drawn characters, and the handwritten digits of MNIST."""

import gzip

import numpy as np
from PIL import Image, ImageDraw, ImageFont


def character(text, side=64, size=0.7, centre=(0.5, 0.5), slant=0.0):
    """Bright on black."""
    image = Image.new("L", (side, side))
    font = ImageFont.load_default(size * side)
    ImageDraw.Draw(image).text((centre[0] * side, centre[1] * side), text, 255, font, "mm")
    shear = (1, slant, -slant * side / 2, 0, 1, 0)
    return np.asarray(image.transform(image.size, Image.Transform.AFFINE, shear, Image.Resampling.BILINEAR))


def characters(count, seed=0):
    """(count, 28, 28), all different."""
    random = np.random.default_rng(seed)
    poses = zip(random.uniform(0.6, 0.9, count), random.uniform(-0.3, 0.3, count), strict=True)
    return np.stack([character("AEOS47"[n % 6], 28, size, slant=slant) for n, (size, slant) in enumerate(poses)])


def on_paper(glyph, seed=0):
    noise = np.random.default_rng(seed).normal(0, 6, glyph.shape)
    return (215 - 0.6 * glyph + noise).clip(0, 255).astype(np.uint8)


def word(text, size=48, margin=0.3, slant=0.0, seed=0):
    """On paper, with a margin that is a share of the type's size."""
    image = Image.new("L", (size * (len(text) + 4), 4 * size))
    ImageDraw.Draw(image).text((2 * size, size), text, 255, ImageFont.load_default(size))
    image = image.transform(image.size, Image.Transform.AFFINE, (1, slant, 0, 0, 1, 0), Image.Resampling.BILINEAR)
    return on_paper(np.pad(image.crop(image.getbbox()), round(margin * size)), seed)


def digits(folder):
    """MNIST's 10,000 test images and their labels."""
    images, labels = (
        np.frombuffer(gzip.decompress((folder / f"t10k-{name}-ubyte.gz").read_bytes()), np.uint8)
        for name in ("images-idx3", "labels-idx1")
    )
    return images[16:].reshape(-1, 28, 28), labels[8:]

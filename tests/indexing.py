"""What the tests of the index share: drawn photos, a small trained method, and ways to watch the work."""

import io
import os
import subprocess
import sys
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cache
from unittest import mock

import numpy as np
from PIL import Image, ImageDraw

from lookalike.features.base import Extractor
from lookalike.methods.base import Layout, Measure, Trainer
from lookalike.sources.picture import Picture


@cache
def photo(seed, side=128):
    """Coloured triangles, which have enough corners for local features."""
    random = np.random.default_rng(seed)
    image = Image.fromarray(random.integers(0, 256, (3, 3, 3), np.uint8))
    image = image.resize((side, side), Image.Resampling.BILINEAR)
    for centre in random.uniform(0, side, (60, 2)):
        corners = centre + random.normal(0, side / 12, (3, 2))
        ImageDraw.Draw(image).polygon(corners.ravel().tolist(), tuple(random.integers(0, 256, 3).tolist()))
    return image


def encoded(image, format="PNG", **options):
    file = io.BytesIO()
    image.save(file, format, **options)
    return file.getvalue()


def write_photos(folder, seeds, name="{:02}.bmp"):
    """Bitmaps all have one size, so only their content tells them apart."""
    for seed in seeds:
        path = folder / name.format(seed)
        path.parent.mkdir(parents=True, exist_ok=True)
        photo(seed).save(path)
    return folder


def answers(collection, method="pixels", queries=(0, 1, 2), k=100):
    """Without the paths, so that a folder can be compared with a copy of it."""
    found = collection.search_many([photo(seed) for seed in queries], k, method)
    return [[hit._replace(path=None) for hit in hits] for hits in found]


def best(collection, query, method="pixels"):
    return collection.search(query, 1, method)[0].id


@contextmanager
def decoded_files():
    """The ids of the collection's files that are decoded inside the block."""
    ids, decode = [], Picture.decode

    def recording(picture, side=None):
        if picture.reader and picture.id:
            ids.append(picture.id)
        return decode(picture, side)

    with mock.patch.object(Picture, "decode", recording):
        yield ids


def tree(folder):
    """Everything below a folder, in a form that shows any write."""
    return {path: (path.stat().st_mtime_ns, path.is_file() and path.read_bytes()) for path in folder.rglob("*")}


def python(*arguments, **options):
    command = [sys.executable, *map(os.fspath, arguments)]
    return subprocess.run(command, capture_output=True, text=True, timeout=300, check=False, **options)


@dataclass(frozen=True)
class Corner(Extractor):
    name = "corner"

    def extract(self, picture):
        return {"values": picture.grey[:2, :2].reshape(1, 4).astype(np.float64)}


@dataclass(frozen=True)
class Mean(Trainer):
    name = "mean"

    def fit(self, sample):
        return {"mean": sample["values"].mean(axis=0)}


@dataclass(frozen=True)
class Centred(Layout):
    name = "centred"

    def build(self, features, model):
        return {"values": features["values"] - model["mean"]}


@dataclass(frozen=True, kw_only=True)
class Trained(Measure):
    """The cheapest method that has features, a model and a layout. Its scores show which model was used."""

    name = "trained"
    extractor: Extractor = Corner()

    @property
    def extractors(self):
        return (self.extractor,)

    @property
    def layouts(self):
        return (Centred(self.extractor, Mean(self.extractor)),)

    def score(self, part, queries):
        return (queries["values"][:, None] * part[self.layouts[0]]["values"]).sum(axis=2)

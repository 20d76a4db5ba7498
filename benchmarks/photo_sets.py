"""Folders of photos for the benchmarks, made from the public sets."""

import os
import shutil

import numpy as np
from PIL import Image

from benchmarks.edits import EDITS, save_edit
from benchmarks.harness import DATA
from lookalike.threads import parallel_map

VIEWS = sorted((DATA / "ukbench").glob("*/*"))
CALTECH = sorted((DATA / "caltech").glob("*/*"))
OASIS = sorted((DATA / "oasis" / "images").glob("*"))


def linked(folder, paths):
    """A folder of links, each in a folder named as its target's."""
    for path in paths:
        (folder / path.parent.name).mkdir(parents=True, exist_ok=True)
        os.symlink(path, folder / path.parent.name / path.name)
    return folder


def with_edits(folder, originals):
    """Each original as `N_original.jpg`, and after it every edit as `N_edit.jpg`."""

    def write(number):
        shutil.copy(originals[number], folder / f"{number}_original.jpg")
        for seed, name in enumerate(EDITS, 100 * number):
            save_edit(originals[number], name, folder / f"{number}_{name}.jpg", seed)

    folder.mkdir()
    list(parallel_map(write, range(len(originals))))
    return folder


def edited(folder, count, uses=6):
    """`count` photos. Four in five are real ones, each bent in `uses` ways that are no copies; the rest are copies."""
    sources, names = np.random.default_rng(0).permutation(VIEWS + OASIS + CALTECH), list(EDITS)

    def write(number):
        random, path = np.random.default_rng(number), folder / f"{number // 1000}" / f"{number}.jpg"
        path.parent.mkdir(parents=True, exist_ok=True)
        with Image.open(sources[number // uses % len(sources)]) as image:
            # A grid of 3×3 cells with its corners moved.
            nodes = np.stack(np.meshgrid(*[np.linspace(0.1, 0.9, 4)] * 2), 2) + random.uniform(-0.1, 0.1, (4, 4, 2))
            nodes, (width, height) = nodes * image.size, image.size
            mesh = [
                (
                    (x * width // 3, y * height // 3, (x + 1) * width // 3, (y + 1) * height // 3),
                    nodes[[y, y + 1, y + 1, y], [x, x, x + 1, x + 1]].ravel().tolist(),
                )
                for y, x in np.ndindex(3, 3)
            ]
            image.convert("RGB").transform(image.size, Image.Transform.MESH, mesh, Image.Resampling.BILINEAR).save(
                path, quality=85
            )
        if number % 4 == 0:
            save_edit(path, names[number // 4 % len(names)], path.with_name(f"{number}-copy.jpg"), number)

    list(parallel_map(write, range(count * 4 // 5)))
    return folder

"""The stored index at scale: a million glyphs in a stack, and 100,000 files in a folder."""

import os
import subprocess
import sys
import time
from contextlib import suppress
from typing import NamedTuple

import numpy as np
import psutil
from PIL import Image

from benchmarks.harness import DATA, Row, costs, duration, seconds
from lookalike import Collection, threads
from lookalike.sources.readers.stacks import read_array


class Usage(NamedTuple):
    seconds: float
    cores: float
    megabytes: float
    """The peak, less the mapped files."""


def command(*arguments):
    """Run `lookalike` as a process of its own."""
    start, before, peak = time.perf_counter(), os.times(), 0
    line = [sys.executable, "-m", "lookalike", *map(str, arguments)]
    with psutil.Popen(line, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL) as process:
        while process.poll() is None:
            with suppress(psutil.NoSuchProcess):
                memory = process.memory_info()
                peak = max(peak, memory.rss - memory.shared)
            time.sleep(0.01)
    assert process.returncode == 0, line
    wall, cpu = time.perf_counter() - start, sum(os.times()[2:4]) - sum(before[2:4])
    return Usage(wall, cpu / wall, peak / 1e6)


def glyphs(count):
    """MNIST's training digits, shifted so that no two are equal."""
    digits = read_array(DATA / "mnist" / "train-images-idx3-ubyte.gz")
    rounds = range(-(-count // len(digits)))
    return np.concatenate([np.roll(digits, (turn // 5 - 1, turn % 5 - 2), (1, 2)) for turn in rounds])[:count]


def growth(what, small, large):
    yield costs(f"Index {what}", large.seconds, "a tenth of them", small.seconds, "at most 13×")
    yield Row(f"Memory to index {what}, beyond mapped files", f"{large.megabytes:.0f} MB", goal="under 1 GB")


def stacks(scratch, query):
    def place(count):
        return scratch / f"{count}.npy", "--index", scratch / f"stack-index-{count}"

    counts, stack = (1000, 100_000, 1_000_000), glyphs(1_000_000)
    for count in counts:
        np.save(place(count)[0], stack[:count])
    del stack
    _, small, large = (command("index", *place(count)) for count in counts)
    yield from growth("1,000,000 glyphs of a stack", small, large)
    for method in ("auto", "eacsm"):
        few, many = (
            min(command("search", query, *place(count), "--method", method) for _ in range(4))
            for count in (1000, 1_000_000)
        )
        measure = f"A whole `search --method {method}` process on the stored million"
        yield costs(measure, many.seconds, "on a thousand", few.seconds, "at most 2×")


def bare_scan(folder):
    with os.scandir(folder) as entries:
        for entry in entries:
            bare_scan(entry.path) if entry.is_dir() else entry.stat()


def folders(scratch):
    folder = scratch / "files"
    for number, glyph in enumerate(glyphs(100_000)):
        path = folder / f"{number // 10_000}" / f"{number // 1000}" / f"{number}.png"
        path.parent.mkdir(parents=True, exist_ok=True)
        Image.fromarray(glyph).save(path, compress_level=1)
    small = command("index", folder / "0", "--index", scratch / "tenth-index")
    large = command("index", folder, "--index", scratch / "files-index")
    yield from growth("100,000 files of a folder", small, large)
    rescan = seconds(lambda: Collection(folder, scratch / "files-index").ready())
    bare = seconds(lambda: bare_scan(folder))
    yield costs("Open and rescan 100,000 unchanged files", rescan, "`os.scandir` with `stat`", bare, "at most 2×")


def photos(scratch):
    command("index", DATA / "affine", "--method", "colour", "--index", scratch / "compiling")
    used = command("index", DATA / "caltech", "--method", "colour", "--index", scratch / "colour-index")
    ours = f"{used.cores:.1f} of {threads.cores()} in {duration(used.seconds)}"
    yield Row("Cores busy while `index --method colour` reads 2,475 photos", ours, goal="all")


def run(scratch):
    Image.fromarray(glyphs(1)[0]).save(scratch / "query.png")
    yield from stacks(scratch, scratch / "query.png")
    yield from folders(scratch)
    yield from photos(scratch)

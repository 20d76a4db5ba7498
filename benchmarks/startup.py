"""Whole processes, beside importing the libraries that the product stands on."""

import os
import subprocess
import sys

from benchmarks.harness import DATA, Row, as_new_file, costs, duration, seconds

FIRST_RUNS = {
    "a search of photos": ("search", DATA / "affine" / "boat" / "img1.jpg", DATA / "affine" / "boat"),
    "a search of glyphs": ("search", next((DATA / "letters" / "A_u").iterdir()), DATA / "letters" / "A_u"),
    "`duplicates`": ("duplicates", DATA / "affine"),
    "`compare`": ("compare", DATA / "affine" / "boat" / "img1.jpg", DATA / "affine" / "boat" / "img2.jpg"),
    "`aggregate`": ("aggregate", DATA / "preflib" / "00015-00000001.soc"),
}


def python(*arguments, repeats=7, **settings):
    line, environment = [sys.executable, *map(str, arguments)], os.environ | settings
    return seconds(lambda: subprocess.run(line, env=environment, capture_output=True, check=True), repeats)


def run(scratch):
    imports, name = python("-c", "import numba, faiss, cv2, PIL.Image"), "importing numba, FAISS, OpenCV and Pillow"
    yield costs("`lookalike --help`", python("-m", "lookalike", "--help"), name, imports, "0.7×")
    yield costs("`lookalike search --help`", python("-m", "lookalike", "search", "--help"), "the same", imports, "0.7×")
    for job in ("a search of photos", "a search of glyphs"):
        _, own, folder = FIRST_RUNS[job]
        (query := scratch / own.name).write_bytes(as_new_file(own))
        whole = python("-m", "lookalike", "search", query, folder)
        yield costs(f"{job}, small and indexed", whole, "the same", imports, "2.5×")
    for number, (job, arguments) in enumerate(FIRST_RUNS.items()):
        fresh = {"NUMBA_CACHE_DIR": str(scratch / f"kernels-{number}"), "LOOKALIKE_HOME": str(scratch / str(number))}
        first = python("-m", "lookalike", *arguments, repeats=1, **fresh)
        yield Row(f"The first run of {job}, compiling included", duration(first), goal="15 s")

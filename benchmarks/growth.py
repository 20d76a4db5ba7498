"""2,500 photos against 25,000, and assignment at scale."""

import numpy as np

import lookalike
from benchmarks.harness import DATA, Row, costs, duration, seconds
from benchmarks.index import command
from benchmarks.photo_sets import VIEWS, edited
from lookalike.sources.readers.stacks import read_array


def measured(folder):
    indexing = command("index", folder)
    collection = lookalike.Collection(folder)
    figures = {"indexing": indexing.seconds, "duplicates": command("duplicates", folder).seconds}
    for method in ("auto", "hamming", "bov"):
        collection.update(method)
        figures[method] = seconds(lambda: [collection.search(path, method=method) for path in VIEWS[::20]], 3) / 25  # noqa: B023
    return figures, indexing.megabytes


def run(scratch):
    lookalike.Collection(DATA / "affine").duplicates()  # Compiles.
    (small, small_peak), (large, large_peak) = (measured(edited(scratch / str(n), n)) for n in (2500, 25_000))
    yield costs("`lookalike index`, 25,000 photos", large["indexing"], "2,500", small["indexing"], "13×")
    yield Row(
        "its peak memory", f"{large_peak:.0f} MB", f"2,500: {small_peak:.0f} MB", f"{large_peak / small_peak:.2f}×"
    )
    for method in ("auto", "hamming", "bov"):
        yield costs(
            f"a query with `{method}`, extraction included",
            large[method],
            "2,500",
            small[method],
            "2×" * (method == "auto"),
        )
    yield costs("`lookalike duplicates`, 25,000 photos", large["duplicates"], "2,500", small["duplicates"], "15×")
    yield costs("the same", large["duplicates"], "indexing them", large["indexing"], "1×")

    digits = read_array(DATA / "mnist" / "train-images-idx3-ubyte.gz")
    np.save(scratch / "first.npy", digits[:20_000])
    np.save(scratch / "second.npy", digits[20_000:40_000])
    result = command("match", scratch / "first.npy", scratch / "second.npy", "--method", "strokes", "--json")
    yield Row(
        "`lookalike match`, 20,000 × 20,000 digits",
        f"{duration(result.seconds)}, {result.megabytes:.0f} MB",
        goal="2 GB",
    )

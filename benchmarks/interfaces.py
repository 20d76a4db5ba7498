"""Every method and command, on a small input and on one ten times as large."""

import subprocess
import sys
from contextlib import contextmanager

import httpx
import numpy as np
from PIL import Image

import lookalike
from benchmarks.harness import Row, duration, seconds
from benchmarks.index import command, glyphs
from benchmarks.photo_sets import VIEWS, edited

PHOTO_METHODS = ("auto", "hamming", "colour", "bov", "minhash", "ldm", "appearance")
GLYPH_METHODS = sorted(lookalike.METHODS.keys() - {*PHOTO_METHODS, "embedding", "words"})


@contextmanager
def served(collection):
    line = [sys.executable, "-m", "lookalike", "serve", str(collection), "--port", "0"]
    with subprocess.Popen(line, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL, text=True) as server:
        try:
            with httpx.Client(base_url=server.stdout.readline().strip(), timeout=600, trust_env=False) as client:
                yield client
        finally:
            server.terminate()


def searches(path, query, methods):
    collection, figures = lookalike.Collection(path), {}
    for method in methods:
        command("index", path, "--method", method)
        in_python = seconds(lambda method=method: collection.search(query, method=method))
        process = min(command("search", query, path, "--method", method) for _ in range(2))
        figures[method] = [in_python, process]
    with served(path) as client:
        for method in methods:
            request = client.build_request("POST", "/api/search", params={"method": method}, content=query.read_bytes())
            figures[method].append(seconds(lambda request=request: client.send(request).raise_for_status()))
    return figures


def search_rows(unit, small, large):
    for method in small:
        few, many = (
            f"{duration(in_python)}; {duration(over_http)}; {duration(process.seconds)}, {process.megabytes:.0f} MB"
            for in_python, process, over_http in (small[method], large[method])
        )
        growth = f"{large[method][0] / small[method][0]:.1f}× the time"
        yield Row(f"`search --method {method}`, {unit}", many, f"a tenth: {few}", growth)


def ratings(path, ids):
    """Twenty synthetic judges, who each rate a fifth of the images."""
    random = np.random.default_rng(0)
    merit = random.normal(size=len(ids))
    rows = [
        f"{judge},{ids[image]},{round(merit[image] + random.normal())}\n"
        for judge in range(20)
        for image in random.choice(len(ids), len(ids) // 5, replace=False)
    ]
    path.write_text("judge,image,score\n" + "".join(rows))
    return path


def commands(scratch, photos, count):
    table = ratings(scratch / f"{count}.csv", lookalike.Collection(photos).ids)
    new = edited(scratch / f"new-{count}", count // 5)
    for path in list(new.rglob("*.jpg")):
        path.rename(path.with_name(f"new-{path.name}"))
    pair = [scratch / f"{count}-{number}.png" for number in range(2)]
    for source, path in zip(VIEWS, pair, strict=False):
        Image.open(source).resize((int(20 * count**0.5),) * 2).save(path)
    return {
        "`index --rebuild`, 3,000 photos": command("index", photos, "--rebuild"),
        "`info --verify`": command("info", photos, "--verify"),
        "`duplicates`": command("duplicates", photos),
        "`duplicates --similar`": command("duplicates", photos, "--similar"),
        "`tidy`": command("tidy", photos),
        "`match`, 600 photos to those": command("match", new, photos),
        "`rank`, 600 photos by those": command("rank", new, "--judged", photos, "--judgements", table),
        "`aggregate`, their 12,000 ratings": command("aggregate", table),
        "`evaluate`, 300 queries on them": command(
            "evaluate", photos, "--queries", photos, "--max-queries", count // 10
        ),
        "`compare --method acsm`, 1.2 megapixels": command("compare", *pair, "--method", "acsm"),
    }


def run(scratch):
    Image.fromarray(glyphs(1)[0]).save(scratch / "glyph.png")
    for count in (6000, 60_000):
        np.save(scratch / f"{count}.npy", glyphs(count))
    found = (searches(scratch / f"{count}.npy", scratch / "glyph.png", GLYPH_METHODS) for count in (6000, 60_000))
    yield from search_rows("60,000 digits", *found)
    folders = {count: edited(scratch / f"photos-{count}", count) for count in (300, 3000)}
    yield from search_rows("3,000 photos", *(searches(each, VIEWS[0], PHOTO_METHODS) for each in folders.values()))
    small, large = (commands(scratch, folder, count) for count, folder in folders.items())
    for name in large:
        few, many = (f"{duration(each[name].seconds)}, {each[name].megabytes:.0f} MB" for each in (small, large))
        yield Row(name, many, f"a tenth: {few}", f"{large[name].seconds / small[name].seconds:.1f}× the time")

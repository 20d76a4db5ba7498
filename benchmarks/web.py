"""The server: what HTTP adds to a search, many clients while the index changes, and decisions about copies."""

import http.client
import itertools
import json
import shutil
import statistics
import subprocess
import sys
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, contextmanager
from urllib.parse import urlencode, urlsplit

import numpy as np
from PIL import Image

import lookalike
from benchmarks.harness import DATA, Row, as_new_file, duration, seconds

CLIENTS = 16
LOAD_SECONDS = 60
QUERIES = 20
GROUPS = 5000
DECISIONS = 9


@contextmanager
def served(collection, index):
    """The command in a process of its own, as a user runs it. Gives its address."""
    command = [sys.executable, "-m", "lookalike", "serve", collection, "--index", index, "--port", "0"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as server:
        try:
            yield urlsplit(server.stdout.readline().strip()).netloc
        finally:
            server.terminate()


def connect(address):
    return closing(http.client.HTTPConnection(address, timeout=300))


def ask(connection, method, path, body=None, **arguments):
    connection.request(method, f"/api/{path}?{urlencode(arguments)}", body)
    response = connection.getresponse()
    content = response.read()
    if response.status != 200:
        raise http.client.HTTPException(f"{path}: {response.status} {content[:200]}")
    return content


def overhead(title, path, index, uploads):
    """The median over queries of each one's best time. Without `uploads`, the queries are the first rows."""
    collection = lookalike.Collection(path, index)
    collection.update("auto")
    direct, remote = [], []
    with served(path, index) as address, connect(address) as connection:
        for number in range(QUERIES):
            body, arguments = (as_new_file(uploads[number]), {}) if uploads else (None, {"id": number})

            def in_python(body=body, number=number):
                return collection.search(body or collection.picture(number))

            def over_http(body=body, arguments=arguments):
                return json.loads(ask(connection, "POST", "search", body, **arguments))["hits"]

            assert [hit.id for hit in in_python()] == [hit["id"] for hit in over_http()]
            direct.append(seconds(in_python, 3))
            remote.append(seconds(over_http, 3))
    ours, baseline = statistics.median(remote), statistics.median(direct)
    goal = f"at most 1.3× + 5 ms, here {duration(1.3 * baseline + 0.005)}"
    return Row(
        title, duration(ours), f"the Python call: {duration(baseline)}", f"{ours / baseline:.2f}× the time", goal
    )


def _client(address, photos, end):
    """Searches that must find their own file first, with the page's other requests between them."""
    outcomes = Counter()
    with connect(address) as connection:
        for photo in itertools.takewhile(lambda _: time.monotonic() < end, itertools.cycle(photos)):
            try:
                hits = json.loads(ask(connection, "POST", "search", as_new_file(photo)))["hits"]
                ask(connection, "GET", "thumbnail", id=photo.name)
                ask(connection, "GET", "images")
                ask(connection, "GET", "status")
                outcomes["rounds" if hits and hits[0]["id"] == photo.name else "errors"] += 1
            except (OSError, http.client.HTTPException) as error:
                print(error, file=sys.stderr)
                outcomes["errors"] += 1
                connection.close()
    return outcomes


def load(scratch, originals, duration_seconds=LOAD_SECONDS):
    folder = scratch / "changing"
    folder.mkdir()
    lasting, passing = originals[:96], itertools.cycle(originals[96:])
    photos = [folder / f"lasting-{number}.jpg" for number in range(len(lasting))]
    for original, photo in zip(lasting, photos, strict=True):
        shutil.copy(original, photo)
    updates = 0
    with served(folder, scratch / "changing-index") as address, ThreadPoolExecutor(CLIENTS) as pool:
        with connect(address) as connection:
            ask(connection, "POST", "update")
            end = time.monotonic() + duration_seconds
            clients = [pool.submit(_client, address, photos[each::CLIENTS], end) for each in range(CLIENTS)]
            while time.monotonic() < end:
                # Two of three batches stay, so that segments are added, emptied and compacted.
                for number in range(8):
                    shutil.copy(next(passing), folder / f"passing-{updates * 2 // 3}-{number}.jpg")
                ask(connection, "POST", "update")
                updates += 1
        outcomes = sum((client.result() for client in clients), Counter())
    measure = f"{CLIENTS} clients for {duration_seconds} s, while the index updates"
    result = f"{outcomes['errors']} errors in {outcomes.total():,} searches, across {updates} updates"
    return Row(measure, result, goal="no error")


def deciding(scratch, groups=GROUPS):
    """Each decision with the two requests by which the page then redraws. Groups are pairs of identical files."""
    folder, random = scratch / "pairs", np.random.default_rng(0)
    names = [(f"{number // 100}/{number}.png", f"{number // 100}/{number} copy.png") for number in range(groups)]
    for keep, copy in names:
        (folder / keep).parent.mkdir(parents=True, exist_ok=True)
        Image.fromarray(random.integers(0, 256, (32, 32, 3), np.uint8)).save(folder / keep)
        shutil.copy(folder / keep, folder / copy)
    collection = lookalike.Collection(folder, scratch / "pairs-index")
    collection.update("auto")
    collection.duplicates()
    baseline, waiting = seconds(collection.duplicates, 1), iter(names)
    decisions = {
        "dismiss": ("Dismiss a copy", lambda keep, copy: {"keep": keep, "copy": copy}),
        "keep": ("Choose a keeper", lambda keep, copy: {"id": copy}),
        "aside": ("Set a file aside", lambda keep, copy: {"keep": keep, "id": copy}),
    }
    with served(folder, scratch / "pairs-index") as address, connect(address) as connection:
        seen = json.loads(ask(connection, "GET", "review"))
        for path, (title, arguments) in decisions.items():
            times = []
            for pair in itertools.islice(waiting, DECISIONS):
                start = time.perf_counter()
                ask(connection, "POST", path, **arguments(*pair))
                seen = json.loads(ask(connection, "GET", "review", edition=seen["edition"], since=seen["version"]))
                (key,) = seen["changed"]
                ask(connection, "GET", "review/groups", key=key)
                times.append(time.perf_counter() - start)
            ours, peer = statistics.median(times), f"finding the copies again: {duration(baseline)}"
            yield Row(f"{title}, among {groups:,} groups", duration(ours), peer, f"{ours / baseline:.2f}× the time")


def run(scratch):
    photos = sorted((DATA / "ukbench").rglob("*.jpg"))
    yield overhead(f"Search over HTTP, {len(photos)} photos", DATA / "ukbench", scratch / "photos-index", photos)
    digits = DATA / "mnist" / "t10k-images-idx3-ubyte.gz"
    yield overhead("Search over HTTP, 10,000 digits", digits, scratch / "digits-index", None)
    yield load(scratch, photos)
    yield from deciding(scratch)

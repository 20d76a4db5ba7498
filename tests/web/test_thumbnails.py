import io
import shutil
import time
from concurrent.futures import ThreadPoolExecutor

import pytest
from PIL import Image

from lookalike import Collection
from lookalike.caching import BoundedCache
from lookalike.sources.readers.registry import IMAGE_SUFFIXES
from lookalike.web import messages
from tests.indexing import decoded_files, encoded, photo
from tests.sources.readers.comparing import distance


def test_an_original_is_decoded_once_until_it_changes(serve, tmp_path):
    for seed, name in enumerate(("a.bmp", "b.bmp")):
        photo(seed).resize((1500, 1500)).save(tmp_path / name)
    client = serve(Collection(tmp_path), method="pixels")
    while not client.get("api/status").json()["ready"]:
        time.sleep(0.02)

    def shown(arguments):
        return Image.open(io.BytesIO(client.get("api/thumbnail", params={"id": "a.bmp"} | arguments).content))

    requests = [{"side": side} for side in (128, 1024, 256, 640)] + [{"outline": "1,1,9,1,9,9,1,9"}]
    with decoded_files() as ids, ThreadPoolExecutor(5) as pool:
        images = list(pool.map(shown, requests * 2))
    assert ids == ["a.bmp"]
    assert [image.width for image in images[:5]] == [128, 1024, 256, 640, 256]
    assert distance(images[0], photo(0)) < 15
    shutil.copyfile(tmp_path / "b.bmp", tmp_path / "a.bmp")
    assert distance(shown({"side": 128}), photo(1)) < 15


def test_the_cache_drops_what_was_used_longest_ago_and_keeps_no_failure():
    cache, made = BoundedCache(10, len), []
    for key in ("aaaa", "bbbb", "aaaa", "cccc", "aaaa", "bbbb", "x" * 11, "x" * 11):
        assert cache.get(key, lambda key=key: made.append(key) or key) == key
    assert made == ["aaaa", "bbbb", "cccc", "bbbb", "x" * 11, "x" * 11]
    with pytest.raises(ZeroDivisionError):
        cache.get("a", lambda: 1 / 0)
    assert cache.get("a", lambda: "a") == "a"


@pytest.mark.parametrize("format", ["PDF", "JPEG2000", "TIFF"])
def test_every_format_can_be_chosen_and_uploaded_within_the_limit(format, serve, photos, monkeypatch):
    client, upload = serve(photos), encoded(photo(0).copy(), format)
    assert ",".join(IMAGE_SUFFIXES) in client.get("").text
    assert client.post("api/thumbnail", content=upload).headers["x-full-size"] == "128,128"
    monkeypatch.setattr(messages, "MAX_UPLOAD_PIXELS", 10_000)
    assert "over the limit" in client.post("api/search", content=upload).text

import struct
import threading
import time
import tracemalloc
import zlib
from concurrent.futures import ThreadPoolExecutor

import pytest
from PIL import Image

from lookalike.errors import InputError
from lookalike.sources.picture import Picture
from lookalike.sources.readers.memory import Budget
from tests.indexing import encoded


def test_threads_together_stay_within_the_budget():
    budget, held, totals, lock = Budget(100), [], [], threading.Lock()

    def work(amount):
        with budget.taken(amount), budget.taken(amount):
            with lock:
                held.append(min(amount, 100))
                totals.append(sum(held))
            time.sleep(0.002)
            with lock:
                held.remove(min(amount, 100))

    with ThreadPoolExecutor(8) as pool:
        list(pool.map(work, [30, 60, 10, 500, 45] * 10))
    assert len(totals) == 50
    assert max(totals) == 100


def test_a_tiny_file_that_would_take_gigabytes_is_refused():
    webp = bytearray(encoded(Image.new("RGB", (1, 1)), "WEBP", lossless=True))
    webp[21:25] = struct.pack("<I", 14_999 | 14_999 << 14)
    header = b"IHDR" + struct.pack(">2I5B", 16_000, 15_000, 8, 6, 0, 0, 0)
    png = encoded(Image.new("RGBA", (1, 1)))
    for data in (bytes(webp), png[:12] + header + struct.pack(">I", zlib.crc32(header)) + png[33:]):
        with pytest.raises(InputError, match="MB of memory, which is over the limit of 1,280 MB"):
            Picture(data).decode(640)


@pytest.mark.parametrize("start", [b"", b"\x89PNG\r\n\x1a\n", b"II*\0", b"RIFF\0\0\0\0WEBP", b"\0\0\0\x18ftypavif"])
def test_a_huge_file_that_is_no_image_is_not_read_whole(start, tmp_path):
    with open(tmp_path / "film.jpg", "wb") as file:
        file.write(start)
        file.truncate(1_900_000_000)
    tracemalloc.start()
    try:
        with pytest.raises(InputError):
            Picture.of_file(tmp_path / "film.jpg").decode(640)
        assert tracemalloc.get_traced_memory()[1] < 20_000_000
    finally:
        tracemalloc.stop()

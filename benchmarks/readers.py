"""Reading files: each format beside its library's plain decode, indexing RAW and PDF files, and peak memory."""

import io
import shutil
import struct
import subprocess
import sys
import time

import imagecodecs
import numpy as np
import pillow_heif
import pypdfium2
import rawpy
import tifffile
from PIL import Image

import lookalike
from benchmarks.harness import DATA, Row, costs, faster, seconds
from benchmarks.raw_files import write_dng
from lookalike.sources.picture import WORKING_SIDE, Picture, pages_of
from lookalike.threads import parallel_map

SAMPLES = DATA / "more-formats"
RAW_FILES = 16
PAGES = 500
TIMED_PAGES = 60

READING = """
import re, sys
from concurrent.futures import ThreadPoolExecutor
from lookalike.errors import InputError
from lookalike.sources.picture import Picture
from lookalike.sources.readers import pdf

def read(page):
    try:
        return Picture.of_file(sys.argv[1], page=page).pixels.size > 0
    except InputError:
        return False

pages = [int(page) for page in sys.argv[2:]]
with ThreadPoolExecutor(8) as pool:
    count = sum(pool.map(read, pages))
own = int(re.search(r"VmHWM:\\s+(\\d+)", open("/proc/self/status").read())[1])
workers = [open(f"/proc/{each._process.pid}/status").read() for idle in pdf._idle.values() for each in idle]
print(count, own + max((int(re.search(r"VmHWM:\\s+(\\d+)", status)[1]) for status in workers), default=0))
"""


def by_pillow(path):
    with Image.open(path) as image:
        image.load()


def by_rawpy(path):
    with rawpy.imread(str(path)) as raw:
        raw.postprocess()


def by_libheif(path):
    return pillow_heif.open_heif(path).data


def by_libjxl(path):
    return imagecodecs.jpegxl_decode(path.read_bytes(), numthreads=1)


def decoding(title, path, peer_name, peer, goal=""):
    ours = seconds(lambda: Picture.of_file(path).pixels, 3, time.process_time)
    theirs = seconds(lambda: peer(path), 3, time.process_time)
    return (faster if ours < theirs else costs)(f"Decoding {title}", ours, peer_name, theirs, goal)


def indexing_raw(dng, folder):
    folder.mkdir()
    for number in range(RAW_FILES):
        with open(shutil.copy(dng, folder / f"{number}.dng"), "ab") as file:
            file.write(bytes(number))  # So that each has its own content.
    # The first run compiles the kernels.
    for index in ("first", "second"):
        collection = lookalike.Collection(folder, folder.parent / index)
        ours = seconds(lambda collection=collection: collection.update("auto"), 1)
        assert len(collection) == RAW_FILES
    peer = seconds(lambda: list(parallel_map(by_rawpy, sorted(folder.glob("*.dng"))[:4])), 1)
    title = "Indexing a 24-megapixel DNG"
    return faster(title, ours / RAW_FILES, "rawpy develops it, on every core", peer / 4, "at least 5×")


def write_scans(path, photo, count):
    """Letter pages at 150 dots an inch, each with a JPEG of its own."""
    document, page_size = pypdfium2.PdfDocument.new(), (612, 792)
    for number in range(count):
        jpeg = io.BytesIO()
        photo.crop((number, number, number + 1275, number + 1650)).save(jpeg, "JPEG")
        page, image = document.new_page(*page_size), pypdfium2.PdfImage.new(document)
        image.load_jpeg(jpeg, inline=True)
        image.set_matrix(pypdfium2.PdfMatrix().scale(*page_size))
        page.insert_obj(image)
        page.gen_content()
    document.save(path)
    return path


def drawing(path):
    def plain():
        for page in list(pypdfium2.PdfDocument(path))[:TIMED_PAGES]:
            page.render(WORKING_SIDE / max(page.get_size()))

    def ours():
        list(parallel_map(lambda page: Picture.of_file(path, page=page).size, range(1, TIMED_PAGES + 1)))

    times = [seconds(function, 2) / TIMED_PAGES for function in (ours, plain)]
    return faster("Drawing a scanned PDF page, in wall time", times[0], "pypdfium2 at the same size", times[1])


def memory(title, path, pages=(1,) * 8):
    command = [sys.executable, "-c", READING, path, *map(str, pages)]
    count, kilobytes = map(int, subprocess.check_output(command).split())
    return Row(f"Memory for {title}", f"{kilobytes >> 10:,} MB; {count} of {len(pages)} read", goal="bounded")


def large_files(scratch):
    Image.new("RGB", (1, 1)).save(webp := scratch / "huge.webp", lossless=True)
    webp.write_bytes(webp.read_bytes()[:21] + struct.pack("<I", 14_999 | 14_999 << 14) + webp.read_bytes()[25:])
    yield "a tiny WebP of 225 megapixels", webp
    for rows in (15_000, 9_000):
        Image.new("RGBA", (16_000, rows), "red").save(scratch / "huge.png", compress_level=1)
        yield f"an RGBA PNG of {rows * 16 // 1000} megapixels", scratch / "huge.png"
    with open(scratch / "film.jpg", "wb") as file:
        file.truncate(1_900_000_000)
    yield "a file of 1.9 GB that is no image", scratch / "film.jpg"


def run(scratch):
    jpeg = min((DATA / "camera").iterdir())
    photo = Image.open(jpeg).convert("RGB")
    large = photo.resize((6000, 4000))
    dng = write_dng(scratch / "large.dng", large, large)
    (scratch / "photo.jxl").write_bytes(imagecodecs.jpegxl_encode(np.asarray(photo), distance=1.0, effort=3))
    tifffile.imwrite(scratch / "deep.tif", np.asarray(photo) * np.uint16(257), compression="lzw", predictor=True)

    yield decoding("a 10-megapixel JPEG", jpeg, "Pillow", by_pillow)
    yield decoding("an iPhone's HEIC", SAMPLES / "iphone_7.heic", "pillow-heif", by_libheif)
    yield decoding("a 24-megapixel DNG", dng, "rawpy", by_rawpy, "at least 5×")
    yield decoding("a real DNG of 1 megapixel", SAMPLES / "canon_eos_6d.dng", "rawpy", by_rawpy)
    yield decoding("a 10-megapixel JPEG 2000", SAMPLES / "balloon.jp2", "Pillow", by_pillow)
    yield decoding("a 10-megapixel JPEG XL", scratch / "photo.jxl", "imagecodecs", by_libjxl)
    yield decoding("a 10-megapixel TIFF of 16 bits", scratch / "deep.tif", "tifffile", tifffile.imread)
    yield indexing_raw(dng, scratch / "raw")

    scans = write_scans(scratch / "scans.pdf", photo, PAGES)
    yield drawing(scans)
    for count in (PAGES // 10, len(pages_of(scans))):
        yield memory(f"{count} scanned PDF pages", scans, range(1, count + 1))
    for title, path in large_files(scratch):
        yield memory(title, path)

import gzip
import io
import struct
import tracemalloc

import numpy as np
import pytest

from lookalike import Collection
from lookalike.errors import InputError
from lookalike.sources.readers.stacks import read_array
from lookalike.sources.source import open_source
from tests.drawings import characters, digits
from tests.indexing import best

STACK = characters(5)
IDX_CODES = {"u1": 0x08, "i1": 0x09, ">i2": 0x0B, ">i4": 0x0C, ">f4": 0x0D, ">f8": 0x0E}


def idx(array, kind="u1", shape=None):
    shape = shape or array.shape
    return struct.pack(f">4B{len(shape)}I", 0, 0, IDX_CODES[kind], len(shape), *shape) + array.astype(kind).tobytes()


def npy(array):
    file = io.BytesIO()
    np.save(file, array)
    return file.getvalue()


@pytest.mark.parametrize("kind", IDX_CODES)
@pytest.mark.parametrize("pack", [bytes, gzip.compress])
def test_idx_of_every_type(kind, pack, tmp_path):
    (tmp_path / "stack").write_bytes(pack(idx(STACK // 2, kind)))
    assert np.array_equal(read_array(tmp_path / "stack"), STACK // 2)
    assert best(Collection(tmp_path / "stack"), STACK[3] // 2, "eacsm") == 3


def test_mnist(data):
    assert np.array_equal(read_array(data("mnist") / "t10k-images-idx3-ubyte.gz"), digits(data("mnist"))[0])


ARRAYS = {
    "bool": STACK > 99,
    "float16": (STACK / 255).astype(np.float16),
    "standardised": (STACK - STACK.mean()) / STACK.std(),
    "huge floats": (STACK - 128.0) * 2e36,
    "with NaN": np.where(STACK == 0, np.nan, STACK),
    "negative": STACK.astype(np.int64) - 1000,
    "big-endian": STACK.astype(">u2") * 257,
    "Fortran order": np.asfortranarray(STACK),
    "one channel": STACK[..., None],
    "colour": np.stack([STACK] * 3, axis=3),
    "float colour": np.stack([STACK / 255] * 3, axis=3),
    "alpha": np.stack([0 * STACK] * 3 + [STACK], axis=3),
}


@pytest.mark.filterwarnings("error::RuntimeWarning")
@pytest.mark.parametrize("name", ARRAYS)
def test_npy_and_arrays_of_every_kind(name, tmp_path):
    array = ARRAYS[name]
    np.save(tmp_path / "stack.npy", array)
    for collection in (Collection(array), Collection(tmp_path / "stack.npy")):
        assert [best(collection, array[3], method) for method in ("pixels", "auto")] == [3, 3]


@pytest.mark.parametrize("write", [idx, npy])
def test_a_stack_of_no_images(write, tmp_path):
    (tmp_path / "stack").write_bytes(write(STACK[:0]))
    assert Collection(tmp_path / "stack").search(STACK[0]) == []


BAD = {
    "less data": idx(STACK)[:-1],
    "more data": idx(STACK) + b"\0",
    "cut short": idx(STACK)[:9],
    "over the limit": idx(STACK, shape=(2**32 - 1, 2**32 - 1, 28)),
    "cells a side": idx(np.zeros((1, 1, 5000))),
    "a stack is numbers": idx(STACK[:, 0, 0]),
    "ended before": gzip.compress(idx(STACK))[:-5],
    "file of numbers": npy(np.array([[[{}]]])),
    "type complex": npy(STACK * 1j),
    "not a folder of images": b"",
}


@pytest.mark.parametrize("message", BAD)
def test_a_bad_stack_is_one_clear_error(message, tmp_path):
    (tmp_path / "stack").write_bytes(BAD[message])
    with pytest.raises(InputError, match=message):
        len(Collection(tmp_path / "stack"))


def test_a_gzip_bomb_is_read_no_further_than_its_header_says(tmp_path):
    (tmp_path / "stack.gz").write_bytes(gzip.compress(idx(STACK) + bytes(1 << 20)) + b"not gzip")
    with pytest.raises(InputError, match="more data"):
        read_array(tmp_path / "stack.gz")


@pytest.mark.filterwarnings("ignore::SyntaxWarning", "ignore::DeprecationWarning", "ignore:Reading `.npy`")
@pytest.mark.parametrize(
    ("sound", "header", "pack"),
    [
        (idx(STACK), 16, bytes),
        (idx(STACK), 16, gzip.compress),
        (gzip.compress(idx(STACK), mtime=0), 99, bytes),
        (npy(STACK), 80, bytes),
    ],
    ids=["idx", "packed idx", "gzip", "npy"],
)
def test_fuzzed_files_give_images_or_a_clear_error_in_little_memory(sound, header, pack, tmp_path):
    random, likely = np.random.default_rng(0), b"\0\1\2\3\4\x08\x0d\x7f\xff0129-,()[]'<>|fiuOUV "
    refused = 0
    tracemalloc.start()
    try:
        for trial in range(500):
            fuzzed = bytearray(sound[: random.integers(1, len(sound)) if trial % 8 == 0 else None])
            for place in random.integers(min(header, len(fuzzed)), size=trial % 4):
                fuzzed[place] = random.choice(list(likely))
            (path := tmp_path / f"{trial}").write_bytes(pack(fuzzed))
            try:
                stack = open_source(path)
                assert all(stack.picture(row).pixels.size for row in range(len(stack.array)))
            except InputError:
                refused += 1
        assert tracemalloc.get_traced_memory()[1] < 64 << 20
    finally:
        tracemalloc.stop()
    assert 200 < refused < 500

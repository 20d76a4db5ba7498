import importlib
import sys

import pytest
from numba.core import caching, config

SOURCE = """
from lookalike.algorithms.kernels.jit import kernel

@kernel
def doubled(number):
    return 2 * number
"""


@pytest.fixture
def is_loaded(tmp_path, monkeypatch):
    """Runs a kernel as a new process would, and tells whether it came from the cache."""
    monkeypatch.setattr(config, "CACHE_DIR", str(tmp_path / "cache"))
    (tmp_path / "doubling.py").write_text(SOURCE)
    monkeypatch.syspath_prepend(tmp_path)

    def is_loaded():
        sys.modules.pop("doubling", None)
        doubled = importlib.import_module("doubling").doubled
        assert doubled(21) == 42
        return bool(doubled.stats.cache_hits)

    return is_loaded


DAMAGES = {
    "emptied": lambda content: b"",
    "cut": lambda content: content[: len(content) // 2],
    "zeroed": lambda content: bytes(len(content)),
    "holed": lambda content: content[:200] + bytes(99) + content[299:],
}


@pytest.mark.parametrize("suffix", ["nbi", "nbc"])
@pytest.mark.parametrize("damage", DAMAGES)
def test_a_damaged_cache_is_compiled_again(tmp_path, is_loaded, suffix, damage):
    assert [is_loaded(), is_loaded()] == [False, True]
    (path,) = tmp_path.rglob(f"*.{suffix}")
    path.write_bytes(DAMAGES[damage](path.read_bytes()))
    assert [is_loaded(), is_loaded()] == [False, True]


def test_a_full_disk_costs_only_the_cache(is_loaded, monkeypatch):
    def full(*given):
        raise OSError(28, "No space left on device")

    monkeypatch.setattr(caching.IndexDataCacheFile, "_open_for_write", full)
    assert [is_loaded(), is_loaded()] == [False, False]

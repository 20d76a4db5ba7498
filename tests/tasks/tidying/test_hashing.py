import os

import numpy as np
import pytest

from lookalike.sources.picture import content_digest
from lookalike.tasks.tidying import hashing


@pytest.mark.parametrize("size", [0, 1, 63, 64, 65, 300])
def test_digests_are_those_of_the_index_even_if_reads_come_short(tmp_path, monkeypatch, size):
    monkeypatch.setattr(hashing, "_READ_BYTES", 64)
    monkeypatch.setattr(hashing, "_REMEMBERED_BYTES", 200)
    read, hasher, content = os.read, hashing.Hasher(), np.random.default_rng(0).bytes(size)
    monkeypatch.setattr(os, "read", lambda descriptor, count: read(descriptor, min(count, 50)))
    for each in (content, content, content[:-1] + b"x", content):
        (tmp_path / "file").write_bytes(each)
        assert hasher.read(str(tmp_path / "file"))[0] == content_digest(each)

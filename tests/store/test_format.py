"""`version-1` holds drawn glyphs and their index, as the first release wrote it. Never write it again.

Its index serves `eacsm` and `pixels`. `empty.png` was skipped, `4.png` was removed by hand, and `A.png` and
`E.png` were dismissed as a pair.
"""

import shutil
from pathlib import Path

import pytest

from lookalike import Collection
from lookalike.tasks.dismissing import dismissed_digests
from tests.indexing import decoded_files

IDS = ["A.png", "E.png", "round/O.png", "round/S.png"]


@pytest.fixture
def old(tmp_path):
    return shutil.copytree(Path(__file__).with_name("version-1"), tmp_path / "old", copy_function=shutil.copyfile)


@pytest.mark.parametrize("update", [False, True])
def test_an_index_of_version_1_answers_as_a_new_one_and_extracts_nothing(old, update):
    queries = [(old / "glyphs" / id).read_bytes() for id in IDS]
    with decoded_files() as decoded:
        stored = Collection(old / "glyphs", old / "index", update=update)
        found = [stored.search_many(queries, method=method) for method in ("eacsm", "pixels")]
        info = stored.info(verify=True)
    # A skipped file has no stored content to be recognised by.
    assert set(decoded) <= {"empty.png"}
    assert (stored.ids, list(info.skipped), info.methods) == (IDS, ["empty.png"], ["eacsm", "pixels"])
    fresh = Collection(old / "glyphs")
    fresh.remove("4.png")
    assert found == [fresh.search_many(queries, method=method) for method in ("eacsm", "pixels")]


def test_its_decisions_outlast_a_rebuild(old):
    collection = Collection(old / "glyphs", old / "index")
    collection.update("pixels", rebuild=True)
    assert collection.ids == IDS
    assert dismissed_digests(collection.engine) == {frozenset(collection.picture(id).digest for id in IDS[:2])}

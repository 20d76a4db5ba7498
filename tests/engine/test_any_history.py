"""Whatever happens to folders, pages and options between runs, an index answers as a fresh one does."""

import os
import random
import shutil
from contextlib import suppress

import pytest

from lookalike import Collection, UsageError, watch_progress
from lookalike.engine import building, writer
from tests.indexing import answers, photo

NAMES = ["a.png", "b.png", "book.tif", "sub/a.png", "sub/c.png", "sub/book.tif", "other/d.png"]


class History:
    def __init__(self, root, seed):
        self.root, self.random = root, random.Random(seed)
        self.folders = [root / "laptop", root / "drive"]
        for folder in self.folders:
            folder.mkdir()
        for _ in range(8):
            self.write()

    def any_path(self):
        path = self.random.choice(self.folders) / self.random.choice(NAMES)
        path.parent.mkdir(exist_ok=True)
        return path

    def write(self):
        path = self.any_path()
        count = self.random.randint(1, 5) if path.suffix == ".tif" else 1
        first, *rest = (photo(self.random.randrange(12), 32).copy() for _ in range(count))
        first.save(path, **({"save_all": True, "append_images": rest} if rest else {}))

    def rename(self):
        old, new = self.any_path(), self.any_path()
        if old.exists() and old.suffix == new.suffix:
            old.replace(new)

    def delete(self):
        self.any_path().unlink(missing_ok=True)

    def damage(self):
        if (path := self.any_path()).exists():
            path.write_bytes(path.read_bytes()[:-2000] or b"junk")

    def unplug_or_plug(self):
        folder = self.random.choice(self.folders)
        away = self.root / f"{folder.name} away"
        if away.exists():
            shutil.rmtree(folder / "sub", ignore_errors=True)
            away.rename(folder / "sub")
        elif (folder / "sub").exists():
            (folder / "sub").rename(away)

    def remove_or_add(self):
        collection = Collection(self.random.choice(self.folders))
        with suppress(IndexError, UsageError):
            id = self.random.choice(collection.ids)
            collection.remove(id)
            if self.random.random() < 0.7:
                collection.add(id)

    def any_collection(self):
        folders = self.random.choice([self.folders[:1], self.folders[1:], self.folders])
        return folders, self.random.choice([None, None, "sub", "*.tif"])

    def interrupted_run(self):
        def stop(stage, done, total):
            if self.random.random() < 0.3:
                raise KeyboardInterrupt

        folders, exclude = self.any_collection()
        with suppress(KeyboardInterrupt), watch_progress(stop):
            Collection(folders, exclude=exclude).update("colour")

    def check(self, step):
        (folders, exclude), method = self.any_collection(), self.random.choice(["pixels", "colour"])
        used = Collection(folders, exclude=exclude)
        fresh = Collection(folders, self.root / f"fresh {step}", exclude=exclude)
        assert answers(used, method) == answers(fresh, method)
        assert (used.ids, used.info(verify=True).skipped) == (fresh.ids, fresh.info().skipped)


@pytest.mark.parametrize("seed", range(int(os.environ.get("LOOKALIKE_EXAMPLES", 3))))
def test_any_history_equals_a_fresh_index(tmp_path, monkeypatch, seed):
    monkeypatch.setattr(os, "fsync", lambda descriptor: None)
    monkeypatch.setattr(building, "SEGMENT_ROWS", 3)
    monkeypatch.setattr(writer, "_MAX_SMALL_SEGMENTS", 2)
    history = History(tmp_path, seed)
    events = ["write", "rename", "delete", "damage", "unplug_or_plug", "remove_or_add", "interrupted_run"]
    for step in range(20):
        for event in history.random.choices(events, k=3):
            getattr(history, event)()
        history.check(step)

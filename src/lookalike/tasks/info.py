"""What an index holds."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

from lookalike.engine.index import Index
from lookalike.engine.notes import other_media
from lookalike.engine.snapshot import Snapshot
from lookalike.store.database import FORMAT_VERSION


@dataclass(frozen=True)
class Info:
    """`skipped` maps ids to reasons, and `other_media` counts by suffix the files that no reader takes.

    `index` is None for a collection in memory.
    """

    images: int
    skipped: dict[str, str]
    other_media: dict[str, int]
    methods: list[str]
    models: list[str]
    bytes: int
    segments: int
    index: Path | None
    verified: bool
    format_version: int = FORMAT_VERSION

    def to_json(self) -> dict[str, Any]:
        skipped = [{"id": id, "reason": reason} for id, reason in self.skipped.items()]
        return {**vars(self), "skipped": skipped, "index": self.index and str(self.index)}


def info(index: Index, snapshot: Snapshot, verify: bool) -> Info:
    if verify:
        index.verify()
    manifest = index.catalog.manifest()
    return Info(
        len(snapshot),
        dict(sorted(index.skipped().items())),
        other_media(manifest.facts),
        manifest.facts.get("methods", "").split(),
        manifest.facts.get("models", "").splitlines(),
        sum(bundle.size for bundle in manifest.bundles()),
        len(snapshot.segments),
        index.catalog.root,
        verify,
    )

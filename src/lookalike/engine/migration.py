"""From format version 1 to 2.

The catalogue is upgraded as it is read, so a reader needs to write nothing, and the next writer's commit makes that
last. People's data is copied to the library in one transaction. The old files are never changed.
"""

import hashlib
import os
import sqlite3
from collections.abc import Iterable
from contextlib import closing, suppress
from dataclasses import replace
from pathlib import Path

import numpy as np

from lookalike.errors import StoreError
from lookalike.features.base import Recipe
from lookalike.features.summary import FINGERPRINT, SUMMARY
from lookalike.library import dismissals, members, votes
from lookalike.library.database import Library
from lookalike.library.pictures import UNKNOWN, Sighting
from lookalike.library.votes_file import read_votes
from lookalike.sources.base import Source
from lookalike.sources.ids import decode_ids
from lookalike.sources.rows import block_signature
from lookalike.store.bundles import BundleStore
from lookalike.store.catalog import StoredCatalog
from lookalike.store.manifest import GONE, IDS, LIVE, OFFLINE, FileRecord, Manifest, Segment

DECISIONS_FILE, VOTES_FILE = "decisions.sqlite", "votes.csv"


def upgraded(manifest: Manifest) -> Manifest:
    """The manifest itself, if it is of version 2."""
    if "format" in manifest.facts:
        return manifest
    if manifest.generation:
        manifest = with_current_keys(manifest.with_facts(keys="some of version 1"), [SUMMARY])
        is_folder = manifest.facts.get("kind") == "folder"
        manifest = manifest.with_segments(map(_of_files if is_folder else _of_stack, manifest.segments))
    return manifest.with_facts(format="2")


def _of_files(segment: Segment) -> Segment:
    """Rather than decode every file again, each digest stands in for the fingerprint."""
    summary = segment.components[SUMMARY.key]
    return segment.with_components({FINGERPRINT.key: replace(summary, files={"digest": summary.files["digest"]})})


def _of_stack(segment: Segment) -> Segment:
    """Version 1 had one state for the rows that were removed by hand and for those that were gone."""
    return replace(segment.with_state(segment.rows_in(GONE), OFFLINE), origin="")


def block_records(old: Manifest) -> dict[str, FileRecord]:
    """Version 1 described each block of a stack in its segment."""
    origins = [segment.origin for segment in old.segments if segment.origin]
    return {origin.split()[0]: FileRecord(block_signature(origin)) for origin in origins}


def with_current_keys(manifest: Manifest, recipes: Iterable[Recipe]) -> Manifest:
    """An old key is a hash, which does not tell its settings. So it is renamed when a recipe that has it is used."""
    if "keys" not in manifest.facts:
        return manifest
    keys = {_old_key(recipe): recipe.key for recipe in recipes}

    def renamed(name: str) -> str:
        key, at, model = name.partition("@")
        return keys.get(key, key) + at + model

    segments = [
        replace(segment, components={renamed(name): bundle for name, bundle in segment.components.items()})
        for segment in manifest.segments
        if any(renamed(name) != name for name in segment.components)
    ]
    models = {renamed(name): model for name, model in manifest.models.items()}
    return replace(manifest.with_segments(segments), models=models)


def _old_key(recipe: Recipe) -> str:
    """This holds the names of classes. The fixture of version 1 shows if one that matters has changed."""
    inner = [_old_key(value) for value in vars(recipe).values() if isinstance(value, Recipe)]
    digest = hashlib.sha256(repr((recipe, inner)).encode(errors="replace")).hexdigest()
    return f"{recipe.name}-v{recipe.version}-{digest[:10]}"


def has_peoples_data(directory: Path) -> bool:
    return any((directory / name).exists() for name in (DECISIONS_FILE, VOTES_FILE))


def copy_peoples_data(directory: Path, source: Source, library: Library) -> None:
    """For a source of one root. It must come before the next scan, while the names still mean what they meant."""
    key = os.fsencode(source.roots[0]), _identity(directory)
    query = "SELECT 1 FROM migrated WHERE root = ? AND files = ?"
    with library.transaction() as database:
        if database.execute(query, key).fetchone():
            return
    digests, by_hand, pairs = _digests_by_name(directory), *_read_decisions(directory / DECISIONS_FILE)
    addresses = {digest: source.address(name) for name, digest in digests.items()}
    cast = read_votes(directory / VOTES_FILE)
    names = {
        name: Sighting(digests.get(name, UNKNOWN), UNKNOWN, source.address(name)) for vote in cast for name in vote[:2]
    }

    def with_digest(digest: bytes) -> Sighting:
        return Sighting(digest, UNKNOWN, addresses.get(digest, ""))

    with library.transaction(write=True) as database:
        if database.execute(query, key).fetchone():
            return
        for included in (True, False):
            members.decide(database, source, (id for id in by_hand if by_hand[id] == included), included=included)
        dismissals.add(database, ((with_digest(first), with_digest(second)) for first, second in pairs))
        votes.add(database, (votes.CastVote(names[each.winner], names[each.loser], *each[2:]) for each in cast))
        if cast:
            votes.record_names(database, directory / VOTES_FILE, (directory / VOTES_FILE).read_bytes(), names)
        database.execute("INSERT INTO migrated VALUES (?, ?)", key)


def _identity(directory: Path) -> bytes:
    """A folder may have had several indexes, each with decisions of its own."""
    return b"chosen " + os.fsencode(directory.name) if directory.parent.name != "indexes" else b"default"


def follow_move(database: sqlite3.Connection, old_root: Path, new_root: Path) -> None:
    """What was copied for a folder must not be copied again under its new name."""
    copy = "INSERT OR IGNORE INTO migrated SELECT ?, files FROM migrated WHERE root = ?"
    database.execute(copy, (os.fsencode(new_root), os.fsencode(old_root)))


def _digests_by_name(directory: Path) -> dict[str, bytes]:
    """Without the index, votes go by their names alone, as they did in version 1."""
    catalog = StoredCatalog(BundleStore(directory))
    digests: dict[str, bytes] = {}
    with suppress(StoreError):
        segments = [each for each in upgraded(catalog.manifest()).segments if SUMMARY.key in each.components]
        for state in (GONE, OFFLINE, LIVE):
            for segment in segments:
                rows = segment.rows_in(state)
                ids = decode_ids(catalog.store.read(segment.components[IDS])[IDS][rows])
                column = catalog.store.read(segment.components[SUMMARY.key])["digest"][rows]
                digests.update(zip(map(str, ids), map(np.ndarray.tobytes, column), strict=True))
    return digests


def _read_decisions(path: Path) -> tuple[dict[str, bool], list[tuple[bytes, bytes]]]:
    """Whether each id was added or removed by hand, and the digests of the dismissed pairs."""
    if not path.exists() or not path.stat().st_size:
        return {}, []
    try:
        with closing(sqlite3.connect(path)) as database:
            by_hand = {os.fsdecode(id): bool(included) for id, included in database.execute("SELECT * FROM members")}
            return by_hand, database.execute("SELECT first, second FROM dismissed").fetchall()
    except (sqlite3.Error, TypeError) as error:
        raise StoreError(
            f"cannot read {path} ({error}); it holds dismissed pairs and images added or removed by hand, "
            "so if it is damaged, restore it or move it away"
        ) from error

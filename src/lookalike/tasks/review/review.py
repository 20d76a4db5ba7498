"""The groups of a collection, kept in step with people's decisions without finding all copies again."""

import os
import secrets
from collections import defaultdict
from collections.abc import Iterable, Sequence

from lookalike.engine.index import Index
from lookalike.sources.base import PathLike
from lookalike.sources.ids import ImageId
from lookalike.tasks.copies.files import FileRules
from lookalike.tasks.copies.find import find_duplicates
from lookalike.tasks.copies.results import Duplicates, Group
from lookalike.tasks.copies.standing import Dismissals
from lookalike.tasks.recognition import Recogniser
from lookalike.tasks.review.decisions import Decisions, read_decisions
from lookalike.tasks.review.entries import Entry, entry_of, files_of
from lookalike.tasks.tidying.keeping import chosen_paths


class Review:
    """For one thread at a time. Call `find` first.

    A group keeps its key, and so its place, through every change. Keys mean something only within one `edition`.
    `version` rises with each change. A dismissal or a move only takes images out of a group. For any other decision,
    the images that it touches are compared again among themselves.
    """

    def __init__(self, index: Index, similar: bool, prefer: Sequence[PathLike] = ()) -> None:
        self.index, self._similar, self._prefer = index, similar, prefer
        self.edition, self.version = secrets.token_hex(8), 0
        self.entries: dict[int, Entry] = {}
        self.decisions = read_decisions(index)
        self._changed_at: dict[int, int] = {}
        self._keys: dict[ImageId, set[int]] = defaultdict(set)
        self.rules, self._dismissals = FileRules(index.source), Dismissals(self.decisions.dismissed)

    def find(self) -> None:
        """Find all copies in the collection as the index has it."""
        self.rules = FileRules(self.index.source)
        self._read_decisions(afresh=True)
        if self.moved_since_scan():
            self._update_index()
        self._replace(set(self.entries), self._found(None))

    def follow_decisions(self) -> None:
        """Take in what has been decided since the last call, here or in another process."""
        old = self.decisions
        self._read_decisions()
        try:
            self._follow(old)
        except BaseException:
            self.decisions = old  # The next call tries again.
            raise

    def _follow(self, old: Decisions) -> None:
        new, recogniser = self.decisions, Recogniser.of(self.index)
        if (new.dismissed, new.chosen, new.held) == (old.dismissed, old.chosen, old.held):
            return
        self.version += 1
        returned = [file for id, file in old.held.items() if id not in new.held and os.path.lexists(file.path)]
        if any(file.id not in recogniser.snapshot for file in returned):
            self._update_index()
            recogniser = Recogniser.of(self.index)
        shown_by = {pair: set(recogniser.ids_with(pair)) for pair in old.dismissed ^ new.dismissed}
        reunited = [shown_by[pair] for pair in old.dismissed - new.dismissed]
        reunited += [{file.id, file.keep or file.id} for file in returned]
        apart = [ids for ids in reunited if len(ids) > 1 and not set.intersection(*(self._keys[id] for id in ids))]
        self._regroup([*apart, *({id} for id in old.chosen ^ new.chosen)])
        moved = [id for id in old.held.keys() | new.held.keys() if old.held.get(id) != new.held.get(id)]
        self.recheck(self.keys_of(set(moved).union(*shown_by.values())))

    def recheck(self, keys: Iterable[int]) -> None:
        """See that the files of these groups are still what was compared."""
        for key in keys:
            if key in self.entries:
                self._put(key, self.entries[key].found)

    def recheck_all(self) -> None:
        """As `recheck`, and look for new links, sidecars and runs too."""
        self.rules = FileRules(self.index.source)
        self.decisions = self.decisions._replace(journals=None)
        self.follow_decisions()
        self.recheck(list(self.entries))

    def open_keys(self) -> list[int]:
        """Of the groups that still have two images, in order."""
        return sorted(key for key, entry in self.entries.items() if not entry.is_settled)

    def duplicates(self) -> Duplicates:
        return Duplicates(self.entries[key].now for key in self.open_keys())

    def keys_of(self, ids: Iterable[ImageId]) -> set[int]:
        """An image can lead its own copies, and be a similar shot in another group."""
        return {key for id in ids for key in self._keys.get(id, ())}

    def changed_since(self, version: int) -> list[int]:
        return [key for key, changed in self._changed_at.items() if changed > version]

    def moved_since_scan(self) -> int:
        """How many images the index still has, although they are set aside."""
        snapshot = self.index.ready().snapshot
        return sum(id in snapshot and not os.path.lexists(file.path) for id, file in self.decisions.held.items())

    def _read_decisions(self, *, afresh: bool = False) -> None:
        self.decisions = read_decisions(self.index, None if afresh else self.decisions)
        self._dismissals = Dismissals(self.decisions.dismissed)

    def _update_index(self) -> None:
        self.index.update(self.index.methods_in_use())

    def _found(self, among: Sequence[Sequence[ImageId]] | None) -> Duplicates:
        return find_duplicates(self.index, None, self._similar, self._prefer, chosen_paths(self.index), among=among)

    def _regroup(self, seeds: Iterable[set[ImageId]]) -> None:
        """Compare each seed's images with each other, and with all that share a group with them."""
        clusters, keys, snapshot = [], set[int](), self.index.ready().snapshot
        for seed in seeds:
            ids, own = dict.fromkeys(sorted(seed)), set[int]()
            while further := self.keys_of(ids) - own:
                own |= further
                ids |= {file.id: None for key in sorted(further) for file in files_of(self.entries[key].found)}
            clusters.append([id for id in ids if id in snapshot and self._exists(id)])
            keys |= own
        clusters = [ids for ids in clusters if len(ids) > 1]
        if clusters:
            self._replace(keys, self._found(clusters))

    def _exists(self, id: ImageId) -> bool:
        file = self.index.source.file_of(id)
        return file is None or file.exists()

    def _replace(self, keys: set[int], groups: Duplicates) -> None:
        """Each new group takes the key of an old one that it overlaps; a chosen keeper's has the first pick."""
        free, placed = set(keys), {}
        for group in sorted(groups, key=lambda group: group.keep not in self.decisions.chosen):
            # The last of several, so that a reader who goes through the keys in order misses nothing.
            if overlapped := self.keys_of(file.id for file in files_of(group)) & free:
                placed[group.keep] = max(overlapped)
                free.remove(max(overlapped))
        for key in free:
            self._put(key, None)
        for group in groups:
            self._put(placed.get(group.keep, len(self._changed_at)), group)

    def _put(self, key: int, found: Group | None) -> None:
        old, decisions = self.entries.get(key), self.decisions
        new = found and entry_of(found, self.rules, self._dismissals, decisions.held, found.keep in decisions.chosen)
        if new == old:
            return
        self.version += 1
        self._changed_at[key] = self.version
        for file in files_of(self.entries.pop(key).found) if old else ():
            self._keys[file.id].discard(key)
        if new:
            self.entries[key] = new
            for file in files_of(new.found):
                self._keys[file.id].add(key)

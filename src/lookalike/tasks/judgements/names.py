"""Which image a name in a table means."""

import posixpath
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence

import numpy as np

from lookalike.arrays import Array
from lookalike.errors import InputError
from lookalike.sources.tables.judgements import Id
from lookalike.sources.tables.table import loosely


def _plain(name: Id) -> str:
    """Without what differs between systems: capitals, the slashes' direction, composed accents."""
    return posixpath.normpath(loosely(str(name)).replace("\\", "/"))


def _is_same_path(first: str, second: str) -> bool:
    """One path may start in a folder further up than the other."""
    return f"/{first}".endswith(f"/{second}") or f"/{second}".endswith(f"/{first}")


class Names:
    """Finds names among the `wanted` ids. A name may also mean one of the `others`, which are not wanted."""

    def __init__(self, wanted: Sequence[Id], others: Sequence[Id]) -> None:
        self._ids, self._wanted_count = [*wanted, *others], len(wanted)
        self._exact = {str(image): number for number, image in reversed(list(enumerate(self._ids)))}
        self._by_last_part: dict[str, list[tuple[str, int]]] = defaultdict(list)
        for number, image in enumerate(self._ids):
            path = _plain(image)
            for form in {path, posixpath.splitext(path)[0]}:
                self._by_last_part[posixpath.basename(form)].append((form, number))

    def candidates(self, name: Id) -> list[int]:
        if str(name) in self._exact:
            return [self._exact[str(name)]]
        path = _plain(name)
        forms = self._by_last_part.get(posixpath.basename(path), [])
        fitting = [(form, number) for form, number in forms if _is_same_path(form, path)]
        # The id that accounts for most of the name wins.
        longest = max((len(form) for form, _ in fitting if len(form) <= len(path)), default=0)
        return [number for form, number in fitting if len(form) == longest or not longest]

    def numbers(self, names: Iterable[Id], source: str, lines: Mapping[Id, int]) -> Array:
        """Each name's place among the wanted ids, or −1 for one of the others."""
        numbers: list[int] = []
        first_names: dict[int, Id] = {}
        faults: dict[Id, str] = {}
        for name in names:
            found = self.candidates(name)
            if not found:
                faults[name] = f"unknown image {name!r}"
            elif len(found) > 1 and self._ids[found[0]] == self._ids[found[1]]:
                faults[name] = f"{name!r} may be in either set; write {self._ids[found[0]]!r} alone"
            elif len(found) > 1:
                faults[name] = f"{name!r} may be {self._ids[found[0]]!r} or {self._ids[found[1]]!r}"
            elif not self._may_be_one(name, first := first_names.setdefault(found[0], name)):
                faults[name] = f"both {name!r} and {first!r} fit the image {self._ids[found[0]]!r}"
            else:
                numbers.append(found[0] if found[0] < self._wanted_count else -1)
        if faults:
            name = min(faults, key=lambda name: lines.get(name, 0))
            where = f"{source}, line {lines[name]}" if lines.get(name) else source
            more = f" ({len(faults) - 1:,} more names do not fit)" if len(faults) > 1 else ""
            raise InputError(f"{where}: {faults[name]}{more}")
        return np.array(numbers, np.int64)

    @staticmethod
    def _may_be_one(first: Id, second: Id) -> bool:
        """Names in different folders are different images, though each may fit an id alone."""
        return posixpath.dirname(_plain(first)) == posixpath.dirname(_plain(second))

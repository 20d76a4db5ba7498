"""Which image a name in a table means."""

import posixpath
import unicodedata
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace

import numpy as np

from lookalike.arrays import Array
from lookalike.errors import InputError
from lookalike.sources.tables.cells import has_raw_bytes, loosely, some
from lookalike.sources.tables.headings import is_file_name
from lookalike.sources.tables.judgements import Id, Judgements
from lookalike.sources.tables.table import WRONG_ENCODING


def _plain(name: Id) -> str:
    """Without what differs between systems: capitals, the slashes' direction, composed accents."""
    return posixpath.normpath(loosely(str(name)).replace("\\", "/"))


def _composed(name: Id) -> str:
    """macOS may write é as e and an accent, where other systems write one character."""
    return unicodedata.normalize("NFC", str(name))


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
        found = [number for form, number in fitting if len(form) == longest or not longest]
        # Where ids differ only in capitals, the capitals decide.
        written = _composed(name).replace("\\", "/")
        return [number for number in found if _is_same_path(_composed(self._ids[number]), written)] or found

    def numbers(self, names: Iterable[Id], source: str, lines: Mapping[Id, int]) -> Array:
        """Each name's place among the wanted ids, or −1 for one of the others."""
        numbers: list[int] = []
        first_names: dict[int, Id] = {}
        faults: dict[Id, str] = {}
        for name in names:
            found = self.candidates(name)
            if not found:
                faults[name] = f"unknown image {name!r}" + (f"; {WRONG_ENCODING}" if has_raw_bytes(str(name)) else "")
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


def with_checked_names(judgements: Judgements) -> Judgements:
    """For judgements without their images, where no file can tell which names are garbled, or mean the same."""
    names = [item for item in judgements.items if isinstance(item, str)]
    notes = list(judgements.notes)
    if garbled := list(filter(has_raw_bytes, names)):
        if not judgements.has_exact_names:
            line = judgements.lines[garbled[0]]
            raise InputError(f"{judgements.source}, line {line}: {garbled[0]!r} cannot be read; {WRONG_ENCODING}")
        notes.append(f"Kept as they are, as file names in another encoding than UTF-8: {some(garbled)}.")
    spellings: dict[str, list[int]] = defaultdict(list)
    for number, name in enumerate(names):
        spellings[loosely(name)].append(number)
    alike = [numbers for numbers in spellings.values() if len(numbers) > 1]
    if not alike:
        return replace(judgements, notes=notes)
    meant = np.arange(len(names))
    if not judgements.has_exact_names:
        meant = _commonest_spellings(judgements, alike)
    if merged := [name for number, name in enumerate(names) if meant[number] != number]:
        notes.append(f"Names that are spelled like another are taken as the same image: {some(merged)}.")
    if apart := [names[number] for numbers in alike if len(set(meant[numbers])) > 1 for number in numbers[1:]]:
        notes.append(f"Names that are spelled like another are kept apart: {some(apart)}.")
    kept, numbers = np.unique(meant, return_inverse=True)
    return replace(judgements.about([names[number] for number in kept], numbers), notes=notes)


def _commonest_spellings(judgements: Judgements, alike: list[list[int]]) -> Array:
    """The item that each item stands for. Names that one ballot compares with each other are different images."""
    counts = np.bincount(judgements.members)
    meant = np.arange(len(counts))
    for numbers in alike:
        names = [str(judgements.items[number]) for number in numbers]
        # Some systems ignore capitals in the names of files. Other names, such as the letters A and a, may need them.
        if is_file_name(names[0]) or len({" ".join(_composed(name).split()) for name in names}) == 1:
            meant[numbers] = max(numbers, key=counts.__getitem__)
    ballots = np.repeat(np.arange(len(judgements.weights)), np.diff(judgements.offsets))
    entries, repeats = np.unique(ballots * len(meant) + meant[judgements.members], return_counts=True)
    is_compared = np.isin(meant, entries[repeats > 1] % len(meant))
    return np.where(is_compared, np.arange(len(meant)), meant)

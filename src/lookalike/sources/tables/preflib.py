"""PrefLib's orders: soc, soi, toc and toi. `3: 2,{1,4},5` is three voters' order, with 1 and 4 tied."""

import re
from dataclasses import dataclass, field

from lookalike.errors import InputError

SUFFIXES = (".soc", ".soi", ".toc", ".toi")

_HEADING = re.compile(r"#\s*([A-Z][A-Z ]*?) ?(\d{0,9}):(.*)", re.IGNORECASE)
_PLACE = r"(?:\d{1,9}|\{(?:\d{1,9}(?:,\d{1,9})*+)?\})"
_ORDER = re.compile(rf"(\d{{1,15}}):((?:{_PLACE}(?:,{_PLACE})*+)?)")


@dataclass
class Profile:
    """Order o has `counts[o]` voters, and owns the next `lengths[o]` of `alternatives` and `places`."""

    size: int = 0
    names: dict[int, str] = field(default_factory=dict)
    counts: list[int] = field(default_factory=list)
    lengths: list[int] = field(default_factory=list)
    alternatives: list[int] = field(default_factory=list)
    places: list[int] = field(default_factory=list)
    lines: list[int] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)


def is_preflib(source: str, text: str) -> bool:
    return source.lower().endswith(SUFFIXES) or "# NUMBER ALTERNATIVES:" in text[:10_000]


def parse_preflib(source: str, text: str) -> Profile:
    profile = Profile()
    headings: dict[str, str] = {}
    for number, line in enumerate(re.split(r"\r\n?|\n", text), 1):
        line = line.strip()
        try:
            if line and not line.startswith("#"):
                _add_order(profile, line)
                profile.lines.append(number)
            elif heading := _HEADING.fullmatch(line):
                key, value = heading[1].upper(), heading[3].strip()
                headings[key] = value
                if key == "ALTERNATIVE NAME" and heading[2]:
                    profile.names[int(heading[2])] = value
                elif key == "NUMBER ALTERNATIVES":
                    if profile.counts or not re.fullmatch(r"\d{1,9}", value):
                        raise InputError("the number of alternatives must be a number, above the orders")
                    profile.size = int(value)
                elif key == "DATA TYPE" and f".{value.lower()}" not in SUFFIXES:
                    raise InputError(f"the data type {value[:20]!r} is not soc, soi, toc or toi")
        except InputError as error:
            raise InputError(f"{source}, line {number}: {error}") from None
    if not profile.counts:
        raise InputError(f"{source} holds no orders")
    voters = str(sum(profile.counts))
    if (stated := headings.get("NUMBER VOTERS", voters)) != voters:
        profile.notes.append(f"{source} states {stated[:20]} voters but holds the orders of {voters}.")
    profile.size = profile.size or max(profile.alternatives, default=0)
    return profile


def _add_order(profile: Profile, line: str) -> None:
    order = None if re.search(r"\d\s+\d", line) else _ORDER.fullmatch("".join(line.split()))
    if not order:
        raise InputError(f"{line[:40]!r} is not an order such as '3: 2,{{1,4}},5'")
    if "{" in order[2]:
        tied = [re.findall(r"\d+", place) for place in re.findall(r"\{[^}]*\}|\d+", order[2])]
        alternatives = [int(alternative) for group in tied for alternative in group]
        profile.places += [place for place, group in enumerate(tied) for _ in group]
    else:
        alternatives = list(map(int, order[2].split(","))) if order[2] else []
        profile.places += range(len(alternatives))
    if len(set(alternatives)) < len(alternatives):
        raise InputError("an alternative occurs twice in one order")
    for extreme in (min(alternatives, default=1), max(alternatives, default=1)):
        if extreme < 1 or 0 < profile.size < extreme:
            raise InputError(f"there is no alternative {extreme}; they run from 1 to {profile.size or 'n'}")
    profile.counts.append(int(order[1]))
    profile.lengths.append(len(alternatives))
    profile.alternatives += alternatives

"""Where `tidy` puts files: `HOME/Set aside by lookalike/run-N/` and then the file's own path below HOME."""

import os
import re

HOLDING_NAME = "Set aside by lookalike"
_RUN = re.compile(r"run-([1-9][0-9]{0,8})(\.jsonl)?")


def run_folder(home: str, number: int) -> str:
    return os.path.join(home, HOLDING_NAME, f"run-{number}")


def run_numbers(home: str) -> set[int]:
    """Of the runs that have a folder or a journal in this folder's holding folder. A link is no holding folder."""
    holding = os.path.join(home, HOLDING_NAME)
    try:
        names = [] if os.path.islink(holding) else os.listdir(holding)
    except OSError:
        return set()
    return {int(parts[1]) for parts in map(_RUN.fullmatch, names) if parts}


class HeldFiles:
    """Tells whether the file that had a path is set aside now. Each folder is asked for its runs once."""

    def __init__(self) -> None:
        self._places: dict[str, list[str]] = {}

    def __contains__(self, path: str) -> bool:
        folder, name = os.path.split(path)
        return any(os.path.lexists(os.path.join(place, name)) for place in self._places_of(folder))

    def _places_of(self, folder: str) -> list[str]:
        if folder not in self._places:
            parent, name = os.path.split(folder)
            inherited = [os.path.join(place, name) for place in self._places_of(parent)] if name else []
            own = [run_folder(folder, number) for number in run_numbers(folder)]
            self._places[folder] = list(filter(os.path.isdir, inherited + own))
        return self._places[folder]

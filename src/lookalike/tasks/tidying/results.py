"""What `tidy` and its undo report."""

from dataclasses import dataclass, field
from datetime import datetime
from typing import Any, NamedTuple

from lookalike.sources.ids import ImageId


class MovedFile(NamedTuple):
    """`keep` is the image that stays in this one's place; it is None only if the journal was deleted.

    `path` is the file's own place, and `held` its place in a holding folder. A plan has no `held` and no `run`.
    """

    id: ImageId
    keep: ImageId | None
    bytes: int
    path: str
    held: str | None = None
    run: int | None = None

    def to_json(self) -> dict[str, Any]:
        return {"id": self.id, "keep": self.keep, "bytes": self.bytes}


class Refusal(NamedTuple):
    """A file that was left where it is, and a sentence that says why."""

    id: ImageId
    reason: str


@dataclass
class Tidied:
    """The `files` that would be moved, were moved or were brought back, and those that were `refused`.

    `folders` are the holding folders, and `run` is the number by which to undo a run that moved something.
    """

    files: list[MovedFile] = field(default_factory=list)
    refused: list[Refusal] = field(default_factory=list)
    folders: list[str] = field(default_factory=list)
    run: int | None = None

    @property
    def bytes(self) -> int:
        return sum(file.bytes for file in self.files)

    def to_json(self) -> dict[str, Any]:
        return {"files": [file.to_json() for file in self.files], "bytes": self.bytes}


@dataclass
class Run:
    """An earlier run, with the `files` that it still holds. `missing` were taken out of its holding `folders`."""

    number: int
    started: datetime
    files: list[MovedFile] = field(default_factory=list)
    missing: list[MovedFile] = field(default_factory=list)
    folders: list[str] = field(default_factory=list)

    @property
    def bytes(self) -> int:
        return sum(file.bytes for file in self.files)

    def to_json(self) -> dict[str, Any]:
        return {
            "run": self.number,
            "started": self.started.isoformat(timespec="seconds"),
            "folders": self.folders,
            "files": [file.to_json() for file in self.files],
            "bytes": self.bytes,
            "missing": [file.id for file in self.missing],
        }

"""One group as it stands now: less what was dismissed, set aside or deleted since it was found."""

import os
import re
from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from lookalike.sources.ids import ImageId
from lookalike.tasks.copies.files import FileRules
from lookalike.tasks.copies.results import Compared, Copy, Group
from lookalike.tasks.copies.standing import Dismissals
from lookalike.tasks.tidying.results import MovedFile

_CHOSEN, _GONE = "You chose to keep it.", "It is no longer there."


def files_of(group: Group) -> list[Compared]:
    """The keeper first."""
    return [group.compared, *(copy.compared for copy in group.copies)]


def is_gone(file: Compared) -> bool:
    return file.path is not None and not os.path.lexists(file.path)


@dataclass(frozen=True)
class Entry:
    """`now` is what is left of the group that was `found`. `runs` has the run of each image that is set aside."""

    found: Group
    now: Group
    gone: frozenset[ImageId]
    runs: Mapping[ImageId, int | None]
    is_chosen: bool

    @cached_property
    def present(self) -> list[ImageId]:
        return [file.id for file in files_of(self.now) if file.id not in self.gone]

    @property
    def is_settled(self) -> bool:
        return len(self.present) < 2

    @cached_property
    def spare(self) -> list[Copy]:
        return [copy for copy in self.now.copies if copy.is_spare]

    @cached_property
    def undecided(self) -> list[Copy]:
        return [] if self.is_settled else [copy for copy in self.now.copies if not copy.is_spare]

    @cached_property
    def folders(self) -> set[str]:
        """Those that hold one of its images, at any depth, as the starts of ids."""
        paths = [id.split("/") for id in self.present if isinstance(id, str)]
        return {"/".join(names[:depth]) for names in paths for depth in range(1, len(names))}

    def to_json(self, most: int) -> dict[str, Any]:
        """With at most `most` images, whose order does not change as they are decided."""
        found, now = self.found, {copy.id: copy for copy in self.now.copies}
        same_bytes = Counter(copy.digest for copy in self.now.copies)
        listed = [copy for copy in found.copies if copy.id in self.runs or copy.id not in self.gone]
        listed.sort(key=lambda copy: copy.is_spare)
        reason = _GONE if found.keep in self.gone else _CHOSEN if self.is_chosen else ""
        images = [self._image(found, "keep", reason)]
        for copy in listed[: most - 1]:
            if current := now.get(copy.id):
                state = "keep" if self.is_settled else "spare" if current.is_spare else "review"
                image = self._image(copy, state, "" if self.is_settled else self._shortened(current.reason))
            else:
                image = self._image(copy, "dismissed", "")
            images.append(image | {"kind": copy.kind, "twins": max(0, same_bytes[copy.digest] - 1)})
        return {
            "images": images,
            "total": 1 + len(listed),
            "present": len(self.present),
            "is_chosen": self.is_chosen,
            "spare_bytes": self.now.spare_bytes,
            "review_bytes": sum(copy.bytes for copy in self.undecided),
        }

    def _shortened(self, reason: str) -> str:
        """Beside the keeper, its path need not be spelled out, unless it could be the end of another's."""
        name = f" {self.found.keep}"
        if any(str(copy.id).endswith(name) for copy in self.found.copies):
            return reason
        return re.sub(rf"{re.escape(name)}(?=[,.]?( |$))", " the keeper", reason, count=1)

    def _image(self, image: Group | Copy, state: str, reason: str) -> dict[str, Any]:
        id = image.compared.id
        facts = {"id": id, "width": image.width, "height": image.height, "bytes": image.bytes}
        if id in self.runs:
            return facts | {"state": "aside", "reason": "", "run": self.runs[id]}
        return facts | {"state": state, "reason": reason}


def entry_of(
    found: Group, rules: FileRules, dismissals: Dismissals, held: Mapping[ImageId, MovedFile], is_chosen: bool
) -> Entry:
    gone = frozenset(file.id for file in files_of(found) if is_gone(file))
    copies, digests, dismissed = [], {found.digest}, set()
    for copy in found.copies:
        if dismissals.bear_on(copy.digest) and any(dismissals.part(copy.digest, other) for other in digests):
            dismissed.add(copy.id)
        elif copy.id not in gone:
            copies.append(copy)
            digests.add(copy.digest)

    def without_dismissed_cover(copy: Copy) -> Copy:
        if copy.cover and copy.cover.id in dismissed:
            return copy._replace(is_spare=False, cover=None, reason=f"Its match, {copy.cover.id}, was dismissed.")
        return copy

    (now,) = rules.rechecked([found._replace(copies=list(map(without_dismissed_cover, copies)))])
    return Entry(found, now, gone, {id: held[id].run for id in gone if id in held}, is_chosen)

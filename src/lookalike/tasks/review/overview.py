"""The totals of a review, and its groups by the space that they take."""

from collections import Counter
from collections.abc import Callable
from typing import Any, Literal

from lookalike.tasks.copies.results import Copy
from lookalike.tasks.review.entries import Entry
from lookalike.tasks.review.review import Review

ListName = Literal["review", "spare", "all"]

_LISTED: dict[ListName, Callable[[Entry], list[Copy]]] = {
    "review": lambda entry: entry.undecided,
    "spare": lambda entry: entry.spare,
    "all": lambda entry: [] if entry.is_settled else entry.now.copies,
}


def totals(review: Review) -> dict[str, int]:
    counts = {"groups": len(review.open_keys()), "aside": len(review.decisions.held)}
    for name in ("review", "spare"):
        lists = list(map(_LISTED[name], review.entries.values()))
        counts[name], counts[f"{name}_groups"] = sum(map(len, lists)), sum(map(bool, lists))
        counts[f"{name}_bytes"] = sum(copy.bytes for copies in lists for copy in copies)
    return counts


def listing(review: Review, name: ListName, kind: str, folder: str) -> dict[str, Any]:
    """The `keys` of the groups that pass both filters, and how many each other value of either filter would give."""
    space, kinds, folders = {}, Counter[str](), Counter[str]()
    for key, entry in review.entries.items():
        copies = _LISTED[name](entry)
        of_kind = [copy for copy in copies if kind in ("", copy.kind)]
        if of_kind:
            folders.update(entry.folders)
        if not folder or folder in entry.folders:
            kinds.update({copy.kind for copy in copies})
            if of_kind:
                space[key] = sum(copy.bytes for copy in of_kind)
    above_roots = {""} | {parent.as_posix() for root in review.index.source.roots for parent in root.parents}
    return {
        "keys": sorted(space, key=lambda key: (-space[key], key)),
        "kinds": dict(kinds.most_common()),
        "folders": {each: folders[each] for each in sorted(folders) if each not in above_roots},
    }

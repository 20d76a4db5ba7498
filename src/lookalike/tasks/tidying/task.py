"""`tidy`, from groups of copies to its result."""

from collections.abc import Iterable, Sequence

from lookalike.engine.index import Index
from lookalike.errors import UsageError
from lookalike.sources.base import PathLike
from lookalike.sources.holding import HeldFiles
from lookalike.sources.ids import ImageId
from lookalike.tasks.copies.files import FileRules
from lookalike.tasks.copies.results import Group
from lookalike.tasks.tidying import moving, plan, undo
from lookalike.tasks.tidying.checking import GONE
from lookalike.tasks.tidying.keeping import chosen_paths
from lookalike.tasks.tidying.results import Tidied


def check_has_files(*indexes: Index | None) -> None:
    if any(index and not index.source.has_files for index in indexes):
        raise UsageError("this is for folders of files; take rows out of a stack with remove()")


def tidy(
    index: Index, groups: Iterable[Group], ids: Iterable[ImageId] | None, against: Index | None, *, apply: bool
) -> Tidied:
    """Sets aside the spare copies of the groups, or the images with these `ids`."""
    check_has_files(index, against)
    source, other, chosen = index.source, against.source if against else None, chosen_paths(index)
    planned = plan.of_spare_copies(groups, chosen) if ids is None else plan.of_named_images(source, groups, ids, chosen)
    if not apply:
        return moving.preview(source, planned, FileRules(source, other))
    try:
        result = moving.carry_out(index, planned, other)
    finally:
        index.expect_changes()
    if ids is None:  # A spare file that another run has taken meanwhile is no failure.
        held = HeldFiles()
        result.refused = [
            each for each in result.refused if each.reason != f"It {GONE}." or source.address(each.id) not in held
        ]
    return result


def bring_back(index: Index, run: int | None, files: Sequence[ImageId | PathLike] | None) -> Tidied:
    check_has_files(index)
    try:
        return undo.undo(index, run, files)
    finally:
        index.expect_changes()

"""Decisions about the groups of a review.

Unlike the Collection's, these leave the index as it is, because a scan after each file would keep the user waiting.
"""

from collections.abc import Collection

from lookalike.errors import UsageError
from lookalike.sources.ids import ImageId
from lookalike.sources.picture import content_digest
from lookalike.tasks.review.review import Review
from lookalike.tasks.tidying import keeping, moving, plan
from lookalike.tasks.tidying.results import Tidied


def choose(review: Review, id: ImageId, *, undo: bool) -> None:
    """The choice takes the place of earlier ones in the image's groups."""
    keeping.choose(review.index, id, undo=undo)
    others = {other for key in review.keys_of([id]) for other in review.entries[key].present} - {id}
    for other in () if undo else others & review.decisions.chosen:
        keeping.choose(review.index, other, undo=True)


def set_aside(review: Review, ids: Collection[ImageId], keep: ImageId) -> Tidied:
    """`keep` is the image that the user saw staying. If the group is no longer as they saw it, nothing moves."""
    if keep in ids:
        raise UsageError("a group always keeps one file")
    keys, index = review.keys_of([keep]), review.index
    review.recheck(keys)
    entry = next((review.entries[key] for key in keys if {keep, *ids} <= set(review.entries[key].present)), None)
    if entry is None:
        raise UsageError(f"these images are not in one group with {keep}, or one of them is gone; nothing was moved")
    planned = plan.of_named_images(index.source, [entry.now], ids, keeping.chosen_paths(index))
    return moving.carry_out(index, planned, None)


def spare_plan(review: Review) -> tuple[Tidied, str]:
    """What `set_spare_aside` would move, and a name for exactly that."""
    return _spare(review)[1:]


def set_spare_aside(review: Review, name: str) -> Tidied:
    planned, _, name_now = _spare(review)
    if name_now != name:
        raise UsageError("the spare files have changed since they were listed, so nothing was moved; try again")
    return moving.carry_out(review.index, planned, None)


def _spare(review: Review) -> tuple[plan.Plan, Tidied, str]:
    review.recheck_all()
    planned = plan.of_spare_copies(review.duplicates(), keeping.chosen_paths(review.index))
    preview = moving.preview(review.index.source, planned, review.rules)
    shown = {file.id for file in preview.files}
    moves = [move for move in planned.moves if move.file.id in shown]
    name = content_digest(ascii([(move.path, move.file.digest, move.keeper.id) for move in moves]).encode())
    return plan.Plan(moves, []), preview, name.hex()

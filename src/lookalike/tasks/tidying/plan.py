"""Which files are to move, each with the file that stays in its place. Nothing is touched here."""

from collections.abc import Container, Iterable
from contextlib import suppress
from typing import NamedTuple

from lookalike.errors import InputError
from lookalike.sources.base import Source
from lookalike.sources.ids import ImageId, split_page
from lookalike.sources.picture import Picture
from lookalike.tasks.copies.results import Compared, Copy, Group
from lookalike.tasks.tidying.results import Refusal

_CHOSEN = "You chose to keep it."
_LAST = "A group always keeps one file."
_PAGES = "Its file has other pages too."
_UNGROUPED = "It is in no group of copies or similar shots."
_KEEPER_MOVES = "Its match, {}, is being moved too."


class Move(NamedTuple):
    path: str
    file: Compared
    keeper: Compared
    bytes: int


class Plan(NamedTuple):
    moves: list[Move]
    refused: list[Refusal]


def of_spare_copies(groups: Iterable[Group], chosen: Container[str]) -> Plan:
    """`chosen` are the paths of the keepers that a person chose, perhaps after the groups were found."""
    moves = [
        Move(copy.path, copy.compared, copy.cover, copy.bytes)
        for group in groups
        for copy in group.copies
        if copy.is_spare and copy.cover and copy.path and copy.path not in chosen
    ]
    return _with_staying_keepers(moves, [])


def of_named_images(source: Source, groups: Iterable[Group], ids: Iterable[ImageId], chosen: Container[str]) -> Plan:
    """Any members of their groups, the keeper too. They need not be spare."""
    waiting, moves, refused = dict.fromkeys(ids), [], []
    for group in groups:
        members: list[Group | Copy] = [group, *group.copies]
        leaving: dict[str, Group | Copy] = {}
        for member in members:
            id = member.compared.id
            # The keeper of another collection may have the id of one of ours.
            if id in waiting and member.path and member.path == str(source.file_of(id)):
                del waiting[id]
                if reason := _CHOSEN if member.path in chosen else _PAGES if _has_uncovered_pages(member) else None:
                    refused.append(Refusal(id, reason))
                else:
                    leaving[member.path] = member
        staying = [member.compared for member in members if member.path not in leaving]
        if not staying:
            staying = [leaving.pop(next(iter(leaving))).compared]
            refused.append(Refusal(staying[0].id, _LAST))
        for path, member in leaving.items():
            cover = member.cover if isinstance(member, Copy) else None
            keeper = cover if cover and cover.path not in leaving else staying[0]
            moves.append(Move(path, member.compared, keeper, member.bytes))
    return _with_staying_keepers(moves, refused + [Refusal(id, _UNGROUPED) for id in waiting])


def _has_uncovered_pages(member: Group | Copy) -> bool:
    if member.path and not (isinstance(member, Copy) and member.is_spare):
        with suppress(InputError):  # The check before the move names this fault.
            return split_page(str(member.compared.id))[1] > 1 or Picture.of_file(member.path).pages > 1
    return False


def _with_staying_keepers(moves: list[Move], refused: list[Refusal]) -> Plan:
    by_path = {move.path: move for move in moves}
    plan = Plan([], refused)
    for _, move in sorted(by_path.items()):
        if move.keeper.path in by_path:
            refused.append(Refusal(move.file.id, _KEEPER_MOVES.format(move.keeper.id)))
        else:
            plan.moves.append(move)
    return plan

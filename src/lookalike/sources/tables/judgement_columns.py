"""Which column of a table of judgements plays which role."""

from collections.abc import Mapping, Sequence

from lookalike.errors import UsageError
from lookalike.sources.tables.table import IMAGE_NAMES, Table, columns_named, loosely

ROLES = {
    "winner": ("winner", "win", "better", "preferred", "chosen"),
    "loser": ("loser", "lose", "worse", "rejected"),
    "count": ("count", "counts", "votes", "weight", "times", "n", "frequency"),
    "tie": ("tie", "tied", "is tie", "draw", "equal"),
    "judge": (
        "judge",
        "rater",
        "voter",
        "user",
        "participant",
        "subject",
        "reviewer",
        "annotator",
        "worker",
        "respondent",
        "person",
        "observer",
    ),
    "image": IMAGE_NAMES,
    "score": ("score", "rating", "beauty", "stars", "points", "grade", "mark", "value", "mos", "mean"),
    "rank": ("rank", "ranking", "position", "place", "placing"),
}
EXAMPLE = "winner,loser or judge,image,score; name other columns with the column options"


class Columns:
    """Finds the roles in a header. `named` maps a role to the heading that the user gave for it."""

    def __init__(self, named: Mapping[str, str | None] | None) -> None:
        self._named = {role: name for role, name in (named or {}).items() if name is not None}
        for role in self._named.keys() - ROLES.keys():
            raise UsageError(f"{role!r} is not a column's role; the roles are {', '.join(ROLES)}")
        if {"score", "rank"} <= self._named.keys():
            raise UsageError("name a column of scores or one of ranks, not both")

    def known(self, header: Sequence[str]) -> int:
        return sum(map(bool, self._candidates(header).values()))

    def _candidates(self, header: Sequence[str]) -> dict[str, list[int]]:
        folded = [loosely(heading) for heading in header]
        found = {
            role: [column for column, heading in enumerate(folded) if heading == loosely(name)]
            for role, name in self._named.items()
        }
        taken = {column for columns in found.values() for column in columns}
        for role, names in ROLES.items():
            found.setdefault(role, [column for column in columns_named(header, names) if column not in taken])
        return found

    def assign(self, table: Table) -> tuple[dict[str, int], list[str]]:
        """The column of each role in use, and notes on what was assumed."""
        found, notes = self._candidates(table.header), []
        for role, name in self._named.items():
            if not found[role]:
                raise table.error(table.header_line, f"there is no column {name!r} among {table.header}")
        if (found["winner"] or found["loser"]) and not self._named.keys() & {"image", "score", "rank"}:
            needed, optional = ["winner", "loser"], ["count", "tie", "judge"]
        else:
            is_ranked = "rank" in self._named or ("score" not in self._named and found["rank"])
            needed, optional = ["image", "rank" if is_ranked else "score"], ["judge"]
            if not self._named.keys() & {"score", "rank"}:
                found[needed[1]] = found["score"] + found["rank"]
            if found["image"] and not found[needed[1]]:
                found["score"] = unused(table, found["image"] + found["judge"])
                for column in found["score"]:
                    notes.append(f"The column {table.header[column]!r} is read as scores, higher is better.")
        roles = {
            role: table.only_column(found[role], role, f"name the {role} column")
            for role in needed + [role for role in optional if found[role]]
        }
        if len(set(roles.values())) < len(roles):
            raise table.error(table.header_line, "one column is named for two roles")
        if left := unused(table, list(roles.values())):
            notes.append(f"Columns not used: {', '.join(repr(table.header[column]) for column in left)}.")
        return roles, notes


def unused(table: Table, used: Sequence[int]) -> list[int]:
    return [column for column, heading in enumerate(table.header) if heading and column not in used]

"""The answers on one pair: whether it is one picture, which image leads, and whether the second is needed."""

from typing import NamedTuple

from lookalike.tasks.copies import sameness, spare
from lookalike.tasks.copies.evidence import Aligner
from lookalike.tasks.copies.keeper import lead_of
from lookalike.tasks.copies.pool import Member


class Verdict(NamedTuple):
    """Describes the second image as a copy of the first. `lead` is 1 if it is the better, and −1 if the first is.

    `is_covered` says that the first holds all that it has. `reason` says why or why not, with `{}` for the first.
    """

    kind: str
    score: float
    reason: str
    is_covered: bool = False
    lead: int = 0


def verdict_on(aligner: Aligner, other: Member) -> Verdict | None:
    """None if the two are different pictures."""
    for evidence in aligner.overlays(other):
        if sameness.is_same_picture(evidence):
            kind, lead = sameness.kind_of(evidence), lead_of(evidence)
            objection = spare.why_needed(evidence, kind, lead)
            reason = objection or spare.why_spare(evidence)
            return Verdict(kind, sameness.score_of(evidence), reason, not objection, lead.sign)
    return None

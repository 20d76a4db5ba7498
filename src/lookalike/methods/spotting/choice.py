"""Which means suits a query."""

from lookalike.methods.spotting.base import Means, Sought
from lookalike.methods.spotting.ink import Ink


def means_for(sought: Sought) -> Means:
    return Ink()

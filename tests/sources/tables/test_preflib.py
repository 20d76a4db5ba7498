import pytest

from lookalike.errors import InputError
from lookalike.sources.tables.preflib import parse_preflib

HEAD = "# NUMBER ALTERNATIVES: 5\n# NUMBER VOTERS: 4\n# ALTERNATIVE NAME 2: b: c.jpg\n"


def test_orders_with_ties_and_gaps():
    profile = parse_preflib("p", HEAD + "3: 2,{1, 4},5\r\n\n1: 3\n")
    assert (profile.size, profile.names, profile.notes) == (5, {2: "b: c.jpg"}, [])
    assert (profile.counts, profile.lengths, profile.lines) == ([3, 1], [4, 1], [4, 6])
    assert (profile.alternatives, profile.places) == ([2, 1, 4, 5, 3], [0, 1, 1, 2, 0])


def test_missing_voters_are_noted():
    assert parse_preflib("p", HEAD + "3: 1,2").notes == ["p states 4 voters but holds the orders of 3."]


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("1: 1,6", "there is no alternative 6"),
        ("1: 0,1", "there is no alternative 0"),
        ("1: 1,{2,1}", "an alternative occurs twice"),
        *((line, ".* is not an order") for line in ["1: 1,{2,3", "1: 1 2", "1,2,3", "-1: 1,2", "1: 1,,2"]),
        ("# DATA TYPE: wmd", "the data type 'wmd'"),
    ],
)
def test_mistakes_are_named(line, message):
    with pytest.raises(InputError, match=f"p, line 4: {message}"):
        parse_preflib("p", HEAD + line)

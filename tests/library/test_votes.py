import errno
import os
from itertools import pairwise

import pytest

from lookalike import InputError, StoreError, UsageError, aggregate
from lookalike.library.votes import Vote, VotesFile
from tests.sample_photos import AWKWARD_NAMES

FIRST, SECOND = Vote("a", "b", False, "ann"), Vote("b", "c", True, "bo")


@pytest.fixture
def file(tmp_path):
    votes = VotesFile(tmp_path / "votes.csv")
    votes.add(FIRST)
    return votes


def test_any_name_reads_back_and_is_no_formula(tmp_path):
    names = [*AWKWARD_NAMES, "'=quoted.png", 'say "x".png', "two\nlines.png", "a;b;c;d;e.png", "7"]
    votes = [Vote(winner, loser, False, "@judge") for winner, loser in pairwise(names)]
    file = VotesFile(tmp_path / "votes.csv")
    for vote in votes:
        file.add(vote)
    assert file.read() == votes
    assert [item.id for item in aggregate(file.path).ranking] == names
    assert b",=" not in file.path.read_bytes()
    assert b"\n=" not in file.path.read_bytes()
    assert file.path.stat().st_mode & 0o777 == 0o600


@pytest.mark.parametrize("name", [" a", "a,\nb", ""])
def test_a_name_that_would_spoil_the_file_is_refused(file, name):
    with pytest.raises(UsageError):
        file.add(FIRST._replace(winner=name))
    assert file.read() == [FIRST]


def test_undo_takes_out_that_vote_alone(file):
    lookalike_line = FIRST._replace(winner="aa")
    for vote in (FIRST, lookalike_line, SECOND):
        file.add(vote)
    file.remove(FIRST)
    assert file.read() == [FIRST, lookalike_line, SECOND]
    file.remove(FIRST)
    with pytest.raises(UsageError, match="no such vote"):
        file.remove(FIRST)
    assert file.read() == [lookalike_line, SECOND]


def test_a_failed_write_keeps_the_earlier_votes(file, monkeypatch):
    def full(descriptor):
        raise OSError(errno.ENOSPC, "No space left on device")

    monkeypatch.setattr(os, "fsync", full)
    for change, vote in ((file.add, SECOND), (file.remove, FIRST)):
        with pytest.raises(StoreError, match="No space"):
            change(vote)
    assert file.read() == [FIRST]
    assert {path.name for path in file.path.parent.iterdir()} <= {"votes.csv", ".votes.csv.lock"}


def test_goes_on_with_a_file_saved_by_a_spreadsheet(file):
    file.path.write_text("\ufeffwinner,loser,tie,judge\na,b,FALSE,ann", "utf-8")
    file.add(SECOND)
    assert file.read() == [FIRST, SECOND]


def test_another_kind_of_file_is_left_alone(file):
    file.path.write_text("image,score\na,1\n")
    with pytest.raises(InputError, match="does not start with"):
        VotesFile(file.path)
    with pytest.raises(InputError, match="does not start with"):
        file.add(SECOND)
    assert file.path.read_text() == "image,score\na,1\n"

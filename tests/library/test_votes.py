import errno
import os
import stat
from itertools import pairwise

import pytest

from lookalike import InputError, StoreError, UsageError, aggregate, judging
from lookalike.library.votes_file import Vote, check_storable, read_votes, table_of
from tests.indexing import write_photos
from tests.sample_photos import AWKWARD_NAMES

FIRST, SECOND = Vote("0.png", "1.png", False, "ann"), Vote("1.png", "2.png", True, "bo")


def cast(action, vote):
    action(vote.winner, vote.loser, tie=vote.tie, judge=vote.judge)


@pytest.fixture
def folder(tmp_path):
    return write_photos(tmp_path / "photos", [0, 1, 2, 10], "{}.png")


@pytest.fixture
def file(folder, tmp_path):
    (tmp_path / "votes").mkdir()
    votes = judging(folder, tmp_path / "votes" / "votes.csv")
    cast(votes.vote, FIRST)
    return votes


def test_any_name_reads_back_and_is_no_formula(tmp_path):
    names = [*AWKWARD_NAMES, "'=quoted.png", 'say "x".png', "two\nlines.png", "a;b;c;d;e.png", "7"]
    votes, path = [Vote(winner, loser, False, "@judge") for winner, loser in pairwise(names)], tmp_path / "votes.csv"
    path.write_bytes(table_of(votes))
    assert read_votes(path) == votes
    assert [item.id for item in aggregate(path).ranking] == names
    assert b",=" not in path.read_bytes()
    assert b"\n=" not in path.read_bytes()


def test_votes_are_private(file, folder):
    default = judging(folder)
    cast(default.vote, FIRST)
    paths = file.path, default.path, default.path.parent.with_name("library.sqlite")
    assert {path.stat().st_mode & 0o777 for path in paths} == {0o600}


@pytest.mark.parametrize("name", [" a", "a,\nb", ""])
def test_a_name_that_would_spoil_the_file_is_refused(name):
    with pytest.raises(UsageError):
        check_storable(FIRST._replace(winner=name))


@pytest.mark.parametrize("name", [None, "votes.csv"])
def test_undo_takes_out_that_vote_alone(folder, tmp_path, name):
    votes, lookalike_line = judging(folder, name and tmp_path / name), FIRST._replace(winner="10.png")
    for vote in (FIRST, FIRST, lookalike_line, SECOND):
        cast(votes.vote, vote)
    cast(votes.undo, FIRST)
    assert read_votes(votes.path) == [FIRST, lookalike_line, SECOND]
    cast(votes.undo, FIRST)
    with pytest.raises(UsageError, match="no such vote"):
        cast(votes.undo, FIRST)
    assert votes.votes() == [lookalike_line, SECOND]


def test_a_failed_write_keeps_the_earlier_votes(file, monkeypatch):
    def full(descriptor):
        raise OSError(errno.ENOSPC, "No space left on device")

    monkeypatch.setattr(os, "fsync", full)
    for change, vote in ((file.vote, SECOND), (file.undo, FIRST)):
        with pytest.raises(StoreError, match="No space"):
            cast(change, vote)
    assert file.votes() == [FIRST]
    assert {path.name for path in file.path.parent.iterdir()} <= {"votes.csv", ".votes.csv.lock"}


@pytest.mark.parametrize("code", [errno.EINVAL, errno.ENOTSUP])
def test_a_share_that_cannot_sync_a_folder_takes_votes_and_an_index(folder, tmp_path, monkeypatch, code):
    sync = os.fsync

    def files_only(descriptor):
        if stat.S_ISDIR(os.fstat(descriptor).st_mode):
            raise OSError(code, os.strerror(code))
        sync(descriptor)

    monkeypatch.setattr(os, "fsync", files_only)
    cast(judging(folder, tmp_path / "votes.csv").vote, FIRST)
    assert read_votes(tmp_path / "votes.csv") == [FIRST]


def test_goes_on_with_a_file_saved_by_a_spreadsheet(file):
    file.path.write_text("\ufeffwinner,loser,tie,judge\n0.png,1.png,FALSE,ann", "utf-8")
    cast(file.vote, SECOND)
    assert file.votes() == [FIRST, SECOND]


def test_another_kind_of_file_is_left_alone(file, folder):
    path = file.path
    path.write_text("image,score\na,1\n")
    with pytest.raises(InputError, match="does not start with"):
        judging(folder, path)
    with pytest.raises(InputError, match="does not start with"):
        cast(file.vote, SECOND)
    assert path.read_text() == "image,score\na,1\n"

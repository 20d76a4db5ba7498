"""Output where the streams are not UTF-8, as in a pipe on Windows, and CSV for Excel."""

import io
import os
import subprocess
import sys
from codecs import BOM_UTF8
from contextlib import suppress

import pytest

from lookalike.cli.main import COMMANDS, main


def in_cp1252(monkeypatch, *arguments):
    streams = [io.TextIOWrapper(io.BytesIO(), "cp1252", write_through=True) for _ in range(2)]
    with monkeypatch.context() as patch, suppress(SystemExit):
        patch.setattr(sys, "stdout", streams[0])
        patch.setattr(sys, "stderr", streams[1])
        main(list(map(str, arguments)))
    return [stream.buffer.getvalue() for stream in streams]


@pytest.fixture
def votes(tmp_path):
    (tmp_path / "votes.csv").write_text("winner,loser,山\nthé.jpg,猫.jpg,\n", "utf-8")
    return tmp_path / "votes.csv"


@pytest.mark.parametrize("command", COMMANDS)
def test_help(monkeypatch, command):
    assert in_cp1252(monkeypatch, command, "--help")[0].startswith(b"usage:")


def test_tables_and_notes_escape_what_the_stream_lacks(monkeypatch, votes):
    out, err = in_cp1252(monkeypatch, "aggregate", votes)
    assert out.split()[2:] == [b"1", b"th\xe9.jpg", b"2", rb"\u732b.jpg"]
    assert rb"\u5c71" in err
    assert b"eacsm" in in_cp1252(monkeypatch, "methods")[0]


def test_csv_is_utf8_and_marked_only_in_a_new_file(tmp_path, votes):
    command = [sys.executable, "-m", "lookalike", "aggregate", votes, "--csv"]
    settings, table = os.environ | {"PYTHONIOENCODING": "cp1252"}, "rank,id\r\n1,thé.jpg\r\n2,猫.jpg\r\n".encode()
    assert subprocess.check_output(command, env=settings) == table
    for _ in range(2):
        with (tmp_path / "order.csv").open("ab") as file:
            subprocess.run(command, env=settings, stdout=file, check=True)
    assert (tmp_path / "order.csv").read_bytes() == BOM_UTF8 + 2 * table

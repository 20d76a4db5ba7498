import random

import numpy as np
import pytest
from scipy import sparse

from lookalike.errors import InputError, LookalikeError, UsageError
from lookalike.sources.tables.judgements import read_judgements
from lookalike.sources.tables.mappings import read_mapping_with_lines
from lookalike.tasks.judgements.aggregate import aggregate, wins

# Each of these says a > b twice, and b > c and a > c once.
WINS = [[0, 2, 1], [0, 0, 1], [0, 0, 0]]
FILES = [
    "winner,loser\na,b\nb,c\na,c\na,b\n",
    "Loser;Winner;Count\nb;a;2,0\nc;b;1\nc;a;1\na;c;0\n",
    "winner,loser,tie,judge\na,b,0,x\na,b,0,y\nb,c,,x\na,c,FALSE,x\nc,a,1,y\n",
    "\ufeffScores by judge;;\r\n;;\r\nRater ID;Image;Score (1-7)\r\n"
    "x;a;3,5\r\nX;b;3,25\r\nx;c;-1\r\ny;a;2\r\ny;b;1\r\n",
    "judge\timage\trank\nx\tc\t3\nx\ta\t1\nx\tb\t2\ny\ta\t1\ny\tb\t2\n",
    "rater,image,charm\nx,a,3\nx,b,2\nx,c,1\ny,a,0\ny,a,9\ny,b,1\n",
    "# NUMBER ALTERNATIVES: 3\n1: 1,2,3\n1: 1,2\n4: {1,2,3}\n",
]


def read(tmp_path, text, **columns):
    path = tmp_path / "judgements.csv"
    path.write_bytes(text.encode())
    return read_judgements(path, columns)


@pytest.mark.parametrize("text", FILES)
def test_files(tmp_path, text):
    assert wins(read(tmp_path, text)).toarray().tolist() == WINS


@pytest.mark.parametrize(
    "source",
    [
        WINS,
        np.array(WINS) + np.eye(3),
        sparse.csr_array(WINS),
        [("a", "b"), ("a", "b"), ("b", "c"), ("a", "c")],
        iter([("winner", "loser", "count"), (0, 1, 2), (1, 2, 1), (0, 2, 1)]),
        [{"winner": a, "loser": b} for a, b in ["ab", "ab", "bc", "ac"]],
    ],
)
def test_in_memory(source):
    assert wins(read_judgements(source)).toarray().tolist() == WINS


def test_columns_by_name(tmp_path):
    text = "who,what,score,errors\nx,a,0,1\nx,b,0,2\nx,c,0,3\ny,a,0,1\ny,b,0,2\n"
    judgements = read(tmp_path, text, judge="WHO", image="what", rank="errors", score=None)
    assert wins(judgements).toarray().tolist() == WINS
    assert judgements.notes == ["Columns not used: 'score'."]
    with pytest.raises(InputError, match="line 1: there is no column 'whom'"):
        read(tmp_path, text, judge="whom")
    with pytest.raises(UsageError, match="'rater' is not a column's role"):
        read(tmp_path, text, rater="who")


def test_assumptions_are_noted(tmp_path):
    assert read(tmp_path, FILES[5]).notes == [
        "The column 'charm' is read as scores, higher is better.",
        "Repeated ratings are averaged: 1, the first on line 6.",
    ]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("image,score,rank\na,1,1\n", "line 1: ambiguous columns: .* 'score' or 'rank'"),
        ("judge,image,charm,wit\nx,a,1,1\n", "line 1: ambiguous columns: .* 'charm' or 'wit'"),
        ("winner,count\na,1\n", "line 1: no column holds the loser"),
        ("image,score\na,1\n\nb,good\n", "line 4: 'good' in the column 'score' is not a number"),
        ("image,score\na,1\n,2\n", "line 3: the column 'image' is empty"),
        ("image,score\na,3,5\n", "line 2: more cells"),
        ("image,rank\na,1\na,2\n", "line 3: 'a' was already judged on line 2"),
        ("who,image,score\nx,a,1\ny,a,2\n", "line 3: .* name the judge column if 'who'"),
        ("winner,loser\na,a\n", "line 2: 'a' is both"),
        ("winner,loser,count\na,b,-1\n", "line 2: the count -1"),
        ("winner,loser,tie\na,b,maybe\n", "line 2: 'maybe' in the column 'tie'"),
        ("# NUMBER ALTERNATIVES: 999999999\n1: 1\n", "999,999,999 items; the limit"),
    ],
)
def test_mistakes_in_files(tmp_path, text, message):
    with pytest.raises(InputError, match=message):
        read(tmp_path, text)


@pytest.mark.parametrize(
    "source",
    [
        [],
        3,
        None,
        ["ab"],
        np.ones((2, 3)),
        np.ones(3),
        [[0, -1], [0, 0]],
        [[0, np.nan], [0, 0]],
        [("x", "a", 1)],
    ],
)
def test_mistakes_in_memory(source):
    with pytest.raises(InputError):
        read_judgements(source)


def test_damaged_files_give_a_result_or_a_one_line_error(tmp_path):
    chance, path = random.Random(0), tmp_path / "fuzz.csv"
    pieces = [
        *(bytes([byte]) for byte in b",;\t\"'\n\r{}:#-.e09 \0\xe9"),
        b"1e308",
        b"9" * 30,
        b"image",
        "²٣".encode(),
    ]
    for _ in range(2000):
        content = bytearray(chance.choice(FILES).encode())
        for _ in range(chance.randint(1, 3)):
            start = chance.randrange(len(content) + 1)
            content[start : start + chance.choice([0, 0, 1, 5])] = chance.choice([b"", *pieces])
        path.write_bytes(content)
        for reader in (aggregate, lambda path: read_mapping_with_lines(path, ["loser", "score"])):
            try:
                reader(path)
            except LookalikeError as error:
                assert "\n" not in str(error), content  # noqa: PT017

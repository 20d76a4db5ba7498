import csv

import pytest

from lookalike.errors import InputError
from lookalike.sources.tables import table as tables
from lookalike.sources.tables.cells import spreadsheet_safe
from lookalike.sources.tables.mappings import read_mapping_with_lines
from lookalike.sources.tables.table import Table


def read_mapping(path, names):
    return read_mapping_with_lines(path, names)[0]


def mapping(tmp_path, content):
    path = tmp_path / "labels.csv"
    path.write_bytes(content if isinstance(content, bytes) else content.encode())
    return read_mapping(path, ["label", "class"])


@pytest.mark.parametrize(
    "content",
    [
        "image,label\na.jpg,cat\nb.jpg,dog\n",
        "\ufeffImage;Label\r\na.jpg;cat\r\n;\r\nb.jpg;dog",
        "Pets, by label\n\n Class \t File name \t\n cat \t a.jpg \t\ndog\tb.jpg\t\n",
        'sep=,\r"image", "animal"\r"a.jpg", "cat"\rb.jpg,dog\ra.jpg,cat\r',
        ',id,image,label,remark\n0,1,a.jpg,cat,\n1,2,b.jpg,dog,"two\nlines"\n',
    ],
)
def test_tables_as_spreadsheets_save_them(tmp_path, content):
    assert mapping(tmp_path, content) == {"a.jpg": "cat", "b.jpg": "dog"}


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("", "line 1: '' is not a header"),
        ("a.jpg,cat\n", "line 1: 'a.jpg,cat' is not a header"),
        ("image,label\n", "no rows"),
        ("image,label,class\na,b,c\n", "line 1: ambiguous columns"),
        ("Title\nimage,label\n\na,\n", "line 4: the column 'label' is empty"),
        ("image,label\na,cat\na,dog\n", "line 3: 'a' is 'dog' here but 'cat' on line 2"),
        ("image,label\na,cat,dog\n", "line 2: more cells"),
        ("image,label\na,cat\nimage,label\n", "line 3: the header is repeated"),
        ('image,label\na,"cat\nb,dog\n', "line 2: a quote is not closed"),
        ('image,label\na,"cat\nb,dog', "line 2: a quote is not closed"),
        ('image,label\n"a,cat\n"b,dog', "line 2: .* a quote is not closed"),
        ("image,label\na,cat\n".encode("utf-16"), "CSV UTF-8"),
    ],
)
def test_mistakes_are_named(tmp_path, content, message):
    with pytest.raises(InputError, match=message):
        mapping(tmp_path, content)


def test_our_own_tables_round_trip(tmp_path):
    names = [
        "=1+1.png",
        "-a.png",
        "'=b.png",
        "'c.png",
        "@d",
        "\te",
        "\rf",
        "a,b #1%.jpg",
        "🙂",
        "caf\udce9.jpg",
    ]
    path = tmp_path / "labels.csv"
    with path.open("w", encoding="utf-8", errors="surrogateescape", newline="") as file:
        csv.writer(file).writerows([("image", "label"), *((spreadsheet_safe(name), "x") for name in names)])
    assert list(read_mapping(path, ["label"])) == names
    assert not any(spreadsheet_safe(name).startswith(tuple("=+-@\t\r")) for name in names)


def numbers(cells, separator):
    return Table.of("t", enumerate([["n"], *([cell] for cell in cells)], 1), separator).numbers(0)


@pytest.mark.parametrize(
    ("cells", "separator", "values"),
    [
        (["3,5", "1,234", "7"], ";", [3.5, 1.234, 7]),
        (["1.234,5", "1.234"], ";", [1234.5, 1234]),
        (["3.5", "1.234"], ";", [3.5, 1.234]),
        (["3,5", "−2"], ",", [3.5, -2]),
        (["1.234", "1e-3", ".5", "1\u202f000"], ",", [1.234, 0.001, 0.5, 1000]),
    ],
)
def test_a_column_has_one_decimal_mark(cells, separator, values):
    assert numbers(cells, separator) == values


@pytest.mark.parametrize(
    ("cells", "separator", "message"),
    [
        (["7", "1.234"], ";", "line 3: '1.234' .* may be 1234 or 1.234"),
        (["1,234"], ",", "may be 1.234 or 1234|may be 1234 or 1.234"),
        (["1.5", "2.5", "3,5"], ",", "line 4: '3,5' .* another decimal mark"),
        *(([cell], ",", "not a number") for cell in ["nan", "inf", "1e999", "1_0", "good"]),
    ],
)
def test_unclear_numbers_are_refused(cells, separator, message):
    with pytest.raises(InputError, match=message):
        numbers(cells, separator)


@pytest.mark.parametrize(("limit", "message"), [("MAX_TABLE_BYTES", "larger than"), ("MAX_ROWS", "rows")])
def test_limits(tmp_path, monkeypatch, limit, message):
    monkeypatch.setattr(tables, limit, 20)
    with pytest.raises(InputError, match=message):
        mapping(tmp_path, "image,label\n" + "a,b\n" * 21)


def test_a_missing_file_is_named(tmp_path):
    with pytest.raises(InputError, match=r"cannot read .*gone\.csv"):
        read_mapping(tmp_path / "gone.csv", ["label"])

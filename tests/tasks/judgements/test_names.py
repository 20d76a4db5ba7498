import pytest

from lookalike.errors import InputError
from lookalike.tasks.judgements.names import Names

NAMES = Names(["cats/a.jpg", "dogs/a.jpg", "b.jpg", "B.jpg", "café.png", "x/d.png", "d.png", 7], ["new.jpg"])


@pytest.mark.parametrize(
    ("name", "number"),
    [
        ("B.jpg", 3),
        ("Cats\\A.JPG", 0),
        ("C:\\photos\\dogs\\a.jpg", 1),
        ("./dogs/a", 1),
        ("cafe\u0301", 4),
        ("photos/x/d.png", 5),
        ("7", 7),
        ("new", -1),
    ],
)
def test_names_as_people_write_them(name, number):
    assert NAMES.numbers([name], "t", {}).tolist() == [number]


@pytest.mark.parametrize(
    ("names", "message"),
    [
        (["a.jpg"], "'a.jpg' may be 'cats/a.jpg' or 'dogs/a.jpg'"),
        (["b.JPG"], "'b.JPG' may be"),
        (["birds/a.jpg"], "unknown image 'birds/a.jpg'"),
        (["old/café.png", "new/café.png"], "both 'new/café.png' and 'old/café.png'"),
    ],
)
def test_names_that_do_not_fit(names, message):
    with pytest.raises(InputError, match=f"t, line 9: {message}"):
        NAMES.numbers(names, "t", dict.fromkeys(names, 9))


def test_a_name_from_another_system_keeps_its_capitals():
    names = Names(["The\u0301.jpg", "the\u0301.jpg"], [])
    assert names.numbers(["thé.jpg", "Thé.jpg"], "t", {}).tolist() == [1, 0]


def test_bytes_that_are_not_utf8_must_be_those_of_a_file():
    assert Names(["th\udce9.jpg"], []).numbers(["th\udce9.jpg"], "t", {}).tolist() == [0]
    with pytest.raises(InputError, match=r"unknown image .* not UTF-8"):
        Names(["thé.jpg"], []).numbers(["th\udce9.jpg"], "t", {})

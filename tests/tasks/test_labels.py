import numpy as np
import pytest

import lookalike
from lookalike import InputError
from tests.drawings import characters


def precision(tmp_path, labels, query_labels=None, encoding="utf-8", choice=""):
    """Of a search among two pairs of equal images."""
    images, paths = characters(2)[[0, 0, 1, 1]], {}
    for name, values in {"labels": labels, "query_labels": query_labels}.items():
        if values:
            rows = "".join(f"{row},{label},{row}\n" for row, label in enumerate(values))
            (tmp_path / name).write_text(f"image,label,{'class' if choice else 'remark'}\n{rows}", encoding)
            paths[name] = f"{tmp_path / name}{choice}"
    queries = np.copy(images) if query_labels else None
    return lookalike.evaluate(images, queries, "pixels", k=1, **paths)[0].precision_at[1]


def test_labels_that_differ_in_capitals_or_spaces_are_one_class(tmp_path):
    assert precision(tmp_path, ["Tea pot", "tea\xa0pot", "CAFÉ", "cafe\u0301"]) == 1
    assert precision(tmp_path, ["pot", "pot", "jar", "jar"], ["Pot", "Pot", "JAR", "JAR"]) == 1


def test_single_letters_keep_their_case(tmp_path):
    assert precision(tmp_path, ["A", "a", "A", "a"]) == 0


def test_labels_in_another_encoding_are_refused(tmp_path):
    with pytest.raises(InputError, match=r"line 2: .* not UTF-8"):
        precision(tmp_path, ["thé", "thé", "jar", "jar"], encoding="cp1252")


def test_the_user_chooses_among_columns_of_labels(tmp_path):
    assert precision(tmp_path, ["pot", "pot", "jar", "jar"], choice="#column=label") == 1
    with pytest.raises(InputError, match="there is no column 'kind'"):
        precision(tmp_path, ["pot", "pot", "jar", "jar"], choice="#column=kind")

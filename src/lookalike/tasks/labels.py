"""The labels of a collection's images: folder names, the label file beside a stack, or a given file or list."""

import logging
import os
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np

from lookalike.arrays import Array
from lookalike.errors import InputError
from lookalike.sources.base import PathLike, Source
from lookalike.sources.readers.stacks import is_stack_file, read_array
from lookalike.sources.rows import Rows
from lookalike.sources.tables.cells import with_one_spelling
from lookalike.sources.tables.mappings import label_key, read_mapping_with_lines
from lookalike.tasks.judgements.names import Names

Labels = PathLike | Mapping[Any, Any] | Sequence[Any] | Array
_COLUMNS = ("label", "class", "category", "group")


def labels_of(source: Source, ids: Sequence[Any], given: Labels | None, flag: str) -> Array:
    """One text for each id. `flag` is the option that gives labels, for messages."""
    if given is None:
        given = source.own_labels(ids)
    if given is None:
        raise InputError(f"these images have no labels; give them with {flag}")
    where = "the labels"
    lines: Mapping[Any, int] = {}
    if isinstance(given, str | os.PathLike):
        where, path = os.fspath(given), Path(given)
        if path.is_file() and is_stack_file(path):
            given = read_array(path)
        else:
            given, lines = _read_table(path)
    if isinstance(given, Mapping):
        by_number = dict(zip(Names(ids, []).numbers(given, where, lines).tolist(), given.values(), strict=True))
        for number, id in enumerate(ids):
            if number not in by_number:
                raise InputError(f"{where} has no label for the image {id}")
        return np.array([str(by_number[number]) for number in range(len(ids))])
    values = np.asarray(given)
    count = len(source) if isinstance(source, Rows) else len(ids)
    if values.shape not in ((count,), (count, 1)):
        raise InputError(f"{where} must hold one label for each of {count:,} images, not {values.shape}")
    if values.dtype.kind == "f" and (values == values.round()).all():
        values = values.astype(np.int64)
    return (values.ravel() if source.has_files else values.ravel()[np.asarray(ids, np.intp)]).astype(str)


def _read_table(path: Path) -> tuple[dict[str, str], Mapping[str, int]]:
    labels, lines = read_mapping_with_lines(path, _COLUMNS)
    notes: list[str] = []
    classes = with_one_spelling(list(labels.values()), "Labels", notes, label_key)
    for note in notes:
        logging.getLogger("lookalike").info(note)
    return dict(zip(labels, classes, strict=True)), lines


def spelled_as(labels: Iterable[Any], known: Array) -> Array:
    """Labels from elsewhere, in the spelling that they have among the `known` ones."""
    exact = set(known.tolist())
    spellings = {label_key(label): label for label in sorted(exact)}
    return np.array([text if text in exact else spellings.get(label_key(text), text) for text in map(str, labels)])

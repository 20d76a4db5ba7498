"""Turn what a user gave into a Source, or into one Picture."""

import os
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any

import numpy as np
from PIL import Image

from lookalike.arrays import Array
from lookalike.errors import InputError, UsageError
from lookalike.sources.base import PathLike as PathLike
from lookalike.sources.base import Source as Source
from lookalike.sources.folders import Folders
from lookalike.sources.ids import page_id, split_page
from lookalike.sources.picture import Picture
from lookalike.sources.readers.registry import reader_for
from lookalike.sources.readers.stacks import is_stack_file, read_array
from lookalike.sources.rows import Stack, StackFile, as_stack
from lookalike.sources.spelling import as_on_disk

OneImage = PathLike | bytes | Array | Image.Image | Picture
SourceLike = PathLike | Iterable[PathLike] | Array


def is_path(value: object) -> bool:
    return isinstance(value, str | os.PathLike)


def as_array(values: object) -> Array:
    try:
        return np.asarray(values)
    except ValueError as error:
        raise InputError("the images of an array must all have the same shape") from error


def open_source(images: SourceLike, exclude: Sequence[str] = ()) -> Source:
    """From a folder, a stack file, a file of pages, an array, or a list of folders and image files."""
    items: Any = images if is_path(images) or hasattr(images, "__array__") or not np.iterable(images) else list(images)
    if isinstance(items, list) and not items:
        raise InputError("the list of folders or files is empty")
    if isinstance(items, list) and all(map(is_path, items)):
        source = _of_one_path(items[0], exclude) if _is_one_source(items) else _of_paths(items, exclude)
    else:
        source = _of_one_path(items, exclude) if is_path(items) else Stack(as_array(items))
    if exclude and not source.has_files:
        raise UsageError("exclude is for folders; take rows out of a stack with remove()")
    return source


def _is_one_source(paths: Sequence[PathLike]) -> bool:
    return len(paths) == 1 and (not os.path.isfile(os.path.expanduser(paths[0])) or holds_many(paths[0]))


def _of_one_path(given: PathLike, exclude: Sequence[str]) -> Source:
    path = Path(given).expanduser()
    if not os.fspath(given) or not os.path.exists(path):
        raise InputError(f"no such folder or file: {os.fspath(given)}")
    if path.is_dir() or has_pages(path):
        return _of_paths([path], exclude)
    if path.suffix.lower() == ".npy":
        as_stack(read_array(path), str(path))
    if not holds_many(path):
        raise InputError(f"{path} is not a folder of images, an IDX file or a .npy file")
    return StackFile(as_on_disk(path.resolve()))


def _of_paths(paths: Sequence[PathLike], exclude: Sequence[str]) -> Folders:
    """A folder that is not there may be a drive that is unplugged. The index knows whether it ever was there."""
    folders, files = [], []
    for given in paths:
        path = Path(given).expanduser()
        exists = os.path.exists(path)
        if not os.fspath(given) or (not exists and reader_for(path.name)):
            raise InputError(f"no such folder or file: {os.fspath(given)}")
        if not exists:
            folders.append(path.resolve())
        elif path.is_dir():
            folders.append(as_on_disk(path.resolve()))
        elif not reader_for(path.name) and holds_many(path):
            raise UsageError(f"{given} is a stack, which cannot be joined with other images")
        else:
            files.append(as_on_disk(path.parent.resolve() / path.name))
    return Folders(folders, files, exclude)


def has_pages(path: PathLike) -> bool:
    """Whether a path names a file of a format that may have pages."""
    reader = reader_for(os.fspath(path))
    return bool(reader and reader.has_pages) and os.path.isfile(os.path.expanduser(path))


def holds_many(path: PathLike) -> bool:
    """Whether a path names a folder or a stack file, rather than one image or nothing."""
    path = Path(path).expanduser()
    try:
        if path.suffix.lower() == ".npy" and path.is_file():
            return read_array(path).ndim != 2
        return path.is_dir() or (path.is_file() and is_stack_file(path))
    except OSError as error:
        raise InputError(f"cannot read {path}: {error.strerror}") from error


def read_picture(image: OneImage, *, decode: bool = True) -> Picture:
    """One image that a user gave, decoded at once so that an error can name it. A path may end in `#page=N`."""
    if isinstance(image, Picture):
        return image
    name = os.fspath(image) if isinstance(image, str | os.PathLike) else "the image"
    try:
        if isinstance(image, str | os.PathLike):
            picture = _picture_at(os.path.expanduser(image))
        elif isinstance(image, bytes | Image.Image):
            picture = Picture(image)
        else:
            picture = Picture.of_array(as_array(image))
        if decode:
            _ = picture.pixels
    except (ValueError, OSError) as error:
        raise InputError(f"cannot read {name}: {error}") from error
    return picture


def _picture_at(path: str) -> Picture:
    if path.lower().endswith(".npy"):
        return Picture.of_array(read_array(Path(path)), os.path.basename(path))
    file, page = (path, 1) if os.path.lexists(path) else split_page(path)
    return Picture.of_file(file, page_id(os.path.basename(file), page), page)

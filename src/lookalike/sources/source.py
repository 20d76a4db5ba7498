"""Where images come from: a folder, a stack, or a few given ones. Each hands out Pictures by id."""

import os
from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path

import numpy as np
from PIL import Image

from lookalike.arrays import Array
from lookalike.errors import InputError
from lookalike.limits import MAX_MATRIX_SIDE
from lookalike.sources.picture import ImageId, Picture
from lookalike.sources.readers.pixels import to_8_bit
from lookalike.sources.readers.stacks import is_stack_file, read_array
from lookalike.sources.walk import list_folder, signature

PathLike = str | os.PathLike[str]
OneImage = PathLike | bytes | Array | Image.Image | Picture


@dataclass(frozen=True)
class Folder:
    path: Path

    @property
    def roots(self) -> tuple[Path, ...]:
        return (self.path,)

    def file_of(self, id: ImageId) -> Path | None:
        return self.path / str(id)

    def link_targets(self) -> set[str]:
        return list_folder(self.path).link_targets

    def picture(self, id: ImageId) -> Picture:
        return Picture.of_file(os.path.join(self.path, str(id)), id)


@dataclass(frozen=True)
class Given:
    """Pictures in memory, by their place in the list."""

    pictures: Sequence[Picture]
    roots: tuple[Path, ...] = ()

    def file_of(self, id: ImageId) -> Path | None:
        return None

    def link_targets(self) -> set[str]:
        return set()

    def picture(self, id: ImageId) -> Picture:
        return self.pictures[int(id)]


class Stack:
    """Equal matrices, by row number. Integers are kept as they are; floats and booleans are brightness."""

    roots: tuple[Path, ...] = ()

    def file_of(self, id: ImageId) -> Path | None:
        return None

    def link_targets(self) -> set[str]:
        return set()

    def __init__(self, array: Array) -> None:
        self.array = _as_stack(array, "the array")

    def block(self, start: int, stop: int) -> Array:
        """(n, height, width) integers, or (n, height, width, channels) uint8."""
        block = self.array[start:stop]
        if block.dtype == np.uint8 or (block.dtype.kind in "ui" and block.ndim == 3):
            return np.ascontiguousarray(block, block.dtype.newbyteorder("="))
        return np.stack([to_8_bit(matrix) for matrix in block])

    def picture(self, id: ImageId) -> Picture:
        if not 0 <= int(id) < len(self.array):
            raise InputError("the stack has no such row")
        return Picture.of_array(self.block(int(id), int(id) + 1)[0], id)


class StackFile(Stack):
    """Read only when its pixels are needed, as an indexed stack is searched without them."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self.roots = (path,)

    def status(self) -> os.stat_result:
        try:
            return self.path.stat()
        except OSError as error:
            raise InputError(f"cannot read {self.path}: {error.strerror}") from error

    @property
    def array(self) -> Array:  # type: ignore[override]
        """Of the file as it is now: touching the old mapping of a file that shrank would end the process."""
        return _mapped_stack(self.path, signature(self.status()))


@lru_cache(4)
def _mapped_stack(path: Path, signature: int) -> Array:
    return _as_stack(read_array(path), str(path))


Source = Folder | Stack | Given


def _as_stack(array: Array, name: str) -> Array:
    if array.ndim == 4 and array.shape[3] == 1:
        array = array[..., 0]
    is_stack = array.ndim == 3 or (array.ndim == 4 and array.shape[3] in (3, 4))
    if not is_stack or array.dtype.kind not in "buif" or 0 in array.shape[1:]:
        raise InputError(
            f"{name} has shape {array.shape} and type {array.dtype}; "
            "a stack is numbers of shape (images, height, width), with an optional last axis for colour"
        )
    if max(array.shape[1:3]) > MAX_MATRIX_SIDE:
        raise InputError(f"{name} has matrices over the limit of {MAX_MATRIX_SIDE} cells a side")
    return array


def as_array(values: object) -> Array:
    try:
        return np.asarray(values)
    except ValueError as error:
        raise InputError("the images of an array must all have the same shape") from error


def open_source(images: PathLike | Array) -> Folder | Stack:
    """A collection, from a folder, a stack file or an array."""
    if not isinstance(images, str | os.PathLike):
        return Stack(as_array(images))
    path = Path(images).expanduser()
    if not os.fspath(images) or not os.path.exists(path):
        raise InputError(f"no such folder or file: {os.fspath(images)}")
    if path.is_dir():
        return Folder(path.resolve())
    if path.suffix.lower() == ".npy":
        _as_stack(read_array(path), str(path))
    if not holds_many(path):
        raise InputError(f"{path} is not a folder of images, an IDX file or a .npy file")
    return StackFile(path.resolve())


def holds_many(path: PathLike) -> bool:
    """Whether a path names a folder or a stack file, rather than one image or nothing."""
    path = Path(path).expanduser()
    try:
        if path.suffix.lower() == ".npy" and path.is_file():
            return read_array(path).ndim != 2
        return path.is_dir() or (path.is_file() and is_stack_file(path))
    except OSError as error:
        raise InputError(f"cannot read {path}: {error.strerror}") from error


def read_picture(image: OneImage) -> Picture:
    """One image that a user gave, decoded at once so that an error can name it."""
    if isinstance(image, Picture):
        return image
    name = os.fspath(image) if isinstance(image, str | os.PathLike) else "the image"
    try:
        if isinstance(image, str | os.PathLike):
            path = Path(image).expanduser()
            is_array = path.suffix.lower() == ".npy"
            picture = Picture.of_array(read_array(path), path.name) if is_array else Picture.of_file(path)
        elif isinstance(image, bytes | Image.Image):
            picture = Picture(image)
        else:
            picture = Picture.of_array(as_array(image))
        _ = picture.pixels
    except (ValueError, OSError) as error:
        raise InputError(f"cannot read {name}: {error}") from error
    return picture

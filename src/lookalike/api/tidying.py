"""`tidy` in one call."""

import os
from collections.abc import Iterable
from pathlib import Path

from lookalike.api.collection import Collection, CollectionLike, as_collection
from lookalike.errors import UsageError
from lookalike.sources.base import PathLike
from lookalike.sources.holding import HeldFiles
from lookalike.tasks.tidying.results import Tidied


def tidy(
    collection: CollectionLike,
    apply: bool = False,
    undo: bool = False,
    *,
    prefer: PathLike | Iterable[PathLike] = (),
    against: CollectionLike | None = None,
) -> Tidied:
    """What `Collection.tidy` would set aside, or with `apply` does. `undo` brings the last run's files back."""
    if apply and undo:
        raise UsageError("choose either apply or undo")
    if undo and isinstance(collection, list | tuple):
        return Collection(still_openable(collection)).undo_tidy()
    opened = as_collection(collection)
    return opened.undo_tidy() if undo else opened.tidy(apply, prefer=prefer, against=against)


def still_openable(paths: Iterable[PathLike]) -> list[PathLike]:
    """A listed file that has been set aside cannot be opened, so its folder takes its place."""
    held, whole = HeldFiles(), {path: Path(path).expanduser().resolve() for path in paths}
    return [real.parent if not os.path.lexists(real) and str(real) in held else path for path, real in whole.items()]

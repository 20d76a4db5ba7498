"""The globs of `--exclude` and `--within`."""

import fnmatch
import os
import re
import unicodedata
from collections.abc import Sequence

from lookalike.errors import UsageError


def as_globs(given: str | Sequence[str] | None) -> tuple[str, ...]:
    globs = () if given is None else (given,) if isinstance(given, str | os.PathLike) else tuple(given)
    if not all(isinstance(glob, str | os.PathLike) and os.fspath(glob) for glob in globs):
        raise UsageError(f"a glob is a text such as 'previews/*', not {given!r}")
    return tuple(map(os.fspath, globs))


class Globs:
    """`*` also matches slashes, and a glob that matches a folder matches all that is in it.

    Letter case does not matter, as it does not on the systems that most photos are on.
    """

    def __init__(self, globs: Sequence[str]) -> None:
        patterns = [fnmatch.translate(form) for glob in globs for form in _forms(glob)]
        self._pattern = re.compile("|".join(patterns), re.IGNORECASE)

    def match(self, path: str) -> bool:
        """A folder's path ends with a slash."""
        return self._pattern.match(unicodedata.normalize("NFC", path)) is not None


def _forms(glob: str) -> set[str]:
    glob = unicodedata.normalize("NFC", os.path.expanduser(glob)).replace(os.sep, "/").removeprefix("./").rstrip("/")
    # `**/` may stand for no folder at all, and brackets may be part of a name, as in `[2024] Rome`.
    forms = {glob, glob.replace("**/", "")}
    forms |= {form.replace("[", "[[]") for form in forms}
    return forms | {f"{form}/*" for form in forms}

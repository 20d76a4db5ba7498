"""The Extractor: an image in, named arrays out."""

import hashlib
import json
from dataclasses import dataclass, fields, is_dataclass
from functools import cached_property
from typing import TYPE_CHECKING, Any, ClassVar

import numpy as np

from lookalike.arrays import Array, Arrays, join

if TYPE_CHECKING:
    from lookalike.sources.picture import Picture


@dataclass(frozen=True)
class Recipe:
    """Settings that fully decide some stored arrays. Raise `version` when the same settings give others.

    The settings are the fields, apart from those with `repr=False`.
    """

    name: ClassVar[str]
    version: ClassVar[int] = 1

    @cached_property
    def key(self) -> str:
        """The name under which the arrays are stored. It holds no name of a class or module, so these may change."""
        settings = json.dumps(_settings(self), default=_plain, sort_keys=True)
        return f"{self.name}-v{self.version}-{hashlib.sha256(settings.encode()).hexdigest()[:12]}"


def _settings(holder: Any) -> dict[str, Any]:
    return {field.name: getattr(holder, field.name) for field in fields(holder) if field.repr}


def _plain(value: Any) -> Any:
    """A setting that JSON has no form for."""
    if isinstance(value, Recipe):
        return value.key
    if isinstance(value, np.generic | np.ndarray):
        return value.tolist()
    return _settings(value) if is_dataclass(value) else repr(value)


@dataclass(frozen=True)
class Extractor(Recipe):
    """Features of images, one row each (see `lookalike.arrays`). A row depends on its image alone."""

    follows_content: ClassVar[bool] = True
    """Whether a renamed file keeps its features."""

    @property
    def provenance(self) -> str:
        """What outside the library decides the features, such as a model's revision. The index records it."""
        return ""

    def for_queries(self, is_lone: bool) -> "Extractor":
        """The variant for images outside the collection, whose ids are not the collection's; or for just one."""
        return self

    def extract(self, picture: "Picture") -> Arrays:
        """Arrays of one row."""
        raise NotImplementedError

    def finish(self, rows: Arrays) -> Arrays:
        """A last step on a few dozen rows at once, for work that gains from batches."""
        return rows

    def extract_stack(self, stack: Array, first_id: int) -> Arrays:
        """Finished rows for a few images of a stack: (n, height, width) integers, or (n, height, width, 3)."""
        from lookalike.sources.picture import Picture

        pictures = (Picture.of_array(matrix, first_id + row) for row, matrix in enumerate(stack))
        return self.finish(join([self.extract(picture) for picture in pictures]))

"""What the measures on matrices share: their size, levels and alignment, and the score of a pair."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import TYPE_CHECKING, ClassVar

from lookalike.arrays import Array, Arrays
from lookalike.features.base import Extractor
from lookalike.features.matrices import Matrices
from lookalike.limits import MAX_MATRIX_SIDE
from lookalike.methods.base import Layout, Measure, Method, Part, Traits, parameter

if TYPE_CHECKING:
    from lookalike.sources.picture import Picture

FOLDER_SIZE = 28


@dataclass(frozen=True, kw_only=True)
class MatrixMeasure(Measure):
    size: int | None = parameter(
        None,
        f"resize to N×N (default: {FOLDER_SIZE} for a folder; a stack keeps its own)",
        1,
        MAX_MATRIX_SIDE,
    )
    levels: int = parameter(256, "quantise grey to N levels", 2, 256)
    align: bool = parameter(False, "centre, scale and deskew the ink")
    shape: tuple[int, int] = (FOLDER_SIZE, FOLDER_SIZE)

    needs_equal_shapes: ClassVar[bool] = True
    layout: ClassVar[type[Layout] | None] = None

    def adapted(self, traits: Traits) -> Method:
        return replace(self, shape=(self.size, self.size) if self.size else traits.shape or self.shape)

    @cached_property
    def extractors(self) -> tuple[Extractor, ...]:
        return (Matrices(self.shape, self.levels, self.align),)

    @cached_property
    def layouts(self) -> tuple[Layout, ...]:
        return (self.layout(self.extractors[0]),) if self.layout else ()

    def measure(self, queries: Array, stack: Array, prepared: Arrays) -> Array:
        """(queries, stack) scores. `prepared` is what the `layout` built from the stack."""
        raise NotImplementedError

    def score(self, part: Part, queries: Arrays) -> Array:
        prepared = part[self.layouts[0]] if self.layout else {}
        return self.measure(queries["cells"], part[self.extractors[0]]["cells"], prepared)

    def pair(self, a: Array, b: Array) -> float:
        prepared = self.layouts[0].build({"cells": b[None]}, {}) if self.layout else {}
        return float(self.measure(a[None], b[None], prepared)[0, 0])

    def matrices(self, a: "Picture", b: "Picture") -> tuple[Array, Array]:
        shapes = [(self.size, self.size) if self.size else picture.size[::-1] for picture in (a, b)]
        if self.needs_equal_shapes and shapes[0] != shapes[1]:
            shapes[0] = shapes[1]
        first, second = (
            Matrices(shape, self.levels, self.align).extract(picture)["cells"][0]
            for shape, picture in zip(shapes, (a, b), strict=True)
        )
        return first, second

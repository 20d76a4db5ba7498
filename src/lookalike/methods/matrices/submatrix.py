"""`eacsm`, `acsm` and `aacsm`: the mean area of the largest common square at each cell of the query."""

from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np

from lookalike import algorithms, threads
from lookalike.arrays import Array, Arrays
from lookalike.errors import InputError
from lookalike.limits import MAX_ACSM_CELLS
from lookalike.methods.base import Layout, parameter
from lookalike.methods.matrices.base import MatrixMeasure

if TYPE_CHECKING:
    from lookalike.sources.picture import Picture

_SLICE_CELLS = 1 << 18


@dataclass(frozen=True, kw_only=True)
class Submatrix(MatrixMeasure):
    alpha: float = parameter(5, "the least area of a square that counts", 0)
    normalize: bool = parameter(False, "divide by the query's score against itself, giving 0..1")

    def sides(self, a: Array, b: Array) -> Array:
        raise NotImplementedError

    def mean_areas(self, totals: Array, shape: tuple[int, ...]) -> Array:
        scale = algorithms.matrices.squares.own_area(shape, self.alpha) if self.normalize else shape[0] * shape[1]
        return totals / max(1, scale)

    def common_squares(self, a: "Picture", b: "Picture") -> tuple[Array, Array, Array]:
        first, second = self.matrices(a, b)
        sides = self.sides(first, second)
        return first, second, np.where(sides**2 >= self.alpha, sides, 0)


@dataclass(frozen=True)
class Lanes(Layout):
    name = "lanes"

    def build(self, features: Arrays, model: Arrays) -> Arrays:
        cells = features["cells"]
        is_worthwhile = algorithms.matrices.eacsm.fits_lanes(cells) and len(cells) >= 4
        return {"blocks": algorithms.matrices.eacsm.interleaved(cells)} if is_worthwhile else {}


@dataclass(frozen=True, kw_only=True)
class Eacsm(Submatrix):
    """Extended ACSM: common squares at the same position."""

    name = "eacsm"
    layout = Lanes

    def sides(self, a: Array, b: Array) -> Array:
        return algorithms.matrices.eacsm.sides(a, b)

    def measure(self, queries: Array, stack: Array, prepared: Arrays) -> Array:
        if prepared and queries.dtype == np.uint8:
            totals = algorithms.matrices.eacsm.lane_totals(queries, prepared["blocks"], self.alpha)[:, : len(stack)]
        else:
            area = algorithms.matrices.squares.total_area
            totals = np.array([[area(self.sides(a, b), self.alpha) for b in stack] for a in queries])
        return self.mean_areas(totals, queries.shape[1:])


@dataclass(frozen=True, kw_only=True)
class Acsm(Submatrix):
    """Average common submatrix: squares of the query that occur anywhere in the other image."""

    name = "acsm"
    needs_equal_shapes = False

    @property
    def steps(self) -> tuple[int, int]:
        return 1, 1

    def sides(self, a: Array, b: Array) -> Array:
        return algorithms.matrices.doubling.sides(a, b, *self.steps)

    def measure(self, queries: Array, stack: Array, prepared: Arrays) -> Array:
        if max(queries[0].size, stack[0].size) > MAX_ACSM_CELLS:
            raise InputError(f"{self.name} takes up to {MAX_ACSM_CELLS // 10**6} megapixels; give --size")
        totals = np.empty((len(queries), len(stack)))

        def fill(rows: slice) -> None:
            for query, line in zip(queries, totals, strict=True):
                line[rows] = algorithms.matrices.acsm.totals(query, stack[rows], self.alpha, *self.steps)

        step = max(-(-len(stack) // threads.cores()), _SLICE_CELLS // stack[0].size)
        threads.in_slices(fill, len(stack), len(stack) if threads.is_serial() else step)
        return self.mean_areas(totals, queries.shape[1:])


@dataclass(frozen=True, kw_only=True)
class Aacsm(Acsm):
    """Approximate ACSM: as `acsm`, comparing only some rows and columns of each square."""

    name = "aacsm"
    row_step: int = parameter(1, "compare every Nth row of a square", 1)
    col_step: int = parameter(4, "compare every Nth column of a square", 1)

    @property
    def steps(self) -> tuple[int, int]:
        return self.row_step, self.col_step

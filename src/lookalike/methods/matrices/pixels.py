"""`pixels`: the Euclidean distance between two matrices."""

from dataclasses import dataclass

import numpy as np

from lookalike import algorithms
from lookalike.arrays import Array, Arrays
from lookalike.methods.base import Layout
from lookalike.methods.matrices.base import MatrixMeasure


def _energies(stack: Array) -> Array:
    energies: Array = np.einsum("nij,nij->n", stack, stack, dtype=np.float64)
    return energies


@dataclass(frozen=True)
class Energies(Layout):
    name = "energies"

    def build(self, features: Arrays, model: Arrays) -> Arrays:
        return {"energies": _energies(features["cells"])}


@dataclass(frozen=True, kw_only=True)
class Pixels(MatrixMeasure):
    """Euclidean distance between the grey values: the baseline."""

    name = "pixels"
    lower_is_better = True
    layout = Energies

    def measure(self, queries: Array, stack: Array, prepared: Arrays) -> Array:
        flat = queries.reshape(len(queries), -1), stack.reshape(len(stack), -1)
        if not queries.dtype == stack.dtype == np.uint8:
            from scipy.spatial.distance import cdist

            return np.asarray(cdist(*flat))
        squares = algorithms.kernels.dot.dots(*flat)
        squares *= -2
        squares += prepared["energies"]
        squares += _energies(queries)[:, None]
        return np.sqrt(squares, out=squares)

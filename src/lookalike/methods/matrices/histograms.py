"""`joint-entropy`, `kl`, `js` and `agm`: measures on histograms of grey values. Lower is more alike."""

from dataclasses import dataclass

import numpy as np

from lookalike import algorithms
from lookalike.arrays import Array, Arrays
from lookalike.errors import InputError
from lookalike.features.matrices import is_8_bit
from lookalike.methods.base import Layout, parameter
from lookalike.methods.matrices.base import MatrixMeasure

SMOOTHING = 1e-9
_SMOOTHING_HELP = "the share added to every bin; 0 gives the exact value"


def _bytes(values: Array) -> Array:
    if not is_8_bit(values):
        raise InputError(f"histogram measures take values from 0 to 255, not {values.min()} to {values.max()}")
    return values.astype(np.uint8, copy=False)


@dataclass(frozen=True)
class Histograms(Layout):
    name = "histograms"

    def build(self, features: Arrays, model: Arrays) -> Arrays:
        counts, codes = algorithms.matrices.divergences.coded(
            algorithms.matrices.divergences.histograms(_bytes(features["cells"]))
        )
        return {"counts": counts, "codes": codes}


@dataclass(frozen=True, kw_only=True)
class JointEntropy(MatrixMeasure):
    """The entropy of the pairs of grey values at equal positions."""

    name = "joint-entropy"
    lower_is_better = True
    layout = Histograms

    def measure(self, queries: Array, stack: Array, prepared: Arrays) -> Array:
        entropies, stack = algorithms.matrices.divergences.joint_entropies, _bytes(stack)
        return np.array([entropies(query, stack, **prepared) for query in _bytes(queries)])


@dataclass(frozen=True, kw_only=True)
class Divergence(MatrixMeasure):
    """Its term for one bin is the function of the same name in `algorithms.matrices.divergences`."""

    lower_is_better = True
    needs_equal_shapes = False
    layout = Histograms
    smoothing: float = parameter(SMOOTHING, _SMOOTHING_HELP, 0, 1)

    def measure(self, queries: Array, stack: Array, prepared: Arrays) -> Array:
        sums, term = algorithms.matrices.divergences.divergences, getattr(algorithms.matrices.divergences, self.name)
        return np.array([sums(term, query, **prepared, smoothing=self.smoothing) for query in _bytes(queries)])


@dataclass(frozen=True, kw_only=True)
class Kl(Divergence):
    """Kullback-Leibler divergence of the grey histograms."""

    name = "kl"


@dataclass(frozen=True, kw_only=True)
class Js(Divergence):
    """Jensen-Shannon divergence of the grey histograms, from 0 to 2."""

    name = "js"
    smoothing: float = parameter(0, _SMOOTHING_HELP, 0, 1)


@dataclass(frozen=True, kw_only=True)
class Agm(Divergence):
    """Arithmetic-geometric mean divergence of the grey histograms."""

    name = "agm"

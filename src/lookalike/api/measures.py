"""The published measures as functions of two matrices of integers, whose values are used as they are."""

import numpy as np
from numpy.typing import ArrayLike

from lookalike.arrays import Array
from lookalike.errors import InputError
from lookalike.methods.matrices.base import MatrixMeasure
from lookalike.methods.matrices.histograms import SMOOTHING, Agm, JointEntropy, Js, Kl
from lookalike.methods.matrices.submatrix import Aacsm, Acsm, Eacsm


def _matrix(values: ArrayLike) -> Array:
    matrix = np.asarray(values)
    if matrix.ndim != 2 or not matrix.size:
        raise InputError(f"expected a matrix with at least one cell, not an array of shape {matrix.shape}")
    if matrix.dtype.kind == "f" and (np.abs(matrix) < 2**53).all() and (matrix == matrix.round()).all():
        return matrix.astype(np.int64)
    if matrix.dtype.kind not in "bui":
        raise InputError(f"expected a matrix of whole numbers, not of {matrix.dtype}")
    return matrix.astype(np.uint8) if matrix.dtype == np.bool_ else matrix


def _pair(method: MatrixMeasure, a: ArrayLike, b: ArrayLike) -> float:
    first, second = _matrix(a), _matrix(b)
    if method.needs_equal_shapes and first.shape != second.shape:
        raise InputError(f"{method.name} needs equal shapes, not {first.shape} and {second.shape}")
    return method.pair(first, second)


def eacsm(a: ArrayLike, b: ArrayLike, alpha: float = 5, *, normalize: bool = False) -> float:
    """The mean, over a's cells, of the area of the largest square ending there that b has at the same place.

    Areas below `alpha` count as 0. `normalize` divides by a's score against itself, giving 0..1.
    Source: Amelio, Brodić and Janković, Informatica 29(3), 2018.
    """
    return _pair(Eacsm(alpha=alpha, normalize=normalize), a, b)


def acsm(a: ArrayLike, b: ArrayLike, alpha: float = 5, *, normalize: bool = False) -> float:
    """As `eacsm`, for squares that occur anywhere in b. Not symmetric; the shapes may differ."""
    return _pair(Acsm(alpha=alpha, normalize=normalize), a, b)


def aacsm(
    a: ArrayLike,
    b: ArrayLike,
    alpha: float = 5,
    row_step: int = 1,
    col_step: int = 4,
    *,
    normalize: bool = False,
) -> float:
    """As `acsm`, comparing every `row_step`-th row and `col_step`-th column from a square's bottom right."""
    return _pair(Aacsm(alpha=alpha, row_step=row_step, col_step=col_step, normalize=normalize), a, b)


def joint_entropy(a: ArrayLike, b: ArrayLike) -> float:
    """−Σ p log₂ p over the pairs of values, 0..255, at equal positions."""
    return _pair(JointEntropy(), a, b)


def kl_divergence(a: ArrayLike, b: ArrayLike, smoothing: float = SMOOTHING) -> float:
    """Σ b log₂(b / a) over the histograms of values 0..255, with `smoothing` added to every bin's share."""
    return _pair(Kl(smoothing=smoothing), a, b)


def js_divergence(a: ArrayLike, b: ArrayLike, smoothing: float = 0) -> float:
    """Σ b log₂(2b / (a + b)) + a log₂(2a / (a + b)) over the histograms, from 0 to 2."""
    return _pair(Js(smoothing=smoothing), a, b)


def agm_divergence(a: ArrayLike, b: ArrayLike, smoothing: float = SMOOTHING) -> float:
    """Σ m ln(m / √(ab)) with m = (a + b) / 2 over the histograms, with `smoothing` added to every share."""
    return _pair(Agm(smoothing=smoothing), a, b)

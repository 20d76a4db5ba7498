"""Histogram measures over 256 bins. `a` is the query's histogram and `b` the other image's."""

from collections.abc import Callable

import numpy as np

from lookalike.algorithms.kernels.jit import kernel
from lookalike.arrays import Array, frozen, offsets_of

BINS = 256
Term = Callable[[Array, Array], Array]


def _times_log(x: Array, numerator: Array, denominator: Array) -> Array:
    """x ln(numerator / denominator), and 0 where x is."""
    with np.errstate(divide="ignore", invalid="ignore"):
        return np.where(x > 0, x * np.log(numerator / denominator), 0)


def kl(a: Array, b: Array) -> Array:
    return _times_log(b, b, a) / float(np.log(2))


def js(a: Array, b: Array) -> Array:
    return kl((a + b) / 2, b) + kl((a + b) / 2, a)


def agm(a: Array, b: Array) -> Array:
    return _times_log((a + b) / 2, (a + b) / 2, np.sqrt(a * b))


def shares(counts: Array, cells: int, smoothing: float) -> Array:
    return (counts / cells + smoothing) / (1 + BINS * smoothing)


def histograms(stack: Array) -> Array:
    counts = np.zeros((len(stack), BINS), np.int32)
    _count(frozen(stack.reshape(len(stack), -1)), counts)
    return counts


def coded(counts: Array) -> tuple[Array, Array]:
    """The distinct counts, and each count's place among them."""
    is_used = np.zeros(counts.max() + 1, np.bool_)
    is_used[counts] = True
    return np.flatnonzero(is_used), (np.cumsum(is_used) - 1).astype(np.uint16)[counts]


def divergences(term: Term, query: Array, counts: Array, codes: Array, smoothing: float) -> Array:
    """A query matrix against `coded` histograms. Few counts differ, so each term is worked out only once."""
    query_counts, query_codes = coded(np.bincount(query.ravel(), minlength=BINS))
    cells = int(counts[codes[0]].sum())
    table = term(shares(query_counts, query.size, smoothing)[:, None], shares(counts, cells, smoothing)[None])
    sums = np.empty(len(codes))
    _look_up(frozen(table.ravel()), query_codes.astype(np.uint32) * np.uint32(len(counts)), frozen(codes), sums)
    return np.maximum(sums, 0)


def joint_entropies(query: Array, stack: Array, counts: Array, codes: Array) -> Array:
    """log₂ n − Σ c log₂ c / n over the counts c of pixel pairs, in fixed point so that equal values tie."""
    if query.shape != stack.shape[1:]:
        raise ValueError(f"a query of shape {query.shape} against a stack of shape {stack.shape}")
    values = query.ravel()
    sizes = np.bincount(values, minlength=BINS)
    # The query's commonest value pairs with whatever the other cells leave of the image's histogram.
    commonest = np.argmax(sizes)
    count = np.arange(sizes[commonest] + 1)
    scale = 2.0 ** (61 - (values.size * values.size.bit_length()).bit_length())
    terms = np.rint(count * np.log2(count.clip(1)) * scale).astype(np.int64)
    others = np.flatnonzero(values != commonest)
    others = others[np.argsort(values[others], kind="stable")].astype(np.uint32)
    starts = offsets_of(sizes[(sizes > 0) & (np.arange(BINS) != commonest)])
    sums, work = np.empty(len(stack), np.int64), np.zeros((2, BINS), np.uint32)
    _pair_sums(
        frozen(stack.reshape(len(stack), -1)),
        frozen(counts),
        frozen(codes),
        others,
        starts,
        terms,
        work,
        sums,
    )
    entropies: Array = np.maximum(np.log2(values.size) - sums / scale / values.size, 0)
    return entropies


@kernel
def _count(images: Array, counts: Array) -> None:
    for image in range(len(images)):
        for value in images[image]:
            counts[image, value] += 1


@kernel
def _look_up(table: Array, starts: Array, codes: Array, sums: Array) -> None:
    for image in range(len(codes)):
        line = codes[image]
        a = b = c = d = 0.0
        for at in range(0, BINS, 4):
            a += table[starts[at] + line[at]]
            b += table[starts[at + 1] + line[at + 1]]
            c += table[starts[at + 2] + line[at + 2]]
            d += table[starts[at + 3] + line[at + 3]]
        sums[image] = a + b + c + d


@kernel
def _pair_sums(
    images: Array,
    counts: Array,
    codes: Array,
    others: Array,
    starts: Array,
    terms: Array,
    work: Array,
    sums: Array,
) -> None:
    pairs, taken = work[0], work[1]
    for image in range(len(images)):
        values, total = images[image], 0
        for group in range(len(starts) - 1):
            start, stop = np.uint64(starts[group]), np.uint64(starts[group + 1])
            for at in range(start, stop):
                pairs[values[others[at]]] += 1
            for at in range(start, stop):
                value = values[others[at]]
                total += terms[pairs[value]]
                taken[value] += pairs[value]
                pairs[value] = 0
        for value in range(BINS):
            total += terms[np.uint64(counts[codes[image, value]] - taken[value])]
            taken[value] = 0
        sums[image] = total

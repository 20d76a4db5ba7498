"""Ink on a plain ground: telling it from other pictures, and normalising it by its moments."""

import math

import numpy as np

from lookalike.algorithms.kernels.jit import fast_kernel, kernel
from lookalike.arrays import Array, frozen

# Standard deviations of the ink that span the frame.
_FRAME_SIGMAS = 4.2
_MAX_SLANT = 1.0

# A bitmap leaves out the ink beyond this many standard deviations, so that a far speck does not shrink the glyph.
_BITMAP_SIGMAS = 3.5
# A bit is set from this share of the ink's typical tone.
_BITMAP_LEVEL = 0.65

_SCAN_LINES = 16
_MAX_GRAIN = 0.08
_MAX_INK_SHARE = 0.6
_MAX_STROKES_A_LINE = 3.2
_MAX_RISES_A_STROKE = 1.35
# The width of a glyph's soft edge, as a share of the image's side.
_MAX_EDGE_WIDTH = 0.065


def aligned(stack: Array, shape: tuple[int, int]) -> Array:
    """The ink of (n, height, width) uint8 images, bright on 0, centred, scaled and upright.

    The result is (n, *shape) uint8. A blank image stays blank.
    """
    frames = np.zeros((len(stack), *shape), np.uint8)
    ink, frame = np.zeros((stack.shape[1] + 2, stack.shape[2] + 2), np.uint8), np.empty(shape, np.float32)
    _align_all(frozen(stack), np.empty(256, np.int32), ink, frame, frames)
    return frames


def bitmaps(stack: Array, side: int) -> Array:
    """The ink of (n, height, width) uint8 images, scaled to fill a square with its proportions kept.

    The result is (n, side, side / 8) uint8, with the leftmost pixel in the lowest bit. A blank image stays blank.
    """
    marks = np.zeros((len(stack), side, side), np.bool_)
    ink = np.zeros((stack.shape[1] + 2, stack.shape[2] + 2), np.uint8)
    half_way, square = np.empty((side, ink.shape[1]), np.float32), np.empty((side, side), np.float32)
    _mark_all(frozen(stack), np.empty(256, np.int32), ink, half_way, half_way.T.copy(), square, marks)
    return np.packbits(marks.reshape(-1), bitorder="little").reshape(len(stack), side, side // 8)


def are_glyphs(stack: Array) -> Array:
    """Which (n, height, width) uint8 images are blank, or a few strokes of one tone on a plain ground."""
    answers = np.empty(len(stack), np.bool_)
    _judge_all(frozen(stack), np.empty(256, np.int32), answers)
    return answers


@kernel
def _ground(image: Array, counts: Array) -> tuple[int, int]:
    """The border's median tone, and its grain: the distance from that tone which holds 60% of the border."""
    height, width = image.shape
    for tone in range(256):
        counts[tone] = 0
    for x in range(width):
        counts[image[0, x]] += 1
        counts[image[height - 1, x]] += 1
    for y in range(height):
        counts[image[y, 0]] += 1
        counts[image[y, width - 1]] += 1
    ground, below = 0, counts[0]
    while below < height + width:
        ground += 1
        below += counts[ground]
    grain, near = 0, counts[ground]
    while near < 1.2 * (height + width):
        grain += 1
        near += counts[ground - grain] if ground >= grain else 0
        near += counts[ground + grain] if ground + grain < 256 else 0
    return ground, grain


@kernel
def _polarity(image: Array, ground: int) -> tuple[int, int]:
    """1 for ink brighter than the ground and −1 for darker, with the ink's greatest contrast."""
    tones = image.ravel()
    darkest = brightest = tones[0]
    for index in range(len(tones)):
        darkest, brightest = min(darkest, tones[index]), max(brightest, tones[index])
    return (1, brightest - ground) if brightest - ground > ground - darkest else (-1, ground - darkest)


@kernel
def _align_all(stack: Array, counts: Array, ink: Array, frame: Array, frames: Array) -> None:
    for index in range(len(stack)):
        if _lift(stack[index], counts, ink):
            _resample(ink, frame)
            _stretch(frame.ravel(), frames[index].ravel())


@kernel
def _lift(image: Array, counts: Array, ink: Array) -> bool:
    """Whether there is ink. `ink` has a margin of one empty pixel, which spares interpolation its edge cases."""
    ground, grain = _ground(image, counts)
    sign, contrast = _polarity(image, ground)
    # Faint specks far from the centre would outweigh the strokes in the second moments.
    level = sign * ground + min(max(4 * grain, contrast // 8), contrast // 2)
    for y in range(image.shape[0]):
        for x in range(image.shape[1]):
            ink[y + 1, x + 1] = max(sign * image[y, x] - level, 0)
    return contrast > 0


@kernel
def _pose(ink: Array) -> tuple[float, float, float, float, float]:
    """The centre (x, y), the slant dx/dy, and the standard deviations (x, y) of the upright ink."""
    mass = sum_x = sum_y = sum_xx = sum_xy = sum_yy = 0.0
    for y in range(ink.shape[0]):
        line = line_x = line_xx = 0
        for x in range(ink.shape[1]):
            line += ink[y, x]
            line_x += ink[y, x] * x
            line_xx += ink[y, x] * x * x
        mass, sum_x, sum_xx = mass + line, sum_x + line_x, sum_xx + line_xx
        sum_y, sum_xy, sum_yy = sum_y + line * y, sum_xy + line_x * y, sum_yy + line * y * y
    centre_x, centre_y = sum_x / mass, sum_y / mass
    # A pixel is a unit square, of variance 1/12, so no spread is zero.
    xx, yy = sum_xx / mass - centre_x**2 + 1 / 12, sum_yy / mass - centre_y**2 + 1 / 12
    xy = sum_xy / mass - centre_x * centre_y
    # A dash has no slant to speak of, so its width damps the estimate.
    slant = min(max(xy / max(yy, xx / 4), -_MAX_SLANT), _MAX_SLANT)
    return centre_x, centre_y, slant, math.sqrt(xx - 2 * slant * xy + slant**2 * yy), math.sqrt(yy)


@kernel
def _resample(ink: Array, frame: Array) -> None:
    """Sums enough bilinear samples in each pixel of the frame that no thin stroke falls between them."""
    centre_x, centre_y, slant, sigma_x, sigma_y = _pose(ink)
    # Narrow shapes widen, but only part of the way, so that a bar does not become a block.
    aspect = (min(sigma_x, sigma_y) / max(sigma_x, sigma_y)) ** (1 / 3)
    height, width = frame.shape
    step_x = _FRAME_SIGMAS * sigma_x / width / (aspect if sigma_x < sigma_y else 1.0)
    step_y = _FRAME_SIGMAS * sigma_y / height / (aspect if sigma_y < sigma_x else 1.0)
    across, down = int(step_x / 1.5) + 1, int(step_y / 1.5) + 1
    step_x, step_y = step_x / across, step_y / down
    for row in range(height):
        for column in range(width):
            frame[row, column] = 0
        for sample in range(row * down, (row + 1) * down):
            y = centre_y + (sample - (height * down - 1) / 2) * step_y
            if not 0 <= y < ink.shape[0] - 1:
                continue
            upper, lower, fall = ink[int(y)], ink[int(y) + 1], y - int(y)
            start = centre_x + slant * (y - centre_y) - (width * across - 1) / 2 * step_x
            for phase in range(across):
                for column in range(width):
                    x = start + (column * across + phase) * step_x
                    if 0 <= x < ink.shape[1] - 1:
                        left, right = np.uint32(x), np.uint32(x + 1)
                        near = upper[left] * (1 - fall) + lower[left] * fall
                        far = upper[right] * (1 - fall) + lower[right] * fall
                        frame[row, column] += near + (far - near) * (x - left)


@kernel
def _stretch(values: Array, tones: Array) -> None:
    peak = np.float32(1e-9)
    for index in range(len(values)):
        peak = max(peak, values[index])
    gain = np.float32(255) / peak
    for index in range(len(values)):
        tones[index] = np.int32(values[index] * gain + np.float32(0.5))


@kernel
def _mark_all(stack: Array, counts: Array, ink: Array, rows: Array, turned: Array, square: Array, marks: Array) -> None:
    side = len(square)
    for index in range(len(stack)):
        if not _lift(stack[index], counts, ink):
            continue
        left, right, top, bottom = _extent(ink)
        step = (max(right - left, bottom - top) + 1) / (side - 1)
        _scale_rows(ink, (top + bottom) / 2, step, rows)
        for x in range(len(turned)):
            for y in range(side):
                turned[x, y] = rows[y, x]
        _scale_rows(turned, (left + right) / 2, step, square)
        level, bitmap = np.float32(_BITMAP_LEVEL * _typical(square.ravel())), marks[index]
        for y in range(side):
            for x in range(side):
                bitmap[y, x] = square[x, y] > level


@fast_kernel
def _typical(tones: Array) -> float:
    """The mean tone of the ink. Unlike the greatest, it is not raised by the places where thin strokes cross."""
    total = squares = np.float32(0)
    for place in range(len(tones)):
        total, squares = total + tones[place], squares + tones[place] * tones[place]
    return float(squares / total)


@kernel
def _extent(ink: Array) -> tuple[int, int, int, int]:
    """The first and last column, and the first and last row, of the ink that is not far from the rest."""
    centre_x, centre_y, slant, sigma_x, sigma_y = _pose(ink)
    reach = _BITMAP_SIGMAS * max(math.hypot(sigma_x, slant * sigma_y), sigma_y) + 1
    start, stop = max(int(centre_x - reach), 0), min(int(centre_x + reach) + 1, ink.shape[1])
    left, right, top, bottom = stop, start, len(ink), 0
    for y in range(max(int(centre_y - reach), 0), min(int(centre_y + reach) + 1, len(ink))):
        line, first, last = ink[y], start, stop - 1
        while first <= last and not line[first]:
            first += 1
        while first <= last and not line[last]:
            last -= 1
        if first <= last:
            left, right, top, bottom = min(left, first), max(right, last), min(top, y), y
    return left, right, top, bottom


@kernel
def _scale_rows(source: Array, centre: float, step: float, scaled: Array) -> None:
    """Rows `step` apart, under a triangular window that is wide enough to miss no row of the source."""
    reach = max(step, 1.0)
    for row in range(len(scaled)):
        line, at = scaled[row], centre + (row - (len(scaled) - 1) / 2) * step
        for x in range(len(line)):
            line[x] = 0
        for y in range(max(math.floor(at - reach) + 1, 0), min(math.ceil(at + reach), len(source))):
            weight, taken = np.float32(reach - abs(y - at)), source[y]
            for x in range(len(line)):
                line[x] += weight * taken[x]


@kernel
def _judge_all(stack: Array, counts: Array, answers: Array) -> None:
    for index in range(len(stack)):
        answers[index] = _is_glyph(stack[index], counts)


@kernel
def _is_glyph(image: Array, counts: Array) -> bool:
    """Follows a few rows and columns. Text crosses them too often; pictures have shading and texture."""
    ground, grain = _ground(image, counts)
    sign, contrast = _polarity(image, ground)
    if contrast == 0 or grain > _MAX_GRAIN * contrast:
        return contrast == 0
    height, width = image.shape
    tones = image.ravel()
    faint, strong, ripple = max(contrast // 8, 3 * grain), contrast * 5 // 8, max(contrast // 12, 9 * grain)
    inked_lines = strokes = rises = inked = middling = 0
    for lines, length, line_step, step in ((height, width, width, 1), (width, height, 1, width)):
        scans = min(lines, _SCAN_LINES)
        for scan in range(scans):
            start = (2 * scan + 1) * lines // (2 * scans) * line_step
            before, in_stroke, is_rising, level = strokes, False, False, 0
            for place in range(length):
                tone = sign * (tones[np.uint64(start + place * step)] - ground)
                is_ink = (2 * tone > contrast) | (in_stroke & (3 * tone > contrast))
                strokes += is_ink & ~in_stroke
                in_stroke = is_ink
                inked += is_ink
                middling += (abs(tone) > faint) & (tone < strong)
                # `level` trails the tone with some slack, so that it moves with shading but not with noise.
                goes_up, goes_down = tone - ripple > level, tone < level
                rises += goes_up & ~is_rising
                is_rising = goes_up | (is_rising & ~goes_down)
                level = min(max(level, tone - ripple), tone)
            inked_lines += strokes > before
    scanned = min(height, _SCAN_LINES) * width + min(width, _SCAN_LINES) * height
    edge_width = max(2.0, _MAX_EDGE_WIDTH * (height + width) / 2)
    return bool(
        inked <= _MAX_INK_SHARE * scanned
        and strokes <= _MAX_STROKES_A_LINE * inked_lines
        and rises <= _MAX_RISES_A_STROKE * strokes + 5
        and middling <= 2 * strokes * edge_width
    )

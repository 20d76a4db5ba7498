"""Which of two copies is nearer to the original. The first criterion that tells them apart decides.

Each criterion gives 1 if the second image is ahead, −1 if the first is, and 0 if it cannot tell.
"""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from lookalike.algorithms.copies import detail
from lookalike.algorithms.copies.framing import Surplus
from lookalike.algorithms.copies.misfit import Misfit
from lookalike.sources.picture import to_grey, to_rgb
from lookalike.sources.readers import jpeg
from lookalike.sources.readers.registry import RAW
from lookalike.tasks.copies.derivation import has_alpha
from lookalike.tasks.copies.evidence import Evidence
from lookalike.tasks.copies.pool import Member

_THUMBNAIL_RATIO = 8
"""An image with this many times fewer pixels than a crop is only a thumbnail, whatever more it shows."""
_SAME_AREA = 0.06
"""The logarithm of the change in area that a map fitted to features may be off by."""
_BLURRED, _SOFTENED = 0.5, 0.95
"""Shares of a smaller image's fine detail. An enlargement, shrunk again, is under the first if it was made from
a still smaller one, and under the second if it was made from that one. A true original is over 1."""
_FEATURELESS = 4
"""With less `fine_detail`, as a ramp has, either size explains the other, and the larger is kept."""
_SEAM = 1.15
"""How much sharper an overlay's outline is than the picture that runs on beneath it, at the least."""
_BURNT_SHARE = 0.002
"""The share of a picture that compression alone turns pure white or black."""
_OWN_DETAIL = 2
"""An image that is this many times further from a smaller one at its own size than at that one's has real detail."""
_ROUNDING_MISSES = 0.001
"""The `Fit.misses` that rounding alone leaves."""
_RESIZING_MISSES = 0.004
"""The most that a source has when it is shrunk with the right filter. An enlargement, shrunk again, has more."""
_SOURCE_MISSES = 0.01
"""The most `Fit.misses` that a true source has, where two programs round differently."""
_CLOSE_STEPS = 0.7
"""JPEG steps within this ratio of each other leave a `Fit.offset` that does not tell source from copy."""


class Lead(NamedTuple):
    """`sign` is 1 where the second image is ahead. `merit` ends a sentence about the one that is."""

    sign: int = 0
    merit: str = ""


def _by(evidence: Evidence, measure: Callable[[Member], float]) -> int:
    first, second = map(measure, evidence.pair)
    return int(second > first) - int(first > second)


def _for(evidence: Evidence, member: Member) -> int:
    return 1 if member is evidence.pair[1] else -1


def _beyond(ratio: float, margin: float) -> int:
    return int(ratio > margin) - int(ratio < 1 / margin)


def _is_damaged(member: Member) -> bool:
    return member.lost_share > 0 or member.contents.has_gap


def _is_intact(evidence: Evidence) -> int:
    return 0 if evidence.is_explained or not evidence.has_same_frame else -_by(evidence, _is_damaged)


def _is_raw(evidence: Evidence) -> int:
    return _by(evidence, lambda member: member.contents.format == RAW.name)


def _shows_more(evidence: Evidence) -> int:
    """A plain margin is no content, and a frame counts against its picture."""
    first, second = (Surplus.NOTHING if each is Surplus.MARGIN else each for each in evidence.surpluses)
    if first == second:
        return 0
    whole, part = evidence.pair if first > second else evidence.pair[::-1]
    is_thumbnail = max(first, second) is Surplus.CONTENT and _THUMBNAIL_RATIO * whole.size.prod() < part.size.prod()
    return _for(evidence, part if is_thumbnail else whole)


def is_enlargement(evidence: Evidence) -> bool:
    """Whether the larger of a plain pair has no more real detail than the smaller."""
    down = evidence.fit(evidence.larger)
    if down.is_descent and down.offset is not None and down.misses < _RESIZING_MISSES:
        return False
    greys = evidence.full_greys
    shrunk, grey = greys if evidence.larger is evidence.pair[0] else greys[::-1]
    if detail.distance(grey, to_grey(evidence.larger.raster)) > _OWN_DETAIL * detail.distance(grey, shrunk):
        return False
    large, small = detail.fine_detail(shrunk), detail.fine_detail(grey)
    up = evidence.fit(evidence.smaller)
    if down.is_descent:
        return up.is_descent and up.misses <= down.misses and small > _FEATURELESS
    return up.is_descent or large < (_SOFTENED if up.is_explained else _BLURRED) * small


def _has_more_detail(evidence: Evidence) -> int:
    if not evidence.may_be_plain:
        return _beyond(evidence.area, float(np.exp(_SAME_AREA)))
    if evidence.is_same_size:
        return 0
    return _for(evidence, evidence.smaller if is_enlargement(evidence) else evidence.larger)


def _has_colour(evidence: Evidence) -> int:
    return 0 if evidence.is_proven else _by(evidence, lambda member: member.has_colour)


def _has_all_colours(evidence: Evidence) -> int:
    """A palette leaves seams in a photo and dulls its highlights, which the later criteria would misread."""
    if evidence.is_explained or evidence.is_page:
        return 0
    return -_by(evidence, lambda member: member.contents.has_palette)


def _is_unmarked(evidence: Evidence) -> int:
    return -_beyond(evidence.seam_ratio, _SEAM)


def _has_camera_data(evidence: Evidence) -> int:
    return _by(evidence, lambda member: bool(member.contents.shot))


def _has_profile(evidence: Evidence) -> int:
    return _by(evidence, lambda member: member.contents.profile is not None)


def _is_unburnt(evidence: Evidence) -> int:
    """Brightening and captions turn detail into pure white or black."""
    if evidence.is_explained or not evidence.detail:
        return 0
    return int(np.sign(int(evidence.detail.burnt_lead / _BURNT_SHARE)))


def _has_transparency(evidence: Evidence) -> int:
    return _by(evidence, lambda member: member.contents.has_alpha and has_alpha(member.raster))


def _remakes(source: Member, copy: Member) -> bool:
    """Whether saving one JPEG with the other's settings gives that other exactly."""
    pixels = source.raster if copy.raster.ndim == 2 else to_rgb(source.raster)
    return copy.contents.orientation == 1 and np.array_equal(jpeg.resaved(pixels, copy.data), copy.raster)


def _source_of_jpegs(evidence: Evidence) -> int:
    """A coarse JPEG that explains a finer one exactly is its source: saving it finely restored nothing."""
    steps = {member: tables.coarseness for member in evidence.pair if (tables := member.contents.tables)}
    fine, coarse = sorted(steps, key=steps.__getitem__)
    if steps[fine] < _CLOSE_STEPS * steps[coarse] and evidence.fit(fine).is_descent and evidence.fit(fine).offset:
        return _for(evidence, fine)
    down, up = evidence.fit(fine), evidence.fit(coarse)
    if down.is_explained != up.is_explained or (down.is_sibling and up.is_explained):
        return _for(evidence, coarse if up.is_explained else fine)
    if up.is_exact and (remade := _by(evidence, lambda each: _remakes(each, coarse if each is fine else fine))):
        return remade
    if up.is_exact and steps[fine] < steps[coarse] and up.misses <= 2 * down.misses + _ROUNDING_MISSES:
        return _for(evidence, coarse)
    return -_by(evidence, steps.__getitem__)


def _is_lossless(member: Member) -> bool:
    return not (member.contents.is_lossy or member.contents.has_palette)


def _is_source(evidence: Evidence) -> int:
    """Of two images of one size, the one that the other was saved from."""
    if not (evidence.may_be_plain and evidence.is_same_size):
        return 0
    if evidence.is_identical:
        return _by(evidence, lambda member: member.contents.is_lossy)
    jpegs = [member for member in evidence.pair if member.contents.tables]
    if len(jpegs) == 2:
        return _source_of_jpegs(evidence)
    if jpegs:
        other = evidence.pair[jpegs[0] is evidence.pair[0]]
        fit = evidence.fit(other)
        # A fine WebP or AVIF that was made from the JPEG also lands near it, but never quite inside every step.
        is_sure = fit.is_descent and (_is_lossless(other) or (fit.offset and fit.misses < _SOURCE_MISSES))
        is_master = _is_lossless(other) and not fit.is_exact
        is_ahead = is_sure or is_master or evidence.fit(jpegs[0]).misfit is Misfit.MORE
        return _for(evidence, other if is_ahead else jpegs[0])
    return (
        _by(evidence, _is_lossless)
        or _by(evidence, lambda member: not member.contents.has_palette)
        or _by(evidence, lambda member: evidence.fit(member).is_explained)
    )


def _is_deeper(evidence: Evidence) -> int:
    return _by(evidence, lambda member: member.contents.depth)


def _is_less_compressed(evidence: Evidence) -> int:
    """An edit is often saved more finely than its original, so this decides only between plain copies."""
    if not evidence.is_explained or evidence.is_identical:
        return 0
    return _by(evidence, lambda member: member.contents.coded_bytes if member.contents.is_lossy else 0)


def _has_more_metadata(evidence: Evidence) -> int:
    return _by(evidence, lambda member: len(member.contents.fields) + member.contents.is_tagged / 2)


_CRITERIA = {
    _is_intact: "is not damaged",
    _is_raw: "is a RAW file",
    _shows_more: "shows more of the picture",
    _has_more_detail: "has more detail",
    _has_colour: "has colour",
    _has_all_colours: "has more colours",
    _is_unmarked: "has nothing laid over it",
    _has_camera_data: "has the camera's data",
    _has_profile: "has a colour profile",
    _is_unburnt: "has less burnt out",
    _has_transparency: "has transparency",
    _is_source: "is nearer to the original",
    _is_deeper: "has more bits a pixel",
    _has_more_metadata: "has more metadata",
    _is_less_compressed: "is less compressed",
}


def lead_of(evidence: Evidence) -> Lead:
    for criterion, merit in _CRITERIA.items():
        if sign := criterion(evidence):
            return Lead(sign, merit)
    return Lead()

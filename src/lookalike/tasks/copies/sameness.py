"""The first question: do two images show the same picture, and as what kind of copy?

Each rule is one way in which two images that overlap are still two pictures. The cheapest come first.
"""

import numpy as np

from lookalike.algorithms.copies import detail, pages
from lookalike.algorithms.copies.framing import Surplus
from lookalike.algorithms.copies.misfit import Misfit
from lookalike.algorithms.copies.residual import BLOCK
from lookalike.tasks.copies import tolerance
from lookalike.tasks.copies.derivation import is_finer
from lookalike.tasks.copies.evidence import Evidence
from lookalike.tasks.copies.results import CROPPED, EDITED, IDENTICAL_PIXELS, MIRRORED, RESIZED, TURNED

_LEAST_SHARE, _LEAST_OWN_SHARE = 0.08, 0.6
"""A crop shows at least the first share of its original, and the original at least the second of the crop."""
_SHIFTED_SHARES = 0.9, 0.998
"""Where both images overlap by a share between these, and are not tilted, the camera moved a little."""
_LEAST_TILT = 0.01
"""Radians from a right angle."""
_CLOSER = 0.1
"""A change of scale, in area, that a step towards the scene also gives."""
_EXACT, _EXACT_PER_NOISE = 0.977, 0.012
"""The correlation of detail that copies reach and other shots do not, and how much each level of noise lowers it."""
_MOST_DIFFERENCE = 0.12
"""The share of the contrast by which any pixel of a glyph or a plain image may differ."""
_SOLID, _MOST_STRETCH = 8, 1.1
"""An image within so few levels has only its colour and its shape to tell it from another."""
_OTHER_COLOURS = 0.05
"""The share of a picture in other hues that makes another product of it."""
_BRACKET_TONE = 100
"""Levels. Brightening by half moves the middle tones less, and the frames of a bracket lie further apart."""
_LEAST_IN_FOCUS = 0.03
"""The share of the picture that each of two shots has in better focus."""
_MOST_SUBJECTS, _SUBJECT_SEAM = 8, 1.3
"""How many patches are looked at, and how much sharper a subject's outline is than the scene behind it."""
_REWRITTEN_ON_PAGE, _REWRITTEN_ON_PHOTO = 2, 6
"""How many blocks with other writing make another document, and another screen around one photo."""
_REDUCED_NOISE, _FULL_SIZE_NOISE = 4, 10
"""Levels by which compression ripples the ground beside writing."""
_MOSTLY = 0.7
"""Where this share of the blocks fit exactly, the two were made from the same pixels."""
_MOST_MARKED, _WATERMARK_SEAM = 0.15, 2.5
"""A watermark covers less than this share of the detail, and its outline is this much sharper than the photo."""
_SAVED_AGAIN = 0.001
"""What a copy that is fully explained, but not identical, lacks of a perfect score."""
_MOST_CHECKED = 200
"""Blocks. A change in more than these was seen at the reduced size."""


def _overlaps_too_little(evidence: Evidence) -> bool:
    least, most = evidence.shares
    return least < _LEAST_SHARE or most < _LEAST_OWN_SHARE


def _camera_moved(evidence: Evidence) -> bool:
    least, most = evidence.shares
    is_square = abs(np.sin(2 * evidence.turn)) < 2 * _LEAST_TILT
    return is_square and least > _SHIFTED_SHARES[0] and most < _SHIFTED_SHARES[1]


def _each_has_more(evidence: Evidence) -> bool:
    """Two shots each have content that the other lacks, and a collage is a picture of its own."""
    return min(evidence.surpluses) in (Surplus.CONTENT, Surplus.COLLAGE)


def _has_frames(evidence: Evidence) -> bool:
    """Only the first frame or page was read."""
    return any(member.contents.has_frames for member in evidence.pair)


def _camera_says_other_shot(evidence: Evidence) -> bool:
    """Equal pixels with another time are one shot whose date was corrected."""
    first, second = (member.contents.shot for member in evidence.pair)
    return any(first[tag] != second[tag] for tag in first.keys() & second.keys()) and not evidence.is_identical


def _is_cut_short(evidence: Evidence) -> bool:
    """What is left of a damaged JPEG is explained by the other, however much is lost."""
    lost = max(member.lost_share for member in evidence.pair)
    if not (lost and evidence.has_same_frame):
        return False
    sources = evidence.pair if evidence.is_same_size else [evidence.larger]
    return any(evidence.fit(source).exact_share > _MOSTLY * (1 - lost) for source in sources)


def _is_watermarked(evidence: Evidence) -> bool:
    """One of two photos has a line of marks laid over it, and all the rest is explained."""
    if not evidence.detail or evidence.detail.differs.sum() > _MOST_MARKED * evidence.detail.detailed.sum():
        return False
    if evidence.places is None or detail.blobs(evidence.places) or any(map(pages.is_writing, evidence.greys())):
        return False
    return max(evidence.seam_ratio, 1 / evidence.seam_ratio) > _WATERMARK_SEAM


def _pixels_differ(evidence: Evidence) -> bool:
    """Glyphs and images without detail are told apart by little, so every pixel must be close."""
    if evidence.detail:
        return False
    stretch = np.linalg.norm(evidence.derivative, axis=0)
    is_other_shape = np.ptp(evidence.pair[0].thumbnail) < _SOLID and stretch.max() > _MOST_STRETCH * stretch.min()
    return bool(evidence.inliers or is_other_shape or evidence.pixel_difference >= _MOST_DIFFERENCE)


def _detail_differs(evidence: Evidence) -> bool:
    if not evidence.detail:
        return False
    own, other = evidence.surpluses
    came_closer = (own > 0 and evidence.area > 1 + _CLOSER) or (other > 0 and evidence.area < 1 - _CLOSER)
    if evidence.inliers and (came_closer or evidence.matrix[2, :2].any()):
        # A camera that came closer or tilted gives such maps too, so then only exact detail makes a copy.
        return evidence.detail.correlation <= _EXACT - _EXACT_PER_NOISE * evidence.added_noise
    allowed = tolerance.COARSE_PHOTO if evidence.is_coarse else tolerance.PHOTO
    return not tolerance.agrees(evidence.detail, allowed, is_whole=not any(evidence.surpluses))


def _is_other_product(evidence: Evidence) -> bool:
    """A photo in other colours is an edit, but a product on a plain ground is another product."""
    if not evidence.detail or evidence.detail.differs.any():
        return False
    return evidence.recoloured > _OTHER_COLOURS and pages.ink(evidence.greys()[0]) is not None


def _has_own_noise(evidence: Evidence) -> bool:
    """Two exposures from a tripod differ in their noise, by more than equal compression explains."""
    first, second = (member.contents for member in evidence.pair)
    are_saved_alike = first.format == second.format and not (is_finer(first, second) or is_finer(second, first))
    is_comparable = evidence.is_same_size and evidence.may_be_plain and are_saved_alike
    return is_comparable and all(fit.misfit is Misfit.NOISE for fit in evidence.fits)


def _is_other_exposure(evidence: Evidence) -> bool:
    return evidence.tone_change > _BRACKET_TONE and evidence.detail is not None


def _has_other_focus(evidence: Evidence) -> bool:
    """An edit sharpens or blurs, but only another shot does each in another part of the picture."""
    fits = evidence.fits
    if not (evidence.is_same_size and fits) or any(fit.is_explained or fit.exact_share > _MOSTLY for fit in fits):
        return False
    return evidence.places is None and min(detail.focus_shares(*evidence.full_greys)) > _LEAST_IN_FOCUS


def _each_has_own_subject(evidence: Evidence) -> bool:
    """Two frames of a fixed camera each show something in front of the scene that the other shows bare."""
    if evidence.places is None or all(fit.exact_share < _MOSTLY for fit in evidence.fits):
        return False
    blobs = detail.blobs(evidence.places)
    ratios = [evidence.seam_ratio_in(*box) for box in blobs] if 2 <= len(blobs) <= _MOST_SUBJECTS else [1.0]
    return min(ratios) < 1 / _SUBJECT_SEAM and max(ratios) > _SUBJECT_SEAM


def _has_other_figures(evidence: Evidence) -> bool:
    """One digit makes another invoice. A stamp or a signature also marks blocks that were blank."""
    if evidence.places is None or evidence.places.sum() > _MOST_CHECKED:
        return False
    if not all(map(pages.is_document, evidence.greys())):
        return False
    return bool(
        2 * pages.count_rewritten(*evidence.full_greys, evidence.places, BLOCK, _FULL_SIZE_NOISE)
        >= evidence.places.sum()
    )


def _has_other_words(evidence: Evidence) -> bool:
    """On a page or a screen, a few other words make another document, and they show only at a larger size."""
    if not evidence.detail or evidence.is_explained:
        return False
    if not evidence.is_page and evidence.detail.replaced.sum() < _REWRITTEN_ON_PHOTO:
        return False
    first, second, agreement = evidence.enlarged
    if evidence.is_writing:
        return not tolerance.writing_agrees(agreement)
    rewritten = pages.count_rewritten(first, second, agreement.replaced, agreement.side, _REDUCED_NOISE)
    if not evidence.is_page:
        return rewritten >= _REWRITTEN_ON_PHOTO
    is_whole = not any(evidence.surpluses)
    return rewritten >= _REWRITTEN_ON_PAGE or not tolerance.agrees(agreement, tolerance.PLAIN_GROUND, is_whole)


_BY_FRAMING_AND_TAGS = (_has_frames, _overlaps_too_little, _camera_moved, _each_has_more, _camera_says_other_shot)
_BY_PIXELS = (
    _pixels_differ,
    _detail_differs,
    _is_other_product,
    _is_other_exposure,
    _has_own_noise,
    _has_other_focus,
    _each_has_own_subject,
    _has_other_figures,
    _has_other_words,
)


def is_same_picture(evidence: Evidence) -> bool:
    if any(rule(evidence) for rule in _BY_FRAMING_AND_TAGS):
        return False
    if evidence.is_proven or _is_cut_short(evidence):
        return True
    return not any(rule(evidence) for rule in _BY_PIXELS) or _is_watermarked(evidence)


def _is_edited(evidence: Evidence) -> bool:
    if evidence.is_retouched or Surplus.FRAME in evidence.surpluses:
        return True
    if evidence.is_explained:
        return False
    if evidence.places is not None or any(member.lost_share for member in evidence.pair):
        return True
    if any(fit.misfit is Misfit.TONE for fit in evidence.fits):
        return True
    if not evidence.detail:
        return False
    differs, replaced = evidence.detail.differs, evidence.detail.replaced
    # Coarse compression alone replaces detail here and there.
    return bool((differs & ~replaced if evidence.is_coarse else differs).sum() > 1)


def kind_of(evidence: Evidence) -> str:
    if evidence.is_mirrored:
        return MIRRORED
    if evidence.is_turned:
        return TURNED
    if max(evidence.surpluses) > Surplus.NOTHING:
        return CROPPED
    if evidence.is_identical:
        return IDENTICAL_PIXELS
    return EDITED if _is_edited(evidence) else RESIZED


def score_of(evidence: Evidence) -> float:
    if evidence.is_identical:
        return 1.0
    if evidence.is_proven:
        return 1 - _SAVED_AGAIN
    return evidence.detail.correlation if evidence.detail else 1 - evidence.pixel_difference

"""The second question: does the first image of a pair hold all that the second has?

The burden of proof is on the copy. Each rule gives the reason why it must stay, or None; `{}` stands for the name of
the other image. The rules on the files themselves are in `files`.
"""

from lookalike.algorithms.copies.misfit import Misfit
from lookalike.sources.contents.fields import PLAIN_NAMES
from lookalike.tasks.copies.derivation import has_alpha
from lookalike.tasks.copies.evidence import Evidence
from lookalike.tasks.copies.keeper import Lead
from lookalike.tasks.copies.results import CROPPED, EDITED, MIRRORED, TURNED

SAME_BYTES = "It has the same bytes as {}."
_NAMED_FIELDS = 3

_ON_PURPOSE = {
    MIRRORED: "It is a mirror image of {}, which someone may have wanted.",
    TURNED: "It is turned against {}, which someone may have wanted.",
    CROPPED: "It is framed differently from {}, which someone may have wanted.",
}
_MISFITS = {
    Misfit.TONE: "Its tones or colours differ from those of {}.",
    Misfit.NOISE: "Its fine detail differs from that of {} by more than compression explains.",
    Misfit.MORE: "It has fine detail that {} lacks.",
    Misfit.DETAIL: "Its pixels differ from those of {} by more than compression explains.",
    Misfit.PLACE: "It differs from {} in at least one place, by more than compression explains.",
}


def _is_reworked(evidence: Evidence) -> str | None:
    if evidence.is_retouched:
        return _MISFITS[Misfit.TONE]
    if any(evidence.surpluses):
        return _ON_PURPOSE[CROPPED]
    return None if evidence.has_same_frame else "It has another shape than {}, which someone may have wanted."


def _holds_the_unseen(evidence: Evidence) -> str | None:
    cover, copy = (member.contents for member in evidence.pair)
    if copy.is_sealed:
        what = f"{copy.depth} bits a sample" if copy.depth > 8 else "more than the picture that was compared"
        return f"It may hold {what}, so only the same bytes can replace it."
    return None if cover.is_understood else "It is an ordinary image, which {} may not replace for other programs."


def _has_own_profile(evidence: Evidence) -> str | None:
    cover, copy = (member.contents.profile for member in evidence.pair)
    return "It has a colour profile that {} lacks." if copy not in (None, cover) else None


def _has_own_metadata(evidence: Evidence) -> str | None:
    cover, copy = (member.contents.fields for member in evidence.pair)
    names = sorted({field.name for field in copy - cover}, key=lambda name: (name not in PLAIN_NAMES, name))
    listed = ", ".join(names[:_NAMED_FIELDS]) + (" and more" if len(names) > _NAMED_FIELDS else "")
    return f"It holds what {{}} lacks: {listed}." if names else None


def _has_own_transparency(evidence: Evidence) -> str | None:
    cover, copy = evidence.pair
    is_own = copy.contents.has_alpha and has_alpha(copy.raster) and not has_alpha(cover.raster)
    return "It has transparency that {} lacks." if is_own else None


def _is_not_derived(evidence: Evidence) -> str | None:
    cover, copy = evidence.pair
    fit = evidence.fit(cover)
    if fit.misfit and copy.lost_share:
        return "It seems to be damaged, so {} does not explain all of it."
    if copy.size.prod() > cover.size.prod() and not fit.is_descent:
        return "It has more pixels than {}, which does not explain them all."
    return _MISFITS[fit.misfit] if fit.misfit else None


_RULES = (_is_reworked, _holds_the_unseen, _has_own_profile, _has_own_metadata, _has_own_transparency, _is_not_derived)


def why_needed(evidence: Evidence, kind: str, lead: Lead) -> str | None:
    """Why the second image must stay beside the first. None if it need not."""
    if lead.sign > 0:
        return f"It is better than {{}}: it {lead.merit}."
    if kind in _ON_PURPOSE:
        return _ON_PURPOSE[kind]
    objection = next(filter(None, (rule(evidence) for rule in _RULES)), None)
    return objection or (_MISFITS[Misfit.PLACE] if kind == EDITED else None)


def why_spare(evidence: Evidence) -> str:
    cover, copy = evidence.pair
    if evidence.is_identical:
        return "It has the same pixels as {}, and nothing more."
    if evidence.is_same_size:
        how = "saved again" if cover.contents.format == copy.contents.format else f"converted to {copy.contents.format}"
        return f"It is {{}} {how}, and nothing more."
    return f"It is {{}} made {'smaller' if copy is evidence.smaller else 'larger'}, and nothing more."


def named(reason: str, name: object) -> str:
    """Not `format`, as a reason may quote braces from a file's metadata."""
    return reason.replace("{}", str(name), 1)

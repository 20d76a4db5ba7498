"""`auto`: the best method for what the collection holds."""

from dataclasses import dataclass

from lookalike.methods.base import Method, Traits, parameter
from lookalike.methods.glyphs.glyphs import Glyphs
from lookalike.methods.glyphs.words import Words
from lookalike.methods.photos.detailed import Detailed
from lookalike.methods.photos.photos import Photos

_GLYPH_SHARE = 0.9
_TINY_SIDE, _TINY_GLYPH_SHARE = 64, 0.3


@dataclass(frozen=True, kw_only=True)
class Auto(Method):
    """`glyphs` for characters, `words` for cut-out words; for photos, `hamming+colour` with geometric verification."""

    name = "auto"
    full_detail: bool = parameter(False, "index every image at full detail, as scans and pages always are")

    def adapted(self, traits: Traits) -> Method:
        if self.full_detail:
            return Detailed(of_all=True)
        if traits.holds_words():
            return Words()
        if holds_glyphs(traits):
            return Glyphs().adapted(traits)
        return Detailed() if traits.has_pages() else Photos()


def holds_glyphs(traits: Traits) -> bool:
    # A stack is all of one kind, and tiny matrices have hardly any local features.
    is_tiny = traits.shape is not None and max(traits.shape) <= _TINY_SIDE
    return traits.glyph_share() >= (_TINY_GLYPH_SHARE if is_tiny else _GLYPH_SHARE)

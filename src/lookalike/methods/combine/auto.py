"""`auto`: the best method for what the collection holds."""

from dataclasses import dataclass

from lookalike.methods.base import Method, Traits
from lookalike.methods.glyphs.glyphs import Glyphs
from lookalike.methods.photos.photos import Photos

_GLYPH_SHARE = 0.9
_TINY_SIDE, _TINY_GLYPH_SHARE = 64, 0.3


@dataclass(frozen=True, kw_only=True)
class Auto(Method):
    """`glyphs` for characters and symbols; for photos, `hamming+colour` with geometric verification."""

    name = "auto"

    def adapted(self, traits: Traits) -> Method:
        # A stack is all of one kind, and tiny matrices have hardly any local features.
        is_tiny = traits.shape is not None and max(traits.shape) <= _TINY_SIDE
        return Glyphs() if traits.glyph_share() >= (_TINY_GLYPH_SHARE if is_tiny else _GLYPH_SHARE) else Photos()

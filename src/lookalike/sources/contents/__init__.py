"""All that an image file holds beside its 8-bit pixels, so that a copy goes only if another file holds it too."""

"""Sizes past which input is refused. docs/limits.md lists them for users."""

MAX_PIXELS = 250_000_000
MAX_IMAGE_BYTES = 2 * 1024**3
MAX_STACK_BYTES = 64 * 1024**3
MAX_MATRIX_SIDE = 4096
MAX_ACSM_CELLS = 25_000_000
MAX_UPLOAD_BYTES = 64 * 1024**2
MAX_UPLOAD_PIXELS = 110_000_000

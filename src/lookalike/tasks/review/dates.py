"""When an image was taken, and when its file was changed."""

from contextlib import suppress
from datetime import datetime
from pathlib import Path

from PIL import ExifTags

from lookalike.sources.contents.record import contents_of
from lookalike.sources.picture import Picture


def dates_of(picture: Picture, file: Path | None) -> dict[str, str | None]:
    """In ISO 8601. A camera's clock has no zone."""
    taken = modified = None
    if field := contents_of(picture).shot.get(ExifTags.Base.DateTimeOriginal):
        with suppress(ValueError):  # A camera whose clock was never set writes zeros or blanks.
            taken = datetime.strptime(field.value, "%Y:%m:%d %H:%M:%S").isoformat()
    if file:
        with suppress(OSError, ValueError):
            modified = datetime.fromtimestamp(file.stat().st_mtime).astimezone().isoformat(timespec="seconds")
    return {"taken": taken, "modified": modified}

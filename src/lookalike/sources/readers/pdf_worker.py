"""A process that renders PDF pages. It is run as a script, and imports nothing of lookalike so that it starts quickly.

It reads pickled (method, arguments) from its input, and writes pickled (result, reason for failing) to its output.
"""

import faulthandler
import math
import os
import pickle
import queue
import signal
import sys
import threading
from contextlib import suppress
from typing import Any

import pypdfium2
import pypdfium2.raw as pdfium

# The resolution of a page that is not a scan, in pixels a point: 200 dots an inch.
_DRAWN_SCALE = 200 / 72
# A poster or a map is given fewer dots an inch, to stay within this many pixels.
_MOST_DRAWN_PIXELS = 50_000_000
# An image that covers this share of the page is a scan of it.
_SCAN_SHARE = 0.8
# A document keeps what it has read of every page, so it is opened again after this many.
_PAGES_AN_OPENING = 32
# The file is closed after this pause, as Windows lets nobody move a file that is open.
_IDLE_SECONDS = 0.5
_REASONS = {
    pdfium.FPDF_ERR_PASSWORD: "the PDF needs a password",
    pdfium.FPDF_ERR_SECURITY: "the PDF is encrypted in a way that cannot be read",
}


class Renderer:
    def __init__(self) -> None:
        self._digest: bytes | None = None
        self._document: Any = None
        self._page: Any = None
        self._pages_read = 0

    @property
    def is_mid_page(self) -> bool:
        """Whether a page has been measured, and not yet rendered."""
        return self._page is not None

    def close(self) -> None:
        if self._document is not None:
            self._document.close()
        self._digest = self._document = self._page = None

    def open(self, source: str | bytes, digest: bytes) -> int:
        """Gives the number of pages."""
        if digest != self._digest or self._pages_read >= _PAGES_AN_OPENING:
            self.close()
            file = source if isinstance(source, bytes) else open(source, "rb")  # noqa: SIM115
            self._document = pypdfium2.PdfDocument(file, autoclose=True)
            self._document.init_forms()
            self._digest, self._pages_read = digest, 0
        return len(self._document)

    def measure(self, source: str | bytes, digest: bytes, index: int) -> tuple[tuple[int, int], int]:
        """Turn to a page. Gives its full (width, height) in pixels, and the number of pixels in its largest image."""
        self.open(source, digest)
        self._page = self._document[index]
        self._pages_read += 1
        width, height = self._page.get_size()
        scan_scale, most_pixels, has_more = 0.0, 0, False
        for thing in self._page.get_objects():
            if thing.type != pdfium.FPDF_PAGEOBJ_IMAGE:
                has_more = has_more or _is_visible(thing)
                continue
            pixels, area = _pixels(thing), _area_on_page(thing)
            most_pixels = max(most_pixels, pixels)
            if area >= _SCAN_SHARE * width * height:
                scan_scale = max(scan_scale, math.sqrt(pixels / area))
            else:
                has_more = True
        drawn_scale = min(_DRAWN_SCALE, math.sqrt(_MOST_DRAWN_PIXELS / (width * height)))
        # The image may be a mere background, much coarser than what is drawn on it.
        scale = max(scan_scale, drawn_scale) if has_more or not scan_scale else scan_scale
        return (max(1, round(width * scale)), max(1, round(height * scale))), most_pixels

    def render(self, width: int, height: int) -> bytes:
        """The page that was measured last, as rows of RGB."""
        bitmap = pypdfium2.PdfBitmap.new_native(width, height, pdfium.FPDFBitmap_BGR, rev_byteorder=True)
        bitmap.fill_rect((255, 255, 255, 255), 0, 0, width, height)
        arguments = (bitmap, self._page, 0, 0, width, height, 0, pdfium.FPDF_ANNOT | pdfium.FPDF_REVERSE_BYTE_ORDER)
        pdfium.FPDF_RenderPageBitmap(*arguments)
        if self._document.formenv:
            pdfium.FPDF_FFLDraw(self._document.formenv, *arguments)
        self._page.close()
        self._page = None
        return bytes(bitmap.buffer)


def _is_visible(thing: Any) -> bool:
    """A form only groups other things, and the text that was recognised in a scan is invisible."""
    if thing.type == pdfium.FPDF_PAGEOBJ_TEXT:
        return bool(pdfium.FPDFTextObj_GetTextRenderMode(thing) != pdfium.FPDF_TEXTRENDERMODE_INVISIBLE)
    return bool(thing.type != pdfium.FPDF_PAGEOBJ_FORM)


def _pixels(image: Any) -> int:
    try:
        return int(math.prod(image.get_px_size()))
    except pypdfium2.PdfiumError:  # A viewer shows the rest of the page.
        return 0


def _area_on_page(image: Any) -> float:
    """An image is a unit square, transformed by its own matrix and by those of the forms around it."""
    area = 1.0
    while image is not None:
        a, b, c, d, _, _ = image.get_matrix().get()
        area *= abs(a * d - b * c)
        image = image.container
    return area


def _read_requests(requests: queue.Queue[Any]) -> None:
    with suppress(EOFError, pickle.UnpicklingError):
        while True:
            requests.put(pickle.load(sys.stdin.buffer))
    os._exit(0)


def main(most_seconds: int, most_bytes: int) -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    if sys.platform == "linux":
        import resource

        with suppress(ValueError):  # A lower limit is in force.
            resource.setrlimit(resource.RLIMIT_DATA, (most_bytes, most_bytes))
        resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
    renderer = Renderer()
    requests: queue.Queue[Any] = queue.Queue()
    threading.Thread(target=_read_requests, args=(requests,), daemon=True).start()
    while True:
        try:
            method, arguments = requests.get(timeout=None if renderer.is_mid_page else _IDLE_SECONDS)
        except queue.Empty:
            renderer.close()
            method, arguments = requests.get()
        faulthandler.dump_traceback_later(most_seconds, exit=True)
        try:
            result, reason = getattr(renderer, method)(*arguments), None
        except Exception as error:
            result = None
            reason = _REASONS.get(getattr(error, "err_code", None), f"damaged PDF ({str(error).rstrip('.')})")
        faulthandler.cancel_dump_traceback_later()
        pickle.dump((result, reason), sys.stdout.buffer)
        sys.stdout.buffer.flush()


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))

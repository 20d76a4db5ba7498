"""PDF pages. PDFium serves one thread at a time, so each of our threads borrows a small process that runs it.

A page that crashes PDFium, or that never ends, costs only that process.
"""

import atexit
import os
import pickle
import subprocess
import sys
from collections import defaultdict
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

from PIL import Image

from lookalike.errors import AccessError, InputError
from lookalike.limits import MAX_DECODING_BYTES, MAX_PAGE_SECONDS
from lookalike.sources.readers.memory import check_pixels, room_for
from lookalike.sources.readers.original import Original
from lookalike.sources.readers.pixels import Stored, fitted
from lookalike.threads import cores

# In bytes a pixel: of an image that PDFium decodes, and of the rendered page on its way to us.
_IMAGE_COST, _PAGE_COST = 4, 10


def parts(original: Original) -> range:
    with _borrowed(original) as worker:
        return range(worker.ask("open", *_document(original)))


def decode(original: Original, part: int, side: int | None) -> Stored:
    with _borrowed(original) as worker:
        size, image_pixels = worker.ask("measure", *_document(original), part)
        check_pixels(size)
        wanted = fitted(size, side)
        with room_for(wanted, _PAGE_COST, side, min(image_pixels * _IMAGE_COST, MAX_DECODING_BYTES // 2)):
            return Stored(Image.frombytes("RGB", wanted, worker.ask("render", *wanted)), size)


def _document(original: Original) -> tuple[str | bytes, bytes]:
    return original.source if isinstance(original.source, bytes) else original.source.path, original.digest


class _Worker:
    """It ends by itself when its input is closed, so it cannot outlive us."""

    def __init__(self) -> None:
        script = Path(__file__).with_name("pdf_worker.py")
        command = [sys.executable, "-P", str(script), str(MAX_PAGE_SECONDS), str(MAX_DECODING_BYTES)]
        try:
            self._process: Any = subprocess.Popen(
                command,
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                stderr=subprocess.DEVNULL,
                start_new_session=True,  # Ctrl-C and Ctrl-Z are for us.
                env=os.environ | {"PYTHONPATH": os.pathsep.join(filter(None, map(str, sys.path)))},
            )
            self.ask("close")
        except (OSError, InputError) as error:
            raise AccessError("cannot start the process that reads PDFs with pypdfium2") from error

    @property
    def is_alive(self) -> bool:
        return self._process.poll() is None

    def ask(self, method: str, *arguments: Any) -> Any:
        try:
            pickle.dump((method, arguments), self._process.stdin)
            self._process.stdin.flush()
            result, reason = pickle.load(self._process.stdout)
        except (OSError, EOFError, pickle.UnpicklingError):
            self.end()
            limits = f"{MAX_PAGE_SECONDS} seconds or {MAX_DECODING_BYTES >> 20:,} MB of memory"
            raise InputError(f"damaged PDF, or a page that takes more than {limits}") from None
        if reason:
            raise InputError(reason)
        return result

    def end(self) -> None:
        self._process.kill()
        self._process.wait()
        for pipe in (self._process.stdin, self._process.stdout):
            with suppress(OSError):
                pipe.close()


# Keyed by process, as a forked child must not talk to its parent's workers.
_idle: defaultdict[int, list[_Worker]] = defaultdict(list)


@contextmanager
def _borrowed(original: Original) -> Iterator[_Worker]:
    idle = _idle[os.getpid()]
    worker = _living(idle)
    try:
        with original.open():  # Notices a change of the file.
            yield worker
    except InputError:
        if worker.is_alive:
            worker.ask("close")
        raise
    except BaseException:
        worker.end()  # It may be in the middle of an answer.
        raise
    finally:
        if len(idle) <= cores():
            idle.append(worker)
        else:
            worker.end()


def _living(idle: list[_Worker]) -> _Worker:
    with suppress(IndexError):
        while not (worker := idle.pop()).is_alive:
            worker.end()
        return worker
    return _Worker()


@atexit.register
def _end_idle() -> None:
    for worker in _idle.pop(os.getpid(), ()):
        worker.end()

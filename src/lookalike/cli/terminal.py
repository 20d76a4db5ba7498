"""Messages and progress bars, on stderr."""

import logging
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from lookalike.progress import watch_progress
from lookalike.sources.tables.writing import printable

_QUIET_SECONDS = 0.5
_LINE_SECONDS = 10


def say(message: str) -> None:
    print(printable(message), file=sys.stderr)


class _Messages(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        say(record.getMessage())


class _Progress:
    """A bar on a terminal, and an occasional line in a log. Quick stages show nothing."""

    def __init__(self) -> None:
        self._bar: Any = None
        self._since = time.monotonic()

    def __call__(self, stage: str, done: int, total: int) -> None:
        if done in (0, total):
            self.close()
            self._since = time.monotonic()
        elif self._bar:
            self._bar.update(self._bar.task_ids[0], completed=done)
        elif sys.stderr.isatty() and time.monotonic() > self._since + _QUIET_SECONDS:
            from rich.console import Console
            from rich.progress import MofNCompleteColumn, Progress

            columns = (*Progress.get_default_columns(), MofNCompleteColumn())
            self._bar = Progress(*columns, console=Console(stderr=True), transient=True, redirect_stdout=False)
            self._bar.add_task(stage, total=total, completed=done)
            self._bar.start()
        elif time.monotonic() > self._since + _LINE_SECONDS:
            say(f"{stage}: {done:,} of {total:,}")
            self._since = time.monotonic()

    def close(self) -> None:
        if self._bar:
            self._bar.stop()
            self._bar = None


@contextmanager
def reporting() -> Iterator[None]:
    log, messages, progress = logging.getLogger("lookalike"), _Messages(), _Progress()
    level = log.level
    log.addHandler(messages)
    log.setLevel(logging.INFO)
    try:
        with watch_progress(progress):
            yield
    finally:
        progress.close()
        log.removeHandler(messages)
        log.setLevel(level)

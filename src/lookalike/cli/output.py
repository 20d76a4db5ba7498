"""Results on stdout: a table for people, JSON or CSV for programs. And the files that commands write."""

import os
import stat
import sys
from argparse import ArgumentParser, ArgumentTypeError, Namespace
from collections.abc import Callable, Iterable, Sequence
from pathlib import Path
from typing import Any

from lookalike.cli.terminal import say
from lookalike.errors import UsageError
from lookalike.sources.tables.writing import (
    check_replaceable,
    csv_text,
    json_text,
    marked_for_excel,
    picture_format,
    readable,
)

Rows = Iterable[Sequence[Any]]


def add_output(parser: ArgumentParser, *, html: bool = False) -> Any:
    output = parser.add_argument_group("output")
    formats = output.add_mutually_exclusive_group()
    formats.add_argument("--json", action="store_true", help="print JSON")
    formats.add_argument("--csv", action="store_true", help="print CSV")
    if html:
        output.add_argument("--html", metavar="FILE", type=target, help="also write a report with pictures")
    return formats


def target(text: str) -> Path:
    """A file to write. It is checked before the work starts, and again when it is written."""
    path = Path(text).expanduser()
    if path.is_dir() or not path.parent.is_dir():
        raise ArgumentTypeError(f"cannot write {text}: {'it is a folder' if path.is_dir() else 'no such folder'}")
    try:
        check_replaceable(path)
    except UsageError as error:
        raise ArgumentTypeError(str(error)) from error
    return path


def picture_target(text: str) -> Path:
    try:
        picture_format(Path(text))
    except UsageError as error:
        raise ArgumentTypeError(str(error)) from error
    return target(text)


def write_report(path: Path | None, make: Callable[[Any], str]) -> None:
    """`make` is given the module of reports, which is only imported for this."""
    if path:
        from lookalike.reports import html

        page = make(html)
        check_replaceable(path)
        path.write_text(page, "utf-8", "replace")
        say(f"Wrote {path}")


def check_not_input(path: Path | None, *inputs: str | None) -> None:
    if path and path.exists() and any(name and os.path.exists(name) and path.samefile(name) for name in inputs):
        raise UsageError(f"{path} is an input of this command; choose another name")


def print_table(header: Sequence[str], rows: Rows) -> None:
    """Names are never cut short or wrapped, so they can be copied. A column with no values is left out."""
    columns = []
    for title, *values in zip(header, *rows, strict=True):
        if not values or any(value is not None for value in values):
            cells = [title, *map(readable, values)]
            align = str.ljust if any(isinstance(value, str) for value in values) else str.rjust
            width = max(map(len, cells))
            columns.append([align(cell, width) for cell in cells])
    sys.stdout.write("".join("  ".join(line).rstrip() + "\n" for line in zip(*columns, strict=True)))


def write_names(text: str) -> None:
    """With each file's name as the bytes that it has on disk."""
    sys.stdout.flush()
    sys.stdout.buffer.write(os.fsencode(text))


def _write_csv(text: str) -> None:
    """UTF-8 on every system. A new file may go to Excel; a pipe goes to a program, which expects no mark."""
    content = text.encode("utf-8", sys.getfilesystemencodeerrors())
    sys.stdout.flush()
    sys.stdout.buffer.write(marked_for_excel(content) if _is_output_a_new_file() else content)


def _is_output_a_new_file() -> bool:
    try:
        status = os.fstat(sys.stdout.fileno())
    except OSError:
        return False
    return stat.S_ISREG(status.st_mode) and not status.st_size


def show(options: Namespace, as_json: Callable[[], Any], header: Sequence[str], rows: Rows) -> None:
    if options.json:
        print(json_text(as_json()))
    elif options.csv:
        _write_csv(csv_text([header, *rows]))
    else:
        print_table(header, rows)


def is_for_people(options: Namespace) -> bool:
    return not (options.json or options.csv)

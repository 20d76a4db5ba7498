"""The `lookalike` command. Only the chosen command is imported, so `--help` is instant."""

import argparse
import gc
import importlib
import io
import os
import sys
from collections.abc import Sequence
from typing import NoReturn

import lookalike
from lookalike.errors import LookalikeError, UsageError

COMMANDS = {
    "search": "find the images of a collection that are most like a query",
    "spot": "find the places on pages where a word, a character or a stamp appears",
    "compare": "score one pair of images",
    "duplicates": "list the copies in a collection, or those shared with another",
    "tidy": "move the spare copies to a holding folder, or bring them back",
    "match": "pair the images of two sets one to one",
    "aggregate": "turn people's judgements into one order",
    "rank": "order new images by the judgements of similar ones",
    "evaluate": "measure methods on labelled images",
    "serve": "open a collection in a local web page",
    "index": "build or update the index now; other commands do it when needed",
    "info": "show what an index holds",
    "indexes": "list your indexes with their sizes, or remove one",
    "methods": "list the methods and their parameters",
    "demo": "run the main jobs on sample data",
}


class Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        raise UsageError(f"{message} (see `{self.prog} --help`)")


def _overview() -> Parser:
    parser = Parser(prog="lookalike", description="Find images by example, find copies, pair sets, and rank.")
    parser.add_argument("--version", action="store_true", help="show the version")
    commands = parser.add_subparsers(title="commands", metavar="COMMAND")
    for name, summary in COMMANDS.items():
        commands.add_parser(name, help=summary)
    return parser


def _run(arguments: Sequence[str]) -> None:
    if not arguments or arguments[0] not in COMMANDS:
        overview = _overview()
        if not overview.parse_args(arguments).version:
            overview.print_help()
            sys.exit(2)
        from importlib.metadata import version

        print("lookalike", version("lookalike"))
        return
    from lookalike.cli.terminal import reporting

    with reporting():
        execute(*arguments)


def execute(name: str, *arguments: str) -> None:
    command, summary = importlib.import_module(f"lookalike.cli.commands.{name}"), COMMANDS[name]
    parser = Parser(prog=f"lookalike {name}", description=f"{summary[0].upper()}{summary[1:]}.", allow_abbrev=False)
    command.configure(parser)
    parser.add_argument("--jobs", metavar="N", type=int, help="use at most N cores (default: all)")
    options = parser.parse_intermixed_args(arguments)
    if options.jobs is not None:
        lookalike.set_jobs(options.jobs)
    command.run(options)
    sys.stdout.flush()


def main(arguments: Sequence[str] | None = None) -> int:
    """Exit status: 0 done, 1 failed, 2 wrong usage."""
    for stream in (sys.stdout, sys.stderr):
        # A pipe on Windows has a code page such as 1252, which lacks most characters.
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(errors="backslashreplace")
    try:
        _run(sys.argv[1:] if arguments is None else arguments)
    except BrokenPipeError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
    except KeyboardInterrupt:
        print("lookalike: interrupted; the index keeps what was committed", file=sys.stderr)
        return 130
    except (LookalikeError, OSError, MemoryError) as error:
        from lookalike.sources.tables.writing import printable

        print("lookalike: error:", printable(str(error) or "out of memory"), file=sys.stderr)
        return 2 if isinstance(error, UsageError) else 1
    return 0


def as_process() -> NoReturn:
    """The entry point: `main`, with the settings that suit a process of our own."""
    # Our threads fill the cores. The libraries' own would only spin beside them, and cost start-up time.
    for variable in ("OPENBLAS_NUM_THREADS", "OPENCV_FOR_THREADS_NUM"):
        os.environ.setdefault(variable, "1")
    # Imports make many lasting objects. Collecting among them, and at exit, would take a quarter of a short run.
    gc.set_threshold(100_000)
    status = main()
    gc.freeze()
    sys.exit(status)

from argparse import ArgumentParser, Namespace
from typing import TYPE_CHECKING, Any

from lookalike.cli import options as shared
from lookalike.cli.output import add_output, is_for_people, show
from lookalike.cli.terminal import say
from lookalike.errors import LookalikeError, UsageError
from lookalike.sources.tables.writing import readable_bytes

if TYPE_CHECKING:
    from lookalike.api.collection import Collection
    from lookalike.tasks.tidying.results import Run, Tidied


def configure(parser: ArgumentParser) -> None:
    parser.add_argument("collection", nargs="+", metavar="FOLDER", help="one or more folders or image files")
    modes = parser.add_mutually_exclusive_group()
    modes.add_argument("--apply", action="store_true", help="move the files; without it, nothing is changed")
    modes.add_argument("--undo", action="store_true", help="bring back the files of the last run")
    modes.add_argument("--history", action="store_true", help="list the runs that can be undone")
    parser.add_argument("--run", metavar="N", type=int, help="undo this run, or with --history list its files")
    parser.add_argument("--file", metavar="PATH", action="append", help="undo only this file; may be repeated")
    against_help = "set aside only what OTHER holds, and leave OTHER as it is; may be repeated"
    parser.add_argument("--against", metavar="OTHER", action="append", default=[], help=against_help)
    prefer_help = "among equal files, keep the one in this folder; may be repeated"
    parser.add_argument("--prefer", metavar="FOLDER", action="append", default=[], help=prefer_help)
    add_output(parser)
    shared.add_index(parser)


def run(options: Namespace) -> None:
    from lookalike.api.tidying import still_openable

    if options.file and not options.undo:
        raise UsageError("--file goes with --undo")
    if options.run is not None and not (options.undo or options.history):
        raise UsageError("--run goes with --undo or --history")
    if options.undo or options.history:
        collection = shared.open_collection(options, list(map(str, still_openable(options.collection))))
        (_undo if options.undo else _history)(options, collection)
    else:
        _tidy(options, shared.open_collection(options, options.collection))


def _tidy(options: Namespace, collection: "Collection") -> None:
    against = shared.one_or_many(options.against) if options.against else None
    result = collection.tidy(options.apply, prefer=options.prefer, against=against)
    _show(options, result)
    where, size = " and ".join(result.folders), readable_bytes(result.bytes)
    if result.files and options.apply:
        say(f"Moved {_files(len(result.files))} to {where}, as run {result.run}.")
        say(f"Emptying that frees {size}. Until then, `lookalike tidy --undo` brings the files back.")
    elif result.files:
        say(f"--apply would move {_files(len(result.files))} to {where}. Emptying that would free {size}.")
    elif not result.refused:
        say("No file is spare. `lookalike duplicates` says why each copy stays.")
    if result.refused and options.apply:
        raise LookalikeError(f"{_files(len(result.refused))} could not be moved")


def _undo(options: Namespace, collection: "Collection") -> None:
    result = collection.undo_tidy(options.run, options.file)
    _show(options, result)
    if result.files:
        say(f"Brought back {_files(len(result.files))}" + (f" of run {result.run}." if result.run else "."))
    elif not result.refused:
        say("No files are set aside here.")
    if result.refused:
        raise LookalikeError("not everything could be brought back; --history lists what is still set aside")


def _history(options: Namespace, collection: "Collection") -> None:
    runs = [run for run in collection.tidy_runs() if options.run in (None, run.number)]
    if not runs:
        say("No files are set aside here." if options.run is None else f"Run {options.run} holds no files here.")
        if is_for_people(options):
            return

    def as_json() -> list[dict[str, Any]]:
        return [run.to_json() for run in runs]

    if options.run is None:
        show(options, as_json, ("run", "started", "files", "bytes", "missing", "folder"), map(_summary, runs))
    else:
        rows = ((file.id, file.keep, file.bytes, file.held) for run in runs for file in run.files)
        show(options, as_json, ("id", "keep", "bytes", "held"), rows)


def _summary(run: "Run") -> tuple[object, ...]:
    started = f"{run.started:%Y-%m-%d %H:%M}"
    return run.number, started, len(run.files), run.bytes, len(run.missing), " and ".join(run.folders)


def _show(options: Namespace, result: "Tidied") -> None:
    if result.files or not is_for_people(options):
        show(options, result.to_json, ("id", "keep", "bytes"), (file[:3] for file in result.files))
    for id, reason in result.refused:
        say(f"{id}: {reason}")


def _files(count: int) -> str:
    return "1 file" if count == 1 else f"{count:,} files"

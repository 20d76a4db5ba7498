from argparse import ArgumentParser, Namespace
from typing import Any

from lookalike.cli import options as shared
from lookalike.cli.output import add_output, show, write_names, write_report
from lookalike.cli.terminal import say
from lookalike.errors import UsageError
from lookalike.sources.tables.writing import readable_bytes


def configure(parser: ArgumentParser) -> None:
    shared.add_collection(parser)
    against_help = "list only the copies of images in OTHER, which are kept; may be repeated"
    parser.add_argument("--against", metavar="OTHER", action="append", default=[], help=against_help)
    prefer_help = "among equal files, keep the one in this folder; may be repeated"
    parser.add_argument("--prefer", metavar="FOLDER", action="append", default=[], help=prefer_help)
    parser.add_argument("--similar", action="store_true", help="also list other shots of the same scene")
    pair: dict[str, Any] = {"nargs": 2, "metavar": ("KEEP", "COPY"), "action": "append", "default": []}
    parser.add_argument("--dismiss", help="record that two ids are not duplicates", **pair)
    parser.add_argument("--restore", help="undo --dismiss", **pair)
    keep_help = "record that this file is the one to keep; may be repeated"
    parser.add_argument("--keep", metavar="FILE", action="append", default=[], help=keep_help)
    parser.add_argument("--unkeep", metavar="FILE", action="append", default=[], help="undo --keep")
    formats = add_output(parser, html=True)
    formats.add_argument("--list-copies", action="store_true", help="print only the paths of the spare copies")
    new_help = "print only the paths of all files, of any type, that --against does not hold whole"
    formats.add_argument("--list-new", action="store_true", help=new_help)
    parser.add_argument("--all", action="store_true", help="make --list-copies print every copy, spare or not")
    parser.add_argument("-0", "--null", action="store_true", help="end each listed path with NUL")
    shared.add_index(parser)


def run(options: Namespace) -> None:
    from lookalike.tasks.copies.results import COLUMNS, totals_of

    if options.all and not options.list_copies:
        raise UsageError("--all goes with --list-copies")
    if options.null and not (options.list_copies or options.list_new):
        raise UsageError("--null goes with --list-copies or --list-new")
    if options.list_new and (not options.against or options.html):
        raise UsageError("--list-new needs --against LIBRARY, and writes no report")
    collection = shared.open_collection(options, options.collection)
    against = options.against
    other = collection.open_other(against if len(against) > 1 else against[0]) if against else None
    for pairs, undo in ((options.dismiss, False), (options.restore, True)):
        for keep, copy in pairs:
            collection.dismiss(
                (collection if other is None else other).id_of(keep),
                collection.id_of(copy),
                against=other,
                undo=undo,
            )
    for names, undo in ((options.unkeep, True), (options.keep, False)):
        for name in names:
            collection.choose_keeper(collection.id_of(name), undo)
    if options.list_new and other is not None:
        new = collection.new_files(other)
        _list([file.path for file in new], options.null)
        size = readable_bytes(sum(file.bytes for file in new))
        say(f"Files of every type were checked. Not saved in {other.name}: {len(new):,} ({size})")
        return
    groups = collection.duplicates(other, similar=options.similar, prefer=options.prefer)
    say(totals_of(groups, len(collection)))
    if options.list_copies:
        _list([copy.path or str(copy.id) for copy in (groups.copies if options.all else groups.spare)], options.null)
    else:
        show(options, groups.to_json, COLUMNS, groups.rows())
    write_report(options.html, lambda html: html.duplicates_report(groups, collection, other))


def _list(paths: list[str], null: bool) -> None:
    if not null and any("\n" in path for path in paths):
        raise UsageError("a path holds a line break, which would split it in two; add --null")
    write_names("".join(path + ("\0" if null else "\n") for path in paths))

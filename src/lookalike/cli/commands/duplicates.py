import os
from argparse import ArgumentParser, Namespace
from typing import Any

from lookalike.cli import options as shared
from lookalike.cli.output import add_output, show, write_names, write_report
from lookalike.cli.terminal import say
from lookalike.errors import UsageError


def configure(parser: ArgumentParser) -> None:
    parser.add_argument("collection", help=shared.COLLECTION_HELP)
    parser.add_argument("--against", metavar="OTHER", help="list only the copies of images in OTHER, which are kept")
    parser.add_argument("--similar", action="store_true", help="also list other shots of the same scene")
    pair: dict[str, Any] = {"nargs": 2, "metavar": ("KEEP", "COPY"), "action": "append", "default": []}
    parser.add_argument("--dismiss", help="record that two ids are not duplicates", **pair)
    parser.add_argument("--restore", help="undo --dismiss", **pair)
    formats = add_output(parser, html=True)
    formats.add_argument("--list-copies", action="store_true", help="print only the paths of the copies")
    parser.add_argument("-0", "--null", action="store_true", help="end each path of --list-copies with NUL")
    shared.add_index(parser)


def run(options: Namespace) -> None:
    if options.null and not options.list_copies:
        raise UsageError("--null goes with --list-copies")
    collection = shared.open_collection(options, options.collection)
    other = None if options.against is None else collection.open_other(options.against)
    for pairs, undo in ((options.dismiss, False), (options.restore, True)):
        for keep, copy in pairs:
            collection.dismiss(
                (collection if other is None else other).id_of(keep),
                collection.id_of(copy),
                against=other,
                undo=undo,
            )
    groups = collection.duplicates(other, similar=options.similar)
    copies = [copy.id for group in groups for copy in group.copies if copy.is_copy]
    say(f"{len(copies):,} copies in {len(groups):,} groups, among {len(collection):,} images")
    if options.list_copies:
        paths = [os.path.join(str(collection.path), id) if isinstance(id, str) else str(id) for id in copies]
        if not options.null and any("\n" in path for path in paths):
            raise UsageError("a path holds a line break, which would split it in two; add --null")
        write_names("".join(path + ("\0" if options.null else "\n") for path in paths))
    else:
        rows = ((group.keep, copy.id, copy.kind, copy.score) for group in groups for copy in group.copies)
        show(options, lambda: [group.to_json() for group in groups], ("keep", "copy", "kind", "score"), rows)
    write_report(options.html, lambda html: html.duplicates_report(groups, collection, other))

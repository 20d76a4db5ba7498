from argparse import ArgumentParser, Namespace

import lookalike
from lookalike.cli.output import add_output, is_for_people, show
from lookalike.cli.terminal import say
from lookalike.sources.tables.writing import readable_bytes


def configure(parser: ArgumentParser) -> None:
    remove_help = "remove this index, or those of this folder; images, votes and decisions stay"
    parser.add_argument("--remove", metavar="INDEX_OR_FOLDER", help=remove_help)
    add_output(parser)


def run(options: Namespace) -> None:
    indexes = lookalike.indexes() if options.remove is None else lookalike.remove_index(options.remove)
    rows = []
    for each in indexes:
        folders = [f"{folder} (offline)" if folder in each.offline else str(folder) for folder in each.folders]
        size = readable_bytes(each.bytes) if is_for_people(options) else each.bytes
        rows.append((", ".join(folders) or "not recorded", each.images, size, str(each.index)))
    show(options, lambda: [each.to_json() for each in indexes], ("folders", "images", "size", "index"), rows)
    total = readable_bytes(sum(each.bytes for each in indexes))
    say(f"Total: {total}" if options.remove is None else f"Removed {total}; images, votes and decisions were kept")

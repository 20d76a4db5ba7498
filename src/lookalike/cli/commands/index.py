from argparse import ArgumentParser, Namespace

from lookalike.cli import options as shared
from lookalike.cli.commands.info import show_info
from lookalike.cli.output import add_output


def configure(parser: ArgumentParser) -> None:
    shared.add_collection(parser)
    parser.add_argument("--rebuild", action="store_true", help="start afresh; votes and dismissed pairs are kept")
    add_output(parser)
    shared.add_index(parser)
    shared.add_method(parser, "auto", several=True)


def run(options: Namespace) -> None:
    collection = shared.open_collection(options, options.collection)
    show_info(options, collection.update(options.method, rebuild=options.rebuild, **shared.parameters(options)))

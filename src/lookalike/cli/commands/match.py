from argparse import ArgumentParser, Namespace

import lookalike
from lookalike.cli import options as shared
from lookalike.cli.output import add_output, is_for_people, show, write_report
from lookalike.cli.terminal import say


def configure(parser: ArgumentParser) -> None:
    parser.add_argument("queries", help=shared.QUERIES_HELP)
    shared.add_collection(parser)
    candidates_help = "weigh each query's best N (default: all up to 4,096 × 4,096 pairs, then 64)"
    parser.add_argument("--candidates", metavar="N", type=int, help=candidates_help)
    add_output(parser, html=True)
    shared.add_index(parser)
    shared.add_method(parser, "auto")


def run(options: Namespace) -> None:
    collection = shared.open_collection(options, options.collection)
    matching = lookalike.match(
        options.queries,
        collection,
        options.method,
        candidates=options.candidates,
        **shared.parameters(options),
    )
    if len(collection):
        shared.say_picked(options.method, matching.method)
    left = sum(each.match is None for each in matching)
    say(f"{len(matching) - left:,} pairs; unmatched: {left:,} queries, {len(matching.unmatched):,} images")
    rows = [*matching, *((None, id, None) for id in matching.unmatched if is_for_people(options))]
    show(options, matching.to_json, ("query", "match", "score"), rows)
    write_report(options.html, lambda html: html.match_report(matching, options.queries, collection))

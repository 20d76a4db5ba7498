from argparse import ArgumentParser, ArgumentTypeError, Namespace

from lookalike.cli import options as shared
from lookalike.cli.output import add_output, show, write_report
from lookalike.cli.terminal import say


def _region(text: str) -> tuple[int, ...]:
    parts = text.split(",")
    if len(parts) != 4 or not all(part.strip().isdecimal() for part in parts):
        raise ArgumentTypeError(f"expected four whole numbers, X,Y,W,H, not {text!r}")
    return tuple(map(int, parts))


def configure(parser: ArgumentParser) -> None:
    parser.add_argument("query", help=f"{shared.QUERIES_HELP}, or the id of one of the collection's images")
    shared.add_collection(parser)
    parser.add_argument("-k", type=int, default=10, help="how many hits for each query (default: 10)")
    parser.add_argument("--region", type=_region, metavar="X,Y,W,H", help="search for this part of the query")
    within_help = "give only hits whose path below a folder matches, such as '2019/*'; may be repeated"
    parser.add_argument("--within", metavar="GLOB", action="append", help=within_help)
    add_output(parser, html=True)
    shared.add_index(parser)
    shared.add_method(parser, "auto")


def run(options: Namespace) -> None:
    collection = shared.open_collection(options, options.collection)
    results = collection.search_many(
        options.query,
        options.k,
        options.method,
        region=options.region,
        within=options.within,
        **shared.parameters(options),
    )
    if not len(collection):
        say(f"There are no images in {', '.join(options.collection)}")
    elif results:
        shared.say_picked(options.method, results[0].method)
        if unanswered := sum(not hits for hits in results):
            say("No hits" + (f" for {unanswered:,} of the queries" if len(results) > 1 else ""))
    names_queries = options.csv or len(results) > 1
    rows = (
        (
            hits.query if names_queries else None,
            rank,
            hit.id,
            hit.score,
            hit.inliers,
            "yes" if hit.mirrored else None,
        )
        for hits in results
        for rank, hit in enumerate(hits, 1)
    )
    header = ("query", "rank", "id", "score", "inliers", "mirrored")
    show(options, lambda: [hits.to_json() for hits in results], header, rows)
    write_report(
        options.html,
        lambda html: html.search_report(results, options.query, collection, region=options.region),
    )

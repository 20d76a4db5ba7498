from argparse import ArgumentParser, Namespace

from lookalike.cli import options as shared
from lookalike.cli.output import add_output, show, write_report
from lookalike.cli.terminal import say


def configure(parser: ArgumentParser) -> None:
    shared.add_query(parser)
    add_output(parser, html=True)
    shared.add_index(parser)


def run(options: Namespace) -> None:
    collection = shared.open_collection(options, options.collection)
    if options.region is None:
        results = collection.spot_many(options.query, options.k, options.within)
    else:
        results = [collection.spot(options.query, options.k, options.region, options.within)]
    if not len(collection):
        say(f"There are no images in {', '.join(options.collection)}")
    elif unanswered := sum(not hits for hits in results):
        say("No hits" + (f" for {unanswered:,} of the queries" if len(results) > 1 else ""))
    names_queries = options.csv or len(results) > 1
    rows = (
        (hits.query if names_queries else None, rank, hit.id, hit.score, *hit.box)
        for hits in results
        for rank, hit in enumerate(hits, 1)
    )
    header = ("query", "rank", "id", "score", "x", "y", "width", "height")
    show(options, lambda: [hits.to_json() for hits in results], header, rows)
    write_report(options.html, lambda html: html.spot_report(results, options.query, collection, options.region))

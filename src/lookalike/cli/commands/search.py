from argparse import ArgumentParser, Namespace

from lookalike.cli import options as shared
from lookalike.cli.output import add_output, show, write_report
from lookalike.cli.terminal import say


def configure(parser: ArgumentParser) -> None:
    shared.add_query(parser)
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

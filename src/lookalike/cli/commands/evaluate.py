from argparse import ArgumentParser, Namespace

import lookalike
from lookalike.cli import options as shared
from lookalike.cli.output import add_output, check_not_input, is_for_people, picture_target, show, write_report
from lookalike.cli.terminal import say

_SHOWN_KS = 10


def configure(parser: ArgumentParser) -> None:
    shared.add_collection(parser)
    parser.add_argument("--queries", help="a folder or a stack (default: each image against the others)")
    parser.add_argument("-k", type=int, default=10, help="report precision at 1 to K (default: 10)")
    parser.add_argument("--plot", metavar="FILE", type=picture_target, help="draw precision at K: .png, .svg or .pdf")
    labels = parser.add_argument_group("labels", "By default, an image's folder, or the label file beside an IDX file.")
    labels.add_argument("--labels", metavar="FILE", help="IDX, .npy, or a table of image,label")
    labels.add_argument("--query-labels", metavar="FILE", help="the same for --queries")
    boxes_help = "score `spot` instead of `search`, against a table of page,x,y,width,height,word"
    labels.add_argument("--boxes", metavar="FILE", help=boxes_help)
    sample = parser.add_argument_group("sample", "Drawn with a fixed seed.")
    sample.add_argument("--classes", metavar="A,B,...", type=lambda text: text.split(","), help="only these labels")
    sample.add_argument("--per-class", metavar="N", type=int, help="N images of each label as the collection")
    sample.add_argument("--max-queries", metavar="N", type=int, help="at most N queries")
    add_output(parser, html=True)
    shared.add_index(parser)
    shared.add_method(parser, "auto", several=True)


def run(options: Namespace) -> None:
    check_not_input(options.html, options.labels, options.query_labels, options.boxes)
    choices = {
        name: getattr(options, name)
        for name in ("labels", "query_labels", "boxes", "classes", "per_class", "max_queries")
    }
    collection = shared.open_collection(options, options.collection)
    results = lookalike.evaluate(
        collection, options.queries, options.method, options.k, **choices, **shared.parameters(options)
    )
    for result in results:
        shared.say_picked(result.method, result.picked)
    say(f"{results[0].queries:,} queries against {results[0].images:,} images")
    ks, unit, scale = list(range(1, options.k + 1)), "seconds_per_query", 1
    if is_for_people(options):
        ks, unit, scale = sorted({1, *ks[:: -1 - (options.k - 1) // _SHOWN_KS]}), "ms/query", 1000
    rows = [
        (each.method, *map(each.precision_at.get, ks), each.map, each.seconds_per_query * scale) for each in results
    ]
    show(
        options,
        lambda: [each.to_json() for each in results],
        ("method", *(f"P@{k}" for k in ks), "mAP", unit),
        rows,
    )
    if options.plot:
        from lookalike.reports.plots import save_precision_plot

        save_precision_plot(results, options.plot)
        say(f"Wrote {options.plot}")
    write_report(options.html, lambda html: html.evaluate_report(results))

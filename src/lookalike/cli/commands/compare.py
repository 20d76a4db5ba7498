from argparse import ArgumentParser, Namespace

import lookalike
from lookalike.cli import options as shared
from lookalike.cli.output import add_output, check_not_input, picture_target, show
from lookalike.cli.terminal import say


def configure(parser: ArgumentParser) -> None:
    parser.add_argument("a", help="the query image")
    parser.add_argument("b", help="the other image")
    explain_help = "draw the common squares of a submatrix measure, or else the verified correspondences"
    parser.add_argument("--explain", metavar="MAP.png", type=picture_target, help=explain_help)
    add_output(parser)
    shared.add_method(parser, "eacsm")


def run(options: Namespace) -> None:
    check_not_input(options.explain, options.a, options.b)
    result = lookalike.compare(options.a, options.b, options.method, **shared.parameters(options))
    shared.say_picked(options.method, result.method)
    show(options, result.to_json, ("method", "score"), [(result.method, result.score)])
    if options.explain:
        from lookalike.reports.explain import save_explanation

        save_explanation(result, options.explain)
        say(f"Wrote {options.explain}")

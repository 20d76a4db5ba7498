from argparse import ArgumentParser, Namespace

import lookalike
from lookalike.cli import options as shared
from lookalike.cli.output import add_output, check_not_input, is_for_people, print_table, show, write_report


def configure(parser: ArgumentParser) -> None:
    parser.add_argument("judgements", help="votes, ratings or ranks: CSV, PrefLib, or a workbook[#sheet=NAME]")
    parser.add_argument("--images", metavar="FOLDER", help="the judged images, for the pictures of --html")
    add_output(parser, html=True)
    shared.add_judging(parser)


def run(options: Namespace) -> None:
    check_not_input(options.html, options.judgements)
    consensus = lookalike.aggregate(options.judgements, **shared.judging(options))
    show(options, consensus.to_json, ("rank", "id"), ((item.rank, item.id) for item in consensus.ranking))
    if is_for_people(options) and consensus.agreement:
        print()
        print_table(("judge", "agreement"), consensus.agreement.items())
    shared.say_proof(consensus.cost, consensus.lower_bound, consensus.optimal, consensus.notes)
    write_report(options.html, lambda html: html.aggregate_report(consensus, options.images))

from argparse import ArgumentParser, Namespace
from typing import TYPE_CHECKING

import lookalike
from lookalike.cli import options as shared
from lookalike.cli.output import add_output, check_not_input, is_for_people, print_table, show, write_report

if TYPE_CHECKING:
    from lookalike.tasks.judgements.rank import RankedImage

_SHOWN_MATCHES = 3


def configure(parser: ArgumentParser) -> None:
    parser.add_argument("new", nargs="+", help=f"the images to rank: {shared.COLLECTION_HELP}")
    parser.add_argument(
        "--judged",
        metavar="FOLDER",
        required=True,
        action="append",
        help="the images that people have judged; may be repeated",
    )
    parser.add_argument(
        "--judgements", metavar="FILE", help="their votes, ratings or ranks (default: the votes from `lookalike serve`)"
    )
    parser.add_argument("--groups", metavar="FILE", help="a table of image,group: also rank the groups")
    parser.add_argument("--truth", metavar="FILE", help="the new images' own judgements, to score the result")
    matching = parser.add_mutually_exclusive_group()
    matching.add_argument("--neighbours", metavar="N", type=int, help="judged images a new one (default: 4 sqrt(n))")
    matching.add_argument("--one-to-one", action="store_true", help="match by optimal assignment")
    add_output(parser, html=True)
    shared.add_judging(parser)
    shared.add_index(parser)
    shared.add_method(parser, "appearance")


def _matches(image: "RankedImage") -> str:
    if not image.evidence:
        return "no evidence"
    more = len(image.matches) - _SHOWN_MATCHES
    return ", ".join(str(match.id) for match in image.matches[:_SHOWN_MATCHES]) + (
        f" and {more} more" if more > 0 else ""
    )


def run(options: Namespace) -> None:
    check_not_input(options.html, options.judgements, options.groups, options.truth)
    judged, new = shared.open_collection(options, options.judged), shared.one_or_many(options.new)
    choices = {name: getattr(options, name) for name in ("method", "neighbours", "one_to_one", "groups", "truth")}
    ranking = lookalike.rank(
        new,
        judged,
        options.judgements,
        **choices,
        **shared.judging(options),
        **shared.parameters(options),
    )
    rows = ((image.rank, image.id, _matches(image)) for image in ranking.ranking)
    show(options, ranking.to_json, ("rank", "id", "matches"), rows)
    if is_for_people(options) and ranking.groups:
        print()
        print_table(("group", "mean rank", "size", "spread"), ranking.groups)
    if is_for_people(options) and ranking.truth:
        print()
        scored = [(name, *accuracy) for name, accuracy in ranking.truth._asdict().items() if accuracy]
        print_table(("against the truth", "size", "share of pairs", "Kendall's τ"), scored)
    shared.say_proof(ranking.cost, ranking.lower_bound, ranking.optimal, ranking.notes)
    write_report(options.html, lambda html: html.rank_report(ranking, new, judged))

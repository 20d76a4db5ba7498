"""Options that several commands share. A method's flags come from its dataclass."""

from argparse import SUPPRESS, ArgumentParser, ArgumentTypeError, Namespace
from collections import defaultdict
from dataclasses import Field
from typing import TYPE_CHECKING, Any

import lookalike
from lookalike.cli.terminal import say

if TYPE_CHECKING:
    from lookalike.api.collection import Collection

COLLECTION_HELP = "one or more folders or image files, an IDX file or a .npy file"
QUERIES_HELP = "an image, a folder of images, an IDX file or a .npy file"
_PREFIX = "parameter_"
_ROLES = ("winner", "loser", "left", "right", "count", "tie", "judge", "image", "score", "rank", "wins", "losses")


def flag_of(setting: Field[Any]) -> str:
    return "--" + setting.name.replace("_", "-")


def add_method(parser: ArgumentParser, default: str, *, several: bool = False) -> None:
    from lookalike.methods.base import parameter_type
    from lookalike.methods.registry import METHODS, parameters_of

    group = parser.add_argument_group("method", "`lookalike methods` lists the methods and their parameters.")
    forms = "a+b fuses two" + ("; a,b are two methods" if several else "")
    group.add_argument("--method", default=default, help=f"{forms} (default: {default})")
    flags: dict[str, dict[str, Field[Any]]] = defaultdict(dict)
    for name, method in METHODS.items():
        for setting in parameters_of(method):
            flags[setting.name][name] = setting
    shared: dict[str, Any] = {"default": SUPPRESS}
    verify_help = "verify the best hits by geometry, as auto does for photos"
    group.add_argument("--verify", action="store_true", dest=_PREFIX + "verify", help=verify_help, **shared)
    for name, owners in flags.items():
        setting = next(iter(owners.values()))
        kind = parameter_type(setting.type)
        form: Any = (
            {"action": "store_true"} if kind is bool else {"type": kind, "metavar": "NAME" if kind is str else "N"}
        )
        users = ", ".join(owners) if len(owners) < 5 else "measures on matrices"
        group.add_argument(
            flag_of(setting),
            dest=_PREFIX + name,
            help=f"{setting.metadata['help']} [{users}]",
            **form,
            **shared,
        )


def parameters(options: Namespace) -> dict[str, Any]:
    return {name.removeprefix(_PREFIX): value for name, value in vars(options).items() if name.startswith(_PREFIX)}


def say_picked(asked: str, picked: str) -> None:
    if "auto" in asked.lower():
        say(f"{asked} picked {picked}")


def add_collection(parser: ArgumentParser) -> None:
    parser.add_argument("collection", nargs="+", metavar="FOLDER", help=COLLECTION_HELP)


def _region(text: str) -> tuple[int, ...]:
    parts = text.split(",")
    if len(parts) != 4 or not all(part.strip().isdecimal() for part in parts):
        raise ArgumentTypeError(f"expected four whole numbers, X,Y,W,H, not {text!r}")
    return tuple(map(int, parts))


def add_query(parser: ArgumentParser) -> None:
    """What to look for, where, and how many hits to give."""
    parser.add_argument("query", help=f"{QUERIES_HELP}, or the id of one of the collection's images")
    add_collection(parser)
    parser.add_argument("-k", type=int, default=10, help="how many hits for each query (default: 10)")
    parser.add_argument("--region", type=_region, metavar="X,Y,W,H", help="search for this part of the query")
    within_help = "give only hits whose path below a folder matches, such as '2019/*'; may be repeated"
    parser.add_argument("--within", metavar="GLOB", action="append", help=within_help)


def add_index(parser: ArgumentParser) -> None:
    group = parser.add_argument_group("index")
    exclude_help = "leave out the files whose path below a folder matches, such as 'previews/*'; may be repeated"
    group.add_argument("--exclude", metavar="GLOB", action="append", help=exclude_help)
    group.add_argument("--index", metavar="DIR", help="where the index lives (default: your data folder)")
    group.add_argument("--no-update", action="store_true", help="do not look for changed files")
    group.add_argument("--scheduler", metavar="ADDRESS", help="run on this Dask cluster")


def open_collection(options: Namespace, paths: list[str]) -> "Collection":
    return lookalike.Collection(
        one_or_many(paths),
        options.index,
        exclude=options.exclude,
        update=not options.no_update,
        scheduler=options.scheduler,
    )


def one_or_many(paths: list[str]) -> str | list[str]:
    return paths[0] if len(paths) == 1 else paths


def add_judging(parser: ArgumentParser) -> None:
    group = parser.add_argument_group("judgements")
    group.add_argument("--judges", metavar="SUBSET", help="all (default), strong, weak, or names joined by commas")
    group.add_argument("--time-limit", metavar="SECONDS", type=float, default=5.0, help="for the search (default: 5)")
    for role in _ROLES:
        several = "; or several, joined by commas, where * stands for any text" if role in ("score", "rank") else ""
        group.add_argument(f"--{role}-column", metavar="NAME", help=f"the heading of the {role} column{several}")
    marks = "what the winner column holds beside a left and a right image: marks such as 0,1 or 1,2,0, or `names`"
    group.add_argument("--choices", metavar="LEFT,RIGHT[,TIE]", help=marks)


def judging(options: Namespace) -> dict[str, Any]:
    columns = {role: name for role in _ROLES if (name := getattr(options, f"{role}_column")) is not None}
    if options.choices is not None:
        columns["choices"] = options.choices
    return {"judges": options.judges, "time_limit": options.time_limit, "columns": columns or None}


def say_proof(cost: float, lower_bound: float, optimal: bool, notes: list[str]) -> None:
    for note in notes:
        say(note)
    proof = "proven optimal" if optimal else f"not proven optimal; no order costs less than {lower_bound:,.10g}"
    say(f"Cost {cost:,.10g}: {proof}")

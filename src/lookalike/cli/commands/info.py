from argparse import ArgumentParser, Namespace
from typing import TYPE_CHECKING

from lookalike.cli import options as shared
from lookalike.cli.output import add_output, show
from lookalike.engine.notes import describe_other_media

if TYPE_CHECKING:
    from lookalike.tasks.info import Info


def configure(parser: ArgumentParser) -> None:
    shared.add_collection(parser)
    parser.add_argument("--verify", action="store_true", help="read the whole index against its checksums")
    add_output(parser)
    shared.add_index(parser)


def show_info(options: Namespace, info: "Info") -> None:
    rows = [
        ("images", str(info.images)),
        ("methods", ", ".join(info.methods) or "none yet"),
        *(("model", model) for model in info.models),
        ("size", f"{info.bytes / 1e6:,.1f} MB"),
        ("index", str(info.index)),
    ]
    if info.verified:
        rows.append(("checksums", "all correct"))
    if info.other_media:
        rows.append(("not read", describe_other_media(info.other_media)))
    rows += [("skipped", f"{id}: {reason}") for id, reason in info.skipped.items()]
    show(options, info.to_json, ("fact", "value"), rows)


def run(options: Namespace) -> None:
    show_info(options, shared.open_collection(options, options.collection).info(verify=options.verify))

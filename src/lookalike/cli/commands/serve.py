import os
import threading
import webbrowser
from argparse import ArgumentParser, Namespace
from contextlib import suppress

from lookalike.cli import options as shared
from lookalike.cli.terminal import say
from lookalike.methods.registry import method_named


def configure(parser: ArgumentParser) -> None:
    shared.add_collection(parser)
    parser.add_argument("--port", type=int, default=8000, help="0 takes any free port (default: 8000)")
    host_help = "the address to listen on; any but loopback needs a token, which is made for you (default: 127.0.0.1)"
    parser.add_argument("--host", default="127.0.0.1", help=host_help)
    token_help = "require this token, also on loopback (default: LOOKALIKE_TOKEN, which other users cannot see)"
    parser.add_argument("--token", default=os.environ.get("LOOKALIKE_TOKEN") or None, help=token_help)
    parser.add_argument(
        "--votes", metavar="FILE", help="keep the votes in this CSV file (default: with your other decisions)"
    )
    moving_help = "let the page set files aside even though --host opens it to other computers"
    parser.add_argument("--allow-moving", action="store_true", help=moving_help)
    prefer_help = "among equal files, keep the one in this folder; may be repeated"
    parser.add_argument("--prefer", metavar="FOLDER", action="append", default=[], help=prefer_help)
    parser.add_argument("--open", action="store_true", help="open the page in your browser")
    shared.add_index(parser)
    shared.add_method(parser, "auto")


def run(options: Namespace) -> None:
    from lookalike.web.server import Server

    method = method_named(options.method, **shared.parameters(options))
    collection = shared.open_collection(options, options.collection)
    server = Server(
        collection,
        method,
        host=options.host,
        port=options.port,
        votes=options.votes,
        token=options.token,
        prefer=options.prefer,
        allow_moving=options.allow_moving,
    )
    print(server.url, flush=True)
    say("Open that address in a browser. Ctrl-C stops the server.")
    if options.open:
        # Some browsers return only when they are closed.
        threading.Thread(target=webbrowser.open, args=(server.url,), daemon=True).start()
    with suppress(KeyboardInterrupt):
        server.run()

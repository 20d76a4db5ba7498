from argparse import ArgumentParser, Namespace

from lookalike.cli.options import flag_of
from lookalike.cli.output import add_output, show
from lookalike.methods.registry import METHODS, parameters_of, summary_of


def configure(parser: ArgumentParser) -> None:
    add_output(parser)


def run(options: Namespace) -> None:
    entries = [
        {
            "name": name,
            "summary": summary_of(method),
            "lower_is_better": method.lower_is_better,
            "parameters": {setting.name: setting.default for setting in parameters_of(method)},
        }
        for name, method in METHODS.items()
    ]
    rows = []
    for name, method in METHODS.items():
        flags = (
            flag_of(setting) + ("" if setting.default is None or setting.default is False else f"={setting.default}")
            for setting in parameters_of(method)
        )
        rows.append((name, "low" if method.lower_is_better else "high", summary_of(method), " ".join(flags)))
    show(options, lambda: entries, ("method", "best", "finds", "parameters"), rows)

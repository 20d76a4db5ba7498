"""The templates and the style sheet that the reports and the page share."""

from typing import Any

from jinja2 import BaseLoader, ChoiceLoader, Environment, PackageLoader, StrictUndefined
from markupsafe import Markup

from lookalike.sources.tables.writing import readable


def _shown(value: Any) -> str:
    return value if isinstance(value, Markup) else readable(value)


def environment(*more: BaseLoader) -> Environment:
    """Every value is escaped, so names stay text."""
    own = [PackageLoader("lookalike.reports", folder) for folder in ("templates", "static")]
    return Environment(
        loader=ChoiceLoader([*more, *own]),
        autoescape=True,
        finalize=_shown,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )

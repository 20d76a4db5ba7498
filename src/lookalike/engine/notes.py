"""Tell the user of the files that did not become images."""

import json
import logging
from collections.abc import Mapping
from typing import Any

from lookalike.sources.readers.registry import OTHER_MEDIA
from lookalike.sources.tables.writing import printable

_NAMED_SKIPS = 20
log = logging.getLogger("lookalike")


def report_skipped(skipped: Mapping[Any, str]) -> None:
    for id, reason in sorted(skipped.items())[:_NAMED_SKIPS]:
        log.warning("Skipped %s: %s", printable(str(id)), printable(reason))
    if len(skipped) > _NAMED_SKIPS:
        log.warning("Skipped %d more files; `lookalike info` names them all", len(skipped) - _NAMED_SKIPS)


def other_media(facts: Mapping[str, str]) -> dict[str, int]:
    """How many files of each suffix a scan passed over that look like media."""
    return dict(json.loads(facts.get("other media", "{}")))


def describe_other_media(counts: Mapping[str, int]) -> str:
    commonest_first = sorted(counts.items(), key=lambda item: (-item[1], item[0]))
    return ", ".join(f"{count:,} {suffix} ({OTHER_MEDIA.get(suffix, 'media')})" for suffix, count in commonest_first)


def report_other_media(facts: Mapping[str, str]) -> None:
    if counts := other_media(facts):
        log.warning("Passed over files of types that lookalike does not read: %s", describe_other_media(counts))

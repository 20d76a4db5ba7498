"""`python -m benchmarks [NAME ...]` measures, and rewrites those sections of docs/benchmarks.md."""

import re
import sys
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context
from pathlib import Path

from benchmarks.harness import section

PAGE = Path(__file__).parents[1] / "docs" / "benchmarks.md"


def main(names):
    known = re.findall(r"<!-- (\w+) -->", PAGE.read_text())
    if unknown := set(names) - set(known):
        sys.exit(f"No benchmark {', '.join(unknown)}; there are {', '.join(known)}")
    for name in names or known:
        # A process each, so that none inherits another's memory or threads.
        with ProcessPoolExecutor(1, get_context("spawn")) as process:
            table = process.submit(section, name).result()
        before, _, rest = PAGE.read_text().partition(f"<!-- {name} -->")
        PAGE.write_text(f"{before}<!-- {name} -->\n{table}\n<!-- /{name} -->{rest.partition(f'<!-- /{name} -->')[2]}")


if __name__ == "__main__":
    main(sys.argv[1:])

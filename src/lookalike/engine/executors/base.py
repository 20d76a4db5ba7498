"""Where tasks run. Threads and a Dask cluster take the same tasks through this interface."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any, TypeVar

from lookalike import threads
from lookalike.errors import InputError
from lookalike.sources.base import Source

Item = TypeVar("Item")
Result = TypeVar("Result")
Advance = Callable[[int], None]


class Executor:
    """The default: this process's threads."""

    is_local = True

    @property
    def slots(self) -> int:
        """How many tasks run at once."""
        return threads.cores()

    @property
    def wide_slots(self) -> int:
        """The same for `map_wide`."""
        return 1

    def check_sees(self, *paths: Path) -> None:
        """Raise unless every worker can read these paths."""

    def check_skipped(self, source: Source, skipped: Mapping[Any, InputError]) -> None:
        """Raise if a worker skipped a file only because its machine lacks it."""

    def map(self, function: Callable[[Item], Result], items: Sequence[Item]) -> Iterator[Result]:
        """Results in the order of `items`. A task must be safe to repeat."""
        return threads.parallel_map(function, items)

    def map_brief(self, function: Callable[[Item], Result], items: Sequence[Item]) -> Iterator[Result]:
        """As `map`, for tasks so brief that sending each on its own would cost more than running it."""
        return self.map(function, items)

    def map_batches(self, function: Callable[[Item], Result], items: Sequence[Item]) -> Iterator[Result]:
        """As `map`, for tasks that map over segments themselves. A lone one runs here, and spreads those."""
        return self.map(function, items) if len(items) > 1 else map(function, items)

    def map_wide(
        self, function: Callable[[Item, Advance], Result], items: Iterable[Item], advance: Advance
    ) -> Iterator[Result]:
        """As `map`, for long tasks that use all the cores of their machine and report their progress."""
        return (function(item, advance) for item in items)

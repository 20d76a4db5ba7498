"""The executor for a Dask cluster whose workers all see the images and the index."""

import os
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import partial
from importlib.metadata import version
from pathlib import Path
from typing import Any

from lookalike import threads
from lookalike.engine.executors import Advance, Executor, Item, Result
from lookalike.errors import ClusterError, LookalikeError, UsageError

_CONNECT_SECONDS = 10
_WORKERLESS_SECONDS = 30
# The packages whose versions can change a feature or a score.
_PACKAGES = ("lookalike", "numpy", "numba", "pillow", "faiss-cpu")


def _versions() -> dict[str, str]:
    return {package: version(package) for package in _PACKAGES}


def _problem(expected: dict[str, str], paths: Sequence[Path]) -> str | None:
    """Runs on a worker."""
    for package, found in _versions().items():
        if found != expected[package]:
            return f"runs {package} {found}, and this machine {expected[package]}: install the same version"
    for path in paths:
        if not os.access(path, os.R_OK):
            return f"cannot see {path}: images and index must be on shared storage, at the same path"
    return None


_checked: set[str] = set()


def _run(expected: dict[str, str], paths: Sequence[Path], function: Callable[[], Result]) -> Result:
    """Checks again on the worker, which may have joined after the job began."""
    if (key := repr((expected, paths))) not in _checked:
        if problem := _problem(expected, paths):
            raise ClusterError(f"a worker {problem}")
        _checked.add(key)
    return function()


def _run_serially(function: Callable[[Item], Result], item: Item) -> Result:
    with threads.serial():
        return function(item)


def _run_counting(function: Callable[[Item, Advance], Result], item: Item) -> tuple[Result, int]:
    steps: list[int] = []
    return function(item, steps.append), sum(steps)


class ClusterExecutor(Executor):
    is_local = False

    def __init__(self, scheduler: Any) -> None:
        """`scheduler` is an address or a `distributed.Client`."""
        try:
            import distributed
        except ImportError:
            raise UsageError("--scheduler needs the cluster extra: pip install distributed") from None
        self._expected = _versions()
        self._paths: tuple[Path, ...] = ()
        self._client = scheduler
        if isinstance(scheduler, str):
            try:
                self._client = distributed.Client(scheduler, timeout=_CONNECT_SECONDS, set_as_default=False)
            except (OSError, ValueError) as error:
                raise ClusterError(f"cannot reach a Dask scheduler at {scheduler}: {error}") from error

    def _wait_for_a_worker(self) -> None:
        try:
            self._client.wait_for_workers(1, timeout=_WORKERLESS_SECONDS)
        except Exception as error:  # Dask has many errors for a lost scheduler, with no common base.
            raise ClusterError(f"the cluster has no workers, or its scheduler is gone ({error})") from error

    @property
    def slots(self) -> int:
        self._wait_for_a_worker()
        return max(1, sum(self._client.nthreads().values()))

    @property
    def wide_slots(self) -> int:
        return self.slots

    def check_sees(self, *paths: Path) -> None:
        self._wait_for_a_worker()
        self._paths = tuple(dict.fromkeys(self._paths + paths))
        try:
            problems = self._client.run(_problem, self._expected, paths, on_error="return")
        except Exception as error:
            raise ClusterError(f"cannot ask the workers; is lookalike installed on all? ({error})") from error
        for worker, problem in problems.items():
            if isinstance(problem, str):
                raise ClusterError(f"the worker {worker} {problem}")
            # A worker that has just died shows as an OSError, and its tasks will go to the others.
            if problem is not None and not isinstance(problem, OSError):
                raise ClusterError(f"the worker {worker} cannot run this lookalike: {problem}")

    def _result(self, future: Any) -> Any:
        while True:
            try:
                return future.result(timeout=5)
            except TimeoutError:
                self._wait_for_a_worker()
            except LookalikeError:
                raise
            except Exception as error:
                raise ClusterError(f"a task failed on the cluster: {type(error).__name__}: {error}") from error

    def _run_all(self, tasks: Iterable[Callable[[], Result]]) -> Iterator[Result]:
        def submit(task: Callable[[], Result]) -> Any:
            # One callable, so that Dask does not search the arguments for its own keys.
            return self._client.submit(partial(_run, self._expected, self._paths, task), pure=False)

        return threads.in_order(submit, self._result, tasks, 4 * self.slots)

    def map(self, function: Callable[[Item], Result], items: Sequence[Item]) -> Iterator[Result]:
        if len(items) == 1:
            # The other workers are idle, so a lone task may use its whole machine.
            return self._run_all([partial(function, items[0])])
        return self._run_all(partial(_run_serially, function, item) for item in items)

    def map_wide(
        self, function: Callable[[Item, Advance], Result], items: Iterable[Item], advance: Advance
    ) -> Iterator[Result]:
        for result, steps in self.map(partial(_run_counting, function), list(items)):
            advance(steps)
            yield result

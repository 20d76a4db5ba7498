"""The executor for a Dask cluster whose workers all see the images and the index."""

import ctypes
import os
import platform
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from functools import cache, partial
from importlib.metadata import version
from itertools import chain
from pathlib import Path
from typing import Any

from lookalike import threads
from lookalike.arrays import chunked
from lookalike.engine.executors.base import Advance, Executor, Item, Result
from lookalike.errors import AccessError, ClusterError, InputError, LookalikeError, UsageError
from lookalike.sources.base import Source

_CONNECT_SECONDS = 10
_WORKERLESS_SECONDS = 30
_WATCH_SECONDS = 5
# The packages whose versions can change a feature or a score.
_PACKAGES = ("lookalike", "numpy", "numba", "pillow", "faiss-cpu")
_TASKS_A_SLOT = 4
_M_TRIM_THRESHOLD, _M_MMAP_THRESHOLD = -1, -3
_SHARE = "images and index must be on shared storage, at the same path"


def _versions() -> dict[str, str]:
    return {package: version(package) for package in _PACKAGES}


def _look_at(path: Path) -> str:
    """A share that is not mounted leaves an empty folder."""
    try:
        with os.scandir(path) as entries:
            return "folder" if any(entries) else "empty folder"
    except OSError:
        return "file" if os.access(path, os.R_OK) else "nothing"


def _problem(expected: dict[str, str], paths: Mapping[Path, str]) -> str | None:
    """Runs on a worker."""
    for package, found in _versions().items():
        if found != expected[package]:
            return f"runs {package} {found}, and this machine {expected[package]}: install the same version"
    for path, kind in paths.items():
        if _look_at(path) != kind:
            return f"cannot see {path}: {_SHARE}"
    return None


@cache
def _keep_freed_memory() -> None:
    """Dask tells glibc to return freed memory at once, so every image's arrays would fault their pages in anew."""
    if platform.libc_ver()[0] == "glibc":
        mallopt = ctypes.CDLL(None).mallopt
        mallopt(_M_MMAP_THRESHOLD, 32 << 20)
        mallopt(_M_TRIM_THRESHOLD, 64 << 20)


_checked: set[str] = set()


def _run(expected: dict[str, str], paths: Mapping[Path, str], function: Callable[[], Result]) -> Result:
    """Checks again on the worker, which may have joined after the job began."""
    if (key := repr((expected, paths))) not in _checked:
        if problem := _problem(expected, paths):
            raise ClusterError(f"a worker {problem}")
        _checked.add(key)
    _keep_freed_memory()
    return function()


def _run_serially(function: Callable[[Item], Result], item: Item) -> Result:
    with threads.serial():
        return function(item)


def _run_counting(function: Callable[[Item, Advance], Result], item: Item) -> tuple[Result, int]:
    steps: list[int] = []
    return function(item, steps.append), sum(steps)


def _run_each(function: Callable[[Item], Result], items: Sequence[Item]) -> list[Result]:
    return list(threads.parallel_map(function, items))


@contextmanager
def _failing_as(message: str) -> Iterator[None]:
    try:
        yield
    except LookalikeError:
        raise
    except Exception as error:  # Dask has many errors for a lost peer, with no common base.
        raise ClusterError(f"{message} ({type(error).__name__}: {error})") from error


class ClusterExecutor(Executor):
    is_local = False

    def __init__(self, scheduler: Any) -> None:
        """`scheduler` is an address or a `distributed.Client`."""
        try:
            import distributed
        except ImportError:
            raise UsageError("--scheduler needs the cluster extra: pip install distributed") from None
        self._expected = _versions()
        self._paths: dict[Path, str] = {}
        self._client = scheduler
        if isinstance(scheduler, str):
            with _failing_as(f"cannot reach a Dask scheduler at {scheduler}"):
                self._client = distributed.Client(scheduler, timeout=_CONNECT_SECONDS, set_as_default=False)
        elif not isinstance(scheduler, distributed.Client):
            raise UsageError(f"scheduler is an address or a Dask client, not {scheduler!r}")

    @property
    def slots(self) -> int:
        """Waits a while for a first worker, or for one that replaces the last."""
        with _failing_as("the cluster has no workers, or its scheduler is gone"):
            if not (threads_by_worker := self._client.nthreads()):
                self._client.wait_for_workers(1, timeout=_WORKERLESS_SECONDS)
                threads_by_worker = self._client.nthreads()
        return max(1, sum(threads_by_worker.values()))

    @property
    def wide_slots(self) -> int:
        return self.slots

    def check_sees(self, *paths: Path) -> None:
        _ = self.slots
        self._paths = {path: _look_at(path) for path in (*self._paths, *paths)}
        with _failing_as("cannot ask the workers; is lookalike installed on all?"):
            problems = self._client.run(_problem, self._expected, self._paths, on_error="return")
        for worker, problem in problems.items():
            if isinstance(problem, str):
                raise ClusterError(f"the worker {worker} {problem}")
            # A worker that has just died shows as an OSError, and its tasks will go to the others.
            if problem is not None and not isinstance(problem, OSError):
                raise ClusterError(f"the worker {worker} cannot run this lookalike: {problem}")

    def check_skipped(self, source: Source, skipped: Mapping[Any, InputError]) -> None:
        for id, error in skipped.items():
            if isinstance(error, AccessError) and (file := source.file_of(id)) and os.access(file, os.R_OK):
                raise ClusterError(f"a worker cannot see {file} ({error}): {_SHARE}")

    def _submit(self, task: Callable[[], Result]) -> Any:
        with _failing_as("cannot send a task to the cluster"):
            # One callable, so that Dask does not search the arguments for its own keys.
            return self._client.submit(partial(_run, self._expected, self._paths, task), pure=False)

    def _result(self, future: Any) -> Any:
        with _failing_as("a task failed on the cluster"):
            while True:
                try:
                    return future.result(timeout=_WATCH_SECONDS)
                except TimeoutError:
                    if future.status == "error":
                        raise
                    _ = self.slots  # Dask itself would wait for ever on a cluster with no workers.

    def _run_all(self, tasks: Iterable[Callable[[], Result]]) -> Iterator[Result]:
        return threads.in_order(self._submit, self._result, tasks, _TASKS_A_SLOT * self.slots)

    def map(self, function: Callable[[Item], Result], items: Sequence[Item]) -> Iterator[Result]:
        if len(items) == 1:
            # The other workers are idle, so a lone task may use its whole machine.
            return self._run_all([partial(function, items[0])])
        return self._run_all(partial(_run_serially, function, item) for item in items)

    def map_brief(self, function: Callable[[Item], Result], items: Sequence[Item]) -> Iterator[Result]:
        step = max(1, -(-len(items) // (_TASKS_A_SLOT * self.slots)))
        runs = chunked(items, step)
        return chain.from_iterable(self.map(partial(_run_each, function), runs))

    def map_wide(
        self, function: Callable[[Item, Advance], Result], items: Iterable[Item], advance: Advance
    ) -> Iterator[Result]:
        for result, steps in self.map(partial(_run_counting, function), list(items)):
            advance(steps)
            yield result

"""Values that are computed once, in a program with many threads."""

import threading
from collections import OrderedDict
from collections.abc import Callable, Hashable
from concurrent.futures import Future
from typing import Any, Generic, TypeVar

Value = TypeVar("Value")

_LOCKS = "_cached_locks"


class cached(Generic[Value]):
    """A property that is computed once for each object, even if several threads ask at the same time.

    Python 3.11's `cached_property` has one lock for all objects, so threads would compute one at a time.
    """

    def __init__(self, compute: Callable[[Any], Value]) -> None:
        self._compute = compute
        self.__doc__ = compute.__doc__

    def __get__(self, instance: Any, owner: type | None = None) -> Value:
        if instance is None:
            return self  # type: ignore[return-value]
        name, values = self._compute.__name__, vars(instance)
        with values.setdefault(_LOCKS, _Locks())[name]:
            if name not in values:
                values[name] = self._compute(instance)
        value: Value = values[name]
        return value


class _Locks(dict[str, Any]):
    def __missing__(self, name: str) -> Any:
        return self.setdefault(name, threading.RLock())

    def __reduce__(self) -> tuple[Any, ...]:
        """A copy of the object starts with no locks, as they cannot be pickled."""
        return _Locks, ()


class BoundedCache(Generic[Value]):
    """Keeps the values that were used last, up to `most_bytes`. A value that is being made is waited for."""

    def __init__(self, most_bytes: int, bytes_of: Callable[[Value], int]) -> None:
        self._free, self._bytes_of = most_bytes, bytes_of
        self._kept: OrderedDict[Hashable, Value] = OrderedDict()
        self._under_way: dict[Hashable, Future[Value]] = {}
        self._lock = threading.Lock()

    def get(self, key: Hashable, make: Callable[[], Value]) -> Value:
        mine: Future[Value] = Future()
        with self._lock:
            if key in self._kept:
                self._kept.move_to_end(key)
                return self._kept[key]
            future = self._under_way.setdefault(key, mine)
        if future is mine:
            try:
                mine.set_result(self._keep(key, make()))
            except BaseException as error:
                mine.set_exception(error)
            with self._lock:
                del self._under_way[key]
        return future.result()

    def _keep(self, key: Hashable, value: Value) -> Value:
        with self._lock:
            self._kept[key] = value
            self._free -= self._bytes_of(value)
            while self._free < 0:
                self._free += self._bytes_of(self._kept.popitem(last=False)[1])
        return value

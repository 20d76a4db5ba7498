"""Values that are computed once, in a program with many threads."""

import threading
from collections.abc import Callable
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

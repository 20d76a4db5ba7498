"""How much may still be done. Counted work decides, so that results repeat; the clock is the backstop."""

import time

from numba.core import event

# A step is one visit of a matrix cell. An idle laptop core does about twice as many a second as this.
STEPS_PER_SECOND = 400e6

_compiling = event.TimingListener()
event.register("numba:compiler_lock", _compiling)


def _now() -> float:
    """A clock that stands still while kernels compile or load, so that a first run finds the same order."""
    return time.perf_counter() - float(_compiling.duration if _compiling.done else 0)


class Budget:
    def __init__(self, seconds: float) -> None:
        self.steps = seconds * STEPS_PER_SECOND
        self._deadline = _now() + seconds
        self._whole: Budget | None = None

    @property
    def seconds(self) -> float:
        return self._deadline - _now()

    @property
    def is_spent(self) -> bool:
        return self.steps <= 0 or self.seconds <= 0

    def spend(self, steps: float) -> None:
        self.steps -= steps
        if self._whole:
            self._whole.spend(steps)

    def part(self, share: float) -> "Budget":
        """A share of what is left. What it does not use stays here."""
        part = Budget(share * self.seconds)
        part.steps = share * self.steps
        part._whole = self
        return part

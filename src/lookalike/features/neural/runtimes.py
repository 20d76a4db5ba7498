"""Run a pretrained model: with PyTorch on a GPU, and with ONNX Runtime on the CPU.

On the CPU, ONNX Runtime opens in a tenth of a second where transformers needs several, and its int8 is faster.
PyTorch is only ever loaded in a child process: on macOS, its OpenMP runtime and that of FAISS abort when they meet.
"""

import logging
import os
import pickle
import sys
import tempfile
import threading
import weakref
import zlib
from collections.abc import Callable, Iterable
from contextlib import suppress
from importlib import metadata
from pathlib import Path
from subprocess import DEVNULL, PIPE, Popen
from typing import Any, NamedTuple

import numpy as np
import platformdirs
from filelock import FileLock

from lookalike.arrays import Array
from lookalike.errors import ModelError
from lookalike.features.neural.checkpoints import Checkpoint, gist, input_of
from lookalike.threads import cores

Runner = Callable[[Array], Array]
"""(n, side, side, 3) uint8 to (n, d) floats. Safe for threads, and a row does not depend on the others."""

_LEAST_COSINE = 0.999
"""Between a device's vector and the CPU's. It separates another rounding, as in TF32, from a wrong kernel."""
_DEVICE_WORKER = ("-m", "lookalike.features.neural.device_worker")
_log = logging.getLogger("lookalike")


class Verdict(NamedTuple):
    """The device that was tried, and how well its vector of a probe image agrees with the CPU's."""

    device: str
    cosine: float = 1.0

    @property
    def is_usable(self) -> bool:
        return self.device != "cpu" and self.cosine >= _LEAST_COSINE


def on_device(checkpoint: Checkpoint, side: int, device: str | None) -> Runner | None:
    """None where the CPU must do the work. Without a `device`, the one that PyTorch finds is tried."""
    # Starting PyTorch takes longer than the rest of a search, and a CPU build has nothing to tell.
    if device == "cpu" or (device is None and metadata.version("torch").endswith("+cpu")):
        return None
    worker = _DeviceWorker(checkpoint, side, device)
    try:
        verdict = worker.start()
    except ModelError as error:
        if device:
            raise
        _log.warning("The CPU is used: %s", error)
        return None
    if verdict.is_usable:
        return worker.run
    worker.end()
    if verdict.device != "cpu":
        _log.warning("The CPU is used: on %s, a probe image gets another vector (cosine %.4f).", *verdict)
    return None


class _DeviceWorker:
    """The child process that holds PyTorch and the model."""

    def __init__(self, checkpoint: Checkpoint, side: int, device: str | None) -> None:
        self._arguments = (*_DEVICE_WORKER, checkpoint.folder(), side, device or "")
        self._task = f"run the model {checkpoint.name} on {device or 'the GPU'}"
        self._lock = threading.Lock()

    def start(self) -> Verdict:
        self._process: Any = _python(self._arguments, stdin=PIPE, stdout=PIPE, stderr=DEVNULL)
        self.end = weakref.finalize(self, _end, self._process, os.getpid())
        self._owner = os.getpid()
        verdict: Verdict = self._ask(None)
        return verdict

    def run(self, pixels: Array) -> Array:
        with self._lock:
            # The worker ends with a failure or an interruption, and a forked process must not share it.
            is_running = self.end.alive and self._owner == os.getpid()
            if not is_running and not self.start().is_usable:
                self.end()
                raise ModelError(f"cannot {self._task} any more; give --device cpu")
            vectors: Array = self._ask(pixels)
        return vectors

    def _ask(self, question: Array | None) -> Any:
        """After any failure the worker is ended, so that a late answer is never taken for the next question's."""
        try:
            if question is not None:
                pickle.dump(question, self._process.stdin)
                self._process.stdin.flush()
            answer = pickle.load(self._process.stdout)
        except (OSError, EOFError, pickle.UnpicklingError):
            answer = "PyTorch's process ended"
        except BaseException:
            self.end()
            raise
        if isinstance(answer, str):
            self.end()
            raise ModelError(f"cannot {self._task}: {answer}")
        return answer


def _python(arguments: Iterable[object], **streams: Any) -> "Popen[Any]":
    threads = {"OMP_NUM_THREADS": str(cores())}
    return Popen([sys.executable, "-P", *map(str, arguments)], env=os.environ | threads, **streams)


def _end(process: "Popen[Any]", owner: int) -> None:
    if owner == os.getpid():
        process.kill()
        with suppress(OSError):
            process.communicate()


def on_cpu(checkpoint: Checkpoint, side: int, precision: str, key: str) -> Runner:
    """`key` names the exported model in the user's cache."""
    # Otherwise ONNX Runtime reports to its maker.
    os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")
    import onnxruntime

    # The export holds the preprocessing, which a cached model may have gained since an earlier one was made.
    name = f"{key}-{zlib.crc32(repr(tuple(input_of(checkpoint.folder()))).encode()):08x}.onnx"
    path = platformdirs.user_cache_path("lookalike", appauthor=False, ensure_exists=True) / name
    if not path.exists():
        with FileLock(path.with_suffix(".lock")):
            if not path.exists():
                _export(checkpoint, side, precision, path)
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1  # Parallelism comes from the pool alone, which has `cores()` threads.
    try:
        session = onnxruntime.InferenceSession(path, options, ["CPUExecutionProvider"])
    except Exception as error:  # Its errors have no base class of their own.
        raise ModelError(f"cannot load {path}; delete it to have it made again ({gist(error)})") from error
    # int8 takes its scales from the whole input, so in a batch the images would change each other's vectors.
    return lambda pixels: np.concatenate([session.run(None, {"pixels": image[None]})[0] for image in pixels])


def _export(checkpoint: Checkpoint, side: int, precision: str, path: Path) -> None:
    """In a process of its own, which takes the exporter's memory, chatter and logging set-up with it."""
    _log.info("Preparing %s for the CPU; this is done once", checkpoint.name)
    with tempfile.TemporaryDirectory(dir=path.parent) as scratch:
        draft = Path(scratch, path.name)
        arguments = ("-m", "lookalike.features.neural.encoder", checkpoint.folder(), side, precision, draft)
        process = _python(arguments, stdin=DEVNULL, stdout=DEVNULL, stderr=PIPE, errors="replace")
        try:
            complaints = process.communicate()[1]
        finally:
            process.kill()
        if process.returncode:
            reason = complaints.strip().rpartition("\n")[2] or f"exit status {process.returncode}"
            raise ModelError(f"cannot run the model {checkpoint.name}: {reason}")
        draft.replace(path)

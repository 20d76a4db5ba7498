"""Run a pretrained model: with PyTorch on a GPU, and with ONNX Runtime on the CPU.

On the CPU, ONNX Runtime opens in a tenth of a second where transformers needs several, and its int8 is faster.
"""

import logging
import os
import subprocess
import sys
import tempfile
import threading
from collections.abc import Callable
from importlib import metadata
from pathlib import Path

import numpy as np
import platformdirs
from filelock import FileLock

from lookalike.arrays import Array, chunked
from lookalike.errors import ModelError
from lookalike.features.neural.checkpoints import Checkpoint, gist

Runner = Callable[[Array], Array]
"""(n, side, side, 3) uint8 to (n, d) floats. Safe for threads, and a row does not depend on the others."""

_GPU_BATCH = 16


def best_device() -> str:
    # Importing torch takes longer than the rest of a search, and a CPU build has nothing to tell.
    if metadata.version("torch").endswith("+cpu"):
        return "cpu"
    import torch

    return str(torch.accelerator.current_accelerator(check_available=True) or "cpu")


def on_gpu(checkpoint: Checkpoint, side: int, device: str) -> Runner:
    import torch

    from lookalike.features.neural.encoder import Encoder

    folder, lock = checkpoint.folder(), threading.Lock()

    def run_batch(pixels: Array) -> Array:
        # The kernels, and so the rounding, depend on the size of the batch: it is always the same.
        batch = np.zeros((_GPU_BATCH, side, side, 3), np.uint8)
        batch[: len(pixels)] = pixels
        with lock, torch.inference_mode():
            vectors: Array = encoder(torch.from_numpy(batch).to(device))[: len(pixels)].cpu().numpy()
        return vectors

    try:
        encoder = Encoder(folder).to(device)
        run_batch(np.zeros((1, side, side, 3), np.uint8))
    except Exception as error:  # Each architecture and each driver fails in its own way.
        raise ModelError(f"cannot run the model {checkpoint.name} on {device}: {gist(error)}") from error
    return lambda pixels: np.concatenate([run_batch(batch) for batch in chunked(pixels, _GPU_BATCH)])


def on_cpu(checkpoint: Checkpoint, side: int, precision: str, key: str) -> Runner:
    """`key` names the exported model in the user's cache."""
    # Otherwise ONNX Runtime reports to its maker.
    os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")
    import onnxruntime

    path = platformdirs.user_cache_path("lookalike", appauthor=False, ensure_exists=True) / f"{key}.onnx"
    if not path.exists():
        with FileLock(path.with_suffix(".lock")):
            if not path.exists():
                _export(checkpoint, side, precision, path)
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1  # Parallelism comes from the pool alone.
    try:
        session = onnxruntime.InferenceSession(path, options, ["CPUExecutionProvider"])
    except Exception as error:  # Its errors have no base class of their own.
        raise ModelError(f"cannot load {path}; delete it to have it made again ({gist(error)})") from error
    # int8 takes its scales from the whole input, so in a batch the images would change each other's vectors.
    return lambda pixels: np.concatenate([session.run(None, {"pixels": image[None]})[0] for image in pixels])


def _export(checkpoint: Checkpoint, side: int, precision: str, path: Path) -> None:
    """In a process of its own, which takes the exporter's memory, chatter and logging set-up with it."""
    logging.getLogger("lookalike").info("Preparing %s for the CPU; this is done once", checkpoint.name)
    with tempfile.TemporaryDirectory(dir=path.parent) as scratch:
        draft = Path(scratch, path.name)
        arguments = map(str, (checkpoint.folder(), side, precision, draft))
        command = [sys.executable, "-P", "-m", "lookalike.features.neural.encoder", *arguments]
        done = subprocess.run(command, stdin=subprocess.DEVNULL, capture_output=True, text=True, errors="replace")
        if done.returncode:
            reason = done.stderr.strip().rpartition("\n")[2] or f"exit status {done.returncode}"
            raise ModelError(f"cannot run the model {checkpoint.name}: {reason}")
        draft.replace(path)

"""The program that runs a model on a GPU: FOLDER SIDE DEVICE, where an empty DEVICE is the one that PyTorch finds.

It writes a `Verdict`, and then answers each pickled array of pixels with their vectors, or with a reason as text.
It ends when its input is closed, so it cannot outlive its parent.
"""

import os
import pickle
import sys
from pathlib import Path
from typing import IO, Any

import numpy as np
import torch

from lookalike.arrays import Array, chunked
from lookalike.features.neural.checkpoints import gist
from lookalike.features.neural.runtimes import Runner, Verdict

_BATCH = 16


def runner_on(encoder: Any, side: int, device: str) -> Runner:
    def run_batch(pixels: Array) -> Array:
        # The kernels, and so the rounding, depend on the size of the batch: it is always the same.
        batch = np.zeros((_BATCH, side, side, 3), np.uint8)
        batch[: len(pixels)] = pixels
        with torch.inference_mode():
            vectors: Array = encoder(torch.from_numpy(batch).to(device))[: len(pixels)].cpu().numpy()
        return vectors

    encoder.to(device)
    return lambda pixels: np.concatenate([run_batch(batch) for batch in chunked(pixels, _BATCH)])


def _probed(folder: Path, side: int, device: str) -> tuple[Runner, float]:
    """The model on the device, and the lowest cosine between the CPU's vector of a probe and those of a batch of it."""
    from lookalike.features.neural.encoder import Encoder  # takes seconds, which a machine without a GPU is spared

    # Coloured blocks: the vector changes with any mix-up of rows, columns or channels.
    blocks, places = np.random.default_rng(0).integers(0, 256, (1, 7, 7, 3), np.uint8), np.arange(side) * 7 // side
    probe, encoder = np.ascontiguousarray(blocks[:, places][:, :, places]), Encoder(folder)
    with torch.inference_mode():
        expected = encoder(torch.from_numpy(probe))
    run = runner_on(encoder, side, device)
    found = torch.from_numpy(run(probe.repeat(_BATCH, axis=0)))
    return run, float(torch.cosine_similarity(found, expected).min())


def serve(folder: Path, side: int, device: str, questions: IO[bytes], answers: IO[bytes]) -> None:
    def answer(value: object) -> None:
        pickle.dump(value, answers)
        answers.flush()

    try:
        device = device or str(torch.accelerator.current_accelerator(check_available=True) or "cpu")
        if device == "cpu":
            return answer(Verdict(device))
        run, cosine = _probed(folder, side, device)
        answer(Verdict(device, cosine))
        while True:
            answer(run(pickle.load(questions)))
    except EOFError:
        return None
    except Exception as error:  # Each architecture and each driver fails in its own way.
        return answer(gist(error))


def main() -> None:
    # Whatever the libraries print must not get between the answers.
    with open(os.dup(sys.stdout.fileno()), "wb") as answers:
        os.dup2(sys.stderr.fileno(), sys.stdout.fileno())
        serve(Path(sys.argv[1]), int(sys.argv[2]), sys.argv[3], sys.stdin.buffer, answers)


if __name__ == "__main__":
    main()

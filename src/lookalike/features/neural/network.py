"""Vectors from a pretrained network."""

import threading
from dataclasses import dataclass, field
from functools import lru_cache
from importlib.util import find_spec
from typing import TYPE_CHECKING

import numpy as np

from lookalike import algorithms
from lookalike.arrays import Array, Arrays, join
from lookalike.errors import ModelError
from lookalike.features.base import Extractor
from lookalike.features.neural.checkpoints import Checkpoint, checkpoint_of, input_of

if TYPE_CHECKING:
    from lookalike.features.neural.runtimes import Runner
    from lookalike.sources.picture import Picture

_EXTRA = ("huggingface_hub", "onnx", "onnxruntime", "onnxscript", "torch", "transformers")
_STACK_STEP = 16
_loading = threading.Lock()


@dataclass(frozen=True)
class Network(Extractor):
    """`vectors` and `energies`, for cosines. The network sees the whole image, squeezed to a square."""

    name = "network"
    checkpoint: Checkpoint
    side: int
    precision: str
    device: str | None = field(default=None, repr=False)
    """Not part of the key, so that an index built on a GPU serves a machine without one."""

    @property
    def provenance(self) -> str:
        return str(self.checkpoint)

    def extract(self, picture: "Picture") -> Arrays:
        from PIL import Image

        square = Image.fromarray(picture.rgb).resize((self.side, self.side), Image.Resampling.BICUBIC)
        return {"pixels": np.asarray(square)[None]}

    def finish(self, rows: Arrays) -> Arrays:
        with _loading:
            run = _runner(self)
        vectors = run(rows["pixels"])
        if not np.isfinite(vectors).all():
            raise ModelError(f"the model {self.checkpoint.name} gives values that are not finite")
        return algorithms.vectors.cosine.directions(vectors)

    def extract_stack(self, stack: Array, first_id: int) -> Arrays:
        """In small steps, as tiny matrices come by the hundred and grow to the network's size."""
        whole = super().extract_stack
        return join([whole(stack[at : at + _STACK_STEP], first_id + at) for at in range(0, len(stack), _STACK_STEP)])


def network_of(model: str, revision: str | None, side: int | None, precision: str, device: str | None) -> Network:
    """Downloads the model if it is not in the cache."""
    if not all(map(find_spec, _EXTRA)):
        raise ModelError("embedding needs the neural extra: in lookalike's source folder, pip install '.[neural]'")
    checkpoint = checkpoint_of(model, revision)
    return Network(checkpoint, side or input_of(checkpoint.folder()).side, precision, device)


@lru_cache(2)
def _runner(network: Network) -> "Runner":
    from lookalike.features.neural import runtimes

    on_device = runtimes.on_device(network.checkpoint, network.side, network.device)
    return on_device or runtimes.on_cpu(network.checkpoint, network.side, network.precision, network.key)

"""A transformers model as one function from pixels to vectors, and its export to ONNX.

Importing this module takes seconds. Run as a program, it exports: FOLDER SIDE PRECISION TARGET.
"""

import sys
from pathlib import Path
from typing import Any

import torch
import transformers

from lookalike.errors import ModelError
from lookalike.features.neural.checkpoints import gist, input_of


class Encoder(torch.nn.Module):  # type: ignore[misc]
    """(n, side, side, 3) uint8 to (n, d) floats."""

    def __init__(self, folder: Path) -> None:
        super().__init__()
        transformers.logging.disable_progress_bar()
        model, report = transformers.AutoModel.from_pretrained(
            folder,
            local_files_only=True,
            use_safetensors=True,
            trust_remote_code=False,
            # Left to the model's configuration, this could name a kernel to download.
            attn_implementation="eager",
            dtype=torch.float32,
            output_loading_info=True,
        )
        # transformers fills in missing weights at random. A classifier's checkpoint lacks only the pooler's.
        missing = set(report["missing_keys"])
        if lacking := sorted(key for key in missing if "pooler" not in key):
            raise ModelError(f"its weights lack {lacking[0]}")
        self.has_pooler = not missing
        self.model = getattr(model, "vision_model", model)
        if self.model.main_input_name != "pixel_values":
            raise ModelError("it is not a model of images")
        _, mean, deviation = input_of(folder)
        self.register_buffer("mean", 255 * torch.tensor(mean))
        self.register_buffer("deviation", 255 * torch.tensor(deviation))
        self.eval()

    def forward(self, pixels: Any) -> Any:
        output = self.model(pixel_values=((pixels - self.mean) / self.deviation).permute(0, 3, 1, 2))
        states, pooled = output.last_hidden_state, getattr(output, "pooler_output", None)
        if states.ndim == 4:
            return states.mean((2, 3)) if pooled is None else pooled.flatten(1)
        # A transformer's summary says what is shown, and the mean of its patches how it looks: they weigh the same.
        summary = pooled if pooled is not None and self.has_pooler else states[:, 0]
        return torch.cat([torch.nn.functional.normalize(half) for half in (summary, states[:, 1:].mean(1))], 1)


def export(folder: Path, side: int, precision: str, target: Path) -> None:
    import onnx
    from onnxruntime.quantization import quantize_dynamic

    encoder, example = Encoder(folder), torch.zeros(1, side, side, 3, dtype=torch.uint8)
    encoder(example)  # The exporter would bury the model's own complaint about the input.
    graph = torch.onnx.export(encoder, (example,), input_names=["pixels"], verbose=False).model_proto
    if precision == "float32":
        onnx.save(graph, target)
    else:
        del graph.graph.value_info[:]  # The quantiser transposes weights, and trips over their recorded shapes.
        # Weights of 7 bits cannot saturate the 16-bit sums of processors without VNNI.
        quantize_dynamic(graph, target, op_types_to_quantize=["MatMul"], per_channel=True, reduce_range=True)


if __name__ == "__main__":
    try:
        export(Path(sys.argv[1]), int(sys.argv[2]), sys.argv[3], Path(sys.argv[4]))
    except Exception as error:
        sys.exit(f"\n{gist(error)}")

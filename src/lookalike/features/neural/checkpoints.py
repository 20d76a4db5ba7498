"""Find a pretrained model's files: in a local folder, or on the Hugging Face Hub through its cache."""

import hashlib
import json
import re
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

from lookalike.errors import ModelError

_WEIGHTS = "model*.safetensors"
_FILES = ["config.json", "preprocessor_config.json", "model.safetensors.index.json", _WEIGHTS]
"""All that is ever downloaded: no code, and no pickles."""
_IMAGENET_MEAN, _IMAGENET_DEVIATION = [0.485, 0.456, 0.406], [0.229, 0.224, 0.225]


class Input(NamedTuple):
    """What a model was trained to see: a square of `side`, with brightness 0..1 standardised by channel."""

    side: int
    mean: list[float]
    deviation: list[float]


@dataclass(frozen=True)
class Checkpoint:
    """`revision` is the Hub's commit, or a digest of a local folder's files, so that the folder may move."""

    name: str
    revision: str
    local: Path | None = field(default=None, repr=False)

    def __str__(self) -> str:
        return f"{self.name}@{self.revision}"

    def folder(self) -> Path:
        """A worker on another machine downloads the same revision."""
        return self.local or _snapshot(self.name, self.revision)


def checkpoint_of(model: str, revision: str | None) -> Checkpoint:
    path = Path(model).expanduser()
    if path.is_dir():
        if not _is_whole(path):
            raise ModelError(f"the folder {model} needs config.json and model.safetensors")
        return Checkpoint(path.resolve().name, _digest(path), path.resolve())
    if path.is_absolute() or path.exists() or model.startswith("."):
        raise ModelError(f"the model {model} is not a folder")
    return Checkpoint(model, _snapshot(model, revision).name)


def input_of(folder: Path) -> Input:
    """transformers keeps these settings in a file of their own, and timm inside the configuration."""
    try:
        settings = json.loads((folder / "config.json").read_bytes()).get("pretrained_cfg", {})
        with suppress(FileNotFoundError):
            settings = json.loads((folder / "preprocessor_config.json").read_bytes())
        size = settings.get("crop_size") or settings.get("size") or settings.get("input_size", [224])[-1]
        side = int(min(filter(None, size.values())) if isinstance(size, dict) else size)
    except (ValueError, TypeError, AttributeError) as error:
        raise ModelError(f"cannot read the settings of the model in {folder}: {error}") from error
    if not settings.get("do_normalize", True):
        return Input(side, [0.0] * 3, [1.0] * 3)
    mean = settings.get("image_mean", settings.get("mean", _IMAGENET_MEAN))
    return Input(side, mean, settings.get("image_std", settings.get("std", _IMAGENET_DEVIATION)))


def gist(error: BaseException) -> str:
    """The first sentence of another library's message, which can run to a page."""
    return re.split(r"\n|\. ", str(error).strip())[0] or type(error).__name__


def _is_whole(folder: Path) -> bool:
    return (folder / "config.json").is_file() and any(folder.glob(_WEIGHTS))


def _digest(folder: Path) -> str:
    digest = hashlib.sha256()
    for path in sorted(path for pattern in _FILES for path in folder.glob(pattern)):
        with path.open("rb") as file:
            digest.update(hashlib.file_digest(file, "sha256").digest())
    return digest.hexdigest()[:40]


def _snapshot(name: str, revision: str | None) -> Path:
    """The cache comes first: a model that is there needs no network, and does not change under an index."""
    from huggingface_hub import snapshot_download

    try:
        with suppress(FileNotFoundError):
            folder = Path(snapshot_download(name, revision=revision, allow_patterns=_FILES, local_files_only=True))
            if _is_whole(folder):
                return folder
        folder = Path(snapshot_download(name, revision=revision, allow_patterns=_FILES))
    except Exception as error:  # The Hub's client also lets the errors of its HTTP library through.
        hint = "check the name and the network, or give a local folder"
        raise ModelError(f"cannot download the model {name}; {hint} ({gist(error)})") from error
    if not _is_whole(folder):
        raise ModelError(f"the model {name} has no config.json and model.safetensors; other formats can run code")
    return folder

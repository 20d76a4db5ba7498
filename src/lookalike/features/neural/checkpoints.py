"""Find a pretrained model's files: in a local folder, or on the Hugging Face Hub through its cache."""

import hashlib
import json
import logging
import re
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, NamedTuple

from lookalike.errors import ModelError

_PREPROCESSING, _SHARDS = "preprocessor_config.json", "model.safetensors.index.json"
_FILES = ["config.json", _PREPROCESSING, _SHARDS, "model*.safetensors"]
"""All that is ever downloaded: no code, and no pickles."""
_IMAGENET_MEAN, _IMAGENET_DEVIATION = [0.485, 0.456, 0.406], [0.229, 0.224, 0.225]
_ADVICE = "check the name and the network, or give a local folder"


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
        if lacking := _lacking_weights(path):
            raise ModelError(f"the folder {model} needs config.json and model.safetensors, and lacks {lacking[0]}")
        if not _settings(path):
            message = "The folder %s has no %s, so the model gets images standardised as for ImageNet."
            logging.getLogger("lookalike").warning(message, model, _PREPROCESSING)
        return Checkpoint(path.resolve().name, _digest(path), path.resolve())
    if path.is_absolute() or path.exists() or model.startswith("."):
        raise ModelError(f"the model {model} is not a folder")
    return Checkpoint(model, _snapshot(model, revision).name)


def input_of(folder: Path) -> Input:
    settings = _settings(folder)
    try:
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


def _json_in(path: Path) -> dict[str, Any]:
    try:
        return dict(json.loads(path.read_bytes()))
    except (ValueError, TypeError) as error:
        raise ModelError(f"cannot read {path}: {error}") from error


def _settings(folder: Path) -> dict[str, Any]:
    """transformers keeps a model's preprocessing in a file of its own, and timm inside the configuration."""
    if (folder / _PREPROCESSING).is_file():
        return _json_in(folder / _PREPROCESSING)
    return _json_in(folder / "config.json").get("pretrained_cfg") or {}


def _lacking_weights(folder: Path) -> list[str]:
    weights = ["model.safetensors"]
    if (folder / _SHARDS).is_file() and not (folder / weights[0]).is_file():
        weights = sorted(set(_json_in(folder / _SHARDS).get("weight_map", {}).values()))
    return [name for name in ("config.json", *weights) if not (folder / name).is_file()]


def _lacking(folder: Path) -> list[str]:
    return _lacking_weights(folder) or ([] if _settings(folder) else [_PREPROCESSING])


def _digest(folder: Path) -> str:
    digest = hashlib.sha256()
    for path in sorted(path for pattern in _FILES for path in folder.glob(pattern)):
        with path.open("rb") as file:
            digest.update(hashlib.file_digest(file, "sha256").digest())
    return digest.hexdigest()[:40]


def _snapshot(name: str, revision: str | None) -> Path:
    """The cache comes first: a model that is there needs no network, and does not change under an index."""
    from huggingface_hub import snapshot_download, try_to_load_from_cache

    task = f"download the model {name}"
    try:
        config = try_to_load_from_cache(name, "config.json", revision=revision)
        if isinstance(config, str):
            # Another program may have fetched only some of the files. The rest must be of the same commit.
            folder = Path(config).parent
            if not (lacking := _lacking(folder)):
                return folder
            task, revision = f"{task}, whose cached copy lacks {lacking[0]}", folder.name
        folder = Path(snapshot_download(name, revision=revision, allow_patterns=_FILES))
    except Exception as error:  # The Hub's client also lets the errors of its HTTP library through.
        raise ModelError(f"cannot {task}; {_ADVICE} ({gist(error)})") from error
    if _lacking_weights(folder):
        raise ModelError(f"the model {name} has no config.json and model.safetensors; other formats can run code")
    if _lacking(folder):
        raise ModelError(f"cannot get {_PREPROCESSING} of the model {name}, which says what it expects; {_ADVICE}")
    return folder

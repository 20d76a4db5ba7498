import json
import sys
from dataclasses import replace

import numpy as np
import pytest

from lookalike.algorithms.vectors.cosine import cosines, directions
from lookalike.arrays import join
from lookalike.errors import ModelError
from lookalike.features.neural import runtimes
from lookalike.features.neural.checkpoints import input_of
from lookalike.features.neural.network import network_of
from lookalike.methods.vectors.embedding import DEFAULT_MODEL
from lookalike.sources.picture import Picture
from tests.indexing import photo, python, write_photos

torch = pytest.importorskip("torch")
transformers = pytest.importorskip("transformers")


def network(model=DEFAULT_MODEL, device="cpu"):
    return network_of(str(model), None, None, "int8", device)


def pixels(extractor, seeds):
    return join([extractor.extract(Picture(photo(seed))) for seed in seeds])


def saved(folder, seed=0, **settings):
    torch.manual_seed(seed)
    sizes = {"hidden_size": 32, "num_hidden_layers": 1, "num_attention_heads": 2, "intermediate_size": 32}
    config = transformers.ViTConfig(image_size=32, patch_size=8, **sizes)
    transformers.ViTForImageClassification(config).save_pretrained(folder)
    (folder / "preprocessor_config.json").write_text(json.dumps({"size": {"height": 32, "width": 32}}))
    (folder / "config.json").write_text(json.dumps(json.loads((folder / "config.json").read_text()) | settings))
    return folder


def in_torch(extractor, rows, device="cpu"):
    return runtimes.on_gpu(extractor.checkpoint, extractor.side, device)(rows["pixels"])


def test_int8_stays_close_to_the_model_as_published():
    default = network()
    rows = pixels(default, range(3))
    inputs = (rows["pixels"] / 255 - [0.485, 0.456, 0.406]) / [0.229, 0.224, 0.225]
    with torch.inference_mode():
        model = transformers.AutoModel.from_pretrained(DEFAULT_MODEL)
        states = model(torch.tensor(inputs).float().permute(0, 3, 1, 2)).last_hidden_state
    halves = [half / half.norm(dim=1, keepdim=True) for half in (states[:, 0], states[:, 1:].mean(1))]
    assert cosines(default.finish(rows), directions(np.hstack(halves))).diagonal().mean() > 0.95


def test_a_vector_does_not_depend_on_its_batch():
    default = network()
    together = default.finish(pixels(default, range(3)))["vectors"]
    assert (together[2] == default.finish(pixels(default, [2]))["vectors"]).all()


def test_a_local_classifier_runs_alike_in_both_runtimes(tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))
    local = replace(network(saved(tmp_path / "model")), precision="float32")
    rows = pixels(local, range(18))
    expected = in_torch(local, rows)
    # The pooler that the checkpoint lacks is random, so using it would show here.
    assert cosines(local.finish(rows), directions(expected)).diagonal().min() > 0.9999
    assert (expected[17] == in_torch(local, pixels(local, [17]))).all()


@pytest.mark.skipif(not torch.cuda.is_available(), reason="needs a GPU")
def test_a_gpu_is_used_and_agrees_with_the_cpu(tmp_path):
    local = network(saved(tmp_path), device=None)
    rows = pixels(local, range(18))
    found = local.finish(rows)
    assert torch.cuda.memory_allocated()
    assert cosines(found, directions(in_torch(local, rows))).diagonal().min() > 0.9999
    assert (found["vectors"][17] == local.finish(pixels(local, [17]))["vectors"]).all()


def test_a_convolutional_model_gives_its_pooled_features(tmp_path):
    config = transformers.ResNetConfig(embedding_size=8, hidden_sizes=[8, 24], depths=[1, 1])
    transformers.ResNetModel(config).save_pretrained(tmp_path)
    assert in_torch(network(tmp_path), pixels(network(tmp_path), [0])).shape == (1, 24)


def test_the_key_follows_the_weights_and_not_the_place_or_device(tmp_path):
    first = network(saved(tmp_path / "a" / "model")).key
    assert network(saved(tmp_path / "b" / "model"), device="cuda").key == first
    assert network(saved(tmp_path / "a" / "model", seed=1)).key != first


@pytest.mark.parametrize(
    ("file", "settings", "expected"),
    [
        ("preprocessor_config.json", {"size": {"shortest_edge": 256}, "crop_size": {"height": 96, "width": 96}}, 96),
        ("preprocessor_config.json", {"size": 128}, 128),
        ("config.json", {"pretrained_cfg": {"input_size": [3, 160, 160]}}, 160),
        ("config.json", {}, 224),
    ],
)
def test_the_side_comes_from_the_model(tmp_path, file, settings, expected):
    (tmp_path / "config.json").write_text("{}")
    (tmp_path / file).write_text(json.dumps(settings))
    assert input_of(tmp_path).side == expected


def test_pickled_weights_are_refused(tmp_path):
    (saved(tmp_path) / "model.safetensors").rename(tmp_path / "pytorch_model.bin")
    with pytest.raises(ModelError, match="safetensors"):
        network(tmp_path)


def test_weights_of_another_model_are_refused(tmp_path):
    local = network(saved(tmp_path, num_hidden_layers=2))
    with pytest.raises(ModelError, match="its weights lack"):
        in_torch(local, pixels(local, [0]))


def test_code_that_comes_with_a_model_is_not_run(tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))
    folder = saved(tmp_path / "model", model_type="own", auto_map={"AutoConfig": "own.C", "AutoModel": "own.M"})
    (folder / "own.py").write_text(f"open({str(tmp_path / 'ran')!r}, 'w')")
    with pytest.raises(ModelError, match=r"\Acannot run the model model: .*custom code.*\Z"):
        network(folder).finish(pixels(network(folder), [0]))
    assert not (tmp_path / "ran").exists()


def test_a_missing_extra_is_named(monkeypatch):
    monkeypatch.setitem(sys.modules, "onnxruntime", None)
    with pytest.raises(ModelError, match=r"pip install '.\[neural\]'"):
        network()


def test_offline_a_cached_model_works_and_another_fails_in_one_line(tmp_path, monkeypatch):
    network()
    monkeypatch.setenv("HF_HUB_OFFLINE", "1")
    folder = write_photos(tmp_path / "photos", range(2))
    command = ("-m", "lookalike", "search", folder / "01.bmp", folder, "--method", "embedding", "--json")
    assert json.loads(python(*command).stdout)[0]["hits"][0] == {"id": "01.bmp", "score": 1}
    failed = python(*command, "--model", "nobody/absent")
    assert (failed.returncode, failed.stderr.count("\n")) == (1, 1)
    assert "cannot download the model nobody/absent" in failed.stderr

import json
import logging
import shutil
import sys
from dataclasses import replace
from types import SimpleNamespace

import numpy as np
import pytest

from lookalike.algorithms.vectors.cosine import cosines, directions
from lookalike.arrays import join
from lookalike.errors import ModelError
from lookalike.features.neural import runtimes
from lookalike.features.neural.checkpoints import checkpoint_of, input_of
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


def in_torch(extractor, rows):
    from lookalike.features.neural import device_worker, encoder

    return device_worker.runner_on(encoder.Encoder(extractor.checkpoint.folder()), extractor.side, "cpu")(
        rows["pixels"]
    )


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
    assert runtimes.on_device(local.checkpoint, local.side, None)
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
    best = json.loads(python(*command).stdout)[0]["hits"][0]
    assert (best["id"], best["score"]) == ("01.bmp", 1)
    failed = python(*command, "--model", "nobody/absent")
    assert (failed.returncode, failed.stderr.count("\n")) == (1, 1)
    assert "cannot download the model nobody/absent" in failed.stderr


# To PyTorch, "cpu:0" is the CPU. To us it is a device like any other, so it stands in for a GPU.
SIMULATED_GPU = """
import torch
from lookalike.features.neural import device_worker, encoder
torch.accelerator.current_accelerator = lambda check_available=False: "cpu:0" if check_available else None
sound = device_worker.runner_on
device_worker.runner_on = lambda *given: lambda pixels, run=sound(*given): {}
device_worker.main()
"""


@pytest.fixture
def gpu(monkeypatch):
    """`gpu(expression)`: PyTorch finds a device, whose vectors are that expression in `run` and `pixels`."""
    monkeypatch.setattr(runtimes, "metadata", SimpleNamespace(version=lambda name: "2.13.0"))
    return lambda expression: monkeypatch.setattr(runtimes, "_DEVICE_WORKER", ("-c", SIMULATED_GPU.format(expression)))


def test_a_device_that_agrees_is_used_and_started_again_after_a_failure(tmp_path, gpu):
    gpu("print('chatter') or (run(pixels) if len(pixels) != 3 else 1 / 0)")
    local = network(saved(tmp_path), device=None)
    rows = pixels(local, range(18))
    run = runtimes.on_device(local.checkpoint, local.side, None)
    with pytest.raises(ModelError, match="on the GPU: division by zero"):
        run(rows["pixels"][:3])
    assert run(rows["pixels"]) == pytest.approx(in_torch(local, rows), abs=1e-5)


@pytest.mark.parametrize(
    ("fault", "note"),
    [
        ("run(pixels[..., ::-1])", "on cpu:0, a probe image gets another vector"),
        ("__import__('os')._exit(134)", "PyTorch's process ended"),
    ],
)
def test_a_faulty_device_leaves_the_work_to_the_cpu(tmp_path, gpu, monkeypatch, caplog, fault, note):
    gpu(fault)
    monkeypatch.setattr(runtimes, "on_cpu", lambda *given: lambda pixels: np.ones((len(pixels), 4), np.float32))
    local = network(saved(tmp_path), device=None)
    with caplog.at_level(logging.WARNING, "lookalike"):
        assert local.finish(pixels(local, [0]))["vectors"].shape == (1, 4)
    assert "The CPU is used" in caplog.text
    assert note in caplog.text


@pytest.mark.parametrize("device", ["cpu", "cpu:0"])
def test_pytorch_never_enters_the_process_that_may_load_faiss(tmp_path, device):
    folder = write_photos(tmp_path / "photos", range(2))
    script = f"""
import sys, lookalike
hits = lookalike.Collection(sys.argv[1]).search(sys.argv[1] + "/01.bmp", 1, "embedding", device={device!r})
print(hits[0].id, "torch" in sys.modules)
"""
    assert python("-c", script, folder).stdout.split() == ["01.bmp", "False"]


def test_a_cached_model_without_its_preprocessing_is_completed_or_refused(tmp_path, monkeypatch):
    import huggingface_hub

    commit, wanted = "c" * 40, {"size": 32, "image_mean": [0.5] * 3, "image_std": [0.5] * 3}
    repository = tmp_path / "models--some--model"
    folder = saved(repository / "snapshots" / commit)
    (folder / "preprocessor_config.json").unlink()
    (repository / "refs").mkdir()
    (repository / "refs" / "main").write_text(commit)
    monkeypatch.setattr(huggingface_hub.constants, "HF_HUB_CACHE", str(tmp_path))
    # Without a network, the Hub's client hands back what the cache has.
    monkeypatch.setattr(huggingface_hub, "snapshot_download", lambda name, **options: folder)
    with pytest.raises(ModelError, match=r"preprocessor_config\.json"):
        checkpoint_of("some/model", None)

    def download(name, revision, **options):
        (repository / "snapshots" / revision / "preprocessor_config.json").write_text(json.dumps(wanted))
        return folder

    monkeypatch.setattr(huggingface_hub, "snapshot_download", download)
    assert input_of(checkpoint_of("some/model", None).folder()) == (32, [0.5] * 3, [0.5] * 3)


def test_a_local_model_must_have_all_its_weights_and_is_told_of_assumed_means(tmp_path, caplog):
    (saved(tmp_path) / "preprocessor_config.json").unlink()
    checkpoint_of(str(tmp_path), None)
    assert "has no preprocessor_config.json" in caplog.text
    shutil.move(tmp_path / "model.safetensors", tmp_path / "model-1.safetensors")
    shards = {"weight_map": {"a": "model-1.safetensors", "b": "model-2.safetensors"}}
    (tmp_path / "model.safetensors.index.json").write_text(json.dumps(shards))
    with pytest.raises(ModelError, match=r"lacks model-2\.safetensors"):
        checkpoint_of(str(tmp_path), None)

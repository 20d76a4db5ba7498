"""The wheel does the main job outside the checkout, without extras, where nothing can be written."""

import json
import os
import subprocess
import sys
import zipfile
from pathlib import Path

from tests.sample_photos import write_photos

ROOT = Path(__file__).parents[1]
EXTRAS = ("distributed", "mlxtend", "onnxruntime", "pillow_heif", "skimage", "torch", "transformers")


def test_a_read_only_install_searches_and_writes_a_report(tmp_path):
    subprocess.run([sys.executable, "-m", "hatchling", "build", "-t", "wheel", "-d", tmp_path], cwd=ROOT, check=True)
    site = tmp_path / "site"
    with zipfile.ZipFile(next(tmp_path.glob("*.whl"))) as wheel:
        wheel.extractall(site)
    assert (site / "lookalike" / "py.typed").exists()
    for name in EXTRAS:
        (site / f"{name}.py").write_text("raise ImportError")
    # A file in a folder's place stops even root from writing there.
    for package in list(site.rglob("__init__.py")):
        package.with_name("__pycache__").touch()
    (tmp_path / "home").touch()
    write_photos(tmp_path / "photos")
    environment = {"PATH": os.environ["PATH"], "HOME": str(tmp_path / "home"), "PYTHONPATH": str(site)}

    def python(*arguments):
        line = [sys.executable, *arguments]
        return subprocess.run(line, cwd=tmp_path, env=environment, capture_output=True, text=True, check=True)

    assert python("-c", "import lookalike; print(lookalike.__file__)").stdout.startswith(str(site))
    search = python("-m", "lookalike", "search", "photos/small.jpg", "photos", "--json", "--html", "report.html")
    assert json.loads(search.stdout)[0]["hits"][0]["id"] == "small.jpg"
    assert "Compiling" in search.stderr
    assert "data:image/" in (tmp_path / "report.html").read_text()

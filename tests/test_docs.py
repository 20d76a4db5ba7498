"""Every example of the README and the docs runs, in the demo's folder, and every link leads somewhere."""

import gzip
import re
import shlex
import shutil
import struct
import subprocess
import sys
from contextlib import ExitStack
from pathlib import Path

import numpy as np
import pytest
from distributed import LocalCluster

from lookalike.cli import samples
from lookalike.cli.main import main

ROOT = Path(__file__).parents[1]
PAGES = sorted([*ROOT.glob("*.md"), *ROOT.glob("docs/*.md")])


@pytest.fixture(scope="module")
def demo_folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("demo")
    for write in (samples.write_digits, samples.write_photos, samples.write_judged):
        write(folder)
    (folder / "mnist").mkdir()
    for published, own in (("train", "digit"), ("t10k", "query")):
        for kind in ("images", "labels"):
            array = np.load(folder / f"{own}-{kind}.npy")[:100].astype(np.uint8)
            content = struct.pack(f">2xBB{array.ndim}I", 8, array.ndim, *array.shape)
            name = f"{published}-{kind}-idx{array.ndim}-ubyte.gz"
            (folder / "mnist" / name).write_bytes(gzip.compress(content + array.tobytes()))
    return folder


def run_line(line, stack, addresses):
    """Addresses in the docs stand for a server and a cluster that this test starts."""
    if "--scheduler" in line and "tcp://10.0.0.1:8786" not in addresses:
        cluster = LocalCluster(1, 1, processes=False, protocol="tcp", host="127.0.0.1", dashboard_address="127.0.0.1:0")
        addresses["tcp://10.0.0.1:8786"] = stack.enter_context(cluster).scheduler_address
    for written, real in addresses.items():
        line = line.replace(written, real)
    program, *arguments = shlex.split(line, comments=True)
    if program == "curl":
        subprocess.run([program, "--fail", "--silent", "--noproxy", "*", *arguments], check=True)
    elif arguments[0] == "serve":
        command = [sys.executable, "-m", "lookalike", *(each for each in arguments if each != "--open"), "--port", "0"]
        server = stack.enter_context(subprocess.Popen(command, stdout=subprocess.PIPE, text=True))
        stack.callback(server.terminate)
        addresses["http://127.0.0.1:8000"] = server.stdout.readline().strip().rstrip("/")
        assert addresses["http://127.0.0.1:8000"].startswith("http://")
    else:
        assert main(arguments) == 0, line


@pytest.mark.parametrize("page", [page for page in PAGES if "```" in page.read_text()], ids=lambda page: page.name)
def test_examples_run(page, demo_folder, tmp_path, monkeypatch):
    monkeypatch.chdir(shutil.copytree(demo_folder, tmp_path / "work"))
    names, addresses = {"__name__": "__main__"}, {"/share/": ""}
    with ExitStack() as stack:
        for language, block in re.findall(r"^```(\w*)\n(.*?)^```", page.read_text(), re.DOTALL | re.MULTILINE):
            if language == "python":
                exec(compile(block, page.name, "exec", dont_inherit=True), names)
            for line in re.findall(r"^(?:lookalike|curl) .*", block * (language == "sh"), re.MULTILINE):
                run_line(line, stack, addresses)


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    for file, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text()):
        target = page.parent / (file or page.name)
        assert target.exists()
        if anchor:
            headings = re.findall(r"^#+ (.*)", target.read_text(), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-") for heading in headings]

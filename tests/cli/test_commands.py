import csv
import io
import json
import os
import subprocess
import sys

import numpy as np
import pytest
from PIL import Image

from lookalike.cli.main import COMMANDS, main
from tests.drawings import characters
from tests.sample_photos import AWKWARD_NAMES, write_photos


@pytest.fixture
def run(capfdbinary, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    write_photos(tmp_path / "photos")
    np.save("glyph-images.npy", characters(18))
    np.save("glyph-labels.npy", np.arange(18) % 6)

    def run(command, *more, status=0):
        assert main([*command.split(), *more]) == status
        return [os.fsdecode(stream) for stream in capfdbinary.readouterr()]

    return run


def test_search_prints_json_csv_and_a_table(run):
    out, err = run("search photos/small.jpg photos -k 8 --json")
    (result,) = json.loads(out)
    assert (result["query"], result["hits"][0]["id"]) == ("photos/small.jpg", "small.jpg")
    assert {hit["id"] for hit in result["hits"]} >= set(AWKWARD_NAMES)
    assert "auto picked" in err
    rows = list(csv.DictReader(io.StringIO(run("search photos/small.jpg photos --csv")[0])))
    assert {row["id"] for row in rows} >= {"'" * name.startswith("=") + name for name in AWKWARD_NAMES}
    assert run("search photos/small.jpg photos")[0].splitlines()[1].split()[:2] == ["1", "small.jpg"]


def test_the_queries_of_a_folder_or_a_stack_are_named_by_id(run):
    results = json.loads(run("search glyph-images.npy glyph-images.npy -k 1 --method eacsm --alpha 9 --json")[0])
    assert [(each["query"], each["hits"][0]["id"]) for each in results] == [(row, row) for row in range(18)]
    results = json.loads(run("search photos photos --method pixels --json")[0])
    assert {each["query"] for each in results} >= set(AWKWARD_NAMES)


def test_an_infinite_score_is_valid_json(run):
    out, _ = run("compare photos/small.jpg photos/collage.jpg --method kl --smoothing 0 --size 9 --json")
    assert json.loads(out)["score"] is None


def test_compare_says_when_it_resizes_and_never_overwrites_an_image(run):
    assert "resized" in run("compare photos/small.jpg photos/copy.jpg --explain map.png")[1]
    assert "resized" not in run("compare photos/small.jpg photos/copy.jpg --method acsm --explain map.png")[1].lower()
    assert Image.open("map.png").width > 300
    assert "choose another name" in run("compare photos/small.jpg map.png --explain photos/copy.jpg", status=2)[1]
    assert "is an input" in run("compare photos/small.jpg map.png --explain map.png", status=2)[1]


def test_evaluate_reports_each_method(run):
    results = json.loads(run("evaluate glyph-images.npy --method auto,js -k 2 --json --plot p.png --html r.html")[0])
    assert [each["method"] for each in results] == ["auto", "js"]
    assert results[0]["precision_at"] == {"1": 1, "2": 1}
    assert Image.open("p.png").width > 300


def test_duplicates_lists_paths_for_other_tools_and_remembers_dismissals(run, tmp_path):
    def copies(*more):
        return run("duplicates photos --list-copies -0", *more)[0].split("\0")[:-1]

    assert copies() == [str(tmp_path / "photos" / name) for name in ("copy.jpg", "small.jpg")]
    assert copies("--dismiss", "astronaut.jpg", "small.jpg") == copies() == [str(tmp_path / "photos" / "copy.jpg")]
    assert len(copies("--restore", "astronaut.jpg", "small.jpg")) == 2


def test_match_aggregate_and_rank(run, tmp_path):
    matches = json.loads(run("match glyph-images.npy glyph-images.npy --json")[0])
    assert all(each["query"] == each["match"] for each in matches)
    (tmp_path / "votes.csv").write_text("Better;Worse\ncollage.jpg;small.jpg\nsmall.jpg;copy.jpg\n")
    columns = "--winner-column Better --loser-column Worse"
    consensus = json.loads(run(f"aggregate votes.csv {columns} --json")[0])
    assert [item["id"] for item in consensus["ranking"]] == ["collage.jpg", "small.jpg", "copy.jpg"]
    ranking = json.loads(run(f"rank glyph-images.npy --judged photos --judgements votes.csv {columns} --json")[0])
    assert len(ranking["ranking"]) == 18


def test_index_and_info_name_what_was_skipped(run, tmp_path):
    (tmp_path / "photos" / "empty\x1b[2J.png").touch()
    _, err = run("index photos --method eacsm,js --index stored")
    assert "Skipped empty\\x1b[2J.png" in err
    info = json.loads(run("info photos --index stored --verify --json")[0])
    assert (info["images"], info["methods"], len(info["skipped"])) == (8, ["eacsm", "js"], 1)


@pytest.mark.parametrize(
    ("command", "status", "message"),
    [
        ("search missing.jpg photos", 1, "cannot read missing.jpg"),
        ("search photos/small.jpg missing", 1, "no such folder"),
        ("search photos/small.jpg photos --method easm", 2, "did you mean"),
        ("search photos/small.jpg photos --alpha 3", 2, "belongs to eacsm"),
        ("search photos/small.jpg photos -k 0", 2, "at least 1"),
        ("search photos/small.jpg photos --region 1,2,3", 2, "X,Y,W,H"),
        ("search photos photos --region 1,2,3,4", 2, "one query image"),
        ("search photos/small.jpg photos --method js --levels 1", 2, "from 2 to 256"),
        ("search photos/small.jpg photos --html nowhere/r.html", 2, "no such folder"),
        ("evaluate photos --labels missing.csv", 1, "missing.csv"),
        ("aggregate photos/small.jpg", 1, "small.jpg"),
        ("serach", 2, "invalid choice"),
    ],
)
def test_a_mistake_is_one_line(run, command, status, message):
    out, err = run(command, status=status)
    assert (out, err.count("\n")) == ("", 1)
    assert message in err


@pytest.mark.parametrize("command", ["", *COMMANDS])
def test_help_imports_no_heavy_library(command):
    arguments = [sys.executable, "-X", "importtime", "-m", "lookalike", *command.split(), "--help"]
    result = subprocess.run(arguments, capture_output=True, text=True, check=True)
    imported = {line.split("|")[-1].strip() for line in result.stderr.splitlines()}
    assert "argparse" in imported
    assert not imported & {"numba", "faiss", "cv2", "PIL", "scipy", "matplotlib", "fastapi", "torch"}


def test_the_demo_runs_every_step(run, tmp_path):
    out, _ = run("demo --folder demo")
    assert "synthetic" in out
    assert out.index("vivid ", out.index("mean rank")) < out.index("faded ")
    assert "motorcycle_left.jpg" in (tmp_path / "demo" / "report.html").read_text()


def test_duplicates_lists_only_spare_files_unless_all_are_asked_for(run, tmp_path):
    Image.open("photos/astronaut.jpg").transpose(Image.Transpose.FLIP_LEFT_RIGHT).save("photos/mirrored.png")
    out, err = run("duplicates photos --list-copies")
    assert [os.path.basename(path) for path in out.splitlines()] == ["copy.jpg", "small.jpg"]
    assert "Spare: 2," in err
    assert len(run("duplicates photos --list-copies --all")[0].splitlines()) == 3
    (group,) = json.loads(run("duplicates photos --json")[0])
    assert group["spare_bytes"] == sum(map(os.path.getsize, out.splitlines()))
    rows = {row["copy"]: row for row in csv.DictReader(io.StringIO(run("duplicates photos --csv")[0]))}
    assert (rows["mirrored.png"]["is_spare"], rows["small.jpg"]["is_spare"]) == ("False", "True")
    assert "mirror image" in rows["mirrored.png"]["reason"]


def test_duplicates_counts_every_against_and_prefers_a_folder(run, tmp_path):
    for folder, name in (("a", "small.jpg"), ("b", "collage.jpg")):
        (tmp_path / folder).mkdir()
        (tmp_path / folder / name).write_bytes((tmp_path / "photos" / name).read_bytes())
    listed = run("duplicates photos --against a --against b --list-copies")[0].splitlines()
    assert sorted(map(os.path.basename, listed)) == ["collage.jpg", "small.jpg"]
    assert "photos/collage.jpg" in run("duplicates . --prefer b --list-copies")[0]

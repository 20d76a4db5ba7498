import zipfile

import pytest
from matplotlib.figure import Figure

from lookalike.cli.main import main
from lookalike.errors import UsageError
from lookalike.reports import figures
from tests.sample_photos import sample


@pytest.fixture
def photos(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "photos").mkdir()
    sample("coins.png", 64).save("photos/a.png")


@pytest.mark.usefixtures("photos")
@pytest.mark.parametrize("name", ["thesis.pdf", "a.svg", "mine.xlsx", "index.html", "notes", "link.png"])
def test_no_flag_replaces_a_file_of_the_user(tmp_path, capsys, name):
    (tmp_path / "link.png").symlink_to("elsewhere.txt")
    (tmp_path / name).write_text("The figure below was made by lookalike.")
    assert main(["duplicates", "photos", "--html", name]) == 2
    assert "choose another name" in capsys.readouterr().err
    assert main(["compare", "photos/a.png", "photos/a.png", "--explain", name]) == 2
    assert (tmp_path / name).read_text() == "The figure below was made by lookalike."


@pytest.mark.usefixtures("photos")
def test_a_report_is_replaced_but_not_an_archive_that_holds_one():
    assert main(["duplicates", "photos", "--html", "report.html"]) == 0
    assert main(["duplicates", "photos", "--html", "report.html"]) == 0
    with zipfile.ZipFile("kept.zip", "w") as archive:
        archive.write("report.html")
    assert main(["duplicates", "photos", "--html", "kept.zip"]) == 2


@pytest.mark.parametrize("suffix", ["png", "jpg", "svg", "pdf"])
def test_a_figure_replaces_only_a_figure_of_ours(tmp_path, suffix):
    ours, theirs = tmp_path / f"ours.{suffix}", tmp_path / f"theirs.{suffix}"
    figures.save(Figure((1, 1)), ours)
    first = ours.read_bytes()
    figures.save(Figure((2, 2)), ours)
    assert ours.read_bytes() != first
    Figure((1, 1)).savefig(theirs)
    with pytest.raises(UsageError, match="choose another name"):
        figures.save(Figure((2, 2)), theirs)

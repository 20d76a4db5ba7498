import os
from pathlib import Path

import pytest
from hypothesis import HealthCheck, settings

import lookalike

settings.register_profile("seeded", derandomize=True, deadline=None, suppress_health_check=list(HealthCheck))
settings.load_profile("seeded")

DATA = Path(os.environ.get("LOOKALIKE_DATA", Path(__file__).parents[2] / "shared" / "data"))


@pytest.fixture(scope="session")
def data():
    """`data("mnist")` is the folder of a public data set; the test is skipped where it is absent."""

    def folder(name):
        if not (DATA / name).exists():
            pytest.skip(f"the data set {name} is not in {DATA}; set LOOKALIKE_DATA")
        return DATA / name

    return folder


@pytest.fixture(autouse=True)
def private_data_folder(tmp_path_factory, monkeypatch):
    monkeypatch.setenv("LOOKALIKE_HOME", str(tmp_path_factory.mktemp("home")))


@pytest.fixture(autouse=True)
def all_cores():
    yield
    lookalike.set_jobs(None)

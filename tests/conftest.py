import os
from pathlib import Path

import pytest

from cli import miniature


@pytest.fixture(scope="session")
def build_folder():
    return Path(os.environ.get("GPUREADY_BUILD", Path(__file__).parents[1] / "build")).resolve()


@pytest.fixture(scope="session")
def binary(build_folder):
    return build_folder / "gpuready"


@pytest.fixture(scope="session")
def built(tmp_path_factory):
    return miniature.build_everything(tmp_path_factory.mktemp("built"))

import os
from pathlib import Path

import pytest

from cli import miniature, miniature_torch


@pytest.fixture(scope="session")
def build_folder():
    return Path(os.environ.get("GPUREADY_BUILD", Path(__file__).parents[1] / "build")).resolve()


@pytest.fixture(scope="session")
def binary(build_folder):
    return build_folder / "gpuready"


@pytest.fixture(scope="session")
def built(tmp_path_factory):
    folder = miniature.build_everything(tmp_path_factory.mktemp("built"))
    miniature_torch.write_wheels(folder / "wheels", folder / "scratch")
    return folder

import shutil
import subprocess
import sys

import pytest

from cli.venv import Venv, offline_variables

AWKWARD_NAME = "my 'env' \"$HOME\" %41 `x` \\n é’"


@pytest.fixture
def make_venv(tmp_path, built, binary):
    def make(name=AWKWARD_NAME, python=sys.executable):
        subprocess.run([python, "-m", "venv", "--without-pip", tmp_path / name], check=True)
        return Venv(tmp_path / name, binary, built / "wheels", offline_variables(tmp_path, built))

    return make


@pytest.fixture
def site(tmp_path, built, binary):
    """A folder that does not exist yet, on a machine with one Python and no other tool."""
    variables = offline_variables(tmp_path, built)
    (variables["PATH"] / "python3").symlink_to(sys.executable)
    return Venv(tmp_path / "new" / AWKWARD_NAME, binary, built / "wheels", variables)


@pytest.fixture
def site_with_uv(site):
    (site.variables["PATH"] / "uv").symlink_to(shutil.which("uv"))
    return site


@pytest.fixture
def venv(make_venv):
    """TensorFlow with cuSOLVER off its path."""
    return make_venv().add_tensorflow()


@pytest.fixture(params=["pip", pytest.param("uv", marks=pytest.mark.ci)])
def bare(request, make_venv):
    """An empty venv with no pip of its own, once with uv on PATH and once without."""
    venv = make_venv()
    if request.param == "uv":
        (venv.variables["PATH"] / "uv").symlink_to(shutil.which("uv"))
    return venv


@pytest.fixture
def fault(built, tmp_path):
    """Gives the variables that stop a program at a write, and a test of whether they did."""

    def arm(kind, at, program="gpuready"):
        mark = tmp_path / "struck"
        shutil.rmtree(mark, ignore_errors=True)
        variables = {"FAULT_PROGRAM": program, "FAULT_KIND": kind, "FAULT_AT": str(at)}
        return variables | {"FAULT_MARK": mark, "LD_PRELOAD": built / "faults.so"}, mark.exists

    return arm

"""The hardware tier itself, on the stand-ins that compute, and the reports that it has saved."""

import sys
from pathlib import Path

import pytest

from hardware import tier

ROOT = Path(__file__).parents[2]
SAMPLES = ROOT / "tests/samples/hardware"


@pytest.fixture
def venv_of_tier(make_venv):
    return make_venv().add_tensorflow("tensorflow-2.20.0")


@pytest.fixture
def run_tier(venv_of_tier, built, tmp_path):
    venv = venv_of_tier
    (venv.variables["PATH"] / "python3").symlink_to(sys.executable)
    settings = {"PATH": f"{venv.variables['PATH']}:/usr/bin:/bin", "GPUREADY": venv.binary}
    settings |= {"OUT": tmp_path / "out", "LD_LIBRARY_PATH": built / "computing driver"}
    return lambda **more: venv.run(
        ROOT / "scripts/test", "hardware", venv.prefix, **settings | more
    )


@pytest.mark.parametrize("saved", sorted(SAMPLES.glob("*.json")), ids=lambda path: path.stem)
def test_the_verdict_on_a_real_gpus_report_is_what_happened_there(binary, saved):
    assert tier.replay(binary, saved) == {}


def test_it_passes_where_all_is_well(run_tier, binary, tmp_path):
    done = run_tier()
    assert (done.returncode, done.stdout.count("pass   verify: ")) == (0, 8), done.stdout
    assert tier.replay(binary, tmp_path / "out/report-1.json") == {}


def test_it_fails_where_doctor_promises_what_training_does_not_keep(run_tier):
    done = run_tier(FAULTY="training-step")
    assert done.returncode == 1
    assert "FAIL   doctor says ok, and a training step fails" in done.stdout


def test_it_tries_pytorch_too(run_tier, venv_of_tier):
    venv_of_tier.add("torch-2.6.0", "typing_extensions-4.15")
    done = run_tier()
    assert (done.returncode, "pass   verify: compile" in done.stdout) == (0, True), done.stdout


def test_with_no_gpu_it_says_so(run_tier):
    done = run_tier(STANDIN_INIT="100")
    assert (done.returncode, "needs an NVIDIA GPU" in done.stdout) == (1, True)

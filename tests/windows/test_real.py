"""Real Windows TensorFlow under Wine is the judge."""

import os

import pytest

from windows.wine import conda_python, files, link_tree, packages, search_path

NVIDIA = ["cuda-runtime", "cublas", "cufft", "curand", "cusolver", "cusparse"]
INDEX_SETTINGS = ["PIP_INDEX_URL", "PIP_TRUSTED_HOST", "PIP_CERT", "PIP_DEFAULT_TIMEOUT"]


def with_tensorflow(prefix, requirement="tensorflow==2.10.1"):
    link_tree(packages(requirement, "numpy<2"), prefix / "Lib/site-packages")
    return prefix


def cuda_folders(major):
    wheels = [f"nvidia-{name}-cu{major}" for name in NVIDIA]
    return sorted(packages(*wheels, f"nvidia-cudnn-cu{major}<9").glob("nvidia/*/bin"))


def agreed_gpus(wine, prefix, **variables):
    answer = wine.ask("doctor", "--python", prefix, **variables)
    assert answer["gpus_listed"] == wine.gpus(prefix / "python.exe", **variables)
    return answer["gpus_listed"], answer["cause"]


def fix_and_undo(wine, prefix, **variables):
    before = files(prefix)
    fixed = wine.ask("fix", "--yes", "--python", prefix, **variables)
    assert (fixed["status"], fixed["gpus_listed"]) == (0, 1)
    assert agreed_gpus(wine, prefix) == (1, None)
    assert wine.ask("undo", "--yes", "--python", prefix, **variables)["status"] == 0
    assert files(prefix) == before


def index_settings():
    return {name: os.environ[name] for name in INDEX_SETTINGS if name in os.environ}


@pytest.mark.windows
def test_pytorch_from_the_usual_index_is_a_cpu_build(wine, conda):
    site = link_tree(packages("torch==2.2.2", "numpy<2"), conda / "Lib/site-packages")
    has_cuda = [conda / "python.exe", "-B", "-c", "import torch; print(torch.version.cuda)"]
    assert wine.run(*has_cuda).stdout.strip() == "None"
    answer = wine.ask("fix", "--dry-run", "--python", conda)
    assert (answer["cause"], answer["gpus_listed"]) == ("cpu-only-build", 0)
    assert answer["steps"][0]["argv"][-2:] == [
        "https://download.pytorch.org/whl/cu121",
        "torch==2.2.2+cu121",
    ]

    (site / "torch/lib/asmjit.dll").unlink()
    assert wine.run(*has_cuda).returncode != 0
    assert wine.ask("doctor", "--python", conda)["gpus_listed"] is None


@pytest.mark.windows
def test_2_10_with_miniature_dlls_off_the_path(wine, conda, unpack):
    unpack(with_tensorflow(conda) / "Lib/site-packages", "nvidia_*")
    assert agreed_gpus(wine, conda) == (0, "library-off-path")
    fix_and_undo(wine, conda)


@pytest.mark.full
@pytest.mark.parametrize(
    ("major", "left_out", "variables", "expected"),
    [
        (11, None, {}, (1, None)),
        (11, "nvidia", {}, (0, "library-missing")),
        (11, "cudnn", {}, (0, "library-missing")),
        (12, None, {}, (0, "library-wrong-major")),
        (11, None, {"CUDA_VISIBLE_DEVICES": "1"}, (0, "gpu-hidden")),
    ],
)
def test_2_10_with_nvidias_dlls(wine, conda, major, left_out, variables, expected):
    folders = [each for each in cuda_folders(major) if left_out not in each.parts]
    variables = variables | {"WINEPATH": search_path(*folders)}
    assert agreed_gpus(wine, with_tensorflow(conda), **variables) == expected
    if expected[1] not in (None, "gpu-hidden"):
        fix_and_undo(wine, conda, **variables | index_settings())


@pytest.mark.full
def test_2_15_has_no_gpu_build(wine, conda):
    on_path = search_path(*cuda_folders(12))
    answer = wine.ask(
        "doctor", "--python", with_tensorflow(conda, "tensorflow==2.15.1"), WINEPATH=on_path
    )
    assert [each["code"] for each in answer["findings"]] == ["windows-no-gpu-build"]
    assert answer["gpus_listed"] == wine.gpus(conda / "python.exe", WINEPATH=on_path) == 0


@pytest.mark.full
@pytest.mark.parametrize(
    "release", ["-gpu==1.15.5", "-gpu==2.0.4", "==2.1.4", "==2.3.4", "==2.4.4", "==2.5.3"]
)
def test_the_dlls_that_doctor_names_are_the_ones_that_it_takes(
    wine, unpack, tmp_path, monkeypatch, release
):
    monkeypatch.setenv("WRAPT_INSTALL_EXTENSIONS", "false")  # it would be compiled for Linux
    prefix = link_tree(conda_python("3.7"), tmp_path / "python")
    link_tree(
        packages("tensorflow" + release, "protobuf<3.21", python="3.7"),
        prefix / "Lib/site-packages",
    )
    card = {"STANDIN_GPUS": "GeForce GTX 1080:6.1:8192"}
    # 1.15 needs this part of the Visual C++ runtime, and Wine's is incomplete.
    for core in prefix.glob("Lib/site-packages/tensorflow_core/python"):
        os.link(prefix / "concrt140.dll", core / "concrt140.dll")
    assert agreed_gpus(wine, prefix, **card) == (int("2.0.4" in release), "library-missing")
    dll = next(unpack(tmp_path / "wheel", "nvidia_cufft*").rglob("*.dll"))
    (tmp_path / "cuda/bin").mkdir(parents=True)
    for name in wine.ask("doctor", "--python", prefix, **card)["findings"][0]["subjects"]:
        os.link(dll, tmp_path / "cuda/bin" / name)
    fixed = wine.ask(
        "fix", "--yes", "--python", prefix, CUDA_PATH=search_path(tmp_path / "cuda"), **card
    )
    assert (fixed["status"], fixed["gpus_listed"]) == (0, 1)


@pytest.mark.full
def test_setup_with_pip(wine, tmp_path):
    prefix = tmp_path / "tf"
    argv = ["setup", "tensorflow==2.10.*", "--env", prefix, "--with", "pip", "--no-verify", "--yes"]
    made = wine.ask(*argv, WINEPATH=search_path(conda_python()), **index_settings())
    assert (made["status"], made["findings"], wine.gpus(prefix / "Scripts/python.exe")) == (
        0,
        [],
        1,
    )
    assert wine.ask("undo", "--yes")["status"] == 0 and not prefix.exists()

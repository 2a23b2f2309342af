"""setup and resolve with the real indexes. Each environment vanishes with its throwaway machine."""

import json
import re
import subprocess
import sys
from pathlib import Path

import pytest

from real import lab
from real.observe import COUNT_GPUS, START_CUDNN

pytestmark = pytest.mark.full

TABLES = lab.tomllib.loads(
    (Path(__file__).parents[2] / "src/frameworks/tensorflow/data/releases.toml").read_text()
)
MINORS = [row["version"] for row in TABLES["release"]]
TURING = {"GPUS": "NVIDIA GeForce RTX 2080 Ti:7.5:11264"}
PASCAL = {"GPUS": "NVIDIA GeForce GTX 1080:6.1:8192"}
# cuDNN 8.6's convolutions need more of a driver than the stand-in has. Its first part does not.
NAME_CUDNN_PART = """
import ctypes
assert ctypes.CDLL("libcudnn.so.8").cudnnOpsInferVersionCheck() == 0
print(*{line.split()[-1] for line in open("/proc/self/maps") if "/libcudnn_ops_infer" in line})
"""
# What the pins are for: an old Keras that trains, saves and loads with today's index.
USE_KERAS = """
import numpy as np, tensorflow as tf
model = tf.keras.Sequential([tf.keras.layers.LSTM(2, input_shape=(3, 1))])
model.compile("sgd", "mse")
model.fit(np.ones((4, 3, 1)), np.ones((4, 2)), verbose=0)
model.save("model.h5")
tf.keras.models.load_model("model.h5", compile=False)
print("trained")
"""
JUDGE = r"""
env -i tf/bin/python -B -c "$1" | tail -1
env -i CUDA_VISIBLE_DEVICES= tf/bin/python -B -c "$2" | tail -1
"""


def set_up(binary, options, standin):
    script = rf"""
        $GPUREADY setup {options} --env tf --yes --no-verify --json | tr -d '\n'; echo
        {JUDGE}
        find tf/lib/ -name cuda_config.h -exec cat {{}} + | xargs -0 printf '%q\n'
        $GPUREADY undo --yes --python tf > /dev/null; ls -d tf 2> /dev/null || echo gone
    """
    starts_cudnn = not re.match(r"1\.|2\.[0-3]\b", options)  # cuDNN 7 has no parts
    count = COUNT_GPUS + START_CUDNN * starts_cudnn
    printed = lab.on_empty_machine({"standin": standin}, binary, script, count, USE_KERAS)
    answer, listed, trained, header, left = printed.splitlines()
    answer = json.loads(answer)
    assert (answer["verdict"], answer["gpus_listed"]) == ("ok", 1)
    assert (listed, trained, left) == ("1", "trained", "gone")
    return answer, header


def resolve(binary, *arguments):
    done = subprocess.run([binary, "resolve", "--json", *arguments], capture_output=True)
    return json.loads(done.stdout)


@pytest.mark.parametrize("minor", [minor for minor in MINORS if minor not in ["1.12", "1.13"]])
def test_each_release(binary, minor):
    answer, header = set_up(binary, minor, TURING)
    assert answer["framework_version"].startswith(minor + ".")
    assert f'TF_CUDA_VERSION "{resolve(binary, minor)["cuda"]}' in header.replace("\\", "")


@pytest.mark.parametrize(
    ("options", "standin", "version"),
    [
        ("", {}, MINORS[-1]),
        ("2.16.1 --with uv", {}, "2.16.1"),
        ("2.21.0 --with pip", {}, "2.21.0"),
        ("'2.12.*' --with conda", {}, "2.12"),
        ("2.19 --with conda", {}, "2.19"),
        ("2.9.1", {}, "2.9.1"),
        ("2.15.0", {}, "2.15.0"),
        ("1.15 --with pip --python-version 3.6", TURING, "1.15"),
        ("", PASCAL, MINORS[-1]),
        (
            "",
            {"GPUS": "H100:9.0:81559", "DRIVER_VERSION": "535.183.01", "CUDA_VERSION": "12020"},
            "2.16",
        ),
        ("", {"GPUS": "RTX 5090:12.0:32607"}, "2.22"),
    ],
)
def test_each_way(binary, options, standin, version):
    assert set_up(binary, options, standin)[0]["framework_version"].startswith(version)


@pytest.mark.parametrize(
    ("spec", "form", "install"),
    [
        ("2.9", "requirements", "uv venv -q -p $PYTHON tf; uv pip install -q -p tf -r file"),
        ("2.10", "pyproject", "mv file pyproject.toml; uv sync -q -p $PYTHON; ln -s .venv tf"),
        ("2.13", "conda", "mv file env.yml; micromamba create -qy -p $PWD/tf -f env.yml"),
    ],
)
def test_each_format_installs_as_it_is(binary, spec, form, install):
    script = f"""
        $GPUREADY resolve {spec} --format {form} > file
        ({install}; $GPUREADY fix --yes --python tf) >&2
        {JUDGE}
    """
    case = {"vars": {"PYTHON": lab.python_of_version("3.10")}}
    printed = lab.on_empty_machine(case, binary, script, COUNT_GPUS + START_CUDNN, USE_KERAS)
    assert printed.splitlines() == ["1", "trained"]


def published_for(package, python, platforms):
    argv = [sys.executable, "-m", "pip", "index", "versions", package, "--only-binary=:all:"]
    argv += ["--python-version", python, *(f"--platform={each}" for each in platforms)]
    printed = subprocess.run(argv, capture_output=True, text=True).stdout
    return set(re.findall(r"\d+\.\d+\.\d+", printed.partition("Available versions:")[2]))


@pytest.mark.parametrize(
    ("system", "platforms"),
    [("linux", ["manylinux2014_x86_64", "manylinux_2_27_x86_64"]), ("windows", ["win_amd64"])],
)
def test_python_ranges_are_those_of_the_published_wheels(binary, system, platforms):
    pythons = [f"3.{minor}" for minor in range(3, 16)]
    offered = {
        (package, python): published_for(package, python, platforms)
        for package in ["tensorflow", "tensorflow-gpu"]
        for python in pythons
    }
    for row in TABLES["release"]:
        for version in [f"{row['version']}.{patch}" for patch in row["patches"]]:
            answer = resolve(binary, version, "--os", system)
            if answer["verdict"] == "ok":
                package = answer["requirements"][0].split("=")[0].split("[")[0]
                found = [python for python in pythons if version in offered[package, python]]
                stated = [answer["python_min"], answer["python_max"]]
                assert found[:1] + found[-1:] == stated, version


def test_a_real_cudnn_archive_wins_over_the_wheel_and_activation_works(binary):
    script = r"""
        mkdir cuda; cp -rs $SITE/nvidia/cudnn/{lib,include} cuda
        tar -ch cuda | gzip -1 > cudnn-11.8-linux-x64.tgz
        $GPUREADY setup --env $ENV --cudnn *.tgz --yes --no-verify >&2
        env -i $ENV/bin/python -B -c "$0" | tail -2
        eval "$(micromamba shell hook --shell bash)"
        micromamba activate $ENV; ls $LD_LIBRARY_PATH | grep libcublas.so
        micromamba deactivate; echo ${LD_LIBRARY_PATH-unset}
    """
    count = COUNT_GPUS + NAME_CUDNN_PART
    printed = lab.on_machine({"env": "tf212-conda"}, binary, "bash", "-c", script, count)
    listed, cudnn, linked, variable = printed.splitlines()
    assert (listed, linked, variable) == ("1", "libcublas.so.11", "unset")
    assert "/.gpuready/cudnn-8.6.0/lib/" in cudnn


def test_conda_fetches_the_python_for_a_venv(binary):
    script = f"""
        PYENV_ROOT=/none PATH=$(dirname "$(which micromamba)") $GPUREADY setup 2.8 --env tf \\
          --python-version 3.9 --yes --no-verify >&2
        readlink -f tf/bin/python | grep -c .gpuready/python
        {JUDGE}
    """
    printed = lab.on_empty_machine({}, binary, script, COUNT_GPUS, USE_KERAS)
    assert printed.splitlines() == ["1", "1", "trained"]


def test_undo_removes_what_an_old_pip_installed_with_setup_py(binary):
    script = """
        micromamba create -qy -p ./base -c conda-forge python=3.6 > /dev/null
        base/bin/python -m venv old
        PATH=/usr/bin:/bin $GPUREADY add gast==0.2.2 --python old --yes > /dev/null
        ls -d old/lib/*/site-packages/gast*
        $GPUREADY undo --yes --python old > /dev/null; find old -name 'gast*'; echo end
    """
    names = [line.split("/")[-1] for line in lab.on_empty_machine({}, binary, script).split()]
    assert names == ["gast", "gast-0.2.2-py3.6.egg-info", "end"]

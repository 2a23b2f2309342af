import json
import shutil
import sys

import pytest
from snapshot import matches_snapshot

from cli.indexes import BACKEND
from cli.miniature import TAG, write_wheel

HIDES = 'import os\nos.environ["CUDA_VISIBLE_DEVICES"] = "1"\nopen("ran", "w")\nimport tensorflow\n'


def write(venv, **files):
    folder = venv.variables["HOME"] / "paper"
    for name, text in files.items():
        path = folder / name.replace("__", "/").replace("_", ".")
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(text)
    return folder


def contents(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


@pytest.fixture
def sound(make_venv):
    return make_venv().add_tensorflow("tensorflow-2.20.0")


def first_finding(venv, code):
    answer = venv.ask("doctor", write(venv, train_py=code) / "train.py")
    finding = answer["findings"][0]
    return answer["status"], finding["code"], finding["severity"], json.dumps(finding)


@pytest.mark.parametrize(
    ("code", "expected", "line"),
    [
        (HIDES, (1, "gpu-hidden", "error"), 2),
        (HIDES.replace("\nos.", "\nif x: os."), (0, "gpu-hidden", "warning"), 2),
        ("import tensorflow as tf\ntf.placeholder(1)", (1, "code-outdated", "error"), 2),
        ("import tensorflow as tf\n\ntf.device('/gpu:2')", (0, "device-missing", "warning"), 3),
        (
            "import tensorflow as tf\ntf.config.set_visible_devices([], 'GPU')",
            (1, "gpu-hidden", "error"),
            2,
        ),
    ],
)
def test_doctor_gives_the_file_and_line(sound, code, expected, line):
    *found, text = first_finding(sound, code)
    assert tuple(found) == expected and f"train.py:{line}" in text
    assert sound.codes() == []
    assert not list(sound.variables["HOME"].rglob("ran"))


def test_another_framework_does_not_vouch_for_a_project(sound):
    project = write(sound, train_py="import runpy\n", model_py="import torch\n")
    answer = sound.ask("doctor", project)
    assert answer["verdict"] == "unknown" and "model.py:1" in str(answer["remarks"])
    write(sound, model_py="import torch, tensorflow\n")
    assert sound.ask("doctor", project)["verdict"] == "ok"


def test_a_path_that_is_no_project_is_refused(sound):
    assert matches_snapshot(sound.ask("doctor", "absent.py")["error"]["message"])
    assert "--python" in sound.ask("doctor", sound.prefix)["error"]["hint"]


def test_setup_installs_the_whole_project_and_leaves_it_alone(site):
    project = write(site, requirements_txt="tensorflow-gpu==2.20.0\nipykernel\npywin32\n")
    before = contents(write(site, train_py=HIDES + "import unheard_of\n"))
    answer = site.set_up(project)
    assert (answer["status"], answer["framework_version"], site.gpus()) == (1, "2.20.0", 1)
    assert (site.site / "ipykernel_launcher.py").exists()
    assert "train.py:2" in str(answer["findings"]) and "unheard_of" in str(answer["findings"])
    assert contents(project) == before
    assert site.undo()["status"] == 0 and not site.prefix.exists()


def test_setup_says_which_of_the_projects_packages_does_not_import(site, tmp_path):
    write_wheel(tmp_path, "arcade-1", {"arcade.py": "raise ValueError('too new a Python')"})
    requirements = f"tensorflow==2.20.0\n./arcade-1-{TAG}.whl"
    project = write(site, requirements_txt=requirements, train_py="import tensorflow, arcade")
    shutil.move(next(tmp_path.glob("arcade*.whl")), project)
    answer = site.set_up(project)
    assert (answer["status"], answer["findings"][0]["subjects"]) == (1, ["arcade"])
    assert "ValueError: too new" in answer["findings"][0]["evidence"][0]


def test_setup_takes_the_project_that_it_is_run_in(site):
    (site.variables["HOME"] / "requirements.txt").write_text("tensorflow==2.17.0\n")
    said = site.gpuready("setup", "--env", site.prefix, "--dry-run").stdout
    assert "TensorFlow 2.17.0 fits" in said and "going by requirements.txt" in said


def test_a_release_that_cannot_run_here_is_refused_with_the_nearest(site):
    project = write(site, requirements_txt="torch==1.13.1\n")
    answer = site.set_up(project, "--target", "gpu=12.0")
    assert answer["status"] == 1 and not site.prefix.exists()
    assert f"{project.name} torch 2." in answer["findings"][0]["remedy"]


def test_what_a_stranger_would_have_run_is_in_the_plan(site):
    project = write(
        site,
        requirements_txt="--extra-index-url https://wheels.example/simple\ntensorflow==2.20.0\n"
        "git+https://code.example/tool.git\n-e ./own\n",
        own__setup_py="setup(name='own')",
    )
    plan = " ".join(site.gpuready("setup", project, "--env", "e", "--dry-run").stdout.split())
    for part in ["wheels.example/simple", "code.example/tool.git", "own as an editable package"]:
        assert part in plan


def test_a_local_package_is_installed_after_the_framework(site):
    project = write(
        site,
        requirements_txt="./own\ntensorflow==2.20.0\n",
        own__pyproject_toml='[build-system]\nrequires = []\nbuild-backend = "make"\n'
        'backend-path = ["."]\n'
        '[project]\nname = "own"\nversion = "1"\ndependencies = ["ipykernel"]',
        own__make_py=BACKEND,
    )
    write_wheel(project / "own", "own-1", {"own.py": ""})
    assert site.set_up(project)["status"] == 0
    assert site.run(site.python, "-c", "import own, ipykernel_launcher").returncode == 0


@pytest.mark.ci
def test_an_old_project_gets_packages_of_its_time(site_with_uv, tmp_path):
    project = write(site_with_uv, requirements_txt="tensorflow==2.17.0\n")
    write_wheel(tmp_path, "setuptools-80.0", {})
    site_with_uv.variables["UV_FIND_LINKS"] = f"{site_with_uv.wheels},{tmp_path}"
    commands = [
        step.get("argv") or [] for step in site_with_uv.set_up(project, "--dry-run")["steps"]
    ]
    install = " ".join(next(argv for argv in commands if "install" in argv))
    assert "--exclude-newer 2025-07-01" in install and "setuptools<81" in install


@pytest.mark.ci
def test_the_repair_of_a_uv_project_outlives_its_sync(make_venv):
    venv = make_venv("paper/.venv").add_tensorflow("tensorflow-2.17.0", numpy="2.0.0")
    uv = venv.variables["PATH"] / "uv"
    uv.symlink_to(shutil.which("uv"))
    venv.variables["UV_NO_INDEX"] = "1"
    python = "{}.{}".format(*sys.version_info)
    project = write(
        venv,
        pyproject_toml=f'[project]\nname = "paper"\nversion = "1"\n'
        f'requires-python = "=={python}.*"\n'
        'dependencies = ["tensorflow==2.17.0"]  # mine\n',
    )
    assert venv.run(uv, "lock", "--project", project).returncode == 0
    before = contents(project)
    manifest = project / "pyproject.toml"

    assert "uv add" in str(venv.ask("fix", "--yes")["notes"])
    assert manifest.read_bytes() == before[manifest]
    assert venv.undo()["status"] == 0

    assert venv.ask("fix", "--yes", "--edit-manifest")["status"] == 0
    assert "numpy" in manifest.read_text() and "# mine" in manifest.read_text()
    assert venv.run(uv, "sync", "--inexact", "--project", project).returncode == 0
    assert venv.codes() == []
    assert venv.undo()["status"] == 0
    assert contents(project).items() >= before.items()


@pytest.mark.parametrize(("bound", "version"), [("3.9", "2.6.0"), ("3.12", "2.4.1")])
@pytest.mark.parametrize("step", [1, -1])
def test_the_pin_for_the_chosen_python_counts(site, tmp_path, bound, version, step):
    pins = [f'2.4.1; python_version < "{bound}"', f'2.6.0; python_version >= "{bound}"']
    (tmp_path / "requirements.txt").write_text("".join(f"torch=={pin}\n" for pin in pins[::step]))
    answer = site.ask("resolve", "requirements.txt", "--python-version", "3.11")
    assert answer["version"] == version


def test_an_empty_spec_still_takes_the_project_here(site, tmp_path):
    (tmp_path / "requirements.txt").write_text("torch==2.4.0\n")
    assert site.ask("setup", "", "--dry-run")["version"] == "2.4.0"


@pytest.mark.parametrize(
    ("module", "code", "expected"),
    [
        ("def kept(): pass", "tf.parts.gone()", [("code-outdated", "error")]),
        ("def kept(): pass", "def f(): tf.parts.gone()", [("code-outdated", "warning")]),
        ("def kept(): pass", "tf.parts.kept.anything", []),
        ("def kept(): pass", "if new: tf.parts.gone()", []),
        ("from .more import *", "tf.parts.gone()", []),
        ("def __getattr__(name): pass", "tf.parts.gone()", []),
    ],
)
def test_a_removed_name_is_told_from_the_installed_files(sound, module, code, expected):
    (sound.site / "tensorflow/parts").mkdir()
    (sound.site / "tensorflow/parts/__init__.py").write_text(module)
    answer = sound.ask("doctor", write(sound, train_py="import tensorflow as tf\n" + code))
    assert [(each["code"], each["severity"]) for each in answer["findings"]] == expected


def test_doctor_sends_a_fresh_clone_to_setup(make_venv):
    empty = make_venv()
    write(empty, train_py="import torch")
    assert empty.ask("doctor", "./paper")["findings"][0]["remedy"].endswith(
        "gpuready setup ./paper"
    )

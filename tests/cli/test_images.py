import os
import re
import shutil
import textwrap
from pathlib import Path

import pytest

from cli.indexes import go_online, serving, write_files
from cli.miniature import write_wheel

ROOT = Path(__file__).parents[2]
TARGET = "gpu=A100,driver=550.54"


@pytest.mark.parametrize("spec", ["torch", "jax", "tensorflow", "tensorflow torch"])
def test_doctor_finds_no_fault_in_the_dockerfile_that_resolve_writes(site, spec):
    written = site.gpuready("resolve", spec, "--format", "dockerfile", "--target", TARGET).stdout
    assert written.splitlines()[-1].startswith('RUN ["gpuready", "doctor"')
    (site.variables["HOME"] / "Dockerfile").write_text(written)
    answer = site.ask("doctor", "Dockerfile", "--target", TARGET)
    assert (answer["status"], answer["findings"]) == (0, [])


def test_the_action_fails_for_any_file_or_project_that_cannot_work(site):
    home = site.variables["HOME"]
    (home / "a Dockerfile").write_text("FROM python:3.12\nRUN pip install torch==2.6.0\n")
    (home / "Dockerfile.b").write_text("FROM python:3.12\nRUN pip install jax\n")
    (home / "paper").mkdir()
    (home / "paper/requirements.txt").write_text("torch==2.6.0\n")

    def status(**inputs):
        path = f"{site.binary.parent}:/usr/bin:/bin"
        return site.run(ROOT / "scripts/action", PATH=path, **inputs).returncode

    assert status(FILES="a Dockerfile\r\n\r\n", PROJECT="paper", TARGET=TARGET) == 0
    assert status(FILES="a Dockerfile\nDockerfile.b", PROJECT="paper") == 1
    assert status(PROJECT="paper", TARGET="gpu=12.0") == 1
    assert status(PROJECT=home / "paper", TARGET=TARGET) == 0
    assert status() == 2


@pytest.mark.parametrize(
    "name",
    ["Dockerfile_gpu", "a/gpu.dockerfile", "Containerfile", "compose.yml", ".devcontainer.json"],
)
def test_doctor_takes_each_name_that_the_hook_hands_it(site, name):
    pattern = re.search("files: '(.*)'", (ROOT / ".pre-commit-hooks.yaml").read_text())[1]
    assert re.search(pattern, name)
    path = site.variables["HOME"] / name
    path.parent.mkdir(exist_ok=True)
    image = "tensorflow/tensorflow:2.15.0-gpu"
    texts = {".yml": f"services:\n a:\n  image: {image}", ".json": f'{{"image": "{image}"}}'}
    path.write_text(texts.get(path.suffix, f"FROM {image}"))
    assert name in site.ask("doctor", name)["summary"]


@pytest.mark.ci
def test_with_the_index_it_learns_what_each_install_brings(site_with_uv, tmp_path):
    site, shop = site_with_uv, tmp_path / "shop"
    shop.mkdir()
    write_wheel(shop, "pinning-1.0", {"pinning.py": ""}, ["torch==2.6.0"])
    write_wheel(shop, "pip-1.0", {"pip.py": ""})
    write_wheel(shop, "easy-1.0", {"easy.py": ""}, ["torch"])

    def judge(lines, *options):
        (site.variables["HOME"] / "Dockerfile").write_text(f"FROM python:3.12\n{lines}\n")
        answer = site.ask("doctor", "Dockerfile", "--target", "gpu=12.0", *options)
        return answer["verdict"], *(each["code"] for each in answer["findings"])

    with serving(shop, site.wheels, site.wheels / "torch") as index:
        go_online(site, index)
        own = '[[tool.uv.index]]\nurl = "https://ours.example/simple"\n'
        (site.variables["HOME"] / "pyproject.toml").write_text(own)
        first = "RUN pip install torch==2.10.0\nRUN pip install "
        assert judge(first + "pinning") == judge(first + "easy") == ("unknown",)
        assert index.requests == []
        assert judge(first + "easy", "--online") == ("ok",)
        assert judge(first + "pinning", "--online") == ("problem", "gpu-too-new")
        conflict = "RUN pip install pinning torch==2.10.0"
        assert judge(conflict, "--online") == ("problem", "package-conflict")
        assert judge(conflict + " --use-deprecated=legacy-resolver", "--online")[0] == "unknown"
        private = "RUN pip install ours -i https://ours.example/simple"
        assert judge(private, "--online") == ("unknown",)
        assert "ours" not in str(index.requests)
        assert judge("RUN pip install torch==2.10.0 easy==2", "--online") == (
            "problem",
            "release-unknown",
        )
        assert judge("RUN pip install torch==2.10.0 easy==2 && a || true", "--online") == (
            "unknown",
        )
        assert judge("RUN pip install torch==2.10.0 absent", "--online")[0] == "problem"
        conda = "FROM continuumio/miniconda3\nRUN pip install torch==2.6.0\nRUN pip install "
        assert judge(conda + "easy") == ("unknown", "gpu-too-new")
        assert judge(conda + "easy", "--online") == ("problem", "gpu-too-new")
        fallback = "RUN pip install torch==2.10.0 {} || pip install pinning"
        assert judge(fallback.format("easy"), "--online") == ("ok",)
        assert judge(fallback.format("easy==2"), "--online")[0] == "unknown"


@pytest.mark.ci
def test_with_the_index_it_reads_the_public_repositories_too(site_with_uv, tmp_path):
    """git's own settings lead it to a local folder. The variables are those of one of its hooks."""
    site, home = site_with_uv, site_with_uv.variables["HOME"]
    site.variables["PATH"] = f"{site.variables['PATH']}:{Path(shutil.which('git')).parent}"
    repository = tmp_path / "host/us/tool"
    setup = (
        "import setuptools\nopen({!r}, 'w')\nsetuptools.setup(name='b', install_requires=[{!r}])"
    )

    def git(*words):
        person = ["-c", "user.name=a", "-c", "user.email=a@a.example"]
        assert site.run("git", "-C", repository, *person, *words).returncode == 0

    for tag, wanted in [("old", "torch==2.6.0"), ("new", "torch")]:
        write_files(repository, {"setup.py": setup.format(str(tmp_path / "ran"), wanted)})
        for words in ["init -q", "add .", "commit -qm a", f"tag {tag}"]:
            git(*words.split())
    write_files(repository, {"pins/req-gpu.txt": "torch==2.6.0", "extra.txt": "torch==2.6.0"})
    (repository / "requirements.txt").symlink_to("pins/req-gpu.txt")
    git("add", ".")
    git("commit", "-qm", "a")
    for host in ["github.com", "ours.example"]:
        git("config", "--global", "--add", f"url.{tmp_path}/host/.insteadOf", f"https://{host}/")

    def judge(command, *options):
        text = f"FROM python:3.12\nRUN pip install torch==2.10.0\nRUN {command}\n"
        (home / "Dockerfile").write_text(text)
        words = ["doctor", "Dockerfile", "--target", "gpu=12.0", *options]
        answer = site.ask(*words, GIT_INDEX_FILE=tmp_path / "index")
        return answer["verdict"], *(each["evidence"][0] for each in answer["findings"])

    too_old = ("problem", "github.com/us/tool@old/setup.py:3 installs torch==2.6.0.")
    with serving(site.wheels, site.wheels / "torch") as index:
        go_online(site, index)
        package = "pip install git+https://github.com/us/tool.git"
        assert judge(package) == ("unknown",)
        assert judge(package, "--online") == ("ok",)
        assert judge(package + "@old", "--online") == too_old
        assert judge(package + "@absent", "--online") == ("unknown",)
        assert judge(package.replace("github.com", "ours.example"), "--online") == ("unknown",)
        clone = "git clone https://github.com/us/tool && cd tool && {} && pip install -e ."
        assert judge(clone.format("ls"), "--online") == ("ok",)
        assert judge(clone.format("git checkout old"), "--online") == too_old
        assert judge(clone.format("git apply a.patch"), "--online") == ("unknown",)
        assert judge(clone.format("pip install -r requirements.txt"), "--online")[0] == "problem"
        # A file that is not fetched may still be there.
        if_there = "if [ -f extra.txt ]; then pip install -r extra.txt; fi"
        assert judge(clone.format(if_there), "--online") == ("unknown",)
    assert not (tmp_path / "ran").exists()
    assert not (tmp_path / "index").exists()


@pytest.mark.ci
def test_the_hook_under_pre_commit(site, tmp_path):
    """The hook's own entry and patterns, with the program that is built already."""
    home = site.variables["HOME"]
    hooks = (
        (ROOT / ".pre-commit-hooks.yaml")
        .read_text()
        .replace("language: python", "language: system")
    )
    (home / "hooks.yml").write_text(
        "repos:\n- repo: local\n  hooks:\n" + textwrap.indent(hooks, "  ")
    )
    path = f"{site.binary.parent}:{os.environ['PATH']}"
    site.run("git", "init", "-q", PATH=path)

    def status(name, text):
        (home / name).parent.mkdir(parents=True, exist_ok=True)
        (home / name).write_text(text)
        argv = ["pre-commit", "run", "--config", "hooks.yml", "gpuready-images", "--files", name]
        return site.run(*argv, PATH=path).returncode

    for name in ["Dockerfile_gpu", "gpu.dockerfile", "a/dockerfile"]:
        assert status(name, "FROM python:3.12\nRUN pip install jax\n") == 1
        assert status(name, "FROM pytorch/pytorch\n") == 0
    assert status(".github/workflows/compose-test.yml", "on: push\n") == 0
    assert status("compose.yaml", "include: [oci://a.example/b]\n") == 0


def test_a_root_is_checked_with_its_own_variables(site, make_venv, tmp_path):
    """A sandbox's scripts and --env-file both count. The terminal's own variables do not."""
    venv = make_venv("venv").add_tensorflow("tensorflow-2.20.0")
    root = tmp_path / "root"
    mapped = Path("/proc/self/maps").read_text().split()
    libc = Path(next(word for word in mapped if "/libc.so" in word))
    for file in [libc, *libc.parent.glob("ld-linux*"), *libc.parent.glob("libdl.so.2")]:
        (root / "usr/lib" / libc.parent.name).mkdir(parents=True, exist_ok=True)
        shutil.copy(file, root / "usr/lib" / libc.parent.name)
    (root / "lib").symlink_to("usr/lib")
    shutil.copytree(venv.prefix / "lib", root / "usr/local/lib")
    python = venv.site.parent.name
    write_files(root, {f"usr/local/lib/{python}/os.py": "", "usr/local/bin/.keep": ""})
    shutil.copy(venv.python, root / "usr/local/bin" / python)
    (root / "usr/local/bin/python").symlink_to(python)

    def verdict(*options, **variables):
        return site.ask("doctor", "--root", root, *options, **variables)["verdict"]

    assert verdict("--target", TARGET, CUDA_VISIBLE_DEVICES="") == "ok"
    (tmp_path / "image.env").write_text("CUDA_VISIBLE_DEVICES=-1\n")
    assert verdict("--env-file", tmp_path / "image.env") == "problem"
    script = ".singularity.d/env/90-environment.sh"
    write_files(root, {script: "A=-1\nexport CUDA_VISIBLE_DEVICES=${B:-$A}\n"})
    assert verdict() == "problem"
    write_files(root, {script: "export CUDA_VISIBLE_DEVICES=$(choose)\n"})
    assert verdict() == "unknown"

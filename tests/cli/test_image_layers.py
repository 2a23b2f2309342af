"""fix and undo in a container, where the environment belongs to the image."""

import itertools
import os
import resource
import subprocess
import time

import pytest

from cli.test_interruptions import differences

pytestmark = pytest.mark.ci


@pytest.fixture
def start_container(tmp_path):
    """Mounts a writable layer over a venv, and gives that layer's folder."""
    mounted = []

    def start(venv):
        layers = tmp_path / f"layers{len(mounted)}"
        (layers / "work").mkdir(parents=True)
        venv.prefix.rename(layers / "image")
        time.sleep(0.02)  # file times move in steps of a few milliseconds
        for folder in [venv.prefix, layers / "written"]:
            folder.mkdir()
        options = "lowerdir=image,upperdir=written,workdir=work"
        subprocess.run(["mount", "-t", "overlay", "-o", options, "-", venv.prefix], cwd=layers)
        assert os.path.ismount(venv.prefix)
        mounted.append(venv.prefix)
        return layers / "written"

    yield start
    for prefix in mounted:
        subprocess.run(["umount", prefix], check=True)


@pytest.fixture
def broken(bare):
    """TensorFlow beside a NumPy that fix has to replace, and that the user has patched."""
    bare.add_tensorflow("tensorflow-2.17.0", numpy="2.0.0")
    with (bare.site / "numpy/__init__.py").open("a") as file:
        file.write("# my patch\n")
    return bare


def test_only_what_is_replaced_is_copied_out_of_the_image(broken, start_container):
    original = broken.tree()
    written = start_container(broken)
    assert broken.ask("fix", "--yes")["status"] == 0
    assert list(written.rglob("numpy-1.26.4.dist-info"))
    assert not list(written.rglob("libtensorflow*")) and not list(written.rglob("libcudnn*"))
    broken.variables["PIP_FIND_LINKS"] = broken.variables["UV_FIND_LINKS"] = "/nowhere"
    assert broken.undo()["status"] == 0
    assert differences(broken.tree(), original) == []


def test_a_low_limit_on_open_files_loses_nothing(broken, start_container):
    original = broken.tree()
    written = start_container(broken)
    subprocess.run(
        [broken.binary, "fix", "--yes"],
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_NOFILE, (1024, 1027)),
        check=True,
        **broken.options({}),
    )
    assert list(written.rglob("tensorflow-2.17.0.dist-info/*"))
    assert broken.undo()["status"] == 0
    assert differences(broken.tree(), original) == []


@pytest.mark.slow
def test_undo_after_a_kill_brings_back_the_release_and_keeps_the_patch(
    broken, start_container, fault
):
    reinstalled = 0
    for at in itertools.count(1, 2):
        venv = broken.copy_to(broken.prefix.with_name(f"container {at}"))
        start_container(venv)
        variables, struck = fault("kill", at)
        venv.gpuready("fix", "--yes", **variables)
        if not struck():
            break
        assert venv.undo()["status"] == 0, at
        assert [each.name for each in venv.site.glob("numpy-*")] == ["numpy-2.0.0.dist-info"], at
        code = (venv.site / "numpy/__init__.py").read_text()
        assert code.startswith("# 2.0.0\n"), at
        if "my patch" not in code:
            reinstalled += 1
            (saved,) = (venv.site / ".gpuready/set-aside").rglob("numpy/__init__.py")
            assert "my patch" in saved.read_text(), at
    assert reinstalled > 0

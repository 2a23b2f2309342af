"""What the programs of earlier releases have stored is undone and replayed by today's."""

import shutil
import subprocess
from dataclasses import replace
from pathlib import Path

import pytest

from cli.miniature import write_wheel
from real.lab import CACHE

pytestmark = pytest.mark.full


@pytest.fixture(scope="module", params=["1135b49", "d491977"])
def earlier(request):
    folder = CACHE / request.param
    if not (folder / "gpuready").exists():
        (folder / "source").mkdir(parents=True, exist_ok=True)
        archive = subprocess.check_output(
            ["git", "archive", request.param], cwd=Path(__file__).parents[2]
        )
        subprocess.run(["tar", "-xC", folder / "source"], input=archive, check=True)
        subprocess.run(["cmake", "-S", folder / "source", "-B", folder], check=True)
        subprocess.run(["cmake", "--build", folder, "--parallel", "2"], check=True)
    return lambda venv: replace(venv, binary=folder / "gpuready")


@pytest.mark.parametrize("stem", ["tensorflow-2.19.0", "tensorflow_cpu-2.20.0"])
def test_its_repair_is_undone(earlier, bare, stem):
    def packages():
        return {name: entry for name, entry in bare.tree().items() if ".dist-info/" not in name}

    bare.add_tensorflow(stem).variables["PIP_NO_COMPILE"] = "0"  # which pip takes for yes
    before = packages()
    assert (earlier(bare).ask("fix", "--yes")["status"], bare.gpus()) == (0, 1)
    assert (bare.undo()["status"], packages()) == (0, before)


@pytest.mark.parametrize("with_uv", [False, True])
def test_its_setup_is_undone(earlier, site, tmp_path, with_uv):
    if with_uv:
        (site.variables["PATH"] / "uv").symlink_to(shutil.which("uv"))
    assert earlier(site).set_up("2.19", "--kernel", "old")["status"] == 0
    assert site.undo()["status"] == 0
    assert not site.prefix.exists() and list(tmp_path.glob(".local/**/*.json")) == []


def test_its_setup_is_taken_up_and_edits_in_it_stay(earlier, site_with_uv):
    site = site_with_uv
    earlier(site).set_up("2.19")
    assert site.set_up("2.20")["framework_version"] == "2.20.0"
    (site.site / "mine.py").write_text("mine")
    assert site.ask("undo", "--all", "--yes")["status"] == 0
    assert (site.site / "mine.py").exists() and not (site.site / "tensorflow").exists()


def test_its_report_is_replayed(earlier, venv, tmp_path):
    (tmp_path / "report.json").write_text(earlier(venv).gpuready("report").stdout)
    finding = venv.ask("doctor", "--from", "report.json")["findings"][0]
    assert (finding["code"], finding["subjects"]) == ("library-off-path", ["libcusolver.so.99"])


# The first release could not set up a project.
@pytest.mark.parametrize("earlier", ["d491977"], indirect=True)
def test_its_setup_of_a_project_is_undone(earlier, site_with_uv, tmp_path):
    (tmp_path / "paper").mkdir()
    (tmp_path / "paper/requirements.txt").write_text("tensorflow==2.19.0\nkeras\n")
    write_wheel(tmp_path, "setuptools-80.0", {})  # an old project gets it
    site_with_uv.variables["UV_FIND_LINKS"] = f"{site_with_uv.wheels},{tmp_path}"
    assert earlier(site_with_uv).set_up("paper")["status"] == 0
    assert (site_with_uv.undo()["status"], site_with_uv.prefix.exists()) == (0, False)

"""setup --wsl against the stand-in wsl.exe, in each state."""

import shutil
import subprocess

import pytest

from windows.wine import STANDIN, compile_for_windows, windows_path

pytestmark = pytest.mark.windows

VERSION_KEY = r"HKLM\SOFTWARE\Microsoft\Windows NT\CurrentVersion"
PENDING_KEY = (
    r"HKLM\SOFTWARE\Microsoft\Windows\CurrentVersion\Component Based Servicing\RebootPending"
)
HEADING = "  NOM              ÉTAT                  VERSION\r\n"
READY = HEADING + "* Ubuntu           En cours d'exécution  2\r\n"
FIRST_VERSION = HEADING + "* Ubuntu           Arrêté                1\r\n"
DOCKER = HEADING + "* docker-desktop   Arrêté                2\r\n"
INSTALL = ["--install", "-d", "Ubuntu"]
CONVERT = ["--set-version", "Ubuntu", "2"]


class Wsl:
    def __init__(self, wine, folder):
        self.wine, self.folder = wine, folder
        self.home = folder / "home of zoë"

    def lists(self, now=None, later=None, encoding="utf-16-le"):
        for name, text in [("wsl-list", now), ("wsl-next", later)]:
            if text:
                (self.folder / name).write_bytes(text.encode(encoding))

    def set_up(self, *argv, **variables):
        return self.wine.ask("setup", "--wsl", *argv, STANDIN_WSL_HOME=self.home, **variables)

    def calls(self):
        """All but the questions."""
        log = self.folder / "wsl-calls"
        calls = [line.split("\t") for line in log.read_text().splitlines()] if log.exists() else []
        return [
            each for each in calls if not {"--status", "--list", "printenv", "wslpath"} & set(each)
        ]


@pytest.fixture(scope="module")
def stand_in(tmp_path_factory):
    return compile_for_windows(
        tmp_path_factory.mktemp("wsl") / "wsl.exe", STANDIN / "wsl.c", "-municode"
    )


@pytest.fixture
def wsl(wine, binary, stand_in, tmp_path):
    shipped = tmp_path / "the download"
    shipped.mkdir()
    shutil.copy(binary, shipped)
    wine.binary = shutil.copy(wine.binary, shipped)
    shutil.copy(stand_in, wine.system32)
    wine.register(VERSION_KEY, "CurrentBuildNumber", "22631")
    yield Wsl(wine, tmp_path)
    wine.run("reg", "delete", PENDING_KEY, "/f")
    for settings in wine.drive.glob("users/*/.wslconfig"):
        settings.unlink()


@pytest.mark.parametrize("encoding", ["utf-16-le", "utf-8"])
def test_a_ready_distribution_gets_a_gpuready_that_runs(wsl, tmp_path, encoding):
    wsl.lists(READY, encoding=encoding)
    answer = wsl.set_up(
        "2.19", "--yes", "--target", "gpu=8.9,driver=550.54", "--find-links", tmp_path
    )
    assert (answer["verdict"], answer["status"]) == ("from inside", 7)
    copy, setup = wsl.calls()
    assert copy[:5] == setup[:5] == ["-d", "Ubuntu", "--cd", "~", "--exec"]
    # What the stand-in was asked to run, now for real.
    subprocess.run(copy[5:], check=True)
    inside = subprocess.run(setup[5:], env={"HOME": wsl.home}, capture_output=True, text=True)
    assert f"{tmp_path} holds no TensorFlow wheel" in inside.stderr


def test_a_project_is_named_by_its_path_inside(wsl, tmp_path):
    wsl.lists(READY)
    (tmp_path / "paper").mkdir()
    (tmp_path / "paper/pyproject.toml").write_text('[dependency-groups]\ngpu = ["torch==2.6.0"]')
    assert wsl.set_up(tmp_path / "paper", "--group", "gpu", "--yes")["status"] == 7
    assert wsl.calls()[-1][7:12] == ["--env", "~/torch-gpu", f"{tmp_path}/paper", "--group", "gpu"]


@pytest.mark.parametrize(
    ("now", "later", "preparation", "cause"),
    [
        (None, READY, INSTALL, None),
        (None, None, INSTALL, "restart-due"),
        (DOCKER, DOCKER + READY, INSTALL, None),
        (FIRST_VERSION, READY, CONVERT, None),
        (FIRST_VERSION, None, CONVERT, "restart-due"),
    ],
)
def test_wsl_is_installed_or_converted_only_with_consent(wsl, now, later, preparation, cause):
    wsl.lists(now, later)
    assert wsl.set_up("--dry-run")["steps"][0]["argv"][1:] == preparation
    assert (wsl.set_up()["status"], wsl.calls()) == (2, [])
    answer = wsl.set_up("--yes")
    assert (answer["cause"], answer["status"]) == (cause, 1 if cause else 7)
    assert wsl.calls()[0] == preparation and len(wsl.calls()) == (1 if cause else 3)


def test_windows_11s_stub_is_not_taken_for_a_hang(wsl):
    assert wsl.set_up("--dry-run", STANDIN_WSL_ABSENT="1")["steps"][0]["argv"][1:] == INSTALL


def test_a_broken_wsl_that_has_distributions_gets_no_new_one(wsl, wine):
    key = r"HKCU\Software\Microsoft\Windows\CurrentVersion\Lxss"
    wine.register(key + r"\{1}", "DistributionName", "Debian")
    answer = wsl.set_up("--yes")
    wine.run("reg", "delete", key, "/f")
    assert (answer["cause"], wsl.calls()) == ("wsl-missing", []) and "Aucune" in str(answer)


def test_a_version_2_distribution_spares_a_conversion_unless_another_is_named(wsl):
    wsl.lists(FIRST_VERSION + "  Debian  Arrêté  2\r\n")
    assert "in Debian" in wsl.set_up("--dry-run")["steps"][0]["summary"]
    assert wsl.set_up("--dry-run", "--distribution", "ubuntu")["steps"][0]["argv"][1:] == CONVERT
    assert wsl.set_up("--dry-run", "--distribution", "Arch")["status"] == 2


@pytest.mark.parametrize(
    ("variables", "cause"),
    [
        ({"STANDIN_DRIVER_VERSION": "472.12", "STANDIN_CUDA_VERSION": "11040"}, "driver-too-old"),
        ({"STANDIN_GPUS": "GeForce GTX 970:5.2:4096"}, "gpu-too-old"),
        ({"STANDIN_MODE": "tcc"}, "gpu-reserved"),
        ({"STANDIN_INIT": "999"}, "driver-unresponsive"),
        ({"STANDIN_WSL_HANGS": "--list"}, "wsl-missing"),
    ],
)
def test_nothing_is_changed_where_it_cannot_work(wsl, variables, cause):
    assert (wsl.set_up("--yes", "--timeout", "3", **variables)["cause"], wsl.calls()) == (cause, [])


def test_the_state_of_windows(wsl, wine):
    wine.run("reg", "add", PENDING_KEY, "/f")
    assert wsl.set_up("--yes")["cause"] == "restart-due"
    wine.run("reg", "delete", PENDING_KEY, "/f")
    (wine.system32 / "wsl.exe").unlink()
    assert wsl.set_up("--yes")["cause"] == "wsl-missing"
    wine.register(VERSION_KEY, "CurrentBuildNumber", "19042")
    assert (wsl.set_up("--yes")["cause"], wsl.calls()) == ("windows-too-old", [])


def test_failures_of_wsl_itself(wsl):
    assert wsl.set_up("--yes", STANDIN_WSL_FAILS="--install")["cause"] == "wsl-missing"
    wsl.lists(READY)
    failed = wsl.set_up("--yes", STANDIN_WSL_FAILS="--exec")
    assert failed["status"] == 3 and "Erreur : 0x80370102" in str(failed["error"])


def test_wslconfig(wsl, wine):
    wsl.lists(READY)
    settings = next(wine.drive.glob("users/*/AppData")).parent / ".wslconfig"
    settings.write_text("[wsl2]\r\nmemory=2GB\r\n")
    assert [each["code"] for each in wsl.set_up("--dry-run")["findings"]] == ["wsl-memory-low"]
    settings.write_text("[wsl2]\r\nmemory=16GB\r\ngpuSupport=false\r\n")
    assert [each["code"] for each in wsl.set_up("--yes")["findings"]] == ["wsl-version-1"]


def test_bad_input(wsl, binary, tmp_path):
    wsl.lists(READY)
    assert wsl.set_up("--yes", "--env", windows_path(tmp_path))["status"] == 2
    assert wsl.set_up("--yes", "torch==two")["status"] == 2
    (tmp_path / "the download/gpuready").unlink()
    assert "Linux gpuready" in str(wsl.set_up("--yes")["error"]) and wsl.calls() == []
    assert subprocess.run([binary, "setup", "--wsl"], capture_output=True).returncode == 2

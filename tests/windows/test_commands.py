"""gpuready.exe with real Python and miniature wheels."""

import fcntl
import itertools
import json
import os
import pty
import subprocess
import termios
import time

import pytest

from windows.wine import (
    LOADER,
    STANDIN,
    compile_for_windows,
    conda_python,
    files,
    search_path,
    tree,
    windows_path,
)

pytestmark = pytest.mark.windows

PYTHON = "Scripts/python.exe"


def test_the_unit_tests_pass(wine, windows_build):
    done = wine.run(windows_build / "tests/unit_tests.exe", "--gtest_brief=1")
    assert done.returncode == 0 and "[  PASSED  ]" in done.stdout, done.stdout


def test_it_needs_no_dll_but_windowss_own(wine):
    headers = subprocess.check_output(["x86_64-w64-mingw32-objdump", "-p", wine.binary], text=True)
    needed = {line.split()[-1].lower() for line in headers.splitlines() if "DLL Name" in line}
    own = "advapi32 kernel32 msvcrt ntdll shell32 user32"
    assert needed == {name + ".dll" for name in own.split()}


def test_fix_lists_the_gpu_with_no_activation_and_undo_takes_it_back(wine, off_path):
    before = tree(off_path)
    assert wine.ask("doctor", "--python", off_path)["cause"] == "library-off-path"
    assert wine.gpus(off_path / PYTHON) == 0
    fixed = wine.ask("fix", "--yes", "--warnings", "--python", off_path)
    assert (fixed["status"], fixed["gpus_listed"], fixed["findings"]) == (0, 1, [])
    moved = off_path.rename(off_path.with_name("moved"))
    assert wine.gpus(moved / PYTHON) == 1
    moved.rename(off_path)
    assert wine.ask("undo", "--yes", "--python", off_path)["status"] == 0
    assert tree(off_path) == before


def test_a_path_longer_than_260_characters(wine, off_path, tmp_path):
    deep = tmp_path.joinpath(*["a" * 100] * 3)
    deep.parent.mkdir(parents=True)
    before = tree(off_path.rename(deep))
    wine.gpuready("fix", "--yes", "--python", deep)
    assert wine.ask("doctor", "--python", deep)["gpus_listed"] == 1
    wine.gpuready("undo", "--yes", "--python", deep)
    assert tree(deep) == before


@pytest.mark.parametrize(
    ("command", "kind", "stride"), [("fix", "kill", 1), ("fix", "full", 3), ("undo", "kill", 1)]
)
def test_stopped_at_each_write(wine, windows_build, off_path, command, kind, stride):
    before = tree(off_path)
    target = ["--yes", "--python", windows_path(off_path)]
    for at in itertools.count(1, stride):
        if command == "undo":
            wine.gpuready("fix", *target)
        faulty = windows_build / "tests/faulty_gpuready.exe"
        done = wine.run(faulty, command, *target, FAULT_KIND=kind, FAULT_AT=str(at))
        if "struck" not in done.stderr:
            assert done.returncode == 0 and at > 8
            return
        assert kind == "kill" or "disk" in done.stderr.lower()
        if at % 2:
            assert wine.ask("fix", *target)["gpus_listed"] == 1, at
        assert wine.gpuready("undo", "--all", *target).returncode == 0
        assert tree(off_path) == before, at


def hold(wine, python, code):
    """A Python that has run the code, and waits for the end of its input."""
    process = wine.start(python, "-B", "-c", code + "; print(flush=True); input()")
    assert process.stdout.readline(), process.stderr.read()
    return process


def test_packages_in_use_are_left_whole(wine, venv, wheels):
    before = files(venv)
    offline = {"PIP_NO_INDEX": "1", "PIP_FIND_LINKS": windows_path(wheels)}
    assert wine.ask("doctor", "--python", venv)["cause"] == "library-missing"
    assert wine.ask("fix", "--yes", "--python", venv, **offline)["gpus_listed"] == 1
    with hold(wine, venv / PYTHON, "import tensorflow"):
        refused = wine.gpuready("undo", "--yes", "--python", venv)
        assert refused.returncode == 3 and "is in use" in refused.stderr
        assert len(list(venv.rglob("cu*64_*.dll"))) == 8
    assert wine.ask("undo", "--yes", "--python", venv)["status"] == 0
    assert files(venv) == before


def test_a_file_that_is_held_open_stops_undo_until_it_is_closed(wine, off_path):
    before = tree(off_path)
    wine.gpuready("fix", "--yes", "--python", off_path)
    with hold(wine, off_path / PYTHON, "import _gpuready; file = open(_gpuready.__file__)"):
        refused = wine.gpuready("undo", "--yes", "--python", off_path)
        assert refused.returncode == 3 and "_gpuready.py: it is in use" in refused.stderr
    assert wine.gpuready("undo", "--yes", "--python", off_path).returncode == 0
    assert tree(off_path) == before


def test_two_runs_at_once(wine, off_path):
    argv = ["fix", "--yes", "--python", windows_path(off_path)]
    with wine.start(wine.binary, *argv, "--timeout", "4", STANDIN_INIT="hang") as first:
        time.sleep(2)
        assert "another gpuready" in wine.gpuready(*argv).stderr
        first.communicate()


@pytest.mark.parametrize("fault", ["hang", "crash"])
def test_a_driver_that_fails_is_contained(wine, off_path, fault):
    answer = wine.ask("doctor", "--python", off_path, "--timeout", "2", STANDIN_INIT=fault)
    assert answer["cause"] == "driver-unresponsive" and "sudo" not in json.dumps(answer)


def test_run_passes_on_words_input_and_status(wine, off_path):
    words = ["", "a b", 'q"\\', 'c\\"d e\\', "%PATH% & ^", "é𝜋", "*"]
    code = (
        "import json, sys, tensorflow as tf; found = tf.config.experimental.list_physical_devices;"
        "print(json.dumps([len(found('')), input(), *sys.argv[1:]])); sys.exit(42)"
    )
    done = wine.gpuready(
        "run", "--python", off_path, "--", "python", "-c", code, *words, feed=b"in\n"
    )
    assert (done.returncode, json.loads(done.stdout)) == (42, [1, "in", *words])


def test_children_die_with_it(wine, off_path, tmp_path):
    code = "import time; print(flush=True); time.sleep(3); open('survived', 'w')"
    argv = ["run", "--python", windows_path(off_path), "--", "python", "-c", code]
    with wine.start(wine.binary, *argv) as process:
        assert process.stdout.readline()
        process.kill()
        process.stdout.read()  # ends when the last of them has
    assert not (tmp_path / "survived").exists()


def test_what_a_program_leaves_running_stays(wine, off_path, tmp_path):
    (tmp_path / "later.py").write_text("import time; time.sleep(1); open('survived', 'w')")
    code = "import subprocess, sys; subprocess.Popen([sys._base_executable, 'later.py'])"
    wine.gpuready("run", "--python", off_path, "--", conda_python() / "python.exe", "-c", code)
    assert (tmp_path / "survived").exists()


def test_env_for_git_bash_has_its_form_of_path(wine, off_path):
    script = wine.gpuready("env", "--python", off_path, MSYSTEM="MINGW64").stdout
    path = subprocess.check_output(["bash", "-c", script + 'printf %s "$PATH"'], text=True)
    assert path.split(":")[0] == f"/z{off_path}/Scripts" and "/c/windows" in path.split(":")


def test_env_is_run_by_cmd(wine, off_path, tmp_path):
    prefix = off_path.rename(tmp_path / "it's a & b (1)")
    script = wine.gpuready("env", "--python", prefix, PROMPT="$P$G").stdout
    (tmp_path / "count.py").write_text(
        "import tensorflow as tf; print(len(tf.config.experimental.list_physical_devices('')))"
    )
    (tmp_path / "use.bat").write_text(f"@echo off\n{script}python count.py\n")
    assert wine.run("cmd", "/c", "use.bat").stdout == "1\n"


def test_a_path_that_only_the_registry_has_yet(wine, venv, unpack, tmp_path):
    toolkit = tmp_path / "elsewhere"
    toolkit.mkdir()
    for dll in unpack(tmp_path / "wheels", "nvidia_*").rglob("*.dll"):
        dll.rename(toolkit / dll.name)
    # A program that Linux starts gets the registry's PATH, so a batch file plays the terminal.
    wine.register(r"HKCU\Environment", "Path", "%ELSEWHERE%", "REG_EXPAND_SZ")
    (tmp_path / "old.bat").write_text('@set "PATH=C:\\windows"\n@"%GPUREADY%" doctor\n')
    variables = {"ELSEWHERE": windows_path(toolkit), "GPUREADY": windows_path(wine.binary)}
    printed = wine.run("cmd", "/c", "old.bat", VIRTUAL_ENV=windows_path(venv), **variables).stdout
    wine.run("reg", "delete", r"HKCU\Environment", "/v", "Path", "/f")
    assert "after this terminal was opened" in " ".join(printed.split())
    assert wine.ask("doctor", "--python", venv, WINEPATH=search_path(toolkit))["verdict"] == "ok"


def test_verify_runs_each_check_and_catches_a_fault(wine, off_path):
    driver = wine.system32 / "nvcuda.dll"
    plain = driver.read_bytes()
    compile_for_windows(
        driver, *(STANDIN / f"{each}.c" for each in ["libcuda", "memory", "kernels"])
    )
    try:
        wine.gpuready("fix", "--yes", "--python", off_path)
        sound = wine.ask("verify", "--python", off_path)
        faulty = wine.ask("verify", "--python", off_path, STANDIN_FAULT="cuLaunchKernel:nothing")
    finally:
        driver.write_bytes(plain)
    assert [check["status"] for check in sound["checks"]] == ["pass"] * 8 and sound["status"] == 0
    assert [check["name"] for check in faulty["checks"] if check["status"] == "fail"] == ["kernel"]


def test_explain_reads_a_powershell_log_from_a_file_and_a_pipe(wine, tmp_path):
    line = "\x1a\r\nW dso_loader.cc:64] Could not load dynamic library 'cudnn64_8.dll'; "
    line += "dlerror: cudnn64_8.dll not found\r\n"
    (tmp_path / "é𝜋.log").write_bytes(line.encode("utf-16"))
    assert wine.ask("explain", "é𝜋.log")["cause"] == "library-missing"
    assert wine.ask("explain", feed=line.encode("utf-16"))["cause"] == "library-missing"
    assert wine.ask("explain", tmp_path)["status"] == 2


def test_a_console_shows_every_letter(wine, tmp_path):
    ours, its = pty.openpty()
    fcntl.ioctl(its, termios.TIOCSWINSZ, bytes([50, 0, 250, 0, 0, 0, 0, 0]))
    argv = [*LOADER, wine.binary, "doctor", "--python", "Zoë-Жук"]
    streams = dict.fromkeys(["stdin", "stdout", "stderr"], its)
    subprocess.run(
        argv, env=wine.variables | {"NO_COLOR": "1"}, cwd=tmp_path, timeout=60, **streams
    )
    assert "Zoë-Жук does not exist" in os.read(ours, 10000).decode().replace("\x1b[C", " ")

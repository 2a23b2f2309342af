"""A Wine prefix with the stand-in driver, and real Windows packages in the tests' cache."""

import json
import os
import shutil
import subprocess
from pathlib import Path

from real import lab
from real.observe import COUNT_GPUS

HERE = Path(__file__).parent
STANDIN = HERE.parent / "standin"
# Debian's Wine has no preloader, so one start in some thousands finds a randomly placed heap on an
# address that Windows fixes, and fails.
LOADER = ["setarch", "--addr-no-randomize", "/usr/lib/wine/wine64"]


def compile_for_windows(output, *words):
    output.parent.mkdir(parents=True, exist_ok=True)
    kind = [] if output.suffix == ".exe" else ["-shared"]
    argv = ["x86_64-w64-mingw32-gcc-posix", "-static", "-s", *kind, "-o", output, *words]
    subprocess.run(argv, check=True)
    return output


def windows_path(path):
    return "Z:" + str(path).replace("/", "\\")


def link_tree(source, target):
    shutil.copytree(source, target, copy_function=link_or_copy, dirs_exist_ok=True)
    return target


def link_or_copy(source, target):
    Path(target).unlink(missing_ok=True)
    try:
        os.link(source, target)
    except OSError:
        shutil.copy(source, target)


def cached(name, make):
    folder = lab.CACHE / "windows" / name
    done = folder.with_name(name + ".complete")
    if not done.exists():
        shutil.rmtree(folder, ignore_errors=True)
        make(folder)
        done.touch()
    return folder


def conda_python(version="3.10"):
    def make(folder):
        lab.create_with_conda(folder, f"--platform win-64 --override-channels python={version} pip")
        # From Linux, micromamba puts the pure packages where Linux has them.
        link_tree(folder / f"lib/python{version}/site-packages", folder / "Lib/site-packages")
        shutil.rmtree(folder / "lib")

    return cached(f"python{version}", make)


def micromamba():
    """The folder that holds micromamba.exe."""
    options = "--platform win-64 --override-channels micromamba vc14_runtime ucrt"
    return (
        cached("micromamba", lambda folder: lab.create_with_conda(folder, options)) / "Library/bin"
    )


def packages(*requirements, python="3.10"):
    def make(folder):
        platform = ["--python-platform", "windows", "--python-version", python]
        lab.run("uv", "pip", "install", "-q", *platform, "--target", folder, *requirements)

    return cached("".join(filter(str.isalnum, requirements[0] + python)), make)


class Wine:
    def __init__(self, prefix, binary):
        self.binary = binary
        self.drive = prefix / "drive_c"
        self.system32 = self.drive / "windows/system32"
        self.variables = {
            "HOME": prefix,
            "PATH": "/usr/bin:/bin",
            "LC_ALL": "C.UTF-8",
            "WINEPREFIX": prefix,
            "WINEDEBUG": "-all",
            # Wine's own ucrtbase lacks functions that TensorFlow calls.
            "WINEDLLOVERRIDES": "mscoree,mshtml=;winedbg.exe=d;ucrtbase=n,b",
            "PIP_DISABLE_PIP_VERSION_CHECK": "1",
        }
        # Wine's services would hold a pipe open for as long as they live.
        silent = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
        for argv in [["wineserver", "-p"], [*LOADER, "wineboot", "-i"]]:
            subprocess.run(argv, env=self.variables, check=True, timeout=300, **silent)
        compile_for_windows(self.system32 / "nvcuda.dll", STANDIN / "libcuda.c")
        compile_for_windows(self.system32 / "nvml.dll", STANDIN / "libnvidia-ml.c")
        self.folder = prefix

    def stop(self):
        subprocess.run(["wineserver", "-k"], env=self.variables)

    def start(self, *argv, **variables):
        pipes = dict.fromkeys(["stdin", "stdout", "stderr"], subprocess.PIPE)
        environment = self.variables | variables
        return subprocess.Popen([*LOADER, *argv], env=environment, cwd=self.folder, **pipes)

    def run(self, *argv, feed=b"", **variables):
        with self.start(*argv, **variables) as process:
            try:
                streams = process.communicate(feed, timeout=590)
            finally:
                process.kill()
        out, errors = (each.decode(errors="replace").replace("\r\n", "\n") for each in streams)
        print(errors)  # pytest shows it after a failure
        return subprocess.CompletedProcess(argv, process.returncode, out, errors)

    def gpuready(self, *argv, **variables):
        words = (windows_path(each) if isinstance(each, Path) else each for each in argv)
        return self.run(self.binary, *words, **variables)

    def ask(self, *argv, **variables):
        done = self.gpuready(*argv, "--json", **variables)
        answer = json.loads(done.stdout)
        errors = [each for each in answer.get("findings", []) if each["severity"] == "error"]
        return answer | {"status": done.returncode, "cause": errors[0]["code"] if errors else None}

    def gpus(self, python, **variables):
        return int(self.run(python, "-B", "-c", COUNT_GPUS, **variables).stdout)

    def register(self, key, name, value, kind="REG_SZ"):
        assert (
            self.run("reg", "add", key, "/f", "/v", name, "/t", kind, "/d", value).returncode == 0
        )


def search_path(*folders):
    return ";".join(map(windows_path, folders))


def files(folder):
    """As `tree`, but without the folders, some of which pip leaves behind."""
    return {path: size for path, size in tree(folder).items() if size is not False}


def tree(folder):
    """Every name and size, but for bytecode."""
    names = (path for path in folder.rglob("*") if "__pycache__" not in path.parts)
    return {path: path.is_file() and path.stat().st_size for path in names}

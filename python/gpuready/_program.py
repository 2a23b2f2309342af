"""Finds the program, and runs it."""

import json
import os
import subprocess
import sysconfig
from pathlib import Path
from typing import Any, Dict, List

NAME = "gpuready.exe" if os.name == "nt" else "gpuready"


class Error(Exception):
    """gpuready could not give an answer."""


def find_program() -> str:
    """The one that was installed with this package, or else one on PATH."""
    site = Path(__file__).absolute().parents[1]
    # pip's schemes put it one to three folders up, and `--target` beside the package.
    roots = [site, *list(site.parents)[:3]]
    folders = [root / name for root in roots for name in ("bin", "Scripts")]
    folders += map(Path, [sysconfig.get_path("scripts"), *os.get_exec_path()])
    for program in (folder / NAME for folder in folders if folder.is_absolute()):
        if os.path.isfile(program) and os.access(program, os.X_OK):
            return str(program)
    raise Error("the gpuready program is not installed beside this package, or on PATH")


def ask(arguments: List[str], feed: bytes = b"") -> Dict[str, Any]:
    argv = [find_program(), *arguments, "--json"]
    # Python 3.6 has no capture_output.
    done = subprocess.run(argv, input=feed, stdout=subprocess.PIPE, stderr=subprocess.PIPE)
    try:
        answer: Dict[str, Any] = json.loads(done.stdout)
    except ValueError:
        said = done.stderr.decode(errors="replace").strip()
        raise Error(f"gpuready ended with status {done.returncode}: {said}") from None
    if "error" in answer:
        raise Error("{message}\n{hint}".format(**answer["error"]).strip())
    return answer

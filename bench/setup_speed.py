"""Times `setup` beside the bare commands that it runs, with a warm cache, and checks the ratios.

usage: tests/standin/machine linux python3 bench/setup_speed.py build/gpuready
"""

import json
import os
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Sequence
from pathlib import Path

from timing import Command, medians_in_turn, report


def seconds_from_nothing(commands: Sequence[Command], folder: Path) -> float:
    shutil.rmtree(folder, ignore_errors=True)
    shutil.rmtree(os.environ["XDG_STATE_HOME"], ignore_errors=True)  # its journal goes with it
    start = time.perf_counter()
    for command in commands:
        done = subprocess.run(command, capture_output=True, text=True)
        if done.returncode != 0:
            sys.exit(done.stdout + done.stderr)
    return time.perf_counter() - start


def time_plan(gpuready: Path, folder: Path, package: str) -> bool:
    plan: Command = [gpuready, "setup", package, "--env", folder, "--dry-run"]
    subprocess.run(plan, check=True, capture_output=True)
    asked = folder.with_name("requirements.in")
    asked.write_text(package)
    bare: Command = ["uv", "pip", "compile", "--python", sys.executable, asked]
    bare = [*bare, "--python-version", "3.12"]
    ours, theirs = medians_in_turn(plan, bare, 9)
    figure = f"{ours / theirs:.1f} times uv pip compile, {theirs:.2f} s (at most 3)"
    return report(f"the plan for {package}", figure, ours / theirs <= 3)


def time_setup(gpuready: Path, folder: Path, spec: str, module: str) -> bool:
    os.environ["UV_CACHE_DIR"] = str(folder.with_name("cache"))
    setup: Command = [gpuready, "setup", spec, "--with", "uv", "--no-verify", "--env", folder]
    plan = json.loads(
        subprocess.check_output([*setup, "--dry-run", "--json"], stderr=subprocess.DEVNULL)
    )
    seconds_from_nothing([[*setup, "--yes"]], folder)
    kept = shutil.copytree(folder / ".gpuready", folder.with_name("kept"))  # for its constraints
    bare: list[Command] = [
        [word.replace(f"{folder}/.gpuready", str(kept)) for word in step["argv"]]
        for step in plan["steps"]
        if "argv" in step
    ]
    bare.append([folder / "bin/python", "-c", f"import {module}"])
    seconds_from_nothing(bare, folder)
    ours, theirs = [], []
    for _ in range(5):
        ours.append(seconds_from_nothing([[*setup, "--yes"]], folder))
        theirs.append(seconds_from_nothing(bare, folder))
    shutil.rmtree(folder.parent)  # the throwaway machine keeps its files in memory
    ratio = statistics.median(ours) / statistics.median(theirs)
    figure = f"{ratio:.2f} times uv and an import, {statistics.median(theirs):.1f} s (at most 1.2)"
    return report(f"setup {spec} --no-verify", figure, ratio <= 1.2)


if __name__ == "__main__":
    if len(sys.argv) != 2:
        sys.exit(__doc__)
    program = Path(sys.argv[1]).absolute()
    with tempfile.TemporaryDirectory() as scratch:
        os.environ["XDG_STATE_HOME"] = f"{scratch}/state"
        os.environ.pop("PYTHONDONTWRITEBYTECODE", None)
        results = [
            time_setup(program, Path(scratch, "a/env"), "2.21.0", "tensorflow"),
            time_setup(program, Path(scratch, "b/env"), "ultralytics", "ultralytics"),
            *(time_plan(program, Path(scratch, "env"), each) for each in ["ultralytics", "vllm"]),
        ]
    sys.exit(0 if all(results) else 1)

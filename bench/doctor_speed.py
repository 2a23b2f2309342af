"""Times gpuready beside what it replaces, in one run, and checks the ratios.

usage: tests/standin/machine linux python3 bench/doctor_speed.py build/gpuready VENV

VENV holds tensorflow[and-cuda]==2.21.0. The benchmark changes it, so run it on a stand-in machine,
whose writes vanish.
"""

import json
import os
import shutil
import statistics
import subprocess
import sys
import tempfile
from pathlib import Path

from timing import Command, medians_in_turn, peak_mib, report, report_fraction, seconds

ONE_LINE_CHECK = "import tensorflow as tf; print(tf.config.list_physical_devices('GPU'))"


def hook_overhead(python: Path, pth: Path) -> float:
    start_up: Command = [python, "-c", "pass"]
    cores = os.sched_getaffinity(0)
    os.sched_setaffinity(0, [min(cores)])  # or the two sides may settle on cores of unlike speed
    seconds(start_up)
    ratios = []
    for _ in range(200):
        with_hook = seconds(start_up)
        parked = pth.rename(pth.with_suffix(".off"))
        ratios.append(with_hook / seconds(start_up))
        parked.rename(pth)
    os.sched_setaffinity(0, cores)
    return statistics.median(ratios) - 1


def add_packages(site: Path, count: int) -> None:
    for number in range(count):
        (site / f"filler{number}").mkdir()
        (site / f"filler{number}-1.0.dist-info").mkdir()


def list_against_doctor(gpuready: Path, venv: Path, doctor: Command) -> float:
    """The environments hold what doctor looks at. As uv's do, they share their large files."""

    def link_or_copy(source: str, target: str) -> None:
        (os.symlink if os.path.getsize(source) > 1 << 16 else shutil.copy)(source, target)

    def inside(path: str) -> str:
        return path.partition("site-packages/")[2]

    def unread(folder: str, names: list[str]) -> list[str]:
        if "site-packages/" not in folder or "dist-info" in folder:
            return []
        return [name for name in names if inside(f"{folder}/{name}") not in wanted]

    recorded = subprocess.run([gpuready, "report", "--python", venv], capture_output=True).stdout
    questions = (each[0] for each in json.loads(recorded)["answers"])
    asked = (Path(inside(os.path.normpath(each[1]))) for each in questions if each[1:])
    wanted = {str(place) for path in asked for place in [path, *path.parents]}
    with tempfile.TemporaryDirectory() as home:
        for number in range(30):
            shutil.copytree(venv, f"{home}/tf{number}", True, unread, link_or_copy)
        listing: Command = ["env", "-C", home, f"HOME={home}", gpuready, "list", "--json"]
        if subprocess.run(listing, capture_output=True).stdout.count(b"library-off-path") != 30:
            sys.exit("list does not find the fault in each, so its time would mean nothing")
        one, thirty = medians_in_turn(doctor, listing, 30, 3)
        return thirty / one


def main(gpuready: Path, venv: Path) -> bool:
    os.environ.pop("PYTHONDONTWRITEBYTECODE", None)
    python, site = venv / "bin/python", next(venv.glob("lib/python3.*/site-packages"))
    doctor: Command = [gpuready, "doctor", "--python", venv]
    check: Command = [python, "-c", ONE_LINE_CHECK]
    if b"library-off-path" not in subprocess.run([*doctor, "--json"], capture_output=True).stdout:
        sys.exit("doctor does not find 2.21.0's fault here, so its time would mean nothing")

    results = [report_fraction("doctor", *medians_in_turn(doctor, check, 9, 12), 400)]
    memory = peak_mib(doctor)
    results.append(report("doctor's memory", f"{memory:.1f} MiB (under 32)", memory < 32))

    ratio = list_against_doctor(gpuready, venv, doctor)
    results.append(
        report("list, on 30 environments", f"{ratio:.1f} doctors (under 10)", ratio < 10)
    )

    subprocess.run([gpuready, "fix", "--yes", "--python", venv], check=True, capture_output=True)
    overhead = hook_overhead(python, site / "gpuready.pth")
    results.append(
        report("the hook, on python -c pass", f"{overhead:+.1%} (under 10%)", overhead < 0.1)
    )
    subprocess.run([gpuready, "undo", "--yes", "--python", venv], check=True, capture_output=True)

    add_packages(site, 5000)
    crowded = medians_in_turn(doctor, check, 9, 12)
    results.append(report_fraction("doctor, with 5,000 more packages", *crowded, 50))
    return all(results)


if __name__ == "__main__":
    if len(sys.argv) != 3:
        sys.exit(__doc__)
    sys.exit(0 if main(*(Path(argument).absolute() for argument in sys.argv[1:])) else 1)

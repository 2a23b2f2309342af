"""What the benchmarks share."""

import statistics
import subprocess
import time
from collections.abc import Sequence
from pathlib import Path

Command = Sequence[str | Path]


def seconds(command: Command) -> float:
    start = time.perf_counter()
    subprocess.run(command, capture_output=True)  # grep stops early if it writes to /dev/null
    return time.perf_counter() - start


def medians_in_turn(
    first: Command, second: Command, rounds: int, firsts_each: int = 1
) -> tuple[float, float]:
    """Alternates, so that drift in the machine's speed touches both sides alike."""
    seconds(first)  # fills the page cache, and writes Python's bytecode
    seconds(second)
    firsts: list[float] = []
    others: list[float] = []
    for _ in range(rounds):
        firsts += [seconds(first) for _ in range(firsts_each)]
        others.append(seconds(second))
    return statistics.median(firsts), statistics.median(others)


def peak_mib(command: Command) -> float:
    # GNU time, because a child's peak would otherwise start from this Python's own size.
    done = subprocess.run(["/usr/bin/time", "-f", "%M", *command], capture_output=True, text=True)
    return int(done.stderr.split()[-1]) / 1024


def report(name: str, figure: str, met: bool) -> bool:
    print(f"{name:38}{figure}{'' if met else '   MISSED'}", flush=True)
    return met


def report_fraction(name: str, ours: float, theirs: float, at_least: int) -> bool:
    figure = f"{ours * 1000:.1f} ms, 1/{theirs / ours:.0f} of {theirs:.2f} s (at most 1/{at_least})"
    return report(name, figure, theirs / ours >= at_least)

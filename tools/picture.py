"""Runs gpuready on a terminal, and prints what it showed as the README's picture.

usage: python3 tools/picture.py 'gpuready' 'gpuready fix --yes' > docs/run.svg
"""

import html
import os
import pty
import re
import shlex
import subprocess
import sys
from contextlib import suppress

COLOURS = {"1": "#ffffff", "1;31": "#ff7b72", "1;32": "#7ee787", "1;33": "#e3b341"}
COLUMN, ROW, MARGIN = 8.45, 19, 16


def shown_by(command: str) -> str:
    ours, its = pty.openpty()
    shown = b""
    with subprocess.Popen(shlex.split(command), stdout=its, stderr=its):
        os.close(its)
        with suppress(OSError):  # which is how a terminal ends
            while piece := os.read(ours, 4096):
                shown += piece
    return f"\x1b[1m$ {command}\x1b[0m\n{shown.decode()}\n"


def as_svg(text: str) -> str:
    lines = text.strip().splitlines()
    widest = max(len(re.sub(r"\x1b\[[\d;]*m", "", line)) for line in lines)
    width, height = round(widest * COLUMN) + 2 * MARGIN, len(lines) * ROW + 2 * MARGIN
    rows = (
        f'<text x="{MARGIN}" y="{MARGIN + 14 + number * ROW}" xml:space="preserve">'
        + re.sub(
            r"\x1b\[([\d;]+)m(.*?)\x1b\[0m",
            lambda run: f'<tspan font-weight="bold" fill="{COLOURS[run[1]]}">{run[2]}</tspan>',
            html.escape(line, False),
        )
        + "</text>\n"
        for number, line in enumerate(lines)
        if line
    )
    return (
        f'<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 {width} {height}" width="{width}" '
        'font-family="DejaVu Sans Mono, Menlo, Consolas, monospace" '
        'font-size="14" fill="#c9d1d9">\n'
        f'<rect width="100%" height="100%" rx="8" fill="#0d1117"/>\n{"".join(rows)}</svg>'
    )


if __name__ == "__main__":
    if len(sys.argv) < 2:
        sys.exit(__doc__)
    print(as_svg("".join(map(shown_by, sys.argv[1:]))))

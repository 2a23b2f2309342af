"""`python -m gpuready` is `gpuready`, with this Python as the one that is meant."""

import os
import subprocess
import sys

from ._program import Error, find_program

if __name__ == "__main__":
    try:
        argv = [find_program(), *sys.argv[1:]]
    except Error as error:
        print("gpuready:", error, file=sys.stderr)
        sys.exit(3)
    os.environ["GPUREADY_PYTHON"] = sys.executable
    if os.name != "nt":
        os.execv(argv[0], argv)
    with subprocess.Popen(argv) as program:
        while program.returncode is None:
            try:
                program.wait()
            except KeyboardInterrupt:  # it has had Ctrl-C too, and is tidying up
                continue
    sys.exit(program.returncode)

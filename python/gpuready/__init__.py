"""gpuready from Python, and in notebooks. The work is done by the `gpuready` program."""

import os
import sys
from typing import Optional, Union

from ._program import Error, ask
from ._report import Finding, Report

__all__ = ["Error", "Finding", "Report", "doctor", "explain"]


def doctor(verbose: bool = False, framework: Optional[str] = None) -> Report:
    """Judges this very Python, with the variables that its cells have set.

    `framework` is as for `--framework`. Without it, each that is installed is judged.
    """
    arguments = ["doctor", "--python", sys.executable, "--pid", str(os.getpid()), "--in-notebook"]
    arguments += ["--framework", framework] if framework else []
    return Report(ask(arguments + ["--verbose"] * verbose))


def explain(text: Union[str, bytes]) -> Report:
    """Says which line of a log matters."""
    log = text.encode("utf-8", "replace") if isinstance(text, str) else text
    return Report(ask(["explain", "-"], log))

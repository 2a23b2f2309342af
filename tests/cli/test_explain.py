import gzip
import json
import os
import pty
import re
import resource
import subprocess
from pathlib import Path

import pytest
from snapshot import matches_snapshot

from cli.log_forms import FORMS

ROOT = Path(__file__).parents[2]
# What real frameworks printed on the stand-in machines and on an H200, named after its cause.
LOGS = sorted((ROOT / "tests/samples/logs").glob("*.txt"))


@pytest.fixture
def explain(binary):
    def run(data, *argv, **options):
        argv = [binary, "explain", *argv]
        return subprocess.run(argv, input=data, capture_output=True, **options)

    return run


def findings_of(done):
    report = json.loads(done.stdout)
    return report["verdict"], [(each["code"], each["subjects"]) for each in report["findings"]]


@pytest.mark.parametrize("log", LOGS, ids=lambda log: log.stem)
def test_every_form_of_a_real_log_gives_its_cause(explain, log):
    verdict, findings = clean = findings_of(explain(None, log, "--json"))
    assert (findings[0][0] if verdict == "problem" else verdict) == log.stem.split(".")[0]
    for name, form in FORMS.items():
        assert findings_of(explain(form(log.read_text()), "-", "--json")) == clean, name


@pytest.mark.parametrize(
    "data",
    [
        b"",
        b" \n\r\n",
        gzip.compress(b"log", mtime=0),
        bytes(range(256)) * 9,
        b'{"cells": []}',
    ],
)
def test_refuses_what_is_no_log(explain, data):
    done = explain(data)
    assert (done.returncode, matches_snapshot(done.stderr.decode())) == (2, True)


def test_names_a_file_that_it_cannot_read(explain, tmp_path):
    for path in [tmp_path, tmp_path / "absent"]:
        done = explain(None, path)
        assert (done.returncode, f"cannot read {path}" in done.stderr.decode()) == (2, True)


def test_one_endless_line_fits_in_little_memory(explain):
    def limit():
        resource.setrlimit(resource.RLIMIT_AS, (32 << 20, 32 << 20))

    done = explain(b"x" * (100 << 20) + b" libdevice not found at ./a", "--json", preexec_fn=limit)
    assert findings_of(done)[1][0][0] == "libdevice-missing"


def test_control_characters_stay_out_of_the_terminal(explain):
    log = b"fine\n" * 50 + b"libdevice not found at \x1b]0;title\x07 \x1bc \xc2\x9b2J \x08\x7f\n"
    assert not re.search(rb"[\x00-\x09\x0b-\x1f\x7f]|\xc2\x9b", explain(log).stdout)


def test_says_that_it_waits_for_a_paste(explain):
    keyboard, terminal = pty.openpty()
    os.write(keyboard, b"Illegal instruction\n\x04")
    done = explain(None, stdin=terminal, timeout=20)
    assert (done.returncode, b"Paste the log" in done.stderr) == (1, True)


def test_every_code_in_the_sources_has_a_page(explain):
    sources = "".join(path.read_text() for path in (ROOT / "src").rglob("*.cc"))
    codes = set(re.findall(r'(?:\.code = |loaded_as\(|return \{)"([a-z]+-[-a-z0-9]+)"', sources))
    assert len(codes) > 30
    assert [code for code in codes if explain(None, "--code", code).returncode != 0] == []
    assert explain(None, "--code", "no-such-code").returncode == 2

"""The hardware tier: holds gpuready against a real GPU, driver and framework.

usage: tier.py GPUREADY OUTPUT_FOLDER [ENVIRONMENT...]

It needs only Python 3.6 and its standard library. Without ENVIRONMENT it takes the default Python
and those that `gpuready list` finds.
"""

import json
import os
import re
import subprocess
import sys
import tempfile
import time
from pathlib import Path

DEADLINE = time.monotonic() + 570
MOST_ENVIRONMENTS = 3
TRAINERS = ["jax", "pytorch", "tensorflow"]
STEPS = {name: Path(__file__).with_name(name + "_step.py") for name in TRAINERS}

ASK_DRIVER = """
import ctypes
cuda, count = ctypes.CDLL("libcuda.so.1"), ctypes.c_int()
assert cuda.cuInit(0) == 0 and cuda.cuDeviceGetCount(ctypes.byref(count)) == 0
for index in range(count.value):
    major, minor = ctypes.c_int(), ctypes.c_int()
    cuda.cuDeviceComputeCapability(ctypes.byref(major), ctypes.byref(minor), index)
    print("gpu", major.value * 10 + minor.value)
"""
COUNT_GPUS = {
    "pytorch": "import torch; print('gpus', torch.cuda.is_available() * torch.cuda.device_count())",
    "tensorflow": "import tensorflow as tf\n"
    "print('gpus', len(tf.config.experimental.list_physical_devices('GPU')))",
    "jax": "import jax; print('gpus', sum(each.platform == 'gpu' for each in jax.devices()))",
}


def run(argv, **variables):
    environment = dict(os.environ, PYTHONDONTWRITEBYTECODE="1", **variables)
    return subprocess.run(
        [str(word) for word in argv],
        env=environment,
        stdin=subprocess.DEVNULL,
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
        errors="replace",
        timeout=max(DEADLINE - time.monotonic(), 0.1),
    )


def numbers_after(word, done):
    lines = [line.split() for line in done.stdout.splitlines()]
    return [int(line[1]) for line in lines if len(line) == 2 and line[0] == word]


def meant(python, framework):
    return ["--python", python] + (["--framework", framework] if framework else [])


def cause_in(answer):
    errors = [each["code"] for each in answer["findings"] if each["severity"] == "error"]
    return errors[0] if errors else None


def replay(gpuready, saved):
    """Gives how today's verdict on a saved report differs from what its machine really did."""
    truth = dict(json.loads(saved.with_suffix(".truth").read_text()), is_replayed=True)
    answer = json.loads(run([gpuready, "doctor", "--from", saved, "--json"]).stdout)
    answers = json.loads(saved.read_text())["answers"]
    drivers = [said for question, said in answers if question[0] == "ask_driver"]
    found = {
        "is_replayed": "This is replayed from a report." in answer["remarks"],
        "trains": answer["verdict"] == "ok",
        "capabilities": [gpu["capability"] for said in drivers[:1] for gpu in said.get("gpus", [])],
    }
    return {name: (found[name], truth[name]) for name in found if found[name] != truth[name]}


class Tier:
    def __init__(self, gpuready, output, capabilities):
        self.gpuready, self.output, self.capabilities = gpuready, output, capabilities
        self.outcomes = []

    def check(self, name, holds, evidence):
        self.outcomes.append(bool(holds))
        print("{:6} {}".format("pass" if holds else "FAIL", name), flush=True)
        if not holds:
            print("       {}".format(evidence), flush=True)

    def ask(self, *words, **variables):
        return json.loads(run([self.gpuready, *words, "--json"], **variables).stdout)

    def pythons(self, named):
        answers = [self.ask("doctor", "--python", each) for each in named] or [self.ask("doctor")]
        for name, answer in zip(named, answers):  # noqa: B905 - it must run on Python 3.6
            self.check(name + " is a Python", answer.get("python"), answer)
        answers += [] if named else self.ask("list")["environments"]
        found = {
            each["python"]: [framework["name"] for framework in each["frameworks"]]
            for each in answers
            if each.get("python")
        }
        pairs = [(python, name) for python in found for name in found[python] if name in STEPS]
        for pair in pairs[MOST_ENVIRONMENTS:]:
            print("There is no time for {} with {}: name it to have it tried.".format(*pair))
        return pairs[:MOST_ENVIRONMENTS]

    def hold_against_framework(self, name, python, framework, cause=None, **variables):
        answer = self.ask("doctor", *meant(python, framework), **variables)
        codes = [each["code"] for each in answer["findings"]]
        if cause:
            self.check("{}: doctor finds {}".format(name, cause), cause in codes, codes)
        if framework:
            listed = numbers_after("gpus", run([python, "-c", COUNT_GPUS[framework]], **variables))
            agrees = answer["gpus_listed"] in (listed or [0, None])
            self.check(name + ": the framework lists as many GPUs", agrees, (answer, listed))
        return answer

    def cut_short(self, library, python, framework):
        """Puts a damaged copy first on the library path, and gives doctor's answer."""
        with tempfile.TemporaryDirectory() as folder:
            Path(folder, library).write_text("cut short")
            path = ":".join(filter(None, [folder, os.environ.get("LD_LIBRARY_PATH")]))
            name = "damaged " + library
            return self.hold_against_framework(name, python, framework, LD_LIBRARY_PATH=path)

    def break_things(self, python, framework, trains):
        hidden = {"CUDA_VISIBLE_DEVICES": ""}
        self.hold_against_framework("hidden", python, framework, "gpu-hidden", **hidden)
        answer = self.cut_short("libcuda.so.1", python, framework)
        errors = {each["code"] for each in answer["findings"] if each["severity"] == "error"}
        self.check("damaged driver: doctor finds a fault", errors - {"framework-missing"}, answer)
        details = json.dumps(
            self.ask("doctor", *meant(python, framework), "--verbose").get("details")
        )
        for library in re.findall(r"libcublas\.so\.[\d.]*\d", details)[:1] if trains else []:
            answer = self.cut_short(library, python, framework)
            # An RPATH or gpuready's own repair comes before the library path.
            wanted = None if answer["gpus_listed"] else "library-unreadable"
            self.check("damaged cuBLAS: the cause is right", cause_in(answer) == wanted, answer)

    def try_python(self, number, python, framework):
        print("\n{} {}".format(python, framework or ""), flush=True)
        answer = self.hold_against_framework("as it is", python, framework)
        step = run([python, STEPS[framework or "tensorflow"], "training-step", "GPU"])
        trains = step.returncode == 0 and "gpuready:passed" in step.stdout
        self.check(
            "doctor says {}, and a training step {}".format(
                cause_in(answer) or answer["verdict"], "runs" if trains else "fails"
            ),
            trains == (answer["verdict"] == "ok"),
            step.stderr[-1500:],
        )
        verified = self.ask("verify", *meant(python, framework))
        for each in verified["checks"]:
            # The first three need only the driver. A skip that matters shows in verify's verdict.
            is_due = trains and each["status"] != "skipped"
            if is_due or each["name"] in ("driver", "bandwidth", "kernel"):
                self.check("verify: " + each["name"], each["status"] == "pass", each["detail"])
            else:
                print("{:6} verify: {} ({})".format("seen", each["name"], each["status"]))
        self.check("verify agrees with training", trains == (verified["verdict"] == "ok"), verified)
        self.break_things(python, framework, trains)

        saved = self.output / "report-{}.json".format(number)
        saved.write_text(run([self.gpuready, "report", *meant(python, framework)]).stdout)
        truth = {"trains": trains, "capabilities": self.capabilities}
        saved.with_suffix(".truth").write_text(json.dumps(truth) + "\n")
        differences = replay(self.gpuready, saved)
        self.check("{} replays to the same".format(saved), not differences, differences)


def main(gpuready, output, *named):
    capabilities = numbers_after("gpu", run([sys.executable, "-c", ASK_DRIVER]))
    if not capabilities:
        print("The hardware tier needs an NVIDIA GPU, and the driver here shows none.")
        return 1
    Path(output).mkdir(parents=True, exist_ok=True)
    tier = Tier(gpuready, Path(output), capabilities)
    try:
        pairs = tier.pythons(named)
        if not pairs:
            print("No framework was found, so only the driver is tried.")
        for number, pair in enumerate(pairs or [(sys.executable, None)], 1):
            tier.try_python(number, *pair)

    except subprocess.TimeoutExpired as late:
        tier.check("all is done within ten minutes", False, late.cmd)
    passed = sum(tier.outcomes)
    print("\n{} passed, {} failed".format(passed, len(tier.outcomes) - passed))
    return 0 if all(tier.outcomes) else 1


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]) if len(sys.argv) >= 3 else __doc__)

"""Installs popular packages for three GPUs, with setup and with plain uv, and counts what works.

usage: python3 bench/packages_on_gpus.py build/gpuready [ROWS_TO_SKIP]

It needs uv, a C compiler and about 60 GB. An install works if it takes under ten minutes, its line
runs, and doctor finds no error. Nothing is run on a GPU: the driver is the stand-in.
"""

import os
import subprocess
import sys
import tempfile
from pathlib import Path

STAND_IN = Path(__file__).parents[1] / "tests/standin"
# The GPU, the driver, and the newest CUDA that it runs.
PASCAL = ("GeForce GTX 1080 Ti:6.1:11264", "580.65.06", "13000")
TURING = ("Tesla T4:7.5:15360", "535.183.01", "12020")
BLACKWELL = ("GeForce RTX 5090:12.0:32607", "580.65.06", "13000")
INSTALLS = [
    ("torchvision", PASCAL, "import torchvision.ops"),
    ("ultralytics", PASCAL, "from ultralytics import YOLO"),
    ("diffusers", PASCAL, "from diffusers import UNet2DModel"),
    ("xgboost", PASCAL, "import xgboost"),
    ("cupy", PASCAL, "import cupy"),
    ("faiss-gpu", PASCAL, "import faiss; faiss.StandardGpuResources"),
    ("catboost", PASCAL, "import catboost"),
    ("vllm", TURING, "import vllm"),
    ("transformers[torch]", TURING, "from transformers import pipeline"),
    ("bitsandbytes", TURING, "import bitsandbytes"),
    ("xformers", TURING, "from xformers.ops import memory_efficient_attention"),
    ("lightning", TURING, "import lightning"),
    ("onnxruntime-gpu", TURING, "import onnxruntime"),
    ("flax", TURING, "import flax.linen"),
    ("torch-geometric", BLACKWELL, "from torch_geometric.nn import GCNConv"),
    ("sentence-transformers", BLACKWELL, "import sentence_transformers"),
    ("faster-whisper", BLACKWELL, "import faster_whisper"),
    ("xgboost", BLACKWELL, "import xgboost"),
    ("keras", BLACKWELL, "import keras"),
    ("onnxruntime-gpu", BLACKWELL, "import onnxruntime"),
]
# ONNX Runtime is linked to these, and does not call them here.
UNCALLED = """cuCtxGetCurrent cuCtxPopCurrent_v2 cuCtxPushCurrent_v2 cuCtxSetCurrent cuMemGetInfo_v2
cuDevicePrimaryCtxRelease_v2 cuDevicePrimaryCtxRetain cuTensorMapEncodeTiled"""
Command = list[str | Path]


def works(commands: list[Command], variables: dict[str, str]) -> bool:
    for command in commands:
        limited: Command = ["timeout", "10m", *command]
        done = subprocess.run(limited, env=variables, capture_output=True, text=True, cwd="/")
        if done.returncode != 0:
            print((done.stdout + done.stderr)[-1500:], file=sys.stderr)
            return False
    return True


def try_both(gpuready: Path, package: str, line: str, variables: dict[str, str]) -> list[bool]:
    results = []
    for uses_setup in (True, False):
        with tempfile.TemporaryDirectory() as scratch:
            env = Path(scratch) / "env"
            setup: list[Command] = [
                [gpuready, "setup", package, "--env", env, "--yes", "--no-verify"]
            ]
            plain: list[Command] = [["uv", "pip", "install", "--python", env, package]]
            if not uses_setup:  # a machine without this Python must not count against uv
                subprocess.run(["uv", "venv", "-q", "--python", "3.12", env], check=True)
            checks: list[Command] = [
                [env / "bin/python", "-c", line],
                [gpuready, "doctor", "--python", env],
            ]
            results.append(works((setup if uses_setup else plain) + checks, variables))
    return results


def main(gpuready: Path, first: int) -> bool:
    rows = []
    with tempfile.TemporaryDirectory() as driver:
        for name in ("libcuda", "libnvidia-ml"):
            library = f"{driver}/{name}.so.1"
            options = ["-shared", "-fPIC", f"-Wl,-soname,{name}.so.1", "-o", library]
            if name == "libcuda":
                options += [f"-Wl,--defsym={each}=cuInit" for each in UNCALLED.split()]
            subprocess.run(["cc", *options, STAND_IN / f"{name}.c"], check=True)
        for package, (gpus, version, cuda), line in INSTALLS[first:]:
            variables = dict(os.environ, LD_LIBRARY_PATH=driver, STANDIN_GPUS=gpus)
            variables |= {"STANDIN_DRIVER_VERSION": version, "STANDIN_CUDA_VERSION": cuda}
            rows.append(try_both(gpuready, package, line, variables))
            print(f"{package:24}{gpus:32}setup: {rows[-1][0]}, uv: {rows[-1][1]}", flush=True)
    with_setup, with_uv = map(sum, zip(*rows, strict=True))
    print(f"Of {len(rows)}, {with_setup} work with setup and {with_uv} with plain uv.")
    return bool(with_setup == len(rows))


if __name__ == "__main__":
    if len(sys.argv) < 2:
        sys.exit(__doc__)
    sys.exit(
        0 if main(Path(sys.argv[1]).absolute(), int(sys.argv[2]) if sys.argv[2:] else 0) else 1
    )

"""Real GPU packages, each whole and broken. The judge is a line of Python that loads it."""

import json

import pytest

from real import lab
from real.lab import MACHINE

# Prints doctor's answer and whether the line runs: at the start, after fix, and after undo.
SCRIPT = f"""
[[ ! $WIDEN ]] || {MACHINE.with_name("widen")} <(find "$SITE"/$WIDEN -name '*.so*' -exec cat {{}} +)
install() {{ uv pip install -q --no-deps -p "$ENV" "$@"; }}
remove() {{ uv pip uninstall -q -p "$ENV" "$@"; }}
replace_with_half() {{ head -c 100000 "$1" > half && mv half "$1"; }}
observe() {{
  "$GPUREADY" doctor --python "$ENV" --json | tr -d '\\n'; echo
  "$ENV/bin/python" -B -c "$LINE" >&2 && echo true || echo false
}}
eval "$CHANGE"
observe
if [[ $REPAIR ]]; then
  "$GPUREADY" fix --python "$ENV" --yes >&2; observe
  "$GPUREADY" undo --python "$ENV" --yes >&2; observe
fi
"""
DLOPEN = "import ctypes, glob, os; ctypes.CDLL(glob.glob(os.environ['SITE'] + '/{}')[0])"
MXNET_LIBRARIES = """
install nvidia-{cuda-runtime,cublas,curand,cufft,cusolver,cusparse,cuda-nvrtc,nvtx,nccl}-cu11
install 'nvidia-cudnn-cu11<9'
export LD_LIBRARY_PATH=$(printf '%s:' $SITE/nvidia/*/lib)
"""


def case(env, line, broken, cause, whole="", verdict="ok", widen="", repair=False, tier="full"):
    fields = dict(locals())
    return pytest.param(fields, marks=getattr(pytest.mark, tier))


WITH_DATA_FILE = {
    "ctranslate2": case(
        "whisper",
        "import ctranslate2, ctypes; ctypes.CDLL('libcublas.so.12')",
        whole="install nvidia-cublas-cu12; export LD_LIBRARY_PATH=$SITE/nvidia/cublas/lib",
        broken="",
        cause="library-missing",
        repair=True,
        tier="ci",
    ),
    "xgboost": case(
        "xgboost",
        "import xgboost, os; assert xgboost.build_info()['CUDA_VERSION'][0] * 1000"
        " <= int(os.environ.get('STANDIN_CUDA_VERSION', 13000))",
        broken="export STANDIN_CUDA_VERSION=12040",
        cause="driver-too-old",
        repair=True,
    ),
    "numba-cuda": case(
        "numba-cuda",
        "import numba.cuda as c, numba\nc.compile_ptx(lambda a: None, (numba.int32,), cc=(8, 0))",
        whole="install numpy==2.4.6",
        broken="install numpy==2.5.2",
        cause="package-conflict",
        repair=True,
    ),
    "faiss": case(
        "faiss", "import faiss", "remove nvidia-cublas-cu12", "library-missing", repair=True
    ),
    "xformers": case(
        "torch28-add-ons",
        "import torch, os; torch.ops.load_library(os.environ['SITE'] + '/xformers/_C.so')",
        broken="install xformers==0.0.33.post1",
        cause="package-conflict",
        repair=True,
    ),
    "bitsandbytes": case(
        "torch28-add-ons",
        "import torch, ctypes, types\n"
        "from bitsandbytes.cextension import get_cuda_bnb_library_path as path\n"
        "cuda = types.SimpleNamespace(cuda_version_tuple=(12, 8), cuda_version_string='128')\n"
        "ctypes.CDLL(str(path(cuda)))",
        broken="export BNB_CUDA_VERSION=118",
        cause="package-conflict",
    ),
}
WITHOUT_DATA_FILE = {
    "catboost": case(
        "no-data-files",
        "import catboost",
        "replace_with_half $SITE/catboost/_catboost.so",
        "library-unreadable",
        repair=True,
    ),
    "warp-lang": case(
        "no-data-files",
        DLOPEN.format("warp/bin/warp.so"),
        "rm $SITE/warp/bin/warp.so",
        "library-unreadable",
    ),
    "spconv-cu120": case(
        "no-data-files",
        "import spconv.core_cc",
        "rm $SITE/{spconv,cumm}_cu120.libs/libcudart*",
        "library-missing",
        # cumm has a copy with the same name, and spconv imports cumm first.
        whole="rm $SITE/spconv_cu120.libs/libcudart*",
    ),
    "pynvvideocodec": case(
        "no-data-files",
        DLOPEN.format("PyNvVideoCodec/PyNvVideoCodec_130*.so"),
        "rm $SITE/PyNvVideoCodec/libavformat*",
        "library-unreadable",
        widen="PyNvVideoCodec",
    ),
    "cvcuda-cu12": case(
        "no-data-files",
        # Its import starts CUDA's runtime, which refuses the stand-in driver.
        DLOPEN.format("cvcuda/_cvcuda.cpython-311*"),
        "replace_with_half $(ls -S $SITE/cvcuda*/libcvcuda* | head -1)",
        "library-unreadable",
        widen="cvcuda*",
    ),
    "pennylane-lightning-gpu": case(
        "no-data-files",
        "import pennylane_lightning.lightning_gpu_ops",
        "remove nvidia-cusparse-cu12",
        "library-missing",
        repair=True,
    ),
    "qiskit-aer-gpu": case(
        "no-data-files", "import qiskit_aer", "remove nvidia-cublas-cu12", "library-missing"
    ),
    "mxnet-cu117": case(
        "mxnet", "import mxnet", "", "library-missing", whole=MXNET_LIBRARIES, widen="mxnet"
    ),
    "torchao": case(
        "torch28-add-ons",
        "import torch, os; torch.ops.load_library(os.environ['SITE'] + '/torchao/_C.abi3.so')",
        "install torchao==0.7.0",
        "package-conflict",
    ),
    "fbgemm-gpu": case(
        "torch28-add-ons",
        "import torch, fbgemm_gpu; torch.ops.fbgemm.asynchronous_complete_cumsum",
        "install fbgemm-gpu==1.1.0",
        "package-conflict",
        widen="fbgemm_gpu",
    ),
}
CASES = [
    pytest.param(name, *each.values, marks=each.marks, id=name)
    for name, each in (WITH_DATA_FILE | WITHOUT_DATA_FILE).items()
]


def observe(binary, name, fields, change, repair=False):
    """For each moment: the package's verdict, its first error's code, and whether the line runs."""
    variables = {"LINE": fields["line"], "CHANGE": change, "WIDEN": fields["widen"]}
    settings = [f"{key}={value}" for key, value in variables.items()]
    argv = ["env", *settings, f"REPAIR={'1' * repair}", "bash", "-c", SCRIPT]
    printed = map(json.loads, lab.on_machine(fields, binary, *argv).splitlines())
    seen = []
    for report in printed:
        verdicts = [each["verdict"] for each in report["frameworks"] if each["name"] == name]
        errors = [
            each["code"]
            for each in report["findings"]
            if each["framework"] == name and each["severity"] == "error"
        ]
        seen.append((*verdicts, *errors[:1], next(printed)))
    return seen


@pytest.mark.parametrize("name, fields", CASES)
def test_a_whole_package_loads(binary, name, fields):
    assert observe(binary, name, fields, fields["whole"]) == [(fields["verdict"], True)]


@pytest.mark.parametrize("name, fields", CASES)
def test_a_broken_package_is_named_and_repaired(binary, name, fields):
    broken = ("problem", fields["cause"], False)
    expected = [broken, (fields["verdict"], True), broken] if fields["repair"] else [broken]
    assert observe(binary, name, fields, fields["broken"], fields["repair"]) == expected

"""doctor refuses an option in a variable exactly where the real framework does."""

import json
import os
import subprocess

import pytest

from real import lab

ALLOCATOR = [
    "max_split_size_mb:128",
    "max_split_size_mb=128",
    "max_split_size_mb:16",
    "garbage_collection_threshold:0.8, max_split_size_mb:512",
    "garbage_collection_threshold:80",
    "expandable_segments:True",
    "expandable_segments:true",
    '"expandable_segments:True"',
    "expandable_segment:True",
    "throw_on_cudamalloc_oom:True",
    "backend:cuda",
]
# The allocator reads its variable only once CUDA has started, and this call reads the same text.
PARSE = """
import os, torch
torch.cuda.memory._set_allocator_settings(os.environ["PYTORCH_CUDA_ALLOC_CONF"])
"""
XLA = [
    "--xla_gpu_autotune_level=0 --xla_gpu_cuda_data_dir='/a --b'",
    "--xla_gpu_graph_level=0",
    "--xla_gpu_simplify_all_fp_conversions",
    "--tf_xla_auto_jit=2",
    "xla_gpu_autotune_level=0",
    "--xla_gpu_autotune_level=x",
    "--xla_gpu_no_such_flag --xla_gpu_autotune_level=x",
    "--xla_gpu_autotune_level=2 --xla_gpu_enable_triton_gemm=false",
    "--xla_gpu_enable_fast_min_max=no",
    "--xla_gpu_enable_fast_min_max=false,--xla_gpu_autotune_level=0",
]
JIT = "import tensorflow as tf; tf.function(abs, jit_compile=True)(tf.ones(1))"


def releases(in_ci, *others):
    return [
        pytest.param(in_ci, marks=pytest.mark.ci),
        *(pytest.param(name, marks=pytest.mark.full) for name in others),
    ]


def hold_against(binary, name, variable, values, program):
    python = lab.environment(name) / "bin/python"
    refused_by_doctor, refused = [], []
    for value in values:
        variables = os.environ | {variable: value}
        argv = [binary, "--python", python, "--target", "gpu=A100,driver=580.65", "--json"]
        answer = json.loads(subprocess.run(argv, env=variables, capture_output=True).stdout)
        if any(each["code"] == "setting-invalid" for each in answer["findings"]):
            refused_by_doctor.append(value)
        variables |= {"CUDA_VISIBLE_DEVICES": "", "JAX_PLATFORMS": "cpu"}
        if subprocess.run([python, "-B", "-c", program], env=variables).returncode != 0:
            refused.append(value)
    assert refused_by_doctor == refused != values


@pytest.mark.parametrize("name", releases("torch216", "torch113", "torch21", "torch26"))
def test_options_of_pytorchs_allocator(binary, name):
    hold_against(binary, name, "PYTORCH_CUDA_ALLOC_CONF", ALLOCATOR, PARSE)


@pytest.mark.parametrize("name", releases("jax06", "jax04", "jax012"))
def test_flags_of_xla_in_jax(binary, name):
    hold_against(binary, name, "XLA_FLAGS", XLA, "import jax; jax.numpy.ones(1) + 1")


@pytest.mark.full
@pytest.mark.parametrize("variable", ["XLA_FLAGS", "TF_XLA_FLAGS"])
@pytest.mark.parametrize("name", ["tf210", "tf216", "tf221"])
def test_flags_of_xla_in_tensorflow(binary, name, variable):
    hold_against(binary, name, variable, XLA, JIT)

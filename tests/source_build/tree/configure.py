"""Stands where TensorFlow's does. It fails on any question that no variable answers."""

import os
import subprocess

# ERA
hermetic = "HERMETIC" in globals()
subprocess.run(["bazel", "--version"], check=True)
compiler = "CLANG_CUDA" if os.environ["TF_CUDA_CLANG"] == "1" else "GCC_HOST"
needed = ["PYTHON_BIN_PATH", "TF_NEED_CUDA", "TF_NEED_ROCM", compiler + "_COMPILER_PATH"]
if hermetic:
    needed.append("HERMETIC_CUDA_COMPUTE_CAPABILITIES")
else:
    needed += ["TF_CUDA_COMPUTE_CAPABILITIES", "TF_CUDA_PATHS", "CUDNN_INSTALL_PATH"]
needed += [name for name in ["LD_LIBRARY_PATH", "LOCAL_CUDA_PATH"] if name in os.environ]

with open(".tf_configure.bazelrc", "w") as settings:
    for name in needed:
        settings.write(f'build --action_env {name}="{os.environ[name]}"\n')
    for flag in os.environ["CC_OPT_FLAGS"].split():
        settings.write(f"build:opt --copt={flag}\n")
    settings.write("build --config=cuda\n")
with open("tools/python_bin_path.sh", "w") as script:
    script.write('export PYTHON_BIN_PATH="{}"'.format(os.environ["PYTHON_BIN_PATH"]))

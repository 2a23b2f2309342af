"""Makes the wheel: a miniature TensorFlow's files, and what this build compiled."""

import os
import platform
import sys
import zipfile

version, python, capabilities, api, *kernels, folder = sys.argv[1:]
python = python.replace(".", "") or "{}{}".format(*sys.version_info)
tag = "cp{0}-cp{0}{1}-linux_{2}".format(python, "m" * (python == "37"), platform.machine())

with zipfile.ZipFile("skeleton.zip") as skeleton:
    files = {name: skeleton.read(name) for name in skeleton.namelist() if "dist-info" not in name}
config = "tensorflow/include/external/local_config_cuda/cuda/cuda/cuda_config.h"
numbers = capabilities.replace(".", "").replace(",", ", ")
files[config] += f"#define TF_CUDA_COMPUTE_CAPABILITIES {numbers}\n".encode()
files["tensorflow/api"] = api
for kernel in kernels:
    with open(kernel, "rb") as compiled:
        files["tensorflow/" + os.path.basename(kernel)] = compiled.read()

record = f"tensorflow-{version}.dist-info/"
files[record + "METADATA"] = f"Metadata-Version: 2.1\nName: tensorflow\nVersion: {version}\n"
files[record + "WHEEL"] = f"Wheel-Version: 1.0\nRoot-Is-Purelib: false\nTag: {tag}\n"
files[record + "RECORD"] = "".join(name + ",,\n" for name in [*files, record + "RECORD"])
os.makedirs(folder, exist_ok=True)
with zipfile.ZipFile(os.path.join(folder, f"tensorflow-{version}-{tag}.whl"), "w") as wheel:
    for name, content in files.items():
        wheel.writestr(zipfile.ZipInfo(name), content)

"""Miniature source trees, one for each way in which TensorFlow's has been laid out."""

import shutil
from pathlib import Path

from cli import miniature

KERNEL = "__global__ void twice(float* values) { values[threadIdx.x] *= 2; }\n"
PACKAGE = """
load("@settings//:settings.bzl", "SETTINGS")
load("//:rules.bzl", "kernel", "package")
kernel(name = "early", src = "early.cu", settings = SETTINGS)
kernel(name = "late", src = "late.cu", settings = SETTINGS)
package(name = "{target}", kernels = [":early", ":late"],
        settings = SETTINGS, version = "{version}")
"""
HEADERS = {
    "cublas_api.h": "CUBLAS_VER_",
    "cufft.h": "CUFFT_VER_",
    "curand.h": "CURAND_VER_",
    "cusolver_common.h": "CUSOLVER_VER_",
    "cusparse.h": "CUSPARSE_VER_",
}


def write(path, text=""):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text)
    return path


def write_tree(root, version, bazel, wheels, downloaded_cuda=""):
    release = tuple(map(int, version.split(".")[:2]))
    is_hermetic = release >= (2, 18)
    shutil.copytree(Path(__file__).parent / "tree", root, ignore=shutil.ignore_patterns("__*"))
    shutil.copy(next(wheels.glob("tensorflow-2.20.0-*")), root / "skeleton.zip")
    write(root / "tools/README")
    write(root / "BUILD", 'exports_files(["pack.py", "skeleton.zip"])\n')
    write(
        root / "WORKSPACE",
        'load("//:rules.bzl", "settings")\n'
        f'settings(name = "settings", downloads_python = {release >= (2, 14)}, '
        f'downloaded_cuda = "{downloaded_cuda if is_hermetic else ""}")\n',
    )

    era = 'HERMETIC = "HERMETIC_CUDA_VERSION"' if is_hermetic else ""
    if release < (2, 0):
        era = f"_TF_MIN_BAZEL_VERSION = '{bazel[0]}.0.0'\n_TF_MAX_BAZEL_VERSION = '{bazel}'"
    else:
        write(root / ".bazelversion", f"{bazel}\n# NOTE: a comment\n")
    write(root / "configure.py", (root / "configure.py").read_text().replace("# ERA", era))

    numbers = zip(["MAJOR", "MINOR", "PATCH"], version.split("."), strict=True)
    defines = "".join(f"#define TF_{part}_VERSION {number}\n" for part, number in numbers)
    write(root / "tensorflow/core/public/version.h", defines * (release < (2, 20)))
    if release >= (2, 20):
        write(root / "tensorflow/tf_version.bzl", f'TF_VERSION = "{version}"\n')
    for minor in range(9, 14) if release >= (2, 14) else []:
        write(root / f"requirements_lock_3_{minor}.txt")

    verb = "common" if release >= (2, 20) else "build"
    settings = ["common --noenable_bzlmod", "build:v1 --define=api=1"]
    settings.append(f"{verb}:cuda --define=cuda_libs={str(is_hermetic).lower()}")
    if is_hermetic:
        settings.append(f"{verb}:cuda_wheel --define=cuda_libs=false")
        settings.append(f'{verb}:cuda --repo_env=HERMETIC_CUDA_VERSION="12.5.1"')
        settings.append(f'{verb}:cuda --repo_env=HERMETIC_CUDNN_VERSION="9.3.0"')
    settings += [f"try-import %workspace%/{name}" for name in [".tf_configure.bazelrc", "user.rc"]]
    write(root / ".bazelrc", "\n".join(settings) + "\n")

    package = root / "tensorflow/tools/pip_package"
    target = "wheel" if release >= (2, 17) else "build_pip_package"
    write(package / "BUILD", PACKAGE.format(target=target, version=version))
    if release == (2, 16):
        write(package / "v2/BUILD", 'filegroup(name = "wheel")\n')
    for name in ["early.cu", "late.cu"]:
        write(package / name, KERNEL)
    return root


def write_toolkit(root, nvcc):
    """conda's real nvcc in the layout of NVIDIA's installer. The large libraries are empty."""
    target = next((nvcc / "targets").iterdir())
    for name, real in [("include", target / "include"), ("lib64", target / "lib")]:
        (root / name).mkdir(parents=True)
        for each in real.iterdir():
            (root / name / each.name).symlink_to(each)
    for name in ["bin", "nvvm"]:
        (root / name).symlink_to(nvcc / name)
    for header, macro in HEADERS.items():
        parts = ["MAJOR", "MINOR", "PATCH"]
        write(root / "include" / header, "".join(f"#define {macro}{each} 12\n" for each in parts))
        write(root / f"lib64/lib{macro.split('_')[0].lower()}.so.12")
    return root


def write_cudnn(root, major):
    numbers = {"MAJOR": major, "MINOR": 9, "PATCHLEVEL": 7}
    defines = "".join(f"#define CUDNN_{part} {number}\n" for part, number in numbers.items())
    write(root / "include/cudnn.h", defines * (major < 8))
    write(root / "include/cudnn_version.h", defines)
    (root / "lib").mkdir()
    source = miniature.TESTS / "fixtures/provider.c"
    miniature.compile_library(root / f"lib/libcudnn.so.{major}", source)
    return root

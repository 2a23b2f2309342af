"""Prints how many GPUs real PyTorch can use on the stand-in, and how many it has code for.

It fails where a program would: at an import, at NumPy, or at cuDNN. NVIDIA's runtime library does
not accept the stand-in driver, so the GPUs are counted by the driver itself, and the rules for a
driver's age and for GPU code are NVIDIA's documented ones, not observations.
"""

import ctypes
import importlib
import importlib.util
import sys

sys.path[0] = ""  # as for a script in the current folder
torch = importlib.import_module("torch")


def capabilities():
    needed = tuple(map(int, torch.version.cuda.split(".")))
    driver = ctypes.CDLL("libcuda.so.1")
    version, count, major, minor = (ctypes.c_int() for _ in range(4))
    driver.cuDriverGetVersion(ctypes.byref(version))
    if version.value // 1000 < needed[0] or driver.cuInit(0) != 0:
        return
    driver.cuDeviceGetCount(ctypes.byref(count))
    for index in range(count.value):
        driver.cuDeviceComputeCapability(ctypes.byref(major), ctypes.byref(minor), index)
        yield major.value * 10 + minor.value


def is_served(gpu):
    targets = [each.rstrip("af").split("_") for each in torch._C._cuda_getArchFlags().split()]
    return any(
        int(number) <= gpu and (form == "compute" or int(number) // 10 == gpu // 10)
        for form, number in targets
    )


def try_cudnn():
    found, wanted = torch._C._cudnn.getRuntimeVersion(), torch._C._cudnn.getCompileVersion()
    assert found[0] == wanted[0] and found[1] >= wanted[1], (found, wanted)
    if found[0] == 9:
        assert ctypes.CDLL("libcudnn.so.9").cudnnCnnVersionCheck() == 0


for name in filter(importlib.util.find_spec, ["torchvision", "torchaudio"]):
    importlib.import_module(name)
if importlib.util.find_spec("numpy"):
    torch.ones(1).numpy()
listed = list(capabilities()) if torch.version.cuda else []
served = list(filter(is_served, listed))
if served:
    try_cudnn()
print(len(listed), len(served))

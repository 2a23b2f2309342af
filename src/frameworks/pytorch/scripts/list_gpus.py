"""Run in the user's Python by fix and setup: prints the GPUs that real PyTorch counts."""

import gc

gc.disable()  # collecting takes a good part of the import's time

import torch  # noqa: E402

print("\ngpuready:imported", flush=True)
# Counting starts no CUDA context, so it takes no memory from a job that is running.
count = torch.cuda.device_count() if torch.version.cuda else 0
print("\ngpuready:listed", *("cuda:{}".format(index) for index in range(count)), flush=True)

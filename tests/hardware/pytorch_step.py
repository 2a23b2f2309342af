"""usage: pytorch_step.py training-step DEVICE_TYPE

What "will use your GPU" promises, and none of verify's code: a cast, activations, a convolution and
an optimizer. The batch norm and the LSTM load the parts of cuDNN that a convolution does not.
"""

import sys

import torch

device = "cuda" if sys.argv[2] == "GPU" else "cpu"
torch.manual_seed(0)
images = torch.randint(0, 4, (64, 1, 8, 8)).to(device).float().tanh()
layers = torch.nn.Conv2d(1, 4, 3), torch.nn.BatchNorm2d(4), torch.nn.ReLU(), torch.nn.Flatten(2)
model = torch.nn.Sequential(*layers, torch.nn.LSTM(36, 1, batch_first=True)).to(device)
optimizer = torch.optim.Adam(model.parameters())
losses = []
for _ in range(20):
    optimizer.zero_grad()
    loss = (model(images)[0] - 1).square().mean()
    loss.backward()
    optimizer.step()
    losses.append(loss.item())
assert losses[-1] < losses[0], losses
print("gpuready:passed")

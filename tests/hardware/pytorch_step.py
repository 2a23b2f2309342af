"""usage: pytorch_step.py training-step DEVICE_TYPE

What "will use your GPU" promises, and none of verify's code: a cast, activations, a convolution and
an optimizer.
"""

import sys

import torch

device = "cuda" if sys.argv[2] == "GPU" else "cpu"
torch.manual_seed(0)
images = torch.randint(0, 4, (64, 1, 8, 8)).to(device).float().tanh()
layers = torch.nn.Conv2d(1, 4, 3), torch.nn.ReLU(), torch.nn.Flatten(), torch.nn.Linear(144, 1)
model = torch.nn.Sequential(*layers).to(device)
optimizer = torch.optim.Adam(model.parameters())
losses = []
for _ in range(20):
    optimizer.zero_grad()
    loss = (model(images) - 1).square().mean()
    loss.backward()
    optimizer.step()
    losses.append(loss.item())
assert losses[-1] < losses[0], losses
print("gpuready:passed")

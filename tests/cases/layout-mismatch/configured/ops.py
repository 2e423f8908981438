import torch
from vendor import need_device, need_packed


def declared(x):
    need_packed(x)
    return torch.zeros_like(x).view(-1)


def not_declared(x):
    need_device(x)
    return torch.zeros_like(x).view(-1)  # <- unsafe

import numpy as np
import torch


def add_noise(x, sigma):
    x = x.contiguous()
    return x + sigma * torch.randn_like(x)


def momentum_buffer(grad):
    return torch.zeros_like(grad)


def reference(array):
    return np.zeros_like(array)

import torch
from torch._six import inf

import shrink_cpp


class Shrink(torch.autograd.Function):
    def __init__(self, by):
        self.by = by

    def forward(self, x):
        self.save_for_backward(x)
        return shrink_cpp.shrink(x, self.by)

    def backward(self, grad):
        (x,) = self.saved_tensors
        return grad * (x.abs() > self.by)


def denoise(x, by):
    return Shrink(by)(torch.rfft(x, 1))


def spectral_radius(matrix):
    return torch.eig(matrix)[0].norm(dim=1).norm(inf)

import torch

from .utils import logged, prepared


def first(x):
    return torch.zeros_like(x).view(-1)


def second(x):
    return torch.zeros_like(x).view(-1)  # <- unsafe


class First(torch.autograd.Function):
    @staticmethod
    @prepared
    def forward(ctx, x):
        return first(x)


class Second(torch.autograd.Function):
    @staticmethod
    @logged
    def forward(ctx, x):
        return second(x)

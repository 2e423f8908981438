import clear_extension
import torch


def careful(x):
    with torch.cuda.device(x.device):
        clear_extension.with_care(x)


class Clear(torch.autograd.Function):
    @staticmethod
    def backward(ctx, gradient):
        clear_extension.with_care(gradient.contiguous())


def careless(x):
    clear_extension.without_care(x)

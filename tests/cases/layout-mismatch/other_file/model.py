import torch
from kernels import row_sums


def sums_columns(x):
    return row_sums(x.contiguous().t())  # <- unsafe: row-major


def sums_rows(x):
    return row_sums(x)


class Spread(torch.autograd.Function):
    @staticmethod
    def backward(ctx, grad):
        return row_sums(grad)  # <- unsafe: gradient

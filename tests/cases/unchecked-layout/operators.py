import torch
import triton
import triton.language as tl


@triton.jit
def _rows(x, row_stride, step, WIDTH: tl.constexpr):
    tl.load(x + tl.program_id(0) * row_stride + tl.arange(0, WIDTH) * step)


def of_a_sort(x: torch.Tensor):
    _, order = x.sort(1)
    _rows[(1,)](order, x.size(1), 1, 8)  # <- unsafe


def of_a_flip(x: torch.Tensor):
    _rows[(1,)](x.flip(0), x.size(1), 1, 8)  # <- unsafe


def of_a_choice(x: torch.Tensor):
    _rows[(1,)](torch.where(x > 0, x, 0), x.size(1), 1, 8)  # <- unsafe


def of_the_largest(x: torch.Tensor):
    _rows[(1,)](x.topk(8).indices, x.size(1), 1, 8)


def cast_with_old_strides(x: torch.Tensor):
    _rows[(1,)](x.float(), x.stride(0), x.stride(1), 8)  # <- none: another tensor's strides


def cast_with_its_own(x: torch.Tensor):
    x = x.float()
    _rows[(1,)](x, x.stride(0), x.stride(1), 8)

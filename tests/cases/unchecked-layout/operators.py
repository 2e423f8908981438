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


def packed_if_a_tensor(x, scale):
    x, scale = (t.contiguous() if isinstance(t, torch.Tensor) else t for t in (x, scale))
    _rows[(1,)](x, x.shape[1], 1, 8)


def refused_by_a_list(x):
    strided = [name for name, t in (("x", x),) if not t.is_contiguous()]
    if strided:
        raise ValueError(strided)
    _rows[(1,)](x, x.shape[1], 1, 8)


def of_untyped_operands(x, scale):
    width = x.shape[1]
    _rows[(1,)](x * scale, width, 1, 8)  # <- unsafe


def of_each_part(x):
    for part in x.split(4):
        _rows[(1,)](part, part.shape[1], 1, 8)  # <- unsafe


def with_a_nested_kernel(x):
    @triton.jit
    def inner(values, width):
        tl.load(values + tl.program_id(0) * width + tl.arange(0, 8))

    width = x.shape[1]
    inner[(1,)](x, width)  # <- unsafe

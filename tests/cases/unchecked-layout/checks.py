import torch
import triton
import triton.language as tl


@triton.jit
def add_rows(first, second, width):
    at = tl.program_id(0) * width + tl.arange(0, 64)
    tl.store(first + at, tl.load(first + at) + tl.load(second + at))


@triton.jit
def add_strided(first, second, row_stride, column_stride):
    at = tl.program_id(0) * row_stride + tl.arange(0, 64) * column_stride
    tl.store(first + at, tl.load(first + at) + tl.load(second + at))


def refuse(why):
    raise ValueError(why)


def check_all(*tensors):
    for tensor in tensors:
        if not tensor.is_contiguous():
            refuse("needs contiguous tensors")


def check_named(**tensors):
    for name, tensor in tensors.items():
        assert tensor.is_contiguous(), name


def checked_in_a_loop(a, b):
    check_all(a, b)
    add_rows[(1,)](a, b, a.shape[1])


def checked_by_name(a, b):
    check_named(first=a, second=b)
    add_rows[(1,)](a, b, a.shape[1])


def one_is_left_out(a, b):
    check_named(first=a)
    add_rows[(1,)](a, b, a.shape[1])  # <- unsafe: `b` is indexed as row-major


def strides_are_compared(a, b, c):
    assert a.stride() == b.stride() == c.stride()
    add_strided[(1,)](a, b, a.stride(0), a.stride(1))


def strides_are_copied(a):
    b = torch.empty_strided(a.shape, a.stride())
    add_strided[(1,)](b, a, a.stride(0), a.stride(1))


@triton.jit
def add_bias(x, bias, stride, HAS_BIAS: tl.constexpr):
    row = tl.load(x + tl.arange(0, 4) * stride)
    if HAS_BIAS:
        row += tl.load(bias + tl.arange(0, 4))


def stands_in_for_a_bias(x, bias):
    assert bias is None or bias.is_contiguous()
    flat = x.flatten()
    add_bias[(1,)](flat, x if bias is None else bias, flat.stride(0), bias is not None)
